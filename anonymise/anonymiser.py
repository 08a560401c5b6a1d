"""Anonymising the cases of one import, with a last look at each that trusts no earlier step."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import mode

from anonymise import terms
from anonymise.changes import Cause, Outcome
from anonymise.detection import Found, TooSlow, detect, patterns_for
from anonymise.folding import Folded, fold, key
from anonymise.languages import languages_of
from anonymise.matter import Detected, Matter
from anonymise.meaning import Usage
from anonymise.recognisers.persian import with_joined_word
from anonymise.recognisers.replies import in_dialogue
from anonymise.spans import SURE_FROM, Kind, Span
from anonymise.texts import Place, Text, named_values, rewrite, texts_of
from anonymise.vocabulary import vocabulary_of
from heldout.case import Case, matter_digest
from heldout.config.suite import Anonymising
from heldout.errors import BadInput

MAX_CHARACTERS = 10_000_000  # in one case

# The extra detector that a custodian names. It takes texts, and gives the people's names in each.
ExtraDetector = Callable[[Sequence[str]], Sequence[Sequence[str]]]


def find_problem(original: Case, anonymised: Case, matter: Matter) -> tuple[str, Cause] | None:
    """Why the case must not be sealed, in words that quote none of it, and the term that is to blame."""
    return _surviving_identifier(anonymised, matter) or _lost_answer(original, anonymised)


def _surviving_identifier(case: Case, matter: Matter) -> tuple[str, Cause] | None:
    names = [(name, Place.KEY, "column name") for name in (case.input_name, *case.variables)]
    roles = [(message.role, Place.KEY, "message role") for message in case.messages]
    for text, place, label in (*texts_of(case), *names, *roles):
        if not matter.is_field_name(text, place) and (survivors := matter.occurrences(fold(text))):
            kind = survivors[0].kind.lower().replace("_", " ")
            return (
                f"an identifier ({kind}) would survive in its {label}. Reword that, or list the term under `keep`",
                Cause(survivors[0].of(fold(text)), is_in_a_heading=(text, place, label) in (*names, *roles)),
            )
    return None


def _lost_answer(original: Case, anonymised: Case) -> tuple[str, Cause] | None:
    if original == anonymised:
        return None
    answers = [text for text, place, _ in texts_of(original) if place is Place.ANSWER]
    before, after = _answers_in_input(original), _answers_in_input(anonymised)
    for answer, was, still in zip_longest(answers, before, after):
        if still is None or (was and not still):
            reason = "its expected answer would no longer be in its input. List the answer under `keep` or `redact`"
            return reason, Cause(answer)
    return None


def _answers_in_input(case: Case) -> list[bool]:
    texts = texts_of(case)
    return terms.present(
        [text for text, place, _ in texts if place is Place.ANSWER],
        [text for text, place, _ in texts if place is Place.INPUT],
    )


@dataclass(frozen=True, repr=False)
class Lists:
    """Terms that a person has said to keep, and terms to redact."""

    keep: Sequence[str] = ()
    redact: Sequence[str] = ()


class Anonymiser:
    """Finds the identifiers in one import's cases, and replaces them.

    What is found in a case depends on that case and its matter alone. It reads the cases once,
    so `anonymise` is quick and a review can repeat it with other lists.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        settings: Anonymising,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        scanned: Mapping[int, Sequence[str]] | None = None,
        extra: ExtraDetector | None = None,
    ) -> None:
        """`scanned` holds what OCR read on each case's pages, by the case's index."""
        if settings.detector and not extra:
            raise BadInput(
                f"This suite has {settings.detector} look for names (`anonymise.detector`), and it cannot be asked "
                "from here, so nothing was anonymised. Use `heldout add`, on the machine that has the vault."
            )
        self._cases, self._settings = cases, settings
        self._salt = secrets.token_hex()
        self._texts: list[list[Text]] = [
            [*texts_of(case), *((page, Place.INPUT, terms.SCAN) for page in (scanned or {}).get(index, ()))]
            for index, case in enumerate(cases)
        ]
        # A rubric quotes an inserted account number or name without the label that gives it away.
        self._searched: list[list[Text]] = [
            [*texts, (case.revised, Place.NOTE, "redline")] for case, texts in zip(cases, self._texts, strict=True)
        ]
        for index, texts in enumerate(self._searched):
            if sum(len(text) for text, _, _ in texts) > MAX_CHARACTERS:
                raise BadInput(
                    f"{self.name_of(index)} is over the anonymiser's limit of {MAX_CHARACTERS:,} characters. "
                    "Split it into smaller cases."
                )
        self._folded = {text: Folded(text) for texts in self._searched for text, _, _ in texts}
        self._languages = [
            languages_of([self._folded[text].text for text in originals], originals)
            for originals in ([text for text, _, _ in texts if text] for texts in self._searched)
        ]
        self._detected = self._detect(on_progress, extra)

    def name_of(self, index: int) -> str:
        """What to call a case in a message: where it came from, or else its number."""
        return self._cases[index].origin or f"Case {index + 1}"

    def _detect(self, on_progress: Callable[[int, int], None], extra: ExtraDetector | None) -> list[Detected]:
        owners = {
            (self._folded[text].text, self._languages[index].main): index
            for index, texts in enumerate(self._searched)
            for text, _, _ in texts
            if text
        }
        try:
            found = dict(zip(owners, detect(list(owners), self._settings, on_progress), strict=True))
        except TooSlow as slow:
            raise BadInput(
                f"{self.name_of(list(owners.values())[slow.source])} took too long to search, so nothing was "
                "anonymised. Remove any encoded data or long runs of symbols from it."
            ) from None
        if extra:
            for (text, language), names in zip(owners, extra([text for text, _ in owners]), strict=True):
                places = terms.Terms(key(fold(name)) for name in names).find(text)
                found[text, language].cued.extend(Span(start, end, Kind.PERSON, SURE_FROM) for start, end, _ in places)
        return [self._in_context(index, found) for index in range(len(self._cases))]

    def _in_context(self, index: int, found: dict[tuple[str, str], Found]) -> Detected:
        """Each text's spans, in the light of the rest of its case: its columns' names, its questions and its words."""
        case, language = self._cases[index], self._languages[index].main
        folded = {text: self._folded[text] for text, _, _ in self._searched[index] if text}
        usage = Usage([it.text for it in folded.values()], vocabulary_of(language, self._settings.name_model))
        fields, spans = patterns_for(language, self._settings).fields, {}
        for text, it in folded.items():
            cued, guessed = found[it.text, language]
            spans[text] = [*cued, *usage.screened(it.text, guessed)]
        for name, value in named_values(case):
            if value:
                spans[value] += fields.in_value(fold(name), folded[value].text)
        turns = [turn for turn in (*(it.content for it in case.messages), case.input) if turn]
        for number, span in in_dialogue([folded[turn].text for turn in turns], fields):
            spans[turns[number]].append(span)
        return {text: (it, [with_joined_word(it, span) for span in spans[text]]) for text, it in folded.items()}

    def anonymise(self, lists: Lists | None = None) -> list[Outcome]:
        """Replaces the identifiers in every case, with one mapping to each matter.

        These lists add to the suite's and to each case's own. The same lists give the same surrogates again.
        """
        matters: dict[str | int, list[int]] = {}
        for index, case in enumerate(self._cases):
            matters.setdefault(matter_digest(case.matter) or index, []).append(index)
        outcomes: dict[int, Outcome] = {}
        for indexes in matters.values():
            outcomes |= self.anonymise_matter(indexes, [lists] if lists else [])
        return [outcomes[index] for index in range(len(self._cases))]

    def anonymise_matter(self, indexes: list[int], lists: list[Lists]) -> dict[int, Outcome]:
        """Does the same for all the cases of one matter, given and returned by index."""
        matter, outcomes = self._matter(indexes, lists), {}
        for index in indexes:
            unmeasured = self._languages[index].unmeasured.difference(self._settings.unmeasured_languages)
            outcomes[index] = _outcome(self._cases[index], self._texts[index], matter, unmeasured)
        return outcomes

    def _matter(self, indexes: list[int], extra: list[Lists]) -> Matter:
        sources: list[Lists | Anonymising | Case] = [*extra, self._settings, *(self._cases[it] for it in indexes)]
        texts = [text for index in indexes for text in self._searched[index] if text[0]]
        redact = [term for source in sources for term in source.redact]
        if not all(key(fold(term)) for term in redact):
            raise BadInput("A term to redact has no letter or digit, so it would match nothing. Correct or remove it.")
        detected: Detected = {}
        for text, (folded, spans) in (item for index in indexes for item in self._detected[index].items()):
            detected[text] = folded, sorted({*spans, *detected.get(text, (folded, ()))[1]})
        language = mode(sorted(self._languages[index].main for index in indexes))
        return Matter(
            detected,
            inputs=[text for text, place, _ in texts if place is Place.INPUT],
            answers=[text for text, place, _ in texts if place is Place.ANSWER],
            keep=[term for source in sources for term in source.keep],
            redact=redact,
            vocabulary=vocabulary_of(language, self._settings.name_model),
            salt=f"{self._salt} {indexes[0]}",
        )


def _outcome(original: Case, texts: list[Text], matter: Matter, unmeasured: frozenset[str]) -> Outcome:
    changes = {(text, place): matter.change(text, place, label) for text, place, label in texts}
    inputs = [change for (_, place), change in changes.items() if place is Place.INPUT]
    expected = [change for (_, place), change in changes.items() if place is Place.ANSWER]
    has_unseen_answer = False
    if any(change.replacements for change in (*inputs, *expected)):
        before = terms.present([it.original for it in expected], [it.original for it in inputs])
        after = terms.present([it.text for it in expected], [it.text for it in inputs])
        for answer, was_there, is_there in zip(expected, before, after, strict=True):
            if was_there and not is_there:
                changes[answer.original, Place.ANSWER] = terms.follow(answer, inputs)
            elif not (was_there or is_there or original.attachments):
                has_unseen_answer |= terms.is_unseen(answer, inputs)
    case = rewrite(original, lambda text, place, _: changes[text, place].text)
    problem, cause = find_problem(original, case, matter) or (None, None)
    return Outcome(
        original=original,
        case=case,
        changes=[change for change in changes.values() if change.replacements],
        doubts=[doubt for text, place in changes if place is not Place.KEY for doubt in matter.doubts(text)],
        problem=problem,
        cause=cause,
        has_unseen_answer=has_unseen_answer,
        unmeasured=unmeasured,
        cover=matter.cover,
    )
