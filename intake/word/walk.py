"""From a Word part's XML to paragraphs: `Walk` follows structure and tracking, and `ReadersWalk` adds what is shown."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from intake import notation
from intake.word.markup import Paragraph, Piece
from intake.word.package import Element, attribute, child, is_on, name_of, whole_number
from intake.word.styles import Lists, Look, Numbering, Styles, numeral

INSERTIONS = ("ins", "moveTo", "cellIns")
DELETIONS = ("del", "moveFrom", "cellDel")

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Settings, and the second copy that Word keeps of a text box for older readers.
_NOT_TEXT = {"pPr", "rPr", "trPr", "tcPr", "tblPr", "sdtPr", "sectPr", "Fallback", "rt"}
_NOT_READ = {
    "blip": "picture",
    "imagedata": "picture",
    "chart": "chart",
    "relIds": "diagram",
    "object": "embedded object",
    "contentPart": "ink drawing",
    "subDoc": "linked document",
}
_SHAPES = ("wsp", "shape", "oval", "polyline")
_EQUATIONS = {
    "f": "{num}/{den}",
    "sSup": "{e}{sup}",
    "sSub": "{e}{sub}",
    "sSubSup": "{e}{sub}{sup}",
    "sPre": "{sub}{sup}{e}",
    "rad": "{deg}√{e}",
    "nary": "{sign}{sub}{sup} {e}",
    "func": "{fName} {e}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
    "bar": "{e}\u0305",
    "acc": "{e}{sign}",
}
_LARGE = 28  # half-points, at which a line stands out as a bold one does
_MOST_COLUMNS = 63  # as in Word
_SCRIPTS = {"superscript": notation.raised, "subscript": notation.lowered}


class Walk:
    """Collects the typed text. Content controls, links and any unknown element are only wrappers to walk through."""

    def __init__(self, is_ours: Callable[[str], bool]) -> None:
        self.is_ours = is_ours
        self.paragraphs: list[Paragraph] = []
        self.open_comments: tuple[str, ...] = ()

    def read(self, root: Element) -> list[Paragraph]:
        """The paragraphs under an element."""
        self.paragraphs, self.open_comments = [], ()
        self.children(root, Piece(), [])
        joined: list[Paragraph] = []
        for paragraph in self.paragraphs:
            if joined and not joined[-1].mark.text:  # someone else deleted the break
                earlier = joined.pop().pieces
                earlier += paragraph.pieces
                paragraph.pieces = earlier
            joined.append(paragraph)
        return joined

    def children(self, element: Element, state: Piece, pieces: list[Piece]) -> None:
        """Visits what is inside an element."""
        for one in element:
            self.visit(name_of(one), one, state, pieces)

    def visit(self, name: str, element: Element, state: Piece, pieces: list[Piece]) -> None:
        """Adds an element's text to the pieces, and any paragraphs in it to the walk."""
        if name in ("t", "delText") or name in _CHARACTERS:
            self.write(_CHARACTERS.get(name) or element.text or "", state, pieces)
        elif name in ("commentRangeStart", "commentRangeEnd", "commentReference"):
            self._note_comment(name, attribute(element, "id"), pieces)
        elif name == "p":
            self.paragraph(element, state)
        elif name in ("tr", "tc"):
            if inner := self.tracked(state, element.iterfind(f"{{*}}{name}Pr/*")):
                self._table_part(name, element, inner)
        elif name not in _NOT_TEXT and (inner := self.tracked(state, [element])):
            self.children(element, inner, pieces)

    def write(self, text: str, state: Piece, pieces: list[Piece]) -> None:
        """Adds typed text."""
        pieces.append(Piece(text, state.inserted, state.deleted, state.moved, self.open_comments))

    def tracked(self, state: Piece, marks: Iterable[Element]) -> Piece | None:
        """The state under these marks. Others' insertions are plain text, and None stands for what they deleted."""
        for mark in marks:
            name = name_of(mark)
            if name not in INSERTIONS and name not in DELETIONS:
                continue
            if self.is_ours(attribute(mark, "author")):
                inserted, deleted = state.inserted or name in INSERTIONS, state.deleted or name in DELETIONS
                state = Piece("", inserted, deleted, state.moved or name.startswith("move"))
            elif name in DELETIONS:
                return None
        return state

    def paragraph(self, element: Element, state: Piece) -> Paragraph:
        """Adds a paragraph, ahead of any text box that it holds."""
        mark = self.tracked(state, element.iterfind("{*}pPr/{*}rPr/*"))
        paragraph = Paragraph([], replace(mark, text="\n") if mark else Piece())
        self.paragraphs.append(paragraph)
        self.children(element, state, paragraph.pieces)
        return paragraph

    def _note_comment(self, name: str, key: str, pieces: list[Piece]) -> None:
        if name == "commentRangeStart":
            self.open_comments += (key,)
        elif name == "commentRangeEnd":
            self.open_comments = tuple(other for other in self.open_comments if other != key)
        else:  # all that a comment on a mere position has
            pieces.append(Piece(comments=(key,)))

    def _table_part(self, name: str, element: Element, state: Piece) -> None:
        if name == "tr":
            self._close_last(ends_cell=False)
        first = len(self.paragraphs)
        self.children(element, state, [])
        self._close_last(ends_cell=name == "tc")
        for paragraph in self.paragraphs[first:]:
            paragraph.in_table = True
            paragraph.ends_row |= name == "tr" and paragraph is self.paragraphs[-1]

    def _close_last(self, *, ends_cell: bool) -> None:
        """Text never runs on across the edge of a table's cell, whatever was tracked."""
        if self.paragraphs:
            self.paragraphs[-1].mark = Piece("\n")
            self.paragraphs[-1].ends_cell = ends_cell


@dataclass(frozen=True, repr=False, slots=True)
class _Formatted(Piece):
    """A piece until its paragraph ends, when neighbours that look alike are written out together."""

    script: str = ""
    struck: bool = False
    hidden: bool = False
    faint: bool = False  # it takes up room, but cannot be made out
    marked: bool = False


@dataclass(repr=False)
class _Context:
    """What holds for the paragraph that is being read."""

    style: str = ""
    paragraph: Element = None
    look: Look = field(default_factory=Look)
    all_bold: bool = True
    fields: list[bool] = field(default_factory=list)  # for each open field, whether its code is still being given


class ReadersWalk(Walk):
    """Collects what a reader sees, and counts what cannot be put in text."""

    def __init__(
        self, is_ours: Callable[[str], bool], styles: Styles, lists: Lists, merged_in: Callable[[str], str]
    ) -> None:
        super().__init__(is_ours)
        self._styles, self._lists, self._merged_in = styles, lists, merged_in
        self.before, self.after = Numbering(lists), Numbering(lists)
        self.notes: dict[tuple[str, str], str] = {}  # by kind and id, the mark of each that is referred to
        self.unread: Counter[str] = Counter()
        self.answered = 0  # insertions of ours that the other side struck out
        self.may_hide = False  # some words were read that show only if something lies behind them
        self._counted: Counter[str] = Counter()
        self._context = _Context()
        self._column = self._skipped = 0  # where a row's next cell begins, and the columns before it that have none

    def visit(self, name: str, element: Element, state: Piece, pieces: list[Piece]) -> None:
        """Adds what an element shows."""
        context = self._context
        if name == "r":
            context.look = self._styles.look(context.style, child(element, "rPr"))
            self.children(element, state, pieces)
            context.look = Look()
        elif name in _NOT_READ:
            self.unread[_NOT_READ[name]] += 1
        elif name in _SHAPES and _is_figure(element):
            self.unread["drawing"] += 1
        elif name in ("sym", "symEx"):
            self._sign(_symbol(element), state, pieces)
        elif name == "fldChar":
            self._field(element, state, pieces)
        elif name in ("instrText", "fldSimple"):
            self._field_code(attribute(element, "instr") or element.text or "", state, pieces)
            self.children(element, state, pieces)
        elif name == "sdt":
            self._control(element, state, pieces)
        elif name in ("footnoteReference", "endnoteReference"):
            self._note(name.removesuffix("Reference"), attribute(element, "id"), state, pieces)
        elif name == "textpath" and (words := attribute(element, "string")):  # a watermark, or WordArt
            self._sign(words, state, pieces)
        elif name == "altChunk":
            for line in self._merged_in(attribute(element, "id")).split("\n"):
                self.paragraphs.append(Paragraph([replace(state, text=line)], replace(state, text="\n")))
        elif name in _EQUATIONS or name in ("d", "m", "mr", "eqArr"):
            self._equation(name, element, state, pieces)
        else:
            super().visit(name, element, state, pieces)

    def write(self, text: str, state: Piece, pieces: list[Piece]) -> None:
        """Adds typed text, as its run's font and formatting show it."""
        look = self._context.look
        if not any(self._context.fields):
            self._context.all_bold &= look.bold or look.size >= _LARGE or not text.strip()
            shown = notation.in_font(text, look.font) if look.font or max(text, default="") >= "\ue000" else text
            self._sign(shown, state, pieces, look.script_of(text))

    def _sign(self, text: str, state: Piece, pieces: list[Piece], script: str = "") -> None:
        look = self._context.look
        tracking = state.inserted, state.deleted, state.moved, self.open_comments
        # Comparison programs also strike out what they track as deleted.
        struck = (look.struck or look.twice_struck) and not state.deleted
        faint = bool(text.strip()) and self._is_faint(look)
        pieces.append(_Formatted(text, *tracking, script, struck, look.hidden, faint, look.is_marked))

    def _is_faint(self, look: Look) -> bool:
        paragraph = self._context.paragraph
        may_blend = paragraph is not None and look.colour
        if not look.is_lost_on(self._styles.ground(paragraph) if may_blend else ""):
            return False
        if self._styles.has_backdrop and not look.is_lost_on(""):
            self.may_hide = True
            return False
        return True

    def paragraph(self, element: Element, state: Piece) -> Paragraph:
        """Adds a paragraph, with its number."""
        properties = child(element, "pPr")
        if element.find("{*}ins/{*}del") is not None:
            self._settle_answered(element)
        outer, self._context = self._context, _Context(self._styles.of(properties), element)
        paragraph = super().paragraph(element, state)
        context, self._context = self._context, outer
        self._count_looks(paragraph.pieces)
        paragraph.pieces = self._written_out(paragraph.pieces)
        paragraph.heading, paragraph.bold = self._styles.is_heading(context.style), context.all_bold
        if not any(piece.text for piece in paragraph.pieces) and (
            self._styles.look(context.style, child(properties, "rPr")).hidden
        ):
            paragraph.mark = Piece()
        if paragraph.mark.text:
            self._number(paragraph, properties)
        return paragraph

    def _table_part(self, name: str, element: Element, state: Piece) -> None:
        """A cell keeps its column after a merged one, and after one with several paragraphs."""
        first, column, skipped = len(self.paragraphs), self._column, self._skipped
        setting = attribute(child(element, f"{name}Pr", "gridBefore" if name == "tr" else "gridSpan"))
        columns = min(max(whole_number(setting), name == "tc"), _MOST_COLUMNS)
        self._column = self._skipped = columns
        super()._table_part(name, element, state)
        if name == "tc" and (inside := self.paragraphs[first:]):
            self._column, self._skipped = min(column + columns, _MOST_COLUMNS), columns - 1
            inside[0].indent += skipped
            for one, following in pairwise(inside):
                following.indent += 0 if one.ends_cell else column

    def _settle_answered(self, element: Element) -> None:
        """Where they replaced what we had inserted, the words that it replaced are gone too.

        That round is over: with "ten" to our "three" to their "five", we received "five", and not "tenfive".
        """

        def by(mark: Element, name: str, *, us: bool) -> bool:
            return name_of(mark) == name and self.is_ours(attribute(mark, "author")) == us

        written = [one for one in element if "".join(one.itertext())]
        for _, group in groupby(written, lambda one: name_of(one) in ("ins", "del")):
            marks = list(group)
            answers = [one for mark in marks if by(mark, "ins", us=True) for one in mark if by(one, "del", us=False)]
            self.answered += bool(answers)
            if answers and any(by(mark, "ins", us=False) for mark in marks):
                last = max(attribute(one, "date") for one in answers)
                for mark in marks:
                    if by(mark, "del", us=True) and not "" < last < attribute(mark, "date"):
                        element.remove(mark)

    def _number(self, paragraph: Paragraph, properties: Element) -> None:
        place = former = self._lists.place(properties)
        change, added = child(properties, "pPrChange"), child(properties, "numPr", "ins")
        if change is not None and self.is_ours(attribute(change, "author")):
            former = self._lists.place(child(change, "pPr"))
        elif added is not None and self.is_ours(attribute(added, "author")):
            former = None
        paragraph.level = place[1] if place else 0
        paragraph.number_before = "" if paragraph.mark.inserted else self.before.next(former)
        paragraph.number_after = "" if paragraph.mark.deleted else self.after.next(place)

    def _count_looks(self, pieces: list[Piece]) -> None:
        """Counts the passages that are highlighted or faint, and leaves a gap for the faint ones."""
        words = [one for one in pieces if isinstance(one, _Formatted) and one.text.strip() and not one.hidden]
        nouns = ("hidden passage" if one.faint else "highlight" if one.marked else "" for one in words)
        self.unread.update(noun for noun, _ in groupby(nouns) if noun)
        pieces[:] = [replace(one, text=" ") if isinstance(one, _Formatted) and one.faint else one for one in pieces]

    def _written_out(self, pieces: list[Piece]) -> list[Piece]:
        def manner(piece: Piece) -> tuple[Piece, str, bool, bool] | None:
            if isinstance(piece, _Formatted) and (piece.script or piece.struck or piece.hidden):
                state = Piece("", piece.inserted, piece.deleted, piece.moved, piece.comments)
                return (state, "", False, True) if piece.hidden else (state, piece.script, piece.struck, False)
            return None

        written: list[Piece] = []
        for shared, group in groupby(pieces, manner):
            if shared is None:
                written += group
                continue
            state, script, struck, hidden = shared
            text = "".join(piece.text for piece in group)
            self.unread["hidden passage"] += hidden and bool(text.strip())
            text = _SCRIPTS[script](text) if script in _SCRIPTS else text
            written.append(replace(state, text="" if hidden else notation.struck(text) if struck else text))
        return written

    def _field(self, element: Element, state: Piece, pieces: list[Piece]) -> None:
        """A form field of the older kind keeps its answer in its settings."""
        fields, edge = self._context.fields, attribute(element, "fldCharType")
        if edge == "begin":
            fields.append(True)
        elif fields and edge == "separate":
            fields[-1] = False
        elif fields:
            fields.pop()
        if (box := child(element, "ffData", "checkBox")) is not None:
            chosen = child(box, "checked")
            ticked = is_on(child(box, "default") if chosen is None else chosen)
            self._sign(notation.TICKED if ticked else notation.UNTICKED, state, pieces)
        elif (menu := child(element, "ffData", "ddList")) is not None:
            index = whole_number(attribute(child(menu, "result")) or attribute(child(menu, "default")))
            for entry in list(menu.iterchildren("{*}listEntry"))[index : index + 1]:
                self._sign(attribute(entry), state, pieces)

    def _field_code(self, code: str, state: Piece, pieces: list[Piece]) -> None:
        """Other fields store what they show."""
        match code.upper().split():
            case ["AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT" | "LISTNUM", *_]:
                self.unread["number field"] += 1
            case ["EQ", *_]:
                fraction = re.fullmatch(r"(?i)\s*EQ\s*\\f\s*\((\w+)[,;] ?(\w+)\)\s*", code)
                self._sign(fraction.expand(r" \1/\2") if fraction else notation.UNKNOWN_SYMBOL, state, pieces)
            case ["MACROBUTTON", _, _, *_]:  # a prompt or a tick box to click on
                self._sign(notation.in_font(code.split(None, 2)[2], self._context.look.font), state, pieces)
            case ["SYMBOL", number, *_] if 0 < whole_number(number) < 0xD800:
                font = code.partition('\\f "')[2].partition('"')[0]
                self._sign(notation.in_font(chr(int(number)), font), state, pieces)

    def _control(self, element: Element, state: Piece, pieces: list[Piece]) -> None:
        """A tick box says for itself whether it is ticked, whichever sign it is drawn with."""
        if (box := child(element, "sdtPr", "checkbox")) is not None:
            for drawn in list(element.iter("{*}t", "{*}sym"))[:1]:
                if len(drawn.text or "") < 2 and next(element.iter("{*}ins", "{*}del"), None) is None:
                    drawn.tag = "t"
                    drawn.text = notation.TICKED if is_on(child(box, "checked")) else notation.UNTICKED
        self.children(element, state, pieces)

    def _note(self, kind: str, key: str, state: Piece, pieces: list[Piece]) -> None:
        """A note that we added takes no number, or the gap would show where."""
        self._counted[kind] += not state.inserted
        number = numeral(self._counted[kind], "decimal" if kind == "footnote" else "lowerRoman")
        self.notes[kind, key] = f"[^{'new' if state.inserted else number}]"
        self._sign(self.notes[kind, key], state, pieces)

    def _equation(self, name: str, element: Element, state: Piece, pieces: list[Piece]) -> None:
        """Writes part of an equation on one line. Where we changed it, the whole part is replaced."""
        parts: list[tuple[str, list[Piece]]] = []
        for one in element:
            if not name_of(one).endswith("Pr"):
                parts.append((name_of(one), []))
                self.visit("mr" if name == "m" else "e", one, state, parts[-1][1])
        old = _linear(name, element, [(key, "".join(p.text for p in part if not p.inserted)) for key, part in parts])
        new = _linear(name, element, [(key, "".join(p.text for p in part if not p.deleted)) for key, part in parts])
        gap = " " if name == "f" and pieces and pieces[-1].text[-1:].isdigit() else ""
        following = element.getnext()
        end = " " if name == "f" and following is not None and "".join(following.itertext())[:1].isalnum() else ""
        versions = [(old, state)] if old == new else [(old, Piece(deleted=True)), (new, Piece(inserted=True))]
        for text, tracking in versions:
            self._sign(text and gap + text + end, tracking, pieces)


def _is_figure(shape: Element) -> bool:
    """Whether a shape, such as an arrow or a ring, has no words or picture of its own, and is more than ruling."""
    is_ruling = attribute(shape.find("*/{*}prstGeom"), "prst") in ("line", "rect")
    return not is_ruling and next(shape.iter("{*}txbxContent", "{*}textpath", "{*}imagedata", "{*}blip"), None) is None


def _linear(name: str, element: Element, parts: list[tuple[str, str]]) -> str:
    def setting(key: str, default: str) -> str:
        found = child(element, f"{name}Pr", key)
        return default if found is None else attribute(found)

    texts = [text for _, text in parts]
    if not any(texts):
        return ""
    if name == "d":
        return setting("begChr", "(") + setting("sepChr", "|").join(texts) + setting("endChr", ")")
    if name not in _EQUATIONS:
        return (", " if name == "mr" else "; ").join(texts)
    written = dict.fromkeys(("num", "den", "e", "sup", "sub", "deg", "fName", "lim"), "")
    for key, text in parts:
        is_one_term = text.replace(".", "").isalnum() or (text.startswith("(") and text.find(")") == len(text) - 1)
        if key in ("sup", "deg", "sub"):
            written[key] = notation.lowered(text) if key == "sub" else notation.raised(text)
        else:
            written[key] = text if is_one_term or not text else f"({text})"
    return _EQUATIONS[name].format_map(written | {"sign": setting("chr", "\u0302" if name == "acc" else "∫")})


def _symbol(element: Element) -> str:
    try:
        character = chr(int(attribute(element, "char"), 16))
        character.encode()
    except (ValueError, OverflowError):
        return notation.UNKNOWN_SYMBOL
    font = attribute(element, "font")
    if not notation.is_symbol_font(font) and "\uf020" <= character <= "\uf07e" and font in ("", "(normal text)"):
        character = chr(ord(character) & 0xFF)
    return notation.in_font(character, font)
