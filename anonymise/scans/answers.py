"""Keeping what a scan shows and its case's expected answer in agreement. Surrogates go word for word."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import regex
from pydantic import JsonValue

from anonymise import terms
from anonymise.changes import ChangedText, Outcome
from anonymise.folding import WORD, Folded, fold, in_digits_of, key
from anonymise.surrogates.names import in_case_of
from anonymise.texts import Place, texts_of
from heldout.case import Case

_AMOUNT = regex.compile(r"\d[\d,]*(?:\.\d+)?")


def labelled(value: JsonValue, label: str = "") -> Iterator[tuple[str, JsonValue]]:
    """Each single value of an expected answer, with the name of its field."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from labelled(inner, f"{label} {name}".strip())
    elif isinstance(value, list):
        for inner in value:
            yield from labelled(inner, label)
    elif value is not None:
        yield label, value


def untouched_within(reads: str, accepted: Outcome) -> list[str]:
    """The answers that these words hold, and that anonymising had left as they were."""
    untouched = [old for old, new in _pairs(accepted) if old == new]
    found = terms.present(untouched, [reads])
    return [answer for answer, is_there in zip(untouched, found, strict=True) if is_there]


def is_changed_by(reads: str, accepted: Outcome, outcome: Outcome) -> bool:
    """Whether an answer has lost a word that it had when it was accepted, and these words could be why."""
    own, whole = set(map(key, _words(reads))), key(fold(reads))
    for (answer, before), (_, after) in zip(_pairs(accepted), _pairs(outcome), strict=True):
        lost = _replaced(answer, after).keys() - _replaced(answer, before).keys()
        if lost and (lost & own or whole in key(fold(answer)) or any(len(it) > 3 and it in whole for it in lost)):
            return True
    return False


def in_agreement(reads: str, surrogate: str, outcome: Outcome) -> str:
    """A box's surrogate, with any words that it shares with an answer spelt as the new answer spells them."""
    answers = [change for change in outcome.changes if change.original in _answers(outcome.original)]
    if not terms.is_short(reads) and (followed := terms.follow(ChangedText("", reads, []), answers)).replacements:
        return followed.text
    own = set(map(key, _words(reads)))
    spellings = {
        old: new
        for change in answers
        if any(old in own and not terms.is_short(old) for old in _replaced(change.original, change.text))
        for old, new in _aligned(change.original, change.text)
    }
    # No surrogate can reach an answer that is stored as a fraction, so it has to stay on the scan.
    amounts = {value for _, value in labelled(outcome.original.expected) if isinstance(value, float)}
    for amount in _AMOUNT.findall(fold(reads)):
        if float(amount.replace(",", "")) in amounts:
            spellings |= {key(word): word for word in _words(amount)}
    return _respelt(reads, surrogate, spellings)


def with_known_surrogates(reads: str, outcome: Outcome) -> str:
    """The words as they are, except for those that the case replaces and no answer still holds."""
    spellings = {old: new for it in outcome.changes for old, new in _replaced(it.original, it.text).items()}
    for old, new in _pairs(outcome):
        spellings |= _aligned(old, new)
    untouched = {key(word) for old, new in _pairs(outcome) if old == new for word in _words(old)}
    return _respelt(reads, reads, {old: new for old, new in spellings.items() if old not in untouched})


def not_shown(outcome: Outcome, written: Iterable[str]) -> list[str]:
    """The words of the answers whose surrogates are in no box, nor in the case's text."""
    shown = key(fold(" ".join([outcome.case.text, *written])))
    missing = (
        f"“{old}”"
        for before, after in _pairs(outcome)
        for old, new in zip(_words(before), _words(after), strict=False)
        if key(old) != key(new) and key(new) not in shown
    )
    return list(dict.fromkeys(missing))


def still_shown(outcome: Outcome, uncovered: str) -> list[str]:
    """What the text outside a page's boxes holds of the identifiers that the case replaces, or of its answers' words.

    Boxes are suggested only once, so a term that a person adds may stand elsewhere with no box.
    """
    replaced = [it.original for change in outcome.changes for it in change.replacements if it.surrogate != it.original]
    for before, after in _pairs(outcome):
        replaced += [old for old in _words(before) if len(old) > 3 and key(old) in _replaced(before, after)]
    distinct = list({key(fold(it)): it for it in replaced}.values())
    return [f"“{it}”" for it, is_there in zip(distinct, terms.present(distinct, [uncovered]), strict=True) if is_there]


def not_in(outcome: Outcome, texts: Sequence[str]) -> list[str]:
    """The answers that anonymising left as they were, and that neither these texts nor the case's own hold."""
    amounts = [f"{value:.2f}" for _, value in labelled(outcome.original.expected) if isinstance(value, float)]
    untouched = [old for old, new in _pairs(outcome) if old == new and terms.present([old], [old])[0]] + amounts
    found = terms.present(untouched, [outcome.case.text, *texts])
    return [answer for answer, is_there in zip(untouched, found, strict=True) if not is_there]


def _answers(case: Case) -> list[str]:
    return [text for text, place, _ in texts_of(case) if place is Place.ANSWER]


def _pairs(outcome: Outcome) -> list[tuple[str, str]]:
    return list(zip(_answers(outcome.original), _answers(outcome.case), strict=False))


def _words(text: str) -> list[str]:
    return [word[0] for word in WORD.finditer(fold(text))]


def _aligned(before: str, after: str) -> list[tuple[str, str]]:
    return list(zip(map(key, _words(before)), _words(after), strict=False))


def _replaced(before: str, after: str) -> dict[str, str]:
    return {old: new for old, new in _aligned(before, after) if old != key(new)}


def _respelt(reads: str, surrogate: str, spellings: Mapping[str, str]) -> str:
    folded = Folded(surrogate)
    for old, word in reversed(list(zip(_words(reads), WORD.finditer(folded.text), strict=False))):
        if new := spellings.get(key(old)):
            start, end = folded.locate(*word.span())
            surrogate = surrogate[:start] + in_digits_of(surrogate[start:end], in_case_of(old, new)) + surrogate[end:]
    return surrogate
