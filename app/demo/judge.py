"""A simulated judge for the demo. It reads the point and the output from its prompt, and compares their words."""

import json
import re
from typing import Any

_CLAUSE_NUMBER = re.compile(r"“(\d+)\. ")
_QUOTED = re.compile(r"(?:with|insert|add:) “([^”]+)”")
_DEFINITE = re.compile(r"\b(?:replace|delete|insert|add)\b")


def judge(messages: list[dict[str, Any]]) -> str:
    prompt = str(messages[-1]["content"])
    point, output = _part(prompt, "point"), _part(prompt, "output")
    reason, passed, sure = _on_point(point, output) if point else _on_meaning(_part(prompt, "reference"), output)
    return json.dumps({"reason": reason, "verdict": "pass" if passed else "fail", "sure": sure})


def _part(prompt: str, name: str) -> str:
    found = re.search(rf"^<({name}-\w{{16}})>\n(.*?)\n</\1>", prompt, re.DOTALL | re.MULTILINE)
    return found[2] if found else ""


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
