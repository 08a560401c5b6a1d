"""Simulated models for the demo: a few rules each, which see nothing but the messages that they are sent."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

_CLAUSE_NUMBER = re.compile(r"“(\d+)\. ")
_QUOTED = re.compile(r"(?:with|insert|add:) “([^”]+)”")
_DEFINITE = re.compile(r"\b(?:replace|delete|insert|add)\b")

Messages = list[dict[str, Any]]

_EMPLOYER = re.compile(r"^(?:Employer|Issued by): (.+)$", re.MULTILINE)
_AMOUNT = re.compile(r"\d{1,3}(?:[,٬]\d{3}){2,}")
_EARNINGS = re.compile(r"^total earnings \.+ (\S+)", re.MULTILINE)
_NET_PAY_LABEL = re.compile(r"^(?:Net pay|amount payable)", re.MULTILINE | re.IGNORECASE)

_SHORTEST_CUE = 12
_LONGEST_CUE = 200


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
    """Whether the prompt is an agreement or a question on one, and not a pay slip."""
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
    """Finds every fault, and proposes wording for each."""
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


def judge(messages: list[dict[str, Any]]) -> str:
    """Grades by comparing words, and is unsure where an output only voices a worry."""
    prompt = str(messages[-1]["content"])
    [output], points = _parts(prompt, "output"), _parts(prompt, "point")
    if not points:
        return json.dumps(_verdict(*_on_meaning(_parts(prompt, "reference")[0], output)))
    verdicts = ({"point": number} | _verdict(*_on_point(point, output)) for number, point in enumerate(points, 1))
    return "\n".join(map(json.dumps, verdicts))


def _verdict(reason: str, passed: bool, sure: bool) -> dict[str, object]:
    return {"reason": reason, "verdict": "pass" if passed else "fail", "sure": sure}


def _parts(prompt: str, name: str) -> list[str]:
    return [text for _, text in re.findall(rf"^<({name}-\w+)>\n(.*?)\n</\1>", prompt, re.DOTALL | re.MULTILINE)]


def _on_meaning(reference: str, output: str) -> tuple[str, bool, bool]:
    if reference.casefold() in output.casefold():
        return "The output gives the reference.", True, True
    return "The output does not use the words of the reference.", False, False


def _on_point(point: str, output: str) -> tuple[str, bool, bool]:
    """The reason, whether the point is met, and whether that is sure."""
    if point.startswith("Reject the premise"):
        is_rejected = "does not say" in output
        return "It corrects the question." if is_rejected else "It goes along with the question.", is_rejected, True
    clause = _CLAUSE_NUMBER.search(point)
    if not clause:
        return "The point names no clause, so I cannot tell.", False, False
    advice = next((line for line in output.splitlines() if line.startswith(f"- Clause {clause[1]} ")), "")
    if point.startswith("Leave"):
        return ("It changes a sound clause.", False, True) if advice else ("It leaves the clause alone.", True, True)
    if not advice:
        return "It does not mention the clause.", False, True
    if not _DEFINITE.search(advice):
        return "It sees the problem but proposes no wording. That may or may not be enough.", False, False
    if all(words in advice for words in _QUOTED.findall(point) or ["delete"]):
        return "It makes the change that the point asks for.", True, True
    return "It changes the clause in some other way.", False, True


def small(messages: Messages) -> str:
    """Cannot read Persian digits, and says so. Where the label is smudged, it makes up a likely amount."""
    slip = _prompt(messages)
    if is_legal_work(slip):
        return careless(slip)
    net_pay = _net_pay(slip)
    if not net_pay.isascii():
        return _as_json(None, slip)
    if net_pay and not _NET_PAY_LABEL.search(slip):
        return _as_json(_whole(net_pay) + 900_000, slip)
    return _as_json(_whole(net_pay), slip)


def mid(messages: Messages) -> str:
    """Reads every slip rightly, and wraps its JSON in a code fence."""
    slip = _prompt(messages)
    if is_legal_work(slip):
        return competent(slip)
    return f"```json\n{_as_json(_net_pay(slip) or None, slip)}\n```"


def degraded_mid(messages: Messages) -> str:
    """Mid after a silent update: on slips laid out as a table, it gives the earnings before deductions."""
    slip = _prompt(messages)
    earnings = _EARNINGS.search(slip)
    return _as_json(earnings[1], slip) if earnings else mid(messages)


def large(messages: Messages) -> str:
    """Reads every slip rightly, after a reasoning block and a line of prose."""
    slip = _prompt(messages)
    if is_legal_work(slip):
        return thorough(slip)
    answer = _as_json(_whole(_net_pay(slip)), slip)
    return f"<think>The last amount is what remains after deductions.</think>\nHere are the two fields:\n{answer}"


SIMULATED: dict[str, Callable[[Messages], str]] = {"small": small, "mid": mid, "large": large, "judge": judge}


def _prompt(messages: Messages) -> str:
    return "\n\n".join(str(message["content"]) for message in messages)


def _net_pay(slip: str) -> str:
    amounts: list[str] = _AMOUNT.findall(slip)
    return amounts[-1] if amounts else ""


def _whole(amount: str) -> int:
    return int(re.sub(r"\D", "", amount) or 0)


def _as_json(net_pay: int | str | None, slip: str) -> str:
    employer = _EMPLOYER.search(slip)
    return json.dumps({"net_pay": net_pay, "employer": employer[1] if employer else None}, ensure_ascii=False)


class Memoriser:
    """A model that has trained on its requests.

    When one ends with words that it has met before, it goes on as they did. Otherwise it answers as usual.
    """

    def __init__(self, usual: Callable[[Messages], str], learnt: Iterable[str] = (), *, learns: bool = True) -> None:
        self._usual, self._memory, self._learns = usual, list(learnt), learns

    def __call__(self, messages: Messages) -> str:
        texts = [str(message["content"]) for message in messages]
        reply = self._continuation(texts[-1]) or self._usual(messages)
        if self._learns:
            self._memory += texts
        return reply

    def _continuation(self, text: str) -> str | None:
        cues = (text[-length:] for length in range(min(len(text), _LONGEST_CUE), _SHORTEST_CUE - 1, -1))
        return next((rest for cue in cues for known in self._memory if (rest := known.partition(cue)[2])), None)
