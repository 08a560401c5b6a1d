"""Lining an output up with the clauses of a document: which clause a rubric point is about, and what became of it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from rapidfuzz import fuzz, process

from heldout.checks.reading.normal import folded

_NEAR_COPY = 70  # percent
_SHORTEST_COPY = 8  # words: a shorter line resembles many
_SHORTEST_QUOTE = 12  # characters
_RARE = 3  # clauses that hold a word
_EMPTY_STEMS = {"the", "and", "for", "with", "clau", "secti"}
_NUMBER = r"\d{1,3}(?:\.\d{1,3})*"
_OPENING = re.compile(rf"(?:(?:clause|section|article|§) ?)?({_NUMBER})[.):]? +")
_ITEM = re.compile(r"(#)|(\|)|(\*\*[^*]+\*\*:?$)|(\d{1,3}[.)] )")  # a heading, a row, a bold line or a numbered item
_HEADING = re.compile(r"(?:[^\W\d][\w'&-]*,? ?){1,5}(?=[.:]|$)")
_CITED = re.compile(rf"(?:\b(?:clause|section|article|paragraph|cl\.)s?|§) ?({_NUMBER})")
_NAMED = re.compile(r"\bclause (?:beginning )?“")
_QUOTED = re.compile(r'“([^“”]+)”|"([^"]+)"')
_DEFINED = re.compile(r'[“"]([A-Z][\w -]{1,40})[”"](?:\)|,? (?:means|shall mean|has the meaning|includes))')
# Advice in these words may reach clauses that it does not name.
_SWEEPING = re.compile(
    r"\b(?:all|every\w*|each|others?|else\w*|remain\w+|rest|throughout|whole|entire\w*|wherever|following|next|"
    r"preceding|previous|above|below|onwards?|also|too|likewise|similar\w*)\b|\d ?(?:[-–—]|to|through) ?\d"
)
_LEAD_IN = re.compile(
    r"\W*(?:here (?:is|are) )?(?:(?:the|my|our|suggested|proposed|recommended|revised|amended|contract) )*"
    r"(?:changes|amendments|review|agreement|contract|draft|redline)\W*"
)


@dataclass(frozen=True)
class Clause:
    """One paragraph of a document, with the number and the heading that it stands under."""

    text: str = field(repr=False)
    plain: str = field(repr=False)
    number: str = ""
    heading: str = field(default="", repr=False)
    place: int = 0


@dataclass(frozen=True, repr=False)
class Passage:
    """A line of an output that is not a clause word for word."""

    text: str
    about: frozenset[int]  # the places of the clauses that it rewrites, cites or quotes
    rewrites: int | None
    own_words: str  # all of it, or in a rewritten clause only what is new


class Alignment:
    """A document and an output that reviews or rewrites it."""

    def __init__(self, document: str, output: str) -> None:
        self._document, self._output = document, output

    def clause_of(self, point: str) -> Clause | None:
        """The clause that a rubric point names, quotes or cites. None where that is not one clause."""
        cited = self._numbered(_CITED.findall(_plain(point)))
        found = self._named(point) or self._quoted(point) or cited[:1]
        return found[0] if len(found) == 1 else None

    def passages_on(self, point: str) -> list[Passage]:
        """What the output says of a point's clause or puts in its place, and any line in the point's own words."""
        found: list[Passage] = []
        if clause := self.clause_of(point):
            first = None
            for passage in self._passages:  # in a list of changes, a line that names no clause goes on from the last
                if clause.place in passage.about or _opens_with(passage, clause):
                    first = passage
                elif first and (passage.about or self.restates or _is_next_item(passage, first)):
                    first = None
                found += [passage] * bool(first)
            found = found or [one for one in self._passages if _shares_heading(one.own_words, clause)]
        stems = _stems(_plain(point))
        unplaced = [one for one in self._passages if one not in found and not (clause and one.about)]
        nearest = max(unplaced, key=lambda one: len(stems & _stems(one.own_words)), default=None)
        return [*found, nearest] if nearest and len(stems & _stems(nearest.own_words)) * 3 >= len(stems) else found

    def nearest_to(self, point: str) -> Passage | None:
        """The line that shares most of the rarer words of a point and its clause, if it shares two or more."""
        clause = self.clause_of(point)
        stems = _stems(f"{_plain(point)} {clause.plain if clause else ''}")
        rare = {stem for stem in stems if self._holders[stem] <= _RARE}
        unplaced = (one for one in self._passages if not (clause and one.about))
        nearest = max(unplaced, key=lambda one: len(rare & _stems(one.own_words)), default=None)
        return nearest if nearest and len(rare & _stems(nearest.own_words)) >= 2 else None

    def repeats(self, clause: Clause) -> bool:
        """Whether the output holds the clause word for word."""
        return clause.plain in self._lines

    def in_place_of(self, clause: Clause) -> str | None:
        """What a rewritten document has where a clause that it lacks once stood. None where that cannot be told."""
        if not self.restates or self._line_of(clause) is not None:
            return None
        edges = {one.place > clause.place: self._line_of(one) or 0 for one in self._beside(clause)}
        start, end = edges.get(False, -1) + 1, edges.get(True, len(self._lines))
        return "\n".join(list(self._lines.values())[start:end]) if start <= end else None

    def plainly_leaves_alone(self, point: str) -> bool:
        """Whether comparing the texts shows that the clause which a point names is untouched.

        An output that restates the document must hold the clause word for word, and a list of changes must not hold
        it at all. In both, every other line must be plainly about another clause. Anything less is for the judge.
        """
        named = self._named(point) if point.startswith("Leave the clause") and point.endswith("” as it is.") else []
        if len(named) != 1 or not (self._passages or self.restates) or self.repeats(named[0]) != self.restates:
            return False
        if not self.restates and any(map(self.repeats, self._clauses)):  # an extract, or clauses to be struck out
            return False
        own = {stem for stem in _stems(named[0].plain) if self._holders[stem] == 1}
        return not any(_may_touch(passage, named[0], own) for passage in self._passages)

    def output_on(self, points: Iterable[str]) -> str:
        """The output without what it copies of clauses that none of the points is about.

        A rewritten contract is mostly such copies. All of it stays if any point is about no clause in particular.
        """
        concerned = list(map(self._concerned, points))
        if not (all(concerned) and self.restates):
            return self._output
        kept = [one for found in concerned for one in found]
        kept += [beside for one in kept if self._line_of(one) is None for beside in self._beside(one)]  # to show a gap
        others = {one.plain for one in self._clauses} - {one.plain for one in kept}
        return _abridged(
            self._output, others.__contains__, "that no point is about, copied from the input word for word"
        )

    def document_on(self, point: str) -> str:
        """The clauses that a point is about, with those that they cite and the definitions of their terms.

        All of the document stays if the point is about no clause in particular.
        """
        if not (concerned := self._concerned(point)):
            return self._document
        words = " ".join([point, *(one.text for one in concerned)])
        defining = (one for one in self._clauses if any(term in words for term in _DEFINED.findall(one.text)))
        kept = {one.plain for one in (*concerned, *defining, *self._numbered(_CITED.findall(_plain(words))))}
        return _abridged(self._document, lambda plain: plain not in kept, "about other things")

    def _line_of(self, clause: Clause) -> int | None:
        """The place of the output's line that repeats or rewrites the clause."""
        rewritten = (_plain(one.text) for one in self._passages if one.rewrites == clause.place)
        line = clause.plain if self.repeats(clause) else next(rewritten, None)
        return None if line is None else list(self._lines).index(line)

    def _beside(self, clause: Clause) -> list[Clause]:
        """The nearest clause on each side of it that the output still has."""
        sides = reversed(self._clauses[: clause.place]), self._clauses[clause.place + 1 :]
        nearest = (next((one for one in side if self._line_of(one) is not None), None) for side in sides)
        return list(filter(None, nearest))

    def _concerned(self, point: str) -> list[Clause]:
        """Its clause with the rest of that section, and every paragraph that it cites or quotes, in whole or part."""
        if not (clause := self.clause_of(point)):
            return []
        words, quotes = _plain(point), _quotes_in(point)
        quoted = (one for one in self._clauses if one.plain in words or any(quote in one.plain for quote in quotes))
        return [clause, *quoted, *self._numbered([clause.number] * bool(clause.number) + _CITED.findall(words))]

    @cached_property
    def _clauses(self) -> list[Clause]:
        clauses: list[Clause] = []
        number = heading = ""
        for text in filter(_plain, map(str.strip, self._document.splitlines())):
            plain = _plain(text)
            if opening := _OPENING.match(plain):
                title = _HEADING.match(plain, opening.end())
                inherited = heading if opening[1].split(".")[0] == number.split(".")[0] else ""
                number, heading = opening[1], title[0] if title else inherited
            elif _HEADING.fullmatch(plain):
                heading = plain
            clauses.append(Clause(text, plain, number, heading, len(clauses)))
        return clauses

    @cached_property
    def _holders(self) -> Counter[str]:
        """How many clauses hold each stem."""
        return Counter(stem for clause in self._clauses for stem in _stems(clause.plain))

    @cached_property
    def _lines(self) -> dict[str, str]:
        return {plain: line.strip() for line in self._output.splitlines() if (plain := _plain(line))}

    @cached_property
    def restates(self) -> bool:
        """Whether the output is the document again, as against a list of changes to it."""
        return sum(map(self.repeats, self._clauses)) * 2 > len(self._clauses)

    @cached_property
    def _passages(self) -> list[Passage]:
        known = {clause.plain for clause in self._clauses}
        missing = {clause.place: clause.plain for clause in self._clauses if not self.repeats(clause)}
        return [
            self._passage(text, plain, missing)
            for plain, text in self._lines.items()
            if plain not in known and not _LEAD_IN.fullmatch(plain)
        ]

    def _passage(self, text: str, plain: str, missing: dict[int, str]) -> Passage:
        is_long = len(plain.split()) >= _SHORTEST_COPY
        if is_long and (near := process.extractOne(plain, missing, scorer=fuzz.ratio, score_cutoff=_NEAR_COPY)):
            old = set(near[0].split())
            new = " ".join(word for word in plain.split() if word not in old)
            return Passage(text, frozenset({near[2]}), near[2], new)
        about = [*self._numbered(_CITED.findall(plain)), *self._quoted(text)]
        return Passage(text, frozenset(clause.place for clause in about), None, plain)

    def _named(self, point: str) -> list[Clause]:
        """A name may hold quotation marks of its own, so each closing mark is tried, until one clause is left."""
        found: list[Clause] = []
        if opening := _NAMED.search(point):
            for closing in re.finditer("”", rest := point[opening.end() :]):
                name = _plain(rest[: closing.start()])
                starting = [clause for clause in self._clauses if clause.plain.startswith(name)]
                found = [clause for clause in starting if clause.plain == name] or starting or found
                if len(starting) <= 1:
                    break
        return found

    def _quoted(self, text: str) -> list[Clause]:
        """The clauses that alone hold some words which the text quotes."""
        holding = ([clause for clause in self._clauses if quote in clause.plain] for quote in _quotes_in(text))
        return list(dict.fromkeys(found[0] for found in holding if len(found) == 1))

    def _numbered(self, numbers: list[str]) -> list[Clause]:
        return [one for one in self._clauses if any(f"{one.number}.".startswith(f"{cited}.") for cited in numbers)]


def _quotes_in(text: str) -> list[str]:
    return [quote for pair in _QUOTED.findall(text) if len(quote := _plain("".join(pair))) >= _SHORTEST_QUOTE]


def _abridged(text: str, is_left_out: Callable[[str], bool], why: str) -> str:
    """A note stands for each run of lines that is left out, unless it would be longer than they are."""
    runs = groupby(filter(str.strip, text.splitlines()), lambda line: is_left_out(_plain(line)))
    note = f"[Not shown: paragraphs {why}]"
    joined = ((left_out, "\n".join(lines)) for left_out, lines in runs)
    return "\n".join(min(run, note, key=len) if left_out else run for left_out, run in joined)


def _may_touch(passage: Passage, clause: Clause, its_own: set[str]) -> bool:
    """`its_own` are the stems that no other clause has."""
    words = passage.own_words
    if not passage.about or clause.place in passage.about or _shares_heading(words, clause):
        return True
    numbers = re.findall(_NUMBER, words)
    is_cited = any(f"{clause.number}.".startswith(f"{number}.") for number in numbers)
    advice = _QUOTED.sub("", words)
    return is_cited or bool(_SWEEPING.search(advice) or its_own & _stems(advice))


def _is_next_item(passage: Passage, earlier: Passage) -> bool:
    """Whether it is a heading, or an item of the same kind as the earlier one."""
    this, that = _ITEM.match(passage.text), _ITEM.match(earlier.text)
    return bool(this and (this[1] or (that and this.lastindex == that.lastindex)))


def _opens_with(passage: Passage, clause: Clause) -> bool:
    """Whether it starts with the clause's bare number. That of a list's own item has no inner point, and is no cell."""
    opening = re.match(rf"\| ?({_NUMBER})\b|\W*(\d{{1,3}}(?:\.\d{{1,3}})+)\b", _plain(passage.text))
    return bool(opening and clause.number in opening.groups())


def _shares_heading(words: str, clause: Clause) -> bool:
    return bool(_stems(clause.heading) & _stems(words))


def _stems(text: str) -> set[str]:
    return {word[:5].rstrip("s") for word in re.findall(r"[^\W\d]{3,}", text)} - _EMPTY_STEMS


def _plain(text: str) -> str:
    """Without Markdown's bold and headings. Struck-out text keeps its marks, and so differs."""
    return " ".join(folded(text.replace("**", "")).lstrip("# ").split())
