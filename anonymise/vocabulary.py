"""Telling ordinary words from words that can only be names."""

from functools import cache, lru_cache

import regex

from anonymise import word_lists
from anonymise.dictionaries import is_common_word
from anonymise.folding import WORD, key, script_of
from anonymise.languages import ENGLISH, EUROPEAN
from anonymise.model.tagger import load_name_model

_INFLECTION = regex.compile(r"(?<=\w{3})(?:s|es|ed|d|ing|ly)$")
_ENGLISH_ENDING = regex.compile(r"\w{3}(?:[st]ion|ment|ness|ity|ous|ive|[ai]ble|i[sz]e|ate|ing|ed|ly|al|ee|end)s?$")


def is_never_a_name(word: str) -> bool:
    """Whether it is a title, a role or a word of grammar, law or banking."""
    return key(word) in word_lists.listed(
        "grammar", "roles", "legal words", "payment codes", "persian grammar", "european roles", "european closings"
    ) or is_title(word)


def has_an_english_ending(word: str) -> bool:
    """Whether it ends as English words do: a weak sign of an ordinary word too rare for the model's vocabulary."""
    return bool(_ENGLISH_ENDING.search(word.lower())) and not word_lists.is_known_name(word)


def is_title(word: str) -> bool:
    """Whether it is a title such as Dr or Frau. Don is a given name as well, and is left to the models."""
    return key(word) in _titles()


@cache
def _titles() -> frozenset[str]:
    sections = (
        f"{it}{gender} titles" for it in ("", "persian ", "european ") for gender in ("male", "female", "other")
    )
    return word_lists.listed(*sections) - {"don", "dona", "sr", "heer", "mag", "ing"}


def is_particle(word: str) -> bool:
    """Whether the word joins names, as "ben" and "al" do. Ben and Al are names themselves."""
    return key(word) in word_lists.listed("particles", "persian particles") and not (
        word[0].isupper() and key(word) in ("ben", "al", "y")
    )


def joining_particles(name: str) -> set[int]:
    """Where a name has particles that identify nobody. The Le of Minh Le and the مقدم of لیلا مقدم are surnames."""
    words = list(WORD.finditer(name))
    joining = set()
    for index, word in enumerate(words):
        if not is_particle(spelling := word[0]):
            continue
        is_last = all(key(it[0]) in word_lists.listed("name suffixes") for it in words[index + 1 :])
        if key(spelling) in word_lists.listed("name suffixes"):
            is_surname = False
        elif spelling.isascii():
            is_listed = not spelling.islower() and key(spelling) in word_lists.listed("particle surnames")
            is_surname = is_last or is_listed
        else:
            is_surname = key(spelling) in word_lists.listed("persian particle surnames")
        if not is_surname:
            joining.add(word.start())
    return joining


class Vocabulary:
    """Tells ordinary words from names in one language.

    English goes by what the name model has seen written in lower case, and other languages by their dictionaries.
    """

    def __init__(self, language: str, name_model: str) -> None:
        self.language, self._name_model = language, name_model
        self.is_ordinary = lru_cache(maxsize=100_000)(self._is_ordinary)

    def is_in_dictionary(self, word: str) -> bool:
        """Whether it is a common word, however rare, and whether or not it is a name too."""
        if script_of(word) == "Cyrillic":
            return is_common_word(word, "ru")
        return is_common_word(word, self.language if self.language in EUROPEAN else ENGLISH)

    def _is_ordinary(self, word: str) -> bool:
        lower = word.lower()
        if (
            is_never_a_name(word)
            or key(word) in word_lists.listed("persian everyday")
            or lower in word_lists.everyday_words()
        ):
            return True
        if not lower.islower():  # a script without capitals
            return False
        if self.language in (*EUROPEAN, "fa", "ru") or script_of(word) != "Latin":
            return self.is_in_dictionary(word) and not word_lists.is_given_name(word)
        model = load_name_model(self._name_model)
        if word_lists.is_known_name(word):
            return model.cased and model.knows(lower)
        return model.knows(lower) or model.knows(_INFLECTION.sub("", lower))

    def could_be_a_name(self, word: str) -> bool:
        """Whether the word is unusual, or is a known name as well as an ordinary word."""
        return not is_never_a_name(word) and (not self.is_ordinary(word) or word_lists.is_known_name(word))


@cache
def vocabulary_of(language: str, name_model: str) -> Vocabulary:
    """The one vocabulary of a language, which remembers its answers."""
    return Vocabulary(language, name_model)
