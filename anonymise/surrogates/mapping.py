"""The surrogates of one matter. Only words change: spaces and punctuation stay where they were."""

from itertools import accumulate, pairwise
from random import Random

import regex

from anonymise.folding import WORD, key
from anonymise.spans import WORDED, Kind
from anonymise.surrogates.names import NameSurrogates, in_case_of
from anonymise.surrogates.numbers import other_code, other_date, other_ip_address, other_secret, subscriber_digits
from anonymise.vocabulary import Vocabulary, is_title, joining_particles
from anonymise.word_lists import listed

_ADDRESS_FRAME = (
    "street endings",
    "street openings",
    "street joins",
    "units",
    "address words",
    "place joiners",
    "persian address words",
)
_COMPANY_FRAME = ("company forms", "persian company words")
_DOMAIN_FRAME = frozenset({"example", "gmail", "outlook", "hotmail", "yahoo", "mail", "co", "com", "org", "ac", "gov"})
_NAME_PREFIX = regex.compile(r"\b(?i:[odl])'\p{L}{3}|(?<=')s\b")  # O'Brien, d'Arcy, St John's
_TRIES = 100


class Mapping:
    """Chooses the surrogates of one matter, from a secret salt that is never stored, so nobody can work back."""

    def __init__(self, salt: str, vocabulary: Vocabulary, taken: set[str], pinned: set[str]) -> None:
        """`taken` holds keys that no surrogate may have. `pinned` holds short answers, which stay as they are."""
        self._salt, self._taken, self._pinned = salt, taken, pinned
        self._language = vocabulary.language
        self._codes: dict[str, str] = {}
        self.names = NameSurrogates(vocabulary, taken, self._random_for)

    def _random_for(self, original: str) -> Random:
        return Random(f"{self._salt} {original}")

    def words_for(self, found: str, kind: Kind) -> list[str]:
        """A replacement for each word of a folded identifier."""
        words: list[str] = WORD.findall(found)
        if kind in WORDED:
            prefixes = {prefix.start() for prefix in _NAME_PREFIX.finditer(found)}
            prefixes |= joining_particles(found) if kind is Kind.PERSON else set()
            prefixes |= {0} if self._language == "fr" and found.startswith("M. ") else set()  # Monsieur
            changed = [
                word[0] if word.start() in prefixes or self._stays(word[0], kind) else self._word(word[0], kind)
                for word in WORD.finditer(found)
            ]
            if changed == words and (kind is Kind.TERM or key(found) not in self._pinned):
                return [self._word(word, kind) for word in words]
            return changed
        if kind is Kind.BIRTH_DATE:
            return other_date(words, self._random_for("birth dates"))
        if kind is Kind.SECRET:
            return other_secret(words, self._random_for(key(found)))
        if kind is Kind.IP:
            return other_ip_address(words, self._random_for(found))
        if kind in (Kind.EMAIL, Kind.HANDLE):
            return self._address_online(words, len(WORD.findall(found.partition("@")[0])))
        if kind is Kind.PHONE:
            return _cut_like(words, self._phone(found, "".join(words)))
        changed = _cut_like(words, self._code("".join(map(key, words)), kind))
        if kind is Kind.NUMBER:  # a reference can spell out its client, as in KARIMI/4471
            return [
                self.names.word(it) if it.isalpha() and (len(it) > 3 or self.names.is_someones(it)) else it
                for it in changed
            ]
        return changed

    def _stays(self, word: str, kind: Kind) -> bool:
        if key(word) in self._pinned and (kind is Kind.ADDRESS or len(word) == 1):
            return True
        if kind is Kind.PERSON:
            return False
        if kind is Kind.ADDRESS:
            return key(word) in listed(*_ADDRESS_FRAME, "grammar")
        return key(word) in listed(*_COMPANY_FRAME, "grammar") or is_title(word)

    def _word(self, word: str, kind: Kind) -> str:
        if word.isdecimal():
            return self._code(word, Kind.NUMBER)
        return self.names.place(word) if kind is Kind.ADDRESS else self.names.word(word)

    def _address_online(self, words: list[str], in_user_name: int) -> list[str]:
        user, domain = words[:in_user_name], words[in_user_name:]
        hosts = [word if key(word) in _DOMAIN_FRAME else self._word(word, Kind.EMAIL) for word in domain[:-1]]
        return [*(self._word(word, Kind.EMAIL) for word in user), *hosts, *domain[-1:]]

    def _phone(self, found: str, compact: str) -> str:
        """The country and area codes stay, so the number is still a plausible one."""
        subscriber = subscriber_digits(found)
        before, _, after = compact.rpartition(subscriber)
        return before + self._code(subscriber, Kind.PHONE) + after

    def _code(self, code: str, kind: Kind) -> str:
        if code not in self._codes:
            random = self._random_for(code)
            for attempt in range(_TRIES * 2):
                other = self._postcode(code, random) if kind is Kind.POSTCODE else other_code(code, kind, random)
                if other != code and (other not in self._taken or attempt > _TRIES):  # short numbers can run out
                    break
            self._taken.add(other)
            self._codes[code] = other
        return self._codes[code]

    def _postcode(self, code: str, random: Random) -> str:
        """Letters locate a home as much as digits do."""
        digits = other_code(code, Kind.POSTCODE, random)
        return "".join(it if it.isdecimal() else random.choice("abdehlnprstw") for it in digits)


def _cut_like(words: list[str], compact: str) -> list[str]:
    cuts = pairwise([0, *accumulate(map(len, words))])
    return [in_case_of(word, compact[start:end]) for word, (start, end) in zip(words, cuts, strict=True)]
