"""Word lists: Faker's names from every locale, and the text files in this folder."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Literal

import faker.providers.person
import regex
from faker.providers.address.en import Provider as Addresses
from faker.providers.lorem.en_US import Provider as EverydayWords

from anonymise.folding import WORD, fold, key

Role = Literal["male", "female", "family"]
_FAKER_LISTS: dict[Role, str] = {"male": "first_names_male", "female": "first_names_female", "family": "last_names"}


@cache
def _sections() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for file in ("english.txt", "persian.txt", "european.txt", "addresses.txt"):
        text = regex.sub(r"(?m)^#.*", "", files(__name__).joinpath(file).read_text(encoding="utf-8"))
        _, *parts = regex.split(r"(?m)^\[(.+)\]$", fold(text))
        sections |= {name: body.split() for name, body in zip(parts[::2], parts[1::2], strict=True)}
    return sections


@cache
def listed(*sections: str) -> frozenset[str]:
    """The keys of the words in these sections."""
    return frozenset(key(word) for section in sections for word in _sections()[section])


def any_of(*sections: str) -> str:
    """A pattern for the words in these sections."""
    words = sorted({word for section in sections for word in _sections()[section]}, key=lambda word: (-len(word), word))
    return f"(?:{'|'.join(regex.escape(word).replace('_', ' ?') for word in words)})"


def _single_words(names: Iterable[str]) -> list[str]:
    return sorted(
        {folded for name in names if len(folded := fold(name)) > 1 and "".join(WORD.findall(folded)) == folded}
    )


@cache
def names_of(locale: str, role: Role) -> list[str]:
    """The one-word names that play a role in one locale."""
    provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
    names = getattr(provider, _FAKER_LISTS[role], None)
    own = _sections().get({"fa_IR": f"persian {role}", "en": role}.get(locale, ""), [])
    return _single_words([*names, *own] if isinstance(names, Iterable) else own)


@cache
def known_names(*roles: Role) -> frozenset[str]:
    """The keys of the names that play any of these roles, in any locale."""
    if len(roles) > 1:
        return frozenset().union(*map(known_names, roles))
    locales = [module.name for module in pkgutil.iter_modules(faker.providers.person.__path__)]
    return frozenset(key(name) for locale in locales for name in names_of(locale, roles[0]))


def is_given_name(word: str) -> bool:
    """Whether any locale's list has it as a given name."""
    return key(word) in known_names("male", "female")


def is_english_given_name(word: str) -> bool:
    """Whether it is a usual given name in Britain or the United States. Other lists hold many English words."""
    return key(word) in _english_given_names()


@cache
def _english_given_names() -> frozenset[str]:
    genders: tuple[Role, Role] = ("male", "female")
    names = (name for locale in ("en_US", "en_GB") for gender in genders for name in names_of(locale, gender))
    return frozenset(map(key, names)) | listed(*genders)


@cache
def english_surnames() -> frozenset[str]:
    """The keys of the usual surnames of Britain and the United States."""
    return frozenset(key(name) for locale in ("en_US", "en_GB") for name in names_of(locale, "family"))


def is_known_name(word: str) -> bool:
    """Whether any locale's list has it as a given or a family name."""
    return key(word) in known_names("male", "female", "family")


@cache
def everyday_words() -> frozenset[str]:
    """The keys of common English words."""
    parts_of_speech = [word for words in EverydayWords.parts_of_speech.values() for word in words]
    return frozenset(map(key, (*EverydayWords.word_list, *parts_of_speech)))


@cache
def countries() -> list[str]:
    """The countries whose names are one word."""
    return _single_words(Addresses.countries)


@cache
def country_words() -> frozenset[str]:
    """The keys of the capitalised words in countries' names."""
    return frozenset(key(word) for country in Addresses.countries for word in WORD.findall(country) if word.istitle())


def listed_as_written(section: str) -> list[str]:
    """The words of a section, folded and in order."""
    return [word.replace("_", " ") for word in _sections()[section]]
