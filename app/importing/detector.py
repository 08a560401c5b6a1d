"""The extra detector: an approved model, asked through the model client for the names in each text."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import dropwhile
from typing import TYPE_CHECKING

from app.terminal import note
from heldout.config import Suite
from heldout.errors import BadInput
from heldout.wording import count

if TYPE_CHECKING:
    from jobs.workspace import Workspace

Detector = Callable[[Sequence[str]], list[list[str]]]

_AT_ONCE = 32  # texts; after a failure, no more than these have been paid for in vain


def extra_detector(workspace: "Workspace", actor: str, suite: Suite) -> Detector | None:
    """The suite's extra detector, if it names one."""
    name = suite.anonymise.detector
    return partial(_find, workspace, actor, suite, name) if name else None


def _find(workspace: "Workspace", actor: str, suite: Suite, name: str, texts: Sequence[str]) -> list[list[str]]:
    from heldout.spending import Account, Use
    from jobs.calls.approval import Unstored
    from jobs.calls.client import all_of
    from jobs.calls.models import model_problems  # these load litellm
    from jobs.finding_names import find_names
    from jobs.worker import Worker
    from vault import audit

    objection = suite.seal.objection(name, workspace.config.model(name))
    if problem := objection or next(model_problems(workspace, name), None):
        raise BadInput(f"Cannot ask the extra detector for names: {problem}.")
    worded = [text for text in dict.fromkeys(texts) if any(map(str.isalpha, text))]
    audit.record(workspace.vault, actor, "find names", model=name, texts=len(worded))
    note(f"Sending {count(len(worded), 'text')}, not yet anonymised, to {name} to find names.")
    found: dict[str, list[str]] = {}
    with Worker(workspace) as worker:
        ask = worker.client.asker(Account.new(Use.ANONYMISING), Unstored(suite))
        for start in range(0, len(worded), _AT_ONCE):
            some = worded[start : start + _AT_ONCE]
            found |= zip(some, worker.wait(all_of(find_names(text, name, ask) for text in some)), strict=True)
    return [[name for it in found.get(text, ()) if (name := _bare(it))] for text in texts]


def _bare(name: str) -> str:
    """The name without its titles, or nothing for a role. Small models list "Dr Rao" and "the Borrower" anyway."""
    from anonymise.vocabulary import is_never_a_name, is_title

    words = name.split()
    return "" if all(map(is_never_a_name, words)) else " ".join(dropwhile(is_title, words))
