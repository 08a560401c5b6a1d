"""How plain text shows what a page shows by its look: raised and struck words, tick boxes, and symbol fonts."""

import re
from collections import Counter

from heldout.wording import count

TICKED, UNTICKED = "☒", "☐"
UNKNOWN_SYMBOL = "\ufffd"
FAINTEST = 12  # levels of 255 between letters and their ground, at which they do not show
TINIEST = 2  # points, at which letters are specks
WHITE, BLACK = "FFFFFF", "000000"

_PLURALS = {"text box": "text boxes"}
_SIGNS = "0123456789+-−=()"
_RAISED = str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_COLOUR = re.compile(r"[0-9A-Fa-f]{6}")
_STRUCK = re.compile(r"\[struck out: [^\]]*\] ?")
_STRUCK_RUN = re.compile(r"\[struck out: \S+\](?: \[struck out: \S+\])+")
_SAME_ON_THE_LINE = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|[\W_ºª]*", re.IGNORECASE)

# Adobe's Symbol encoding, from code 0x20 and from 0xA0.
_SYMBOL = dict(
    enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x20)
) | dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑", 0xA0))
_RUNS_OF_SIGNS = {
    "wingdings": {
        0x20: " ✏✂✁",
        0x28: "☎✆✉✉",
        0x36: "⌛⌨",
        0x3E: "✇✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐",
        0x51: "✈☼💧❄",
        0x6C: "●❍■☐☐❑❒⬧⧫◆❖⬥☒",
        0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
        0x9E: "·•▪○○○◉◎○▪☐",
        0xAA: "✦★✶✴✹✵",
        0xD7: "◄➢",
        0xDF: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳",
        0xFB: "✗✓☒☑",
    },
    "wingdings 2": {0x20: " ", 0x2A: "☐", 0x4F: "✗✓☒☑☒☒⊗⊗", 0x97: "●●○○", 0xA2: "■☐"},
    "webdings": {0x20: " ", 0x61: "✓", 0x63: "☐", 0x72: "✗"},
    "wingdings 3": {0x20: " ", 0x70: "▲▼△▽◀▶◁▷"},
    "marlett": {0x20: " ", 0x61: "✓✓", 0x72: "✗"},
    **{font: {0x20: " ", 0x33: "✓✔✕✖✗✘", 0x6C: "●❍■☐☐☐☐"} for font in ("zapfdingbats", "monotype sorts")},
    **{font: {0x20: " "} for font in ("mt extra", "wp typographicsymbols", "wp matha", "bookshelf symbol 7")},
}
_SYMBOL_FONTS = {"symbol": _SYMBOL} | {
    font: {code: sign for first, signs in runs.items() for code, sign in enumerate(signs, first)}
    for font, runs in _RUNS_OF_SIGNS.items()
}


def raised(text: str) -> str:
    """A superscript: 10², x^(n), but 1st."""
    return _off_the_line(text, _RAISED, "^")


def lowered(text: str) -> str:
    """A subscript: H₂O, V_(max)."""
    return _off_the_line(text, _LOWERED, "_")


def _off_the_line(text: str, small: dict[int, int], sign: str) -> str:
    if not (core := text.strip()):
        return text
    if set(core) <= set(_SIGNS):
        return text.translate(small)
    return text if sign == "^" and _SAME_ON_THE_LINE.fullmatch(core) else text.replace(core, f"{sign}({core})")


def struck(text: str) -> str:
    """Words with a line through them, which a reader can see and knows not to count."""
    return text.replace(core, f"[struck out: {core}]") if (core := text.strip()) else text


def standing(text: str) -> str:
    """A text without its struck words."""
    return _STRUCK.sub("", text).strip() if "[struck out: " in text else text


def joined(text: str) -> str:
    """Makes one passage of struck words that stand side by side."""
    return _STRUCK_RUN.sub(lambda run: run[0].replace("] [struck out: ", " "), text)


def blends(ink: str, ground: str) -> bool:
    """Whether letters of one colour, such as FFFFFF, are lost on another. Never where either is unknown."""
    one, other = _levels(ink), _levels(ground)
    return bool(one and other) and all(abs(a - b) <= FAINTEST for a, b in zip(one, other, strict=True))


def is_highlight(ground: str) -> bool:
    """Whether a ground is a marker's colour, and not the white or grey that pasted text brings along."""
    return max(levels := _levels(ground) or b"\0") - min(levels) > 40


def _levels(colour: str) -> bytes:
    return bytes.fromhex(colour) if _COLOUR.fullmatch(colour) else b""


def is_symbol_font(font: str) -> bool:
    """Whether the font draws signs in the places of letters."""
    return font.lower() in _SYMBOL_FONTS


def in_font(text: str, font: str) -> str:
    """What a font draws for these characters. Office stores a symbol font's codes as they are, or from U+F000."""
    signs = _SYMBOL_FONTS.get(font.lower())

    def drawn(code: int) -> str:
        if signs is None:
            return UNKNOWN_SYMBOL if 0xE000 <= code <= 0xF8FF else chr(code)
        return signs.get(code & 0xFF, UNKNOWN_SYMBOL) if 0x20 <= code <= 0xFF or code >> 8 == 0xF0 else chr(code)

    return "".join(drawn(ord(character)) for character in text)


def not_read(name: str, things: Counter[str]) -> list[str]:
    """A sentence for each kind of thing that a file holds and its text lacks."""
    return [
        f"{count(number, noun, _PLURALS.get(noun))} in {name} {'was' if number == 1 else 'were'} not read."
        for noun, number in things.items()
        if number
    ]
