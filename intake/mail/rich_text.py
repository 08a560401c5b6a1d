"""RTF, as Outlook keeps a message's body and as programs merge it into Word files."""

import re
from collections import Counter
from collections.abc import Callable

from intake import notation

_TOKEN = re.compile(r"\{\\\*\\htmltag\d* ?|\\([a-z]+)(-?\d*) ?|\\.|[{}]|[^\\{}]+", re.DOTALL)
# striprtf drops formatting, so a control character goes through it wherever the look changes.
_PLAIN, _HIDDEN = "\1", "\2"
_LOOKS = {"v": _HIDDEN, "super": "\3", "sub": "\4", "strike": "\5", "striked": "\5"}
_WRITERS: dict[str, Callable[[str], str]] = {"\3": notation.raised, "\4": notation.lowered, "\5": notation.struck}


def has_looks(rtf: bytes) -> bool:
    """Whether it has raised, lowered, struck or hidden words, which a plain copy would misread."""
    return any(token[1] in _LOOKS and token[2] != "0" for token in _TOKEN.finditer(rtf.decode("latin-1")))


def rich_text(rtf: bytes, unread: Counter[str]) -> str:
    """The text that RTF shows. What text cannot hold is counted in `unread`."""
    marked, looks = [], [_PLAIN]
    for token in _TOKEN.finditer(rtf.decode("latin-1")):
        word, former, is_off = token[1], looks[-1], token[2] == "0"
        if token[0][0] == "{":
            looks.append(former)
        elif token[0] == "}":
            looks = looks[:-1] or [_PLAIN]
        elif word in _LOOKS and not is_off and former != _HIDDEN:
            looks[-1] = _LOOKS[word]
        elif word == "plain" or (is_off and _LOOKS.get(word) == former) or (word == "nosupersub" and former in "\3\4"):
            looks[-1] = _PLAIN
        unread["picture"] += (word == "pict") - (word == "nonshppict")  # Word keeps a copy for older readers
        marked.append(token[0] + looks[-1] * (looks[-1] != former))
    written = []
    for look, text in re.findall("([\1-\5])([^\1-\5]*)", _PLAIN + _words("".join(marked))):
        if look == _HIDDEN:
            unread["hidden passage"] += bool(text.strip())
        else:
            written.append(_WRITERS.get(look, str)(text))
    return "".join(written).strip()


def page_in(rtf: bytes) -> str:
    """The HTML that Outlook keeps inside RTF (MS-OXRTFEX): its tags, and the text that is not marked as RTF's own."""
    kept, only_rtf = [], [False]
    for token in _TOKEN.finditer(rtf.decode("latin-1")):
        if token[1] == "htmlrtf":
            only_rtf[-1] = token[2] != "0"
        elif token[0][0] == "{":
            only_rtf.append(only_rtf[-1] and token[0] == "{")
            kept.append("{")
        elif token[0] == "}":
            only_rtf = only_rtf[:-1] or [False]
            kept.append("}")
        elif token[1] == "f" or not only_rtf[-1]:  # a font says how its bytes are decoded
            kept.append(f"{token[0].rstrip(' ')} " if token[1] else token[0])
    return _words("".join(kept))


def _words(rtf: str) -> str:
    """The words of RTF, which is ASCII with escapes for everything else."""
    from striprtf.striprtf import rtf_to_text

    text: str = rtf_to_text(rtf, errors="replace")  # type: ignore[no-untyped-call]
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "")
    return re.sub(r"\n{3,}", "\n\n", text).strip()
