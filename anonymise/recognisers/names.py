"""People and organisations, as the name model sees them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from anonymise.folding import key
from anonymise.model.tagger import NameModel, Tagged
from anonymise.recognisers.cues import is_company
from anonymise.spans import REPLACE_FROM, Kind, Span
from anonymise.vocabulary import Vocabulary, has_an_english_ending, is_never_a_name, is_particle
from anonymise.word_lists import (
    any_of,
    country_words,
    english_surnames,
    everyday_words,
    is_english_given_name,
    is_given_name,
    is_known_name,
    known_names,
    listed,
)

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_SENTENCE_END = regex.compile(r"(?<=[\p{Ll}\d)\"]{3}[.?!;]) +|\n+")
_OPTIONS = regex.compile(
    r"(?sm)(?<=^ {0,8}|[?:] )(?P<letter>A)\. .{1,200}?\s(?P<letter>B)\. (?:.{1,200}?\s(?P<letter>[C-H])\. ){0,6}"
)
# Mail and PDFs wrap their lines, and may do so within a name.
_WRAP = regex.compile(r"\n(?<=[^\n]{40} \p{Lu}\p{Ll}{1,20}\n)(?=\p{Lu}\p{Ll}+(?:'s|[,.])? \p{Ll}|\p{Lu}\p{Ll}+\.)")
_LITTLE_CONTEXT = 50  # characters

_WITHIN_A_NAME = regex.compile(r"[ '_-]|(?<=\b\p{L})\.[ -]?")
_COMPANY_FORM = rf"(?=\p{{Lu}})(?i:{any_of('company forms')})\b"
_COMPANY = regex.compile(rf"\b(?:\p{{Lu}}[\p{{L}}'-]{{1,30}},? (?:& )?){{1,4}}{_COMPANY_FORM}")
_GLOSS = regex.compile(rf"(?r)\b(?i:{any_of('institutions')})(?: of [\p{{L}} ]{{1,24}})? \((?:\p{{L}}{{1,20}} ){{0,4}}")
_SURNAME_BEFORE = regex.compile(r"(?r)\b(?P<surname>\p{Lu}{4,30}), ")
_DETERMINER = regex.compile(r"(?r)\b(?i:the|an?|any|each|such|no|every|this|that|its|our|your|my|of|in) ")
_ADDRESSED = regex.compile(r",? (?:I|we|please|(?:if|can|could|would|will|do|did|are|have) you)\b|!\n")
_SUBJECT = regex.compile(
    r"(?<=\A|\n|[.?!,] |\b(?:and|but|if|when|think|that|so) )\p{L}{4,} "
    r"(?:is|was|will|would|can|has|had|said|says|told|asked|called|sent|wants|needs|thinks)\b"
)
_CAPITAL_AHEAD = regex.compile(r"(?: of| &)? \p{Lu}\p{L}")
_CAPITALISED_LINE = regex.compile(r"(?m)^(?:(?P<word>\p{Lu}\p{Ll}{2,20}(?:-\p{Lu}\p{Ll}{2,20})?)(?: +|$)){3,9}$")
_DOMAIN = regex.compile(r"(?<=\w\.)(?:com|org|net|edu|gov)\b")
_CONTRACT = regex.compile(r"\b(?:shall|here(?:by|in|of|to|under)|there(?:of|to|under)|pursuant|Agreement|Party)\b")
_WORTH_A_LOOK = 0.15
_BY_WORD_LIST = 0.6
_BEYOND_DOUBT = 0.9


class Reading(NamedTuple):
    """A text as the name model read it."""

    recased: str  # as long as the text, so that offsets hold
    words: list[Tagged]


def _without_option_letters(options: regex.Match[str]) -> str:
    """In a multiple-choice question, "B. London" is not somebody's initial and name."""
    letters = set(options.starts("letter"))
    return "".join("1" if at in letters else it for at, it in enumerate(options[0], options.start()))


def _is_in_a_contract(text: str, word: Tagged) -> bool:
    return bool(_CONTRACT.search(text, max(0, word.start - 150), word.end + 150))


class Reader:
    """Has the name model read the sentences that could hold a name."""

    def __init__(self, model: NameModel, vocabulary: Vocabulary, *, organisations: bool) -> None:
        self._model, self._vocabulary, self._organisations = model, vocabulary, organisations

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """Tags the words of several texts together."""
        readings = [Reading(self._recased(text), []) for text in texts]
        passages = [(reading, *passage) for reading in readings for passage in self._passages(reading.recased)]
        tagged = self._model.tag([reading.recased[start:end] for reading, start, end in passages])
        for (reading, start, _), words in zip(passages, tagged, strict=True):
            reading.words.extend(word._replace(start=start + word.start, end=start + word.end) for word in words)
        return readings

    def _recased(self, text: str) -> str:
        """The model leans on capitals, so give "NADIA FERRANTI" and "priya raman" the ones it expects."""
        name_ends_at = -2

        def recase(match: regex.Match[str]) -> str:
            nonlocal name_ends_at
            word, recased = match[0], match[0]
            if word.isupper() and len(word) > 1:
                recased = word.title() if self._vocabulary.could_be_a_name(word) else word.lower()
            elif len(word) == 1 and word != "a" and match.start() == name_ends_at + 1 and text[name_ends_at] == " ":
                recased = word.upper()
            elif word.islower() and len(word) > 2 and not self._vocabulary.is_ordinary(word):
                if _DOMAIN.match(text, match.start()):
                    return str(word)
                follows_a_name = match.start() - name_ends_at in (1, 3, 4)  # perhaps past an initial
                if (follows_a_name and not has_an_english_ending(word)) or is_known_name(word):
                    recased, name_ends_at = word.title(), match.end()
            return str(recased if len(recased) == len(word) else word)

        return str(_WORD.sub(recase, _OPTIONS.sub(_without_option_letters, _WRAP.sub(" ", text))))

    def _passages(self, text: str) -> list[tuple[int, int]]:
        """The sentences that could hold a name. Skipping the others saves the model much of its work."""
        passages: list[tuple[int, int]] = []
        for start, end in pairwise([0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]):
            joins = passages and passages[-1][1] == start and text[start - 1] != "\n"
            gives_context = joins and start - passages[-1][0] < _LITTLE_CONTEXT
            if gives_context or any(map(self._is_candidate, _WORD.findall(text, start, end))):
                passages.append((passages.pop()[0] if joins else start, end))
        return passages

    def _is_candidate(self, word: str) -> bool:
        if word.islower() or len(word) > 40 or key(word) in listed("calendar"):
            return False
        if not word[0].isupper():  # a script without capitals
            return self._model.reads(word)
        return len(word) > 1 and (self._organisations or self._vocabulary.could_be_a_name(word))


class Names:
    """Finds people and organisations, from the name model's tags and the word lists."""

    def __init__(self, model: NameModel, vocabulary: Vocabulary, *, organisations: bool) -> None:
        self._model, self._vocabulary, self._organisations = model, vocabulary, organisations
        self._reader = Reader(model, vocabulary, organisations=organisations)

    def find(self, texts: Sequence[str]) -> list[list[Span]]:
        """The names in each text. The model is quicker on many at once."""
        return [list(self._in(text, *it)) for text, it in zip(texts, self._reader.read(texts), strict=True)]

    def _in(self, text: str, recased: str, tagged: list[Tagged]) -> Iterator[Span]:
        for run in self._runs(recased, tagged):
            yield from self._people(text, run)
            if self._organisations:
                yield from self._organisation(text, run)
        for word in tagged:
            if word.person < REPLACE_FROM and (self._is_a_bare_given_name(text, word) or self._acts(text, word)):
                yield Span(word.start, word.end, Kind.PERSON, _BY_WORD_LIST)
        yield from self._signatories(text, tagged)
        yield from self._listed_in_full(text, tagged)
        if self._organisations:
            for company in _COMPANY.finditer(text):
                if any(self._vocabulary.could_be_a_name(word) for word in _WORD.findall(company[0])[:-1]):
                    yield Span(company.start(), company.end(), Kind.ORGANISATION, 0.8)

    def _listed_in_full(self, text: str, tagged: list[Tagged]) -> Iterator[Span]:
        """A usual given name and a usual surname. The model misses those that are words too, as in Jeffery Farmer."""
        for first, last in pairwise(tagged):
            given, family = first.of(text), last.of(text)
            if not (given.istitle() and family.istitle() and text[first.end : last.start] == " "):
                continue
            if not (is_english_given_name(given) and key(family) in english_surnames()):
                continue
            is_other = any(it.organisation + it.place > 0.6 for it in (first, last))
            is_part = is_company(text, last.end) or key(family) in listed("company forms")
            is_famous = is_other and self._model.knows(given) and self._model.knows(family)  # as Victoria Park is
            if not (self._vocabulary.is_ordinary(given) or is_part or is_famous):
                yield Span(first.start, last.end, Kind.PERSON, _BY_WORD_LIST)

    def _signatories(self, text: str, tagged: list[Tagged]) -> Iterator[Span]:
        """A line of surnames alone, as under a judgment or minutes, which the model takes for a firm."""
        places = {word.start for word in tagged if word.place > REPLACE_FROM}
        for line in _CAPITALISED_LINE.finditer(text):
            words = line[0].split()
            rare = [it for it in words if not self._model.knows(it) and not self._vocabulary.is_in_dictionary(it)]
            are_surnames = all(it in rare or key(it) in known_names("family") for it in words)
            is_a_firm = key(words[-1]) in listed("company forms")
            if len(rare) > 1 and are_surnames and not is_a_firm and not places.intersection(line.starts("word")):
                yield Span(line.start(), line.end(), Kind.PERSON, _BY_WORD_LIST)

    def _runs(self, text: str, tagged: list[Tagged]) -> Iterator[list[Tagged]]:
        """Neighbouring words that could make up one name."""
        run: list[Tagged] = []
        for word in tagged:
            spelling = word.of(text)
            fits = self._fits_in_a_name(spelling, word)
            if run and not (fits and _WITHIN_A_NAME.fullmatch(text, run[-1].end, word.start)):
                yield run
                run = []
            if fits:
                run.append(word)
        if run:
            yield run

    def _fits_in_a_name(self, spelling: str, word: Tagged) -> bool:
        named = word.person + word.organisation + word.place
        if len(spelling) == 1:
            return spelling.isupper() and named > _WORTH_A_LOOK
        if is_particle(spelling):
            return True
        if is_never_a_name(spelling):
            return False
        if spelling.islower():
            is_ordinary = self._vocabulary.is_ordinary(spelling) or has_an_english_ending(spelling)
            return word.person > REPLACE_FROM and not is_ordinary
        if not spelling[0].isupper():
            return named > REPLACE_FROM and self._model.reads(spelling)
        return named > REPLACE_FROM or not (
            self._vocabulary.is_ordinary(spelling) or key(spelling) in listed("calendar")
        )

    def _people(self, text: str, run: list[Tagged]) -> Iterator[Span]:
        core = [word for word in run if word.person >= REPLACE_FROM or self._is_name_material(word.of(text))]
        if len(core) > 2 and self._is_word_before_a_name(core[0].of(text), core[1].of(text)):
            core = run = core[1:]
        full_words = [word for word in core if len(word.of(text)) > 1 and not is_particle(word.of(text))]
        if not full_words:
            return
        if self._ends_in_a_surname(text, run, full_words[-1]):
            core, full_words = [*core[: core.index(full_words[-1]) + 1], run[-1]], [*full_words, run[-1]]
        score = max(word.person for word in full_words)
        if is_company(text, core[-1].end) or key(core[-1].of(text)) in listed("company forms"):
            is_named_after_someone = len(full_words) > 1 and score > _BEYOND_DOUBT
            score = score if is_named_after_someone else min(score, _WORTH_A_LOOK)
        elif len(core) == len(run) and self._reads_as_a_name(text, core):
            score = max(score, _BY_WORD_LIST)
        is_a_form = key(full_words[-1].of(text)) in listed("company forms") and full_words[-1].person < _BEYOND_DOUBT
        if len(full_words) > 2 and is_a_form:  # Bank and Trust are surnames too
            full_words.pop()
        if not self._is_plausible(text, core, score):
            score = _WORTH_A_LOOK if score > REPLACE_FROM else 0
        if score >= _WORTH_A_LOOK:
            last = full_words[-1] if len(full_words) > 1 else core[-1]  # not the M.D. after a full name
            yield Span(core[0].start, last.end, Kind.PERSON, score)
            before = _SURNAME_BEFORE.match(text, max(0, core[0].start - 40), core[0].start)
            is_given_alone = len(full_words) == 1 and last.of(text).istitle() and is_given_name(last.of(text))
            if before and is_given_alone and not self._vocabulary.is_in_dictionary(before["surname"]):
                yield Span(before.start(), before.end("surname"), Kind.PERSON, score)

    def _ends_in_a_surname(self, text: str, run: list[Tagged], last: Tagged) -> bool:
        """As in "Anjali Das", whose last word is a particle in other names."""
        spelling = run[-1].of(text)
        is_a_surname = is_particle(spelling) and spelling[0].isupper() and key(spelling) not in listed("name suffixes")
        return is_a_surname and run[-1].start == last.end + 1

    def _is_a_bare_given_name(self, text: str, word: Tagged) -> bool:
        """Bill and Dan are ordinary words too, so the model is shy of them."""
        spelling = word.of(text)
        if not (spelling.istitle() and is_english_given_name(spelling)) or key(spelling) in listed("calendar"):
            return False
        if word.organisation + word.place > REPLACE_FROM or _DETERMINER.match(text, max(0, word.start - 8), word.start):
            return False
        is_addressed = _ADDRESSED.match(text, word.end) and key(spelling) not in everyday_words()
        return bool(is_addressed) or (word.person > _WORTH_A_LOOK and not _CAPITAL_AHEAD.match(text, word.end))

    def _acts(self, text: str, word: Tagged) -> bool:
        """The model takes a given name that it has never seen for a firm, as in "Tendai will send it"."""
        spelling = word.of(text)
        if not (spelling.istitle() and _SUBJECT.match(text, word.start) and is_given_name(spelling)):
            return False
        is_other = self._model.knows(spelling) or self._vocabulary.is_in_dictionary(spelling)
        return not (is_other or key(spelling) in country_words() or _is_in_a_contract(text, word))

    def _is_word_before_a_name(self, first: str, second: str) -> bool:
        """As in "Ring Sara Karimi"."""
        is_ordinary = len(first) > 1 and self._vocabulary.is_ordinary(first) and not is_particle(first)
        return is_ordinary and not is_given_name(first) and is_given_name(second)

    def _is_name_material(self, spelling: str) -> bool:
        is_initial = len(spelling) == 1 and spelling != "I"
        return is_initial or (self._vocabulary.could_be_a_name(spelling) and not is_particle(spelling))

    def _is_plausible(self, text: str, words: list[Tagged], score: float) -> bool:
        """The model also takes abbreviations, defined terms, goods on a receipt and foreign words for people."""
        spellings = [word.of(text) for word in words]
        has_a_known_name = any(len(it) > 2 and is_known_name(it) for it in spellings)
        if _GLOSS.match(text, max(0, words[0].start - 80), words[0].start) and not is_given_name(spellings[0]):
            return False
        if len(words) == 1:
            return self._is_plausible_alone(text, words[0], score)
        if all(self._vocabulary.is_ordinary(it) or has_an_english_ending(it) for it in spellings):
            return len(spellings[0]) == 1 or is_particle(spellings[0]) or is_known_name(spellings[0])
        if all(map(str.isupper, spellings)) or all(map(str.islower, spellings)):
            return has_a_known_name or score > _BEYOND_DOUBT
        return True

    def _is_plausible_alone(self, text: str, word: Tagged, score: float) -> bool:
        spelling = word.of(text)
        if spelling.islower():  # among capitalised words, a name would have its capital too
            if text[max(0, word.start - 80) : word.end + 80].islower():
                return is_known_name(spelling) or score > _BEYOND_DOUBT
            is_familiar = self._model.knows(spelling.title()) or key(spelling) in listed("male", "female")
            return is_familiar and is_known_name(spelling)
        if key(spelling) in country_words():
            return is_given_name(spelling)
        if spelling.isupper():
            return is_known_name(spelling) and len(spelling) > 3 and not self._vocabulary.is_ordinary(spelling)
        if is_known_name(spelling):
            return True
        # A contract gives a person's name in full, and a firm's in one word.
        is_a_party = score < _BEYOND_DOUBT and _is_in_a_contract(text, word)
        return not (is_a_party or self._vocabulary.is_ordinary(spelling) or has_an_english_ending(spelling))

    def _reads_as_a_name(self, text: str, words: list[Tagged]) -> bool:
        """Where the model is undecided or guesses a firm, a given name or a middle initial shows a person."""
        spellings = [word.of(text) for word in words]
        if len(words) > 4 or any(len(it) > 1 and self._vocabulary.is_ordinary(it) for it in spellings):
            return False
        if len(words) == 1:
            is_undecided = words[0].person > 0.05 and words[0].organisation + words[0].place < REPLACE_FROM
            return is_undecided and spellings[0].istitle() and is_given_name(spellings[0])
        has_middle_initial = len(words) == 3 and len(spellings[1]) == 1 and len(spellings[0]) > 2
        is_family_first = spellings[0].isupper() and spellings[1].istitle()  # as in "DUPONT Marie"
        has_a_known_name = is_given_name(spellings[is_family_first and len(spellings[0]) > 3]) or (
            len(words) == 2 and key(spellings[1]) in known_names("family")
        )
        is_half_believed = all(map(str.istitle, spellings)) and max(word.person for word in words) > _WORTH_A_LOOK
        is_a_place = min(word.place for word in words) > 0.6
        if min(word.organisation for word in words) > 0.8 and all(map(self._model.knows, spellings)):
            return has_middle_initial  # a firm that the model knows, as Morgan Stanley is
        return len(spellings[-1]) > 2 and (
            has_middle_initial or ((has_a_known_name or is_half_believed) and not is_a_place)
        )

    def _organisation(self, text: str, run: list[Tagged]) -> Iterator[Span]:
        """Bodies such as "Supreme Court", named only in ordinary words, identify nobody."""
        words = [word for word in run if word.organisation >= REPLACE_FROM]
        if any(not self._vocabulary.is_ordinary(word.of(text)) for word in words):
            yield Span(words[0].start, words[-1].end, Kind.ORGANISATION, max(word.organisation for word in words))
