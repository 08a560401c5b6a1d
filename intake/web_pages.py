"""HTML as the text that a browser or a mail program shows."""

import re
from collections import Counter
from typing import Any

import lxml.etree
import lxml.html

from heldout.errors import BadInput
from intake import notation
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
_LIST_KINDS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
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
    return "" if page is None else "\n".join(_lines(_Text(unread).of(page))).replace(_KEPT_SPACE, " ")


def _lines(text: str) -> list[str]:
    return [re.sub(" {2,}", " ", line).strip(" ") for line in text.split("\n") if line.strip()]


class _Text:
    def __init__(self, unread: Counter[str]) -> None:
        self._unread = unread
        self._counts: dict[Any, int] = {}  # by list
        self._spans: dict[Any, dict[int, int]] = {}  # by table and column, the rows that a cell above still covers

    def of(self, element: Any, *, preformatted: bool = False) -> str:
        tag = element.tag
        if not isinstance(tag, str) or tag in _NO_TEXT:
            return ""
        style = "".join(element.get("style", "").lower().split())
        if "hidden" in element.attrib or re.search(r"(?<![\w-])(display:none|visibility:hidden)", style):
            self._unread["hidden passage"] += bool(element.text_content().strip())
            return ""
        if tag in _NOT_READ:
            self._unread[_NOT_READ[tag]] += element.get("width") not in ("0", "1")  # those only track the reader
            return " "
        if tag in ("input", "select"):
            return f" {_answer(element)} "
        if tag == "tr":
            return self._row(element)
        preformatted = preformatted or tag in ("pre", "textarea") or "white-space:pre" in style
        parts = [_spaced(element.text, preformatted=preformatted)]
        for one in element:
            parts += [self.of(one, preformatted=preformatted), _spaced(one.tail, preformatted=preformatted)]
        text = _formatted("".join(parts), tag, style)
        if tag == "li":
            text = f"{self._marker(element)} {text.lstrip()}"
        return f"\n{text}\n" if tag in _BLOCKS or "display:block" in style else text

    def _row(self, row: Any) -> str:
        cells: list[list[str]] = []
        above = self._spans.pop(group := row.getparent(), {})
        below = self._spans[group] = {column: rows - 1 for column, rows in above.items() if rows > 1}
        for cell in row:
            if isinstance(cell.tag, str):
                while len(cells) in above:
                    cells.append([])
                start, rows = len(cells), whole_number(cell.get("rowspan", ""), 1)
                cells += [_lines(self.of(cell)), *[[]] * min(whole_number(cell.get("colspan", ""), 1) - 1, 50)]
                below.update(dict.fromkeys(range(start, len(cells)), rows - 1) if rows > 1 else {})
        # Mail is often laid out by tables, whose cells hold whole paragraphs or further tables.
        if sum(map(bool, cells)) < 2 or row.find(".//table") is not None:
            return "\n" + "\n".join(line for lines in cells for line in lines) + "\n"
        return "\n" + "\t".join(map(" ".join, cells)).rstrip("\t") + "\n"

    def _marker(self, item: Any) -> str:
        if (owner := item.getparent()).tag != "ol":
            return BULLET
        following = self._counts.get(owner, whole_number(owner.get("start", ""), 1) - 1) + 1
        self._counts[owner] = whole_number(item.get("value", ""), following)
        return f"{numeral(self._counts[owner], _LIST_KINDS.get(owner.get('type'), 'decimal'))}."


def _spaced(text: str | None, *, preformatted: bool) -> str:
    return (text or "").replace(" ", _KEPT_SPACE) if preformatted else _SPACES.sub(" ", text or "")


def _formatted(text: str, tag: str, style: str) -> str:
    if tag in ("s", "strike", "del") or "line-through" in style:
        return "\n".join(map(notation.struck, text.split("\n")))
    if tag == "sup" or "vertical-align:super" in style:
        return notation.raised(text)
    if tag == "sub" or "vertical-align:sub" in style:
        return notation.lowered(text)
    font = re.search(r"font-family:[\"']?(symbol|wingdings)(?![\w ])", style)  # as Outlook writes bullets and smileys
    return notation.in_font(text, font[1]) if font else text


def _answer(field: Any) -> str:
    if field.tag == "select":
        options = field.findall(".//option")
        return ", ".join(one.text or "" for one in [one for one in options if "selected" in one.attrib] or options[:1])
    if field.get("type", "").lower() in ("checkbox", "radio"):
        return notation.TICKED if "checked" in field.attrib else notation.UNTICKED
    return "" if field.get("type", "").lower() in ("hidden", "password") else str(field.get("value", ""))
