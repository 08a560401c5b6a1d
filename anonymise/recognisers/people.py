"""Has each passage read by the name models that its language calls for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from anonymise.languages import ENGLISH, EUROPEAN, passages
from anonymise.model.tagger import load_name_model
from anonymise.recognisers.european import find_organisations, find_people
from anonymise.recognisers.names import Names
from anonymise.recognisers.persian import find_persian_people
from anonymise.spans import Span
from anonymise.vocabulary import vocabulary_of
from heldout.config.suite import Anonymising

_LATIN = regex.compile(r"\p{Latin}{2}")
_LATIN_NAME = regex.compile(r"(?<![\w@./])(?=\p{Lu})\p{Latin}(?:\p{Ll}{2}|\p{Lu}+ \p{Lu}{2})")
_CYRILLIC = regex.compile(r"\p{Cyrillic}{2}")
_ARABIC = regex.compile(r"\p{Arabic}{2}")
_CAPITALS = regex.compile(r"\b\p{Lu}{4,}\b")
_LINE = regex.compile(r"[^\n]+")


class _Part(NamedTuple):
    source: int
    start: int
    text: str
    language: str


def find_names(texts: Sequence[tuple[str, str]], settings: Anonymising) -> list[list[Span]]:
    """The people, and perhaps the organisations, in each text. Each comes with its case's main language.

    A model is fetched only when a passage needs it. The texts are read together since that is quicker.
    """
    english: list[_Part] = []
    others: list[_Part] = []
    for source, (text, main) in enumerate(texts):
        for start, end, language in passages(text, main):
            part = _Part(source, start, text[start:end], language)
            if language in EUROPEAN:
                others += _lines(part, _LATIN, language)
            elif main not in ("fa", "ru") or _LATIN_NAME.search(part.text) or settings.has_own_name_model:
                english.append(part)
            others += [*_lines(part, _CYRILLIC, "ru"), *_lines(part, _ARABIC, "fa")]
    found: list[list[Span]] = [[] for _ in texts]
    for part, spans in (*_in_english(english, settings), *_in_others(others, settings)):
        found[part.source] += [it._replace(start=part.start + it.start, end=part.start + it.end) for it in spans]
    return found


def _lines(part: _Part, sign: regex.Pattern[str], language: str) -> list[_Part]:
    lines = _LINE.finditer(part.text) if sign.search(part.text) else ()
    return [_Part(part.source, part.start + it.start(), it[0], language) for it in lines if sign.search(it[0])]


def _in_english(parts: list[_Part], settings: Anonymising) -> Iterator[tuple[_Part, list[Span]]]:
    if parts:
        model, vocabulary = load_name_model(settings.name_model), vocabulary_of(ENGLISH, settings.name_model)
        names = Names(model, vocabulary, organisations=settings.organisations)
        yield from zip(parts, names.find([part.text for part in parts]), strict=True)


def _in_others(parts: list[_Part], settings: Anonymising) -> Iterator[tuple[_Part, list[Span]]]:
    if not parts:
        return
    model = load_name_model(settings.multilingual_model, "multilingual_model")
    recased = [_CAPITALS.sub(_as_a_name, part.text) for part in parts]  # the model leans on letter case
    for part, tagged in zip(parts, model.tag(recased), strict=True):
        if part.language == "fa":
            yield part, list(find_persian_people(part.text, tagged))
            continue
        firms = find_organisations(part.text, part.language, tagged) if settings.organisations else ()
        yield part, [*find_people(part.text, part.language, tagged), *firms]


def _as_a_name(word: regex.Match[str]) -> str:
    return str(word[0].title() if len(word[0].title()) == len(word[0]) else word[0])
