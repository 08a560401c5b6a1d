"""The questions that `heldout new` asks, and the suite that the answers make."""

import sys
from collections.abc import Collection, Mapping
from typing import Any

from app.terminal import console, note
from heldout.config import Config
from heldout.errors import BadInput
from heldout.wording import listed
from intake.names import identifier

Settings = dict[str, Any]

_SHAPES = {
    "answer": "one short answer, such as a label, an amount or a date",
    "fields": "several values read from a document",
    "list": "a list of issues to find",
    "review": "a note or a redline, marked against a rubric",
}
_COSTS = {
    "low": "someone spots it and fixes it: right 80% of the time will do",
    "high": "money or a client's trust: it must be right 95% of the time",
    "critical": "it must never happen: one failure rules a model out",
}
_KINDS = ("text", "number", "date")


def interview(config: Config) -> Settings:
    judges = {name: model.size or 0 for name, model in config.models.items() if model.model}
    about = _ask("What is the task, in a sentence?")
    note("\nThe work that goes out is one of these:")
    _explain(_SHAPES)
    shape = _choose("Which is it?", _SHAPES, "answer")
    note("\nThe cost of a failure sets the bar:")
    _explain(_COSTS)
    capabilities, request = _capabilities(shape, has_judge=bool(judges))
    suite: Settings = {"about": about, "prompt": f"{about}\n{request}\n\n{{{{input}}}}"}
    suite["candidates"] = list(config.models)
    if shape == "review" and judges:
        largest = max(judges, key=lambda name: judges[name])
        suite["judge"] = _choose("Which model marks the answers?", judges, largest)
    tuned = _choose("\nWill anyone tune a prompt on these cases?", ("yes", "no"), "no") == "yes"
    return suite | {"sealed_share": 0.33 if tuned else 1, "capabilities": capabilities}


def _capabilities(shape: str, *, has_judge: bool) -> tuple[Settings, str]:
    """With the sentence that asks a model for an answer in that shape."""
    if shape == "fields":
        return _fields()
    if shape == "list":
        return {
            "issues found": {"check": "list", "measure": "recall", "bar": _cost("a missed issue", "high")},
            "issues real": {"check": "list", "measure": "precision", "bar": _cost("a false alarm", "low")},
        }, "List each issue on a line of its own."
    if shape == "review":
        check = "rubric" if has_judge else "auto"  # both score a rubric, but `rubric` does not load without a judge
        return {"review": {"check": check, "bar": _cost("a missed point", "low")}}, "Give your reasons."
    kind = _choose("What is the answer?", _KINDS, "text")
    return {"correct": {"check": kind, "bar": _cost("a wrong answer", "high")}}, "Reply with the answer alone."


def _fields() -> tuple[Settings, str]:
    names: list[str] = []
    while not names:
        names = [name.strip() for name in _ask("Which values? Separate them with commas.").split(",") if name.strip()]
    capabilities: Settings = {}
    for name in names:
        kind = _choose(f"What is {name}?", _KINDS, "text")
        capabilities[name] = {"check": kind, "field": identifier(name), "bar": _cost(f"a wrong {name}", "high")}
    capabilities["invented values"] = {"check": "grounded", "bar": _cost("an invented value", "critical")}
    return (
        capabilities,
        f"Answer in JSON with {listed(map(identifier, names))}. Use null for a value that is not there.",
    )


def _cost(failure: str, default: str) -> str:
    return _choose(f"What does {failure} cost?", _COSTS, default)


def _explain(meanings: Mapping[str, str]) -> None:
    for word, meaning in meanings.items():
        note(f"  {word:<9} {meaning}")


def _choose(question: str, choices: Collection[str], default: str) -> str:
    """Any unambiguous beginning of a choice will do."""
    while True:
        reply = _ask(f"{question} ({'/'.join(choices)}) [{default}]", default).casefold()
        begun = [choice for choice in choices if choice.casefold().startswith(reply)]
        if matches := [choice for choice in begun if len(begun) == 1 or choice.casefold() == reply]:
            return matches[0]
        note(f"Type {listed(choices, 'or')}.")


def _ask(question: str, default: str = "") -> str:
    while True:
        console(stderr=True).print(f"{question} ", style="bold", end="")
        if not (line := sys.stdin.readline()):
            note("")
            raise BadInput("The answers ran out, so nothing was written. Run it in a terminal, or edit heldout.yaml.")
        if reply := line.strip() or default:
            return reply
