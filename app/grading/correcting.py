"""Correcting a reference at the terminal."""

from app import home
from app.api.operations import grading as operations
from app.terminal import printable, say
from heldout.wording import count
from jobs.grading.routine import rescore


def ask(question: str) -> str:
    """Raises EOFError when the input ends."""
    say(question)
    return printable(input("> ")).strip()


def correct_by_asking(suite: str, case: str) -> None:
    reference = operations.reference(operations.WhichCase(suite=suite, case=case))
    say("Enter keeps a part, and a lone - removes it. What you type is not anonymised.", style="dim")
    typed = {part.name: ask(f"{part.label}: {part.text}") for part in reference.parts}
    apply(suite, case, reference.revision, {name: "" if text == "-" else text for name, text in typed.items() if text})


def correct_expected(suite: str, case: str, expected: str) -> None:
    reference = operations.reference(operations.WhichCase(suite=suite, case=case))
    apply(suite, case, reference.revision, {"expected": expected})


def apply(suite: str, case: str, revision: int, parts: dict[str, str]) -> None:
    rescored = operations.correct(
        operations.Correction(suite=suite, case=case, revision=revision, parts=parts)
    ).rescored
    say("The reference is corrected.")
    if rescored is None and not home.service_url():
        rescored = rescore(home.open_workspace(), suite, home.actor(), changed_checks=False)
    if rescored is None:
        say("The service will have the judge score the stored outputs again within a few minutes.")
    else:
        say(f"Rescored {count(rescored, 'stored output')}. No candidate was called.")
