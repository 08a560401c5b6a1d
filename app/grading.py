"""Grading, and correcting a reference, at the terminal: here or from a laptop."""

import mimetypes
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from app import home
from app.api.operations import grading as operations
from app.terminal import printable, say, warn
from heldout.case import Side
from heldout.errors import BadInput, Refused
from heldout.grading.dispute import Answers
from heldout.grading.excerpts import as_text
from heldout.grading.sheet import (
    Background,
    Sheet,
    answers_in,
    describe_background,
    field_names,
    labels,
    read_label,
    verdict_in,
)
from heldout.wording import count
from jobs.grading.grades import MAX_COMMENT
from jobs.grading.review import rescore

_HELP = "Type pass or fail, with a comment after a colon if you like. Or: whole, skip, not my area, reference, quit."


def _ask(question: str) -> str:
    """Asks a question and reads one line. Raises EOFError when the input ends."""
    say(question)
    return printable(input("> ")).strip()


def correct_by_asking(suite: str, case: str) -> None:
    """Corrects a reference part by part, as the person types."""
    reference = operations.reference(operations.WhichCase(suite=suite, case=case))
    say("Enter keeps a part, and a lone - removes it. What you type is not anonymised.", style="dim")
    typed = {part.name: _ask(f"{part.label}: {part.text}") for part in reference.parts}
    _save_correction(
        suite, case, reference.revision, {name: "" if text == "-" else text for name, text in typed.items() if text}
    )


def correct_expected(suite: str, case: str, expected: str) -> None:
    """Replaces a case's expected answer."""
    reference = operations.reference(operations.WhichCase(suite=suite, case=case))
    _save_correction(suite, case, reference.revision, {"expected": expected})


def _save_correction(suite: str, case: str, revision: int, parts: dict[str, str]) -> None:
    """Stores a correction, and rescores here where no service will."""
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


class _Instead(Exception):
    """The grader chose something other than a verdict."""

    def __init__(self, act: str, comment: str) -> None:
        self.act, self.comment = act, comment


def work_through(disputes: Sequence[str], *, reading: bool = False) -> None:
    """Grades each dispute in turn. A grade is stored as it is given, so stopping at any point loses none."""
    with suppress(EOFError):
        for number, dispute in enumerate(disputes, 1):
            try:
                sheet = operations.grading_sheet(operations.WhichDispute(dispute=dispute))
                _attend(sheet, f"{number} of {len(disputes)}", reading)
            except Refused as overtaken:  # by a colleague, since the queue was read
                if len(disputes) == 1:
                    raise
                warn(f"Dispute {dispute}: {overtaken}")


def _attend(sheet: Sheet, place: str, reading: bool) -> None:
    side = "Sealed: keep it out of messages and prompts." if sheet.side == Side.SEALED else "Open."
    say(f"\n── {place}: {sheet.suite}, dispute {sheet.dispute}. {side}", style="bold cyan")
    if not (sheet.excerpts and sheet.may_grade) or reading:
        _show_whole(sheet)
    with _scans_on_disk(sheet):
        _show_background(sheet.background)
        if sheet.report:
            _answer_report(sheet)
        elif sheet.may_grade and not reading:
            _grade(sheet)
        else:
            _show_questions(sheet)
            if _ask("\nEnter goes on; quit stops").lower() in ("q", "quit"):
                raise EOFError


def _show_whole(sheet: Sheet) -> None:
    for heading, text in sheet.passages:
        say(f"\n{heading}", style="bold")
        say(text)


def _show_questions(sheet: Sheet) -> None:
    for label in (label for asked in sheet.questions for label in labels(asked)):
        say(label)


def _grade(sheet: Sheet) -> None:
    say(f"\n{_HELP}", style="dim")
    if sheet.breaks_tie or sheet.mine:
        say("The graders differ, and yours breaks the tie." if sheet.breaks_tie else "This corrects your grade.")
    try:
        answers, comment = _ask_questions(sheet)
    except _Instead as instead:
        if instead.act != "report":
            operations.skip_grading(operations.NewSkip(dispute=sheet.dispute, whole_case=instead.act == "area"))
        else:
            operations.report_reference(operations.NewReport(dispute=sheet.dispute, comment=instead.comment))
            say("A custodian will check the reference.")
        return
    graded = operations.grade(operations.NewGrade(dispute=sheet.dispute, answers=answers, comment=comment))
    say(graded.message, style="green")
    _show_background(graded.background)


def _ask_questions(sheet: Sheet) -> tuple[Answers, str]:
    """Goes on from a half-done form, and keeps one where the grader stops."""
    fields, excerpts = dict(sheet.draft), {one.number: one for one in sheet.excerpts}
    try:
        for asked in sheet.questions:
            for name, label, number in zip_longest(field_names(sheet.questions, asked), labels(asked), asked.numbers):
                if name in fields and len(answers_in(sheet.draft, sheet.questions)[asked.capability]) < asked.size:
                    say(f"{label} Earlier you said {fields[name]}.", style="dim")
                    continue
                if number in excerpts:
                    say(f"\n{as_text(excerpts[number])}")
                passed, comment = _ask_verdict(label, sheet)
                comments = "; ".join(filter(None, (fields.get("comment"), comment)))
                fields |= {name: "pass" if passed else "fail", "comment": comments[:MAX_COMMENT]}
    except (EOFError, KeyboardInterrupt):
        if fields != sheet.draft:
            operations.keep_draft(operations.NewDraft(dispute=sheet.dispute, fields=fields))
        raise
    return answers_in(fields, sheet.questions), fields.get("comment", "")


def _ask_verdict(label: str, sheet: Sheet) -> tuple[bool, str]:
    while True:
        word, *rest = re.split(r"[:,;]|\. | [-–—] ", _ask(label), maxsplit=1)
        act, comment = word.strip().lower(), "".join(rest).strip()
        if (passed := verdict_in(read_label(word))) is not None:
            return passed, comment
        if act in ("q", "quit"):
            raise EOFError
        if act in ("s", "skip"):
            raise _Instead("skip", "")
        if act == "not my area":
            raise _Instead("area", "")
        if act in ("w", "whole"):
            _show_whole(sheet)
        if act in ("r", "reference") and (comment := comment or _ask("What is wrong with the reference?")):
            raise _Instead("report", comment[:MAX_COMMENT])
        say(_HELP)


def _answer_report(sheet: Sheet) -> None:
    assert sheet.report
    _show_questions(sheet)  # of a rubric, these are the reference
    say(f"\n{sheet.report.grader} says that the reference is wrong: {sheet.report.comment}")
    choice = _ask("Type correct, or keep if it is right. Enter leaves it for later").lower()
    if choice in ("k", "keep"):
        operations.keep_reference(operations.WhichDispute(dispute=sheet.dispute))
    elif choice in ("c", "correct"):
        try:
            correct_by_asking(sheet.suite, sheet.case)
        except BadInput as mistake:
            warn(str(mistake))


def _show_background(background: Background | None) -> None:
    for who, said in describe_background(background) if background else ():
        say(f"  {who}: {said}")


@contextmanager
def _scans_on_disk(sheet: Sheet) -> Iterator[None]:
    """Only if the grader wants them, in a folder of their own, and only while the case is before them."""
    wanted = sheet.attachments and verdict_in(
        read_label(_ask(f"\nSave its {count(len(sheet.attachments), 'scan')} for viewing? yes or no"))
    )
    if not wanted:
        yield
        return
    with TemporaryDirectory(prefix="heldout-scan-") as folder:
        for number, scan in enumerate(sheet.attachments, 1):
            path = Path(folder, f"scan-{number}{mimetypes.guess_extension(scan.media_type) or ''}")
            path.write_bytes(scan.data)
            say(f"{path.as_uri()}  (deleted when you move on)")
        yield
