"""HTML as the text that a browser or a mail program shows."""

import re
from collections import Counter
from typing import Any

import lxml.etree
import lxml.html

from heldout.errors import BadInput
from intake import notation
from intake.web_styles import Look, StyleSheet, is_hidden
from intake.word.package import whole_number
from intake.word.styles import BULLET, numeral

_NO_TEXT = {"head", "script", "style", "title", "template", "xml"}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr"),
    *("legend", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_NOT_READ = {
    **dict.fromkeys(("img", "svg", "canvas"), "picture"),
    **dict.fromkeys(("iframe", "object", "embed", "video", "audio"), "embedded object"),
}
_LIST_KINDS = {
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperLetter"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
}
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")
_KEPT_SPACE = "\0"  # stands for a space in preformatted text, until the others have been collapsed


def parse_page(html: str) -> tuple[Any, Any]:
    """The page's root, or None for nothing but white space, and the parser's complaints."""
    parser = lxml.html.HTMLParser(encoding="utf-8")
    try:
        return lxml.html.document_fromstring(html.encode(errors="replace"), parser), parser.error_log
    except lxml.etree.ParserError:
        return None, ()


def page_text(name: str, html: str, unread: Counter[str]) -> str:
    """A line for each block, and tabs between the cells of a row. What text cannot hold is counted in `unread`."""
    page, complaints = parse_page(html)
    if any(error.level_name == "FATAL" for error in complaints):  # the parser would drop the rest
        raise BadInput(f"{name} nests too deeply, or has too long a text, to be read whole. Save it as PDF.")
    return (
        ""
        if page is None
        else "\n".join(_lines(_Text(StyleSheet(page), unread).of(page, Look()))).replace(_KEPT_SPACE, " ")
    )


def _lines(text: str) -> list[str]:
    return [re.sub(" {2,}", " ", line).strip(" ") for line in text.split("\n") if line.strip()]


class _Text:
    def __init__(self, styles: StyleSheet, unread: Counter[str]) -> None:
        self._styles, self._unread = styles, unread
        self._counts: dict[Any, int] = {}  # by list
        self._grids: dict[Any, bool] = {}  # by table, whether some row fills several cells
        self._spans: dict[Any, dict[int, int]] = {}  # by table and column, the rows that a cell above still covers

    def of(self, element: Any, outer: Look) -> str:
        tag = element.tag
        if not isinstance(tag, str) or tag in _NO_TEXT:
            return ""
        style = self._styles.of(element)
        if "hidden" in element.attrib or is_hidden(style):
            self._unread["hidden passage"] += bool(element.text_content().strip())
            return ""
        if tag in _NOT_READ:
            self._unread[_NOT_READ[tag]] += element.get("width") not in ("0", "1")  # those only track the reader
            return " "
        if tag in ("input", "select"):
            return f" {_answer(element)} "
        look = outer.under(style | {"white-space": "pre"} if tag in ("pre", "textarea") else style)
        display = style.get("display", "")
        is_row = display in ("flex", "table-row") and "column" not in style.get("flex-direction", "")
        if tag == "tr" or (is_row and _has_only_cells(element)):
            return _formatted(self._row(element, look), tag, style)
        parts = [self._words(element.text, look)]
        for one in element:
            parts += [self.of(one, look), self._words(one.tail, look)]
        text = _formatted("".join(parts), tag, style)
        if tag in ("span", "font", "mark") and look.ground != outer.ground and text.strip():
            self._unread["highlight"] += notation.is_highlight(look.ground)
        if tag == "li":
            text = f"{self._marker(element, style)} {text.lstrip()}"
        if tag == "blockquote" and (element.get("type") == "cite" or "gmail_quote" in element.get("class", "")):
            text = "\n".join(f"> {line}" for line in _lines(text))  # or answers between its lines would be lost in it
        if tag in _BLOCKS or display in ("block", "flex", "grid"):
            return f"\n{text}\n"
        return f" {text} " if display in ("inline-block", "table-cell") else text

    def _words(self, text: str | None, look: Look) -> str:
        if text and text.strip() and look.is_faint:
            self._unread["hidden passage"] += any(map(str.isalnum, text))
            return " "
        return (text or "").replace(" ", _KEPT_SPACE) if look.preformatted else _SPACES.sub(" ", text or "")

    def _row(self, row: Any, look: Look) -> str:
        cells: list[list[str]] = []
        above = self._spans.pop(group := row.getparent(), {})
        below = self._spans[group] = {column: rows - 1 for column, rows in above.items() if rows > 1}
        for cell in row:
            if isinstance(cell.tag, str):
                while len(cells) in above:
                    cells.append([])
                start, rows = len(cells), whole_number(cell.get("rowspan", ""), 1)
                cells += [_lines(self.of(cell, look)), *[[]] * min(whole_number(cell.get("colspan", ""), 1) - 1, 50)]
                below.update(dict.fromkeys(range(start, len(cells)), rows - 1) if rows > 1 else {})
        # Mail is often laid out by tables, whose cells hold whole paragraphs or further tables.
        if (table := next(row.iterancestors("table"), row)) not in self._grids:
            filled = (sum(bool(one.text_content().strip()) for one in its.xpath("*")) for its in table.xpath("tr|*/tr"))
            self._grids[table] = any(number > 1 for number in filled)
        is_lone = sum(map(bool, cells)) < 2 and (not self._grids[table] or max(map(len, cells), default=0) > 1)
        if is_lone or row.find(".//table") is not None:
            return "\n" + "\n".join(line for lines in cells for line in lines) + "\n"
        return "\n" + "\t".join(map(" ".join, cells)).rstrip("\t") + "\n"

    def _marker(self, item: Any, style: dict[str, str]) -> str:
        if (owner := item.getparent()).tag != "ol":
            return BULLET
        following = self._counts.get(owner, whole_number(owner.get("start", ""), 1) - 1) + 1
        self._counts[owner] = whole_number(item.get("value", ""), following)
        kind = (self._styles.of(owner) | style).get("list-style-type") or owner.get("type", "")
        if kind.startswith('"'):  # Outlook on the web spells out each marker
            return kind.strip('" ')
        return f"{numeral(self._counts[owner], _LIST_KINDS.get(kind, 'decimal'))}."


def _has_only_cells(element: Any) -> bool:
    """Whether it holds a few words in each of its children, and none between them."""
    return not "".join(element.xpath("text()")).strip() and not element.xpath("*/*[self::p or self::div or self::ul]")


def _formatted(text: str, tag: str, style: dict[str, str]) -> str:
    if tag in ("s", "strike", "del") or any("line-through" in value for value in style.values()):
        return re.sub(r"[^\t\n]+", lambda words: notation.struck(words[0]), text)
    if tag == "sup" or style.get("vertical-align") == "super":
        return notation.raised(text)
    if tag == "sub" or style.get("vertical-align") == "sub":
        return notation.lowered(text)
    font = style.get("font-family", "").partition(",")[0].strip("\"' ")  # as Outlook writes bullets and smileys
    return notation.in_font(text, font) if notation.is_symbol_font(font) else text


def _answer(field: Any) -> str:
    if field.tag == "select":
        options = field.findall(".//option")
        return ", ".join(one.text or "" for one in [one for one in options if "selected" in one.attrib] or options[:1])
    if field.get("type", "").lower() in ("checkbox", "radio"):
        return notation.TICKED if "checked" in field.attrib else notation.UNTICKED
    return "" if field.get("type", "").lower() in ("hidden", "password") else str(field.get("value", ""))
