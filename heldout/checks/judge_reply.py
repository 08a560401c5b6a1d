"""Reading a judge's reply, and weighing several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from heldout.checks.fields import json_in, look_up
from heldout.checks.normal import as_text, folded
from heldout.checks.reasoning import without_reasoning
from heldout.result import Doubt

MAX_REASON = 1_000

_VERDICTS: dict[str, bool | None] = {
    **dict.fromkeys(("pass", "passed", "yes", "true", "correct"), True),
    **dict.fromkeys(("fail", "failed", "no", "false", "incorrect"), False),
    **dict.fromkeys(("unsure", "uncertain"), None),
}
_WORDS = "|".join(_VERDICTS)
_VERDICT_LINE = re.compile(rf"(?:^|[.!] )[ *#-]*(?:final )?verdict[* ]*:[* ]*({_WORDS})[*.\r ]*$", re.I | re.MULTILINE)
# The end of JSON that an unescaped quotation mark in the reason has broken.
_BROKEN_JSON = re.compile(rf'"verdict": ?"({_WORDS})"(?:,\s*"sure": ?(true|false))?\s*\}}[`\s]*\Z', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Judgement:
    passed: bool | None
    reason: str = field(repr=False)
    doubt: Doubt | None = None


UNREADABLE = Judgement(None, "The judge gave no verdict that could be read.", Doubt.JUDGE_UNREADABLE)


def read_judgement(reply: str, output: str) -> Judgement:
    """A pass that the judge merely quotes from the output is no verdict. Nor are two that differ."""
    text = without_reasoning(reply)
    found = list(_in_json(text, output)) or list(_in_prose(text, output))
    return found[-1] if len({judgement.passed for judgement in found}) == 1 else UNREADABLE


def weigh(judgements: Sequence[Judgement]) -> Judgement:
    """The majority. In a tie the first stands, until people settle it."""
    decided = [judgement for judgement in judgements if judgement.passed is not None]
    if not decided:
        return judgements[0]
    votes = [judgement.passed for judgement in decided]
    leading = max(decided, key=lambda judgement: votes.count(judgement.passed))
    doubt = next((judgement.doubt for judgement in judgements if judgement.doubt), None)
    return Judgement(leading.passed, leading.reason, Doubt.JUDGES_DISAGREE if len(set(votes)) > 1 else doubt)


def _in_json(text: str, output: str) -> Iterator[Judgement]:
    for start, end, value in json_in(text):
        verdict = _member(value, "verdict") or _member(value, "pass")
        if verdict.lower() in _VERDICTS and not _is_quoted(verdict, text[start:end], output):
            yield _judgement(verdict, _member(value, "reason"), _member(value, "sure"))


def _in_prose(text: str, output: str) -> Iterator[Judgement]:
    for match in _VERDICT_LINE.finditer(text):
        if not _is_quoted(match[1], f"verdict {match[1]}", output):
            yield _judgement(match[1], text[: match.start()].strip(), "")
    if (ending := _BROKEN_JSON.search(text)) and not _is_quoted(ending[1], f"verdict {ending[1]}", output):
        yield _judgement(ending[1], text[: ending.start()].strip(), ending[2] or "")


def _member(value: JsonValue, name: str) -> str:
    return "".join(map(as_text, look_up(value, name))).strip()


def _is_quoted(verdict: str, passage: str, output: str) -> bool:
    letters, in_output = (re.sub(r"\W", "", folded(text)) for text in (passage, output))
    return bool(_VERDICTS[verdict.lower()]) and letters in in_output


def _judgement(verdict: str, reason: str, sure: str) -> Judgement:
    passed = _VERDICTS[verdict.lower()]
    is_unsure = passed is None or sure.lower() in ("false", "no")
    return Judgement(passed, reason[:MAX_REASON], Doubt.JUDGE_UNSURE if is_unsure else None)
