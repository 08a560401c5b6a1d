"""Showing what anonymising changes."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from anonymise.changes import ChangedText, Outcome
from anonymise.spans import Kind
from app.terminal import printable
from heldout.wording import count, listed
from intake import name_places

_CONTEXT = 36  # characters on each side of a change
_MOST_LINES = 12  # for one text, until the person asks for the whole case
_MOST_DOUBTS = 30
_NOUNS = {
    Kind.PERSON: ("name", None),
    Kind.ORGANISATION: ("organisation", None),
    Kind.ADDRESS: ("address", "addresses"),
    Kind.POSTCODE: ("postcode", None),
    Kind.PHONE: ("phone number", None),
    Kind.EMAIL: ("e-mail address", "e-mail addresses"),
    Kind.HANDLE: ("user name", None),
    Kind.CARD: ("card number", None),
    Kind.IBAN: ("IBAN", None),
    Kind.NATIONAL_ID: ("national number", None),
    Kind.NUMBER: ("reference number", None),
    Kind.IP: ("IP address", "IP addresses"),
    Kind.BIRTH_DATE: ("birth date", None),
    Kind.TERM: ("listed term", None),
}


def summary(outcomes: Sequence[Outcome]) -> str:
    """Counts alone, so it is safe in a log."""
    kinds = Counter(it.kind for outcome in outcomes for change in outcome.changes for it in change.replacements)
    if not kinds:
        return f"Found nothing to replace in {count(len(outcomes), 'case')}."
    replaced = listed(count(number, *_NOUNS[kind]) for kind, number in kinds.most_common())
    changed = sum(bool(outcome.changes) for outcome in outcomes)
    return f"Replacing {replaced} in {changed:,} of {count(len(outcomes), 'case')}."


def case_changes(number: int, outcome: Outcome, *, whole: bool = False) -> Text:
    shown = Text.assemble((printable(f"{number}. {outcome.original.origin}"), "bold"))
    for change in outcome.changes:
        lines = [_whole(change)] if whole else list(_excerpts(change))
        for line in lines[:_MOST_LINES]:
            shown.append(f"\n   {change.label:<10} ", style="dim").append(line)
        if len(lines) > _MOST_LINES:
            shown.append(f"\n   {'':<10} and {count(len(lines) - _MOST_LINES, 'more line')}", style="dim")
    if not outcome.changes:
        shown.append("\n   nothing to replace", style="dim")
    if whole and all(change.original != outcome.original.input for change in outcome.changes):
        shown.append(f"\n   {'as sealed':<10} ", style="dim").append(printable(outcome.case.text))
    return shown


def _marked(original: str, surrogate: str) -> Text:
    """The brackets and the arrow keep it readable without colour."""
    old, new = (" ".join(printable(text).split()) for text in (original, surrogate))
    return Text.assemble(("[", "dim"), (old, "red"), (" → ", "dim"), (new, "green"), ("]", "dim"))


def _whole(change: ChangedText) -> Text:
    text, position = Text(), 0
    for it in change.replacements:
        text.append(printable(change.original[position : it.start])).append(_marked(it.original, it.surrogate))
        position = it.end
    return text.append(printable(change.original[position:]))


def _excerpts(change: ChangedText) -> Iterator[Text]:
    """A line for each distinct change, between the words that will surround it."""
    source, seen = change.original, set()
    for index, it in enumerate(change.replacements):
        if it.original in seen:
            continue
        seen.add(it.original)
        earliest = change.replacements[index - 1].end if index else 0
        latest = change.replacements[index + 1].start if index + 1 < len(change.replacements) else len(source)
        before = source[max(earliest, it.start - _CONTEXT) : it.start].rpartition("\n")[2]
        after = source[it.end : min(latest, it.end + _CONTEXT)].partition("\n")[0]
        if len(before) == _CONTEXT:
            before = "…" + before.partition(" ")[2]
        if len(after) == _CONTEXT:
            after = after.rpartition(" ")[0] + "…"
        yield Text.assemble(printable(before.lstrip()), _marked(it.original, it.surrogate), printable(after))


def doubtful_names(outcomes: Sequence[Outcome], *, replaced: bool) -> list[str]:
    names = Counter(doubt.name for outcome in outcomes for doubt in outcome.doubts if doubt.replaced == replaced)
    return [name for name, _ in names.most_common()]


def doubts(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for replaced, heading in ((False, "Unsure, and left as they are"), (True, "Unsure, and replaced")):
        if names := doubtful_names(outcomes, replaced=replaced):
            rest = f", and {len(names) - _MOST_DOUBTS:,} more" if len(names) > _MOST_DOUBTS else ""
            yield f"{heading}: {', '.join(names[:_MOST_DOUBTS])}{rest}"


def warnings(outcomes: Sequence[Outcome], unread_scripts: Sequence[str]) -> Iterator[str]:
    if unread_scripts:
        rules = " Persian names are found by word lists and labels alone." if "Arabic" in unread_scripts else ""
        yield (
            f"The name model does not know {listed(unread_scripts)} script, so names written in it can be missed."
            f"{rules} List them under `redact`, or set `anonymise.name_model` to a multilingual model."
        )
    if unseen := [outcome.original.origin for outcome in outcomes if outcome.has_unseen_answer]:
        yield (
            f"Every model will fail {count(len(unseen), 'case')} ({name_places(unseen)}): the expected answer names "
            "someone whom the input does not, and no model can guess the surrogate. For public figures, use "
            "--keep NAME or --no-anonymise. Otherwise put the name in the input."
        )


def problems(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for number, outcome in enumerate(outcomes, 1):
        if outcome.problem:
            yield f"{outcome.original.origin or f'Case {number}'}: {outcome.problem}."
