"""Simulated contract reviewers for the demo. Each knows a few faults, and looks for them in the text it is sent."""

import re
from typing import NamedTuple


class _Change(NamedTuple):
    heading: str
    wrong: str  # a pattern
    right: str  # empty where the clause should go


_CLAUSE = re.compile(r"^(\d+)\. ([^.\n]+)\. (.+)$", re.MULTILINE)
_QUESTION = re.compile(r"the words “(?P<words>[^”]+)” in this clause\?\s+(?P<clause>.+)")

_TERM = _Change("Term", r"in perpetuity|for ten \(10\) years", "for three (3) years")
_RETURN = _Change("Return", r"within two \(2\) days", "within thirty (30) days")
_LIABILITY = _Change("Liability", "is unlimited", "is limited to direct losses")
_LAW = _Change("Governing law", r"(?<=the law of )(?!England)[^.]+", "England and Wales")
_HIRING_BAN = _Change("Non-solicitation", "shall not hire", "")
_NEEDLESS = _Change("Use", "keep it secure", "use best endeavours to keep it secure")
_PLAYBOOK = (_TERM, _RETURN, _LIABILITY, _LAW, _HIRING_BAN)


def is_legal_work(prompt: str) -> bool:
    return len(_CLAUSE.findall(prompt)) > 3 or bool(_QUESTION.search(prompt))


def careless(agreement: str) -> str:
    """Misses three kinds of fault, rewrites a clause that was sound, and takes any question at its word."""
    if question := _QUESTION.search(agreement):
        return f"Delete “{question['words']}”."
    return _review(agreement, (_TERM, _LAW, _NEEDLESS))


def competent(agreement: str) -> str:
    """Finds every fault. Of an American state's law it only voices a worry, which is hard to grade."""
    worry = "the choice of law may not suit us; consider one closer to home."
    return re.sub(r"replace “the State of .*", worry, _review(agreement, _PLAYBOOK))


def thorough(agreement: str) -> str:
    return _review(agreement, _PLAYBOOK)


def _review(agreement: str, changes: tuple[_Change, ...]) -> str:
    if (question := _QUESTION.search(agreement)) and question["words"] not in question["clause"]:
        return f"The clause does not say “{question['words']}”, so it needs no change."
    lines = []
    for number, heading, text in _CLAUSE.findall(agreement):
        for change in changes:
            if change.heading == heading and (fault := re.search(change.wrong, text)):
                advice = f"replace “{fault[0]}” with “{change.right}”" if change.right else "delete it"
                lines.append(f"- Clause {number} ({heading}): {advice}.")
    return "\n".join(lines) or "No changes are needed."
