"""What a page's CSS says about whether its words show."""

import re
from typing import Any, NamedTuple

from PIL import ImageColor

from intake import notation

_MOST_RULES, _LONGEST_RULE = 20, 2_000  # for one selector; characters
_UNSURE = "color:?;background:?;font-size:?;display:?"
_SELECTOR = re.compile(r"\w*(?:[.#][\w-]+)?")
_ATTRIBUTES = {
    "color": "color",
    "text": "color",
    "bgcolor": "background",
    "background": "background-image",
    "face": "font-family",
    "size": "font",
}
_POINTS = {"pt": 1, "px": 0.75, "": 0.75}


class StyleSheet:
    """A page's rules for a tag, a class or an id. Of any other rule, it knows only what that may apply to."""

    def __init__(self, page: Any) -> None:
        self._rules: dict[str, list[str]] = {}
        css = re.sub(r"(?s)/\*.*?(?:\*/|$)|<!--|-->", "", "".join(one.text or "" for one in page.iter("style")))
        opened: list[str] = []
        for text, brace in re.findall(r"([^{}]*)([{}]|$)", css.lower()):
            if brace == "{":
                opened.append(text.rpartition(";")[2].strip())
            elif opened and (selectors := opened.pop()) and not opened:  # a nested rule is for phones or printing
                for selector in selectors.split(","):
                    self._add(selector.strip(), text)
        self._is_linked = any("stylesheet" in one.get("rel", "").lower() for one in page.iter("link"))

    def _add(self, selector: str, declarations: str) -> None:
        if not _SELECTOR.fullmatch(selector):
            selector = next(reversed(re.findall(r"[.#]?[\w-]+|\*", re.sub(r"\[[^\[\]]*\]|:+[\w-]+", "", selector))), "")
            declarations = ";".join(one for one in _UNSURE.split(";") if one[:-2] in declarations)
        if len(rules := self._rules.setdefault(selector, [])) < _MOST_RULES:
            rules.append(declarations[:_LONGEST_RULE])

    def of(self, element: Any) -> dict[str, str]:
        """The properties that are set on an element, in small letters."""
        classes = [f".{name}" for name in element.get("class", "").split()]
        selectors = ["*", element.tag, *classes, *(element.tag + one for one in classes), f"#{element.get('id')}"]
        written = [
            *(f"{key}:{value}" for name, key in _ATTRIBUTES.items() if (value := element.get(name))),
            "color:blue" if element.tag == "a" else "background:yellow" if element.tag == "mark" else "",
            _UNSURE if classes and self._is_linked else "",
            *(rule for selector in selectors for rule in self._rules.get(selector.lower(), ())),
            element.get("style", ""),
        ]
        pairs = (one.partition(":") for one in ";".join(written).lower().replace("!important", "").split(";"))
        return {key.strip().replace("-color", ""): value.strip() for key, _, value in pairs if value.strip()}


class Look(NamedTuple):
    """What an element passes on to those inside it. A colour that is not known is empty."""

    colour: str = ""  # Outlook's automatic colour stands out from any ground
    ground: str = notation.WHITE
    tiny: bool = False
    preformatted: bool = False

    def under(self, style: dict[str, str]) -> "Look":
        """This look, as an element's properties change it."""
        colour, ground, tiny, preformatted = self
        if style.get("color", "inherit") != "inherit":
            colour = _colour(style["color"])
        if style.get("background", "none").split()[0] not in ("none", "transparent", "inherit", "initial"):
            ground = _colour(style["background"])
        if style.get("background-image", "none") not in ("none", "initial"):
            ground = ""
        if size := re.fullmatch(r"(\d*\.?\d+)(pt|px|)", style.get("font-size", "")):
            tiny = float(size[1]) * _POINTS[size[2]] <= notation.TINIEST
        elif style.keys() & {"font", "font-size"}:
            tiny = False
        return Look(colour, ground, tiny, preformatted or style.get("white-space", "").startswith("pre"))

    @property
    def is_faint(self) -> bool:
        """Whether the letters cannot be made out."""
        return self.tiny or notation.blends(self.colour, self.ground)


def is_hidden(style: dict[str, str]) -> bool:
    """Whether an element is not shown, and nor is anything in it."""
    is_shut = style.get("overflow") == "hidden" and {style.get("height"), style.get("max-height")} & {"0", "0px"}
    is_unseen = style.get("visibility") == "hidden" or style.get("opacity") == "0"
    return style.get("display") == "none" or is_unseen or bool(is_shut)


def _colour(value: str) -> str:
    try:
        levels = ImageColor.getrgb(value)
    except ValueError:
        return ""
    return bytes(min(level, 255) for level in levels).hex() if len(levels) == 3 else ""
