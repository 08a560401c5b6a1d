"""What the dictionaries say of a word, in the languages that have a measured detector."""

from collections.abc import Mapping
from functools import cache, lru_cache

import regex
from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY
from spellchecker import SpellChecker

from anonymise.folding import key
from anonymise.word_lists import is_known_name

_GERMAN_ENDINGS = ("e", "en", "n", "es", "ern", "nen")  # a name takes only -s
_SHORTEST_PART = 4  # of a German compound
_PERSIAN_OPENINGS = ("", "می", "نمی", "ب", "ن", "بی", "نا", "هم")
_PERSIAN_VERB = regex.compile(r"(?:بر|در)?ن?می.{2,}[مهندی]")
_PERSIAN_ENDINGS = regex.compile(
    r"(?:ها|های|هایی|ا|ای|ان|ات|تر|ترین|گی|ی)?(?:[یا]?[متش]|[متش](?:ان|ون)|ه|ست|ی[مدن]|ن|ند|ا(?:ی|ند|یم))?(?:و|رو|م|ه)?"
)


@cache
def _dictionary(language: str) -> Mapping[str, str]:
    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)


@lru_cache(maxsize=200_000)
def lemma(word: str, language: str) -> str:
    """The dictionary form of a word that is spelt and cased just so, or nothing."""
    return _dictionary(language).get(word) or ""


@lru_cache(maxsize=100_000)
def is_common_word(word: str, language: str) -> bool:
    """Whether the language has it as a word that is no proper name. It may be a name as well, as Baker is."""
    if lemma(word.lower(), language).islower():
        return True
    return language == "de" and (_is_german_noun(word.title()) or _is_german_compound(word))


def _is_german_noun(word: str) -> bool:
    """German gives every noun a capital, so only its endings tell it from a name."""
    if not (base := lemma(word, "de")):
        return False
    return word not in (base, f"{base}s") or any(lemma(base + it, "de") == base for it in _GERMAN_ENDINGS)


def _is_german_compound(word: str) -> bool:
    if len(word) > 60 or is_known_name(word):
        return False
    for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART):
        head, tail = word[:cut], word[cut:].title()
        if tail not in ("Manns", "Meier", "Meyer", "Bauer") and _is_german_noun(tail):
            stems = (head.title(), head.title().removesuffix("s"), head.lower(), f"{head.lower()}en")
            if any(lemma(stem, "de") for stem in stems):
                return True
    return False


@cache
def _persian_words() -> frozenset[str]:
    return frozenset(map(key, (*_dictionary("fa"), *SpellChecker(language="fa").word_frequency.dictionary)))


def is_persian_entry(word: str) -> bool:
    """Whether a Persian dictionary has the word as it stands. They have some names too."""
    return key(word) in _persian_words()


@lru_cache(maxsize=100_000)
def is_persian_word(word: str) -> bool:
    """Whether it is such a word with Persian's prefixes and endings, as written or as spoken."""
    for spelling in {word, word.replace("ون", "ان"), regex.sub(r"(.)\1+", r"\1", word)}:
        for stem in (spelling.removeprefix(it) for it in _PERSIAN_OPENINGS if spelling.startswith(it)):
            cuts = range(len(stem), 2 if stem == spelling else 3, -1)
            if any(_PERSIAN_ENDINGS.fullmatch(stem, cut) and is_persian_entry(stem[:cut]) for cut in cuts):
                return True
    return is_persian_entry(word) or bool(_PERSIAN_VERB.fullmatch(word))
