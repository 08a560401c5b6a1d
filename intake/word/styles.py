"""What a Word file's styles and lists add to its text: how a run looks, and a paragraph's number (ECMA-376, 17.7-9)."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from intake.notation import BLACK, TINIEST, WHITE, blends, in_font, is_highlight, is_symbol_font
from intake.word.package import Element, Package, attribute, child, is_on, name_of, whole_number

BULLET = "•"

_LEVELS = 9
_TICKS = ("", *"☐☑☒✓✔✗✘")  # bullets that say something
_MIXED = "mixed"  # a ground that is not known to be one colour
_RAISED_BY = 4  # half-points; less only lines a character up
_HEADING = re.compile(r"title|subtitle|heading ?\d", re.IGNORECASE)


class Look(NamedTuple):
    """The formatting of a run that bears on what it says."""

    hidden: bool = False
    struck: bool = False
    twice_struck: bool = False
    script: str = ""  # superscript or subscript
    position: int = 0
    font: str = ""  # only a font of symbols
    bold: bool = False
    size: int = 0  # in half-points
    colour: str = ""
    shading: str = ""
    highlight: str = ""

    def under(self, properties: Element) -> "Look":
        """This look, as a run's or a style's properties change it."""
        look = self
        for one in () if properties is None else properties:
            match name_of(one):
                case "vanish":
                    look = look._replace(hidden=is_on(one))
                case "strike":
                    look = look._replace(struck=is_on(one))
                case "dstrike":
                    look = look._replace(twice_struck=is_on(one))
                case "b":
                    look = look._replace(bold=is_on(one))
                case "sz":
                    look = look._replace(size=whole_number(attribute(one)))
                case "color":
                    look = look._replace(colour=attribute(one).replace("auto", ""))
                case "shd":
                    look = look._replace(shading=_fill(one))
                case "highlight":
                    look = look._replace(highlight=attribute(one).replace("none", ""))
                case "vertAlign":
                    look = look._replace(script=attribute(one).replace("baseline", ""))
                case "position":
                    look = look._replace(position=whole_number(attribute(one)))
                case "rFonts" if font := attribute(one, "ascii") or attribute(one, "hAnsi"):
                    look = look._replace(font=font if is_symbol_font(font) else "")
        return look

    @property
    def is_marked(self) -> bool:
        """Whether it is highlighted. Google Docs and LibreOffice save that as shading."""
        return self.highlight not in ("", "white") or (bool(self.shading) and is_highlight(self.shading))

    def is_lost_on(self, ground: str) -> bool:
        """Whether the letters cannot be made out. The automatic colour stands out from all but a highlight."""
        if 0 < self.size <= 2 * TINIEST:
            return True
        if self.highlight:
            return blends(self.colour or BLACK, {"white": WHITE, "black": BLACK}.get(self.highlight, ""))
        return bool(self.colour) and blends(self.colour, self.shading or ground)

    def script_of(self, text: str) -> str:
        """Whether the text is a superscript or a subscript. Some people raise a figure by hand."""
        if not self.script and abs(self.position) >= _RAISED_BY and text.isdecimal():
            return "superscript" if self.position > 0 else "subscript"
        return self.script


def _fill(shading: Element) -> str:
    """The colour of a shading. Empty for none."""
    pattern = attribute(shading)
    if pattern in ("", "clear"):
        return attribute(shading, "fill").replace("auto", "")
    return "" if pattern == "nil" else attribute(shading, "color") if pattern == "solid" else _MIXED


class Styles:
    """A document's styles, each with those that it is based on."""

    def __init__(self, package: Package) -> None:
        styles = [style for part in package.parts("styles") for style in part.iterchildren("{*}style")]
        self._styles = {attribute(style, "styleId"): style for style in styles}
        usual = (one for one in styles if attribute(one, "default") in ("1", "true", "on"))
        self._usual = next((attribute(one, "styleId") for one in usual if attribute(one, "type") == "paragraph"), "")
        self._looks: dict[tuple[str, str], Look] = {}
        self._page = attribute(child(package.document, "background"), "color").replace("auto", "") or WHITE
        self._parts = (package.document, *package.parts("header", "footer"))

    def of(self, properties: Element) -> str:
        """The id of the style of a paragraph with these properties."""
        return attribute(child(properties, "pStyle")) or self._usual

    def chain(self, key: str) -> Iterator[Element]:
        """A style, then the one that it is based on, and so on."""
        seen = set()
        while key in self._styles and key not in seen:
            seen.add(key)
            yield self._styles[key]
            key = attribute(child(self._styles[key], "basedOn"))

    def look(self, paragraph_style: str, properties: Element) -> Look:
        """How a run with these properties looks in a paragraph of this style."""
        keys = attribute(child(properties, "rStyle")), paragraph_style
        if keys not in self._looks:
            look = Look()
            for style in reversed([style for key in keys for style in self.chain(key)]):
                look = look.under(child(style, "rPr"))
            self._looks[keys] = look
        return self._looks[keys].under(properties)

    def ground(self, paragraph: Element) -> str:
        """The colour behind a paragraph: its own shading, its cell's, its table's, or the page's."""
        for one in (paragraph, *paragraph.iterancestors("{*}tc", "{*}tbl", "{*}txbxContent")):
            name = name_of(one)
            own = child(one, f"{name}Pr")
            styles = list(self.chain(self.of(own) if name == "p" else attribute(child(own, "tblStyle"))))
            shadings = (child(own, "shd"), *(child(style, "pPr", "shd") for style in styles))
            if fill := _fill(next((shading for shading in shadings if shading is not None), None)):
                return fill
            if name == "txbxContent" or (name == "tbl" and any(map(_has_shading, styles))):
                return _MIXED
        return self._page

    @cached_property
    def has_backdrop(self) -> bool:
        """Whether a picture or a shape lies behind the text somewhere, so that white words may show."""
        return any(
            attribute(one, "behindDoc") in ("1", "true") or "z-index:-" in attribute(one, "style")
            for part in self._parts
            for one in part.iter("{*}anchor", "{*}shape", "{*}rect", "{*}group")
            if child(one, "textpath") is None
        )

    def is_heading(self, key: str) -> bool:
        """Whether the style is a title or a heading."""
        names = (key, *(attribute(child(style, "name")) for style in self.chain(key)))
        return any(map(_HEADING.fullmatch, names))


def _has_shading(style: Element) -> bool:
    return any(_fill(one) not in ("", WHITE) for one in style.iter("{*}shd"))


class _Level(NamedTuple):
    start: int
    kind: str
    pattern: str  # such as "%1.%2"
    style: str
    restarts_after: int  # the deepest level, from 1, whose next item restarts this one
    legal: bool  # every part is in figures
    hidden: bool
    font: str


class _List(NamedTuple):
    shared_as: str  # lists with one definition count on from each other
    levels: dict[int, _Level]
    restarted: dict[int, int]  # the levels that it starts afresh, and from what


class Lists:
    """A document's list definitions."""

    def __init__(self, package: Package, styles: Styles) -> None:
        parts = package.parts("numbering")
        self._styles = styles
        self._uses = {attribute(one, "numId"): one for part in parts for one in part.iterchildren("{*}num")}
        self._definitions = {
            attribute(one, "abstractNumId"): one for part in parts for one in part.iterchildren("{*}abstractNum")
        }
        self.by_id = {key: self._list(use) for key, use in self._uses.items()}

    def place(self, properties: Element) -> tuple[str, int] | None:
        """The list and the level of a paragraph with these properties, if it is in one."""
        styles = list(self._styles.chain(self._styles.of(properties)))
        settings = [child(properties, "numPr"), *(child(style, "pPr", "numPr") for style in styles)]
        key = next(filter(None, (attribute(child(one, "numId")) for one in settings)), "")
        if key == "0" or key not in self.by_id:
            return None
        levels = self.by_id[key].levels
        tied = {level.style: str(depth) for depth, level in levels.items()}
        depths = [attribute(child(settings[0], "ilvl"))]
        for style, one in zip(styles, settings[1:], strict=True):
            depths += [tied.get(attribute(style, "styleId"), ""), attribute(child(one, "ilvl"))]
        depth = whole_number(next(filter(None, depths), ""))
        return (key, depth) if depth in levels else None

    def _list(self, use: Element) -> _List:
        key = attribute(child(use, "abstractNumId"))
        for style in self._styles.chain(attribute(child(self._definitions.get(key), "numStyleLink"))):
            linked = self._uses.get(attribute(child(style, "pPr", "numPr", "numId")))
            key = attribute(child(linked, "abstractNumId")) or key
            break
        written = [*(self._definitions[key].iter("{*}lvl") if key in self._definitions else ()), *use.iter("{*}lvl")]
        levels = {depth: _level(one, depth) for one in written if 0 <= (depth := _depth(one)) < _LEVELS}
        restarted = {_depth(one.getparent()): whole_number(attribute(one)) for one in use.iter("{*}startOverride")}
        for depth in levels.keys() & restarted.keys():
            levels[depth] = levels[depth]._replace(start=restarted[depth])
        return _List(key, levels, restarted)


def _depth(element: Element) -> int:
    return whole_number(attribute(element, "ilvl"))


def _level(element: Element, depth: int) -> _Level:
    kinds = [attribute(one) for one in element.iter("{*}numFmt")]  # a custom one is followed by its nearest usual one
    return _Level(
        start=whole_number(attribute(child(element, "start"))),
        kind=kinds[-1] if kinds else "decimal",
        pattern=attribute(child(element, "lvlText"))[:200],
        style=attribute(child(element, "pStyle")),
        restarts_after=whole_number(attribute(child(element, "lvlRestart")), depth),
        legal=is_on(child(element, "isLgl")),
        hidden=is_on(child(element, "rPr", "vanish")),
        font=attribute(child(element, "rPr", "rFonts"), "ascii"),
    )


class Numbering:
    """Numbers the paragraphs of one version of a document, in order."""

    def __init__(self, lists: Lists) -> None:
        self._lists = lists
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()
        self.in_figures = 0  # numbers of a kind that cannot be written here

    def next(self, place: tuple[str, int] | None) -> str:
        """The number or bullet of the next paragraph at this place, such as "4.2" or "(b)"."""
        if place is None:
            return ""
        key, depth = place
        shared_as, levels, restarted = self._lists.by_id[key]
        counts, level = self._counts.setdefault(shared_as, {}), levels[depth]
        for above in (above for above in levels if above <= depth):
            if above in restarted and (key, above) not in self._begun:
                counts.pop(above, None)
            self._begun.add((key, above))
            counts[above] = counts[above] + (above == depth) if above in counts else levels[above].start
        for below in levels:
            if depth < min(below, levels[below].restarts_after):
                counts.pop(below, None)
        if level.hidden:
            return ""
        if level.kind == "bullet":
            sign = in_font(level.pattern.strip(), level.font)
            return sign if sign in _TICKS else BULLET

        def part(found: re.Match[str]) -> str:
            if (other := levels.get(int(found[1]) - 1)) is None:
                return ""
            kind = "decimal" if level.legal and other.kind != "decimalZero" else other.kind
            number = counts.get(int(found[1]) - 1, other.start)
            written = numeral(number, kind)
            self.in_figures += written is None
            return str(number) if written is None else written

        return re.sub(r"%(\d)", part, level.pattern).strip()


_ALPHABETS = {
    "letter": "abcdefghijklmnopqrstuvwxyz",
    "russian": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "arabicalpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicabjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "chicago": "*†‡§",
}
_FIGURES = {"decimal": "0", "decimalhalfwidth": "0", "decimalfullwidth": "０", "hindinumbers": "०", "thainumbers": "๐"}
_SUMS = {
    "roman": "m1000 cm900 d500 cd400 c100 xc90 l50 xl40 x10 ix9 v5 iv4 i1",
    "hebrew1": "ת400 ש300 ר200 ק100 צ90 פ80 ע70 ס60 נ50 מ40 ל30 כ20 יט19 יח18 יז17 טז16 טו15 י10 "
    "ט9 ח8 ז7 ו6 ה5 ד4 ג3 ב2 א1",
}
_WORDS = {
    "cardinaltext": "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen "
    "Seventeen Eighteen Nineteen Twenty",
    "ordinaltext": "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth Thirteenth "
    "Fourteenth Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth",
    "decimalenclosedcircle": "① ② ③ ④ ⑤ ⑥ ⑦ ⑧ ⑨ ⑩ ⑪ ⑫ ⑬ ⑭ ⑮ ⑯ ⑰ ⑱ ⑲ ⑳",
    **dict.fromkeys(
        ("chinesecounting", "chinesecountingthousand", "japanesecounting", "taiwanesecounting"),
        "一 二 三 四 五 六 七 八 九 十 十一 十二 十三 十四 十五 十六 十七 十八 十九 二十",
    ),
}


def numeral(number: int, kind: str) -> str | None:
    """A number in one of Word's formats, such as lowerRoman. None for a format that is not known."""
    system = re.sub("upper|lower", "", kind.lower())
    if system in ("none", "bullet"):
        return ""
    if system in _FIGURES or not 0 < number < 4000:
        zero = ord(_FIGURES.get(system, "0"))
        return "".join(chr(zero + int(figure)) for figure in str(abs(number)))
    if system == "decimalzero":
        return f"{number:02}"
    if system == "ordinal":
        return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    if system in _WORDS:
        return next(iter(_WORDS[system].split()[number - 1 :]), None)
    if system in _ALPHABETS:
        rounds, index = divmod(number - 1, len(_ALPHABETS[system]))
        written = _ALPHABETS[system][index] * (rounds + 1)
    elif system in _SUMS:
        written = ""
        for sign, worth in re.findall(r"([^\d ]+)(\d+)", _SUMS[system]):
            times, number = divmod(number, int(worth))
            written += sign * times
    else:
        return None
    return written.upper() if "upper" in kind.lower() else written
