"""`heldout anonymise`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.options import AsJson
from app.options import files as option

if TYPE_CHECKING:
    from pydantic import JsonValue

    from anonymise.changes import Outcome

commands = typer.Typer()


@commands.command()
def anonymise(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any file that `add` reads.")],
    inputs: option.InputColumns = None,
    suite: Annotated[
        str | None, typer.Option("--suite", metavar="SUITE", help="Use this suite's settings from heldout.yaml.")
    ] = None,
    keep: option.Keep = None,
    redact: option.Redact = None,
    sheet: option.Sheet = None,
    encoding: option.Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Preview what anonymising would change.

    Stores nothing, and needs no home and no expected answers. Surrogates are drawn afresh each time.
    """
    from anonymise.anonymiser import Lists
    from app import home
    from app.importing import review
    from app.importing import review_display as display
    from app.terminal import console, note, print_json, warn
    from heldout.config.anonymising import Anonymising
    from intake import ReadOptions, read_cases

    settings = home.config().suite(suite).anonymise if suite else Anonymising()
    options = ReadOptions(input_columns=tuple(inputs or ()), encoding=encoding, sheet=sheet, require_answers=False)
    reading = read_cases([file], options)
    anonymiser = review.read(reading.cases, settings)
    outcomes = anonymiser.anonymise(Lists(keep or (), redact or ()))
    for number, outcome in enumerate(outcomes, 1):
        if as_json:
            print_json(_as_json(outcome))
        elif outcome.changes:
            console().print(display.case_changes(number, outcome))
    note(display.summary(outcomes))
    for line in () if as_json else display.doubts(outcomes):
        note(line)
    for warning in (*reading.warnings, *display.warnings(outcomes, anonymiser.unread_scripts())):
        warn(warning)
    for problem in display.problems(outcomes):
        warn(f"`add` would refuse this. {problem}")
    if any(case.attachments for case in reading.cases):
        warn("Scans are not previewed here. `add` opens a page to review them.")


def _as_json(outcome: "Outcome") -> "JsonValue":
    """Spans index the whole input, which for messages or several columns is their labelled texts, joined."""
    from anonymise.texts import input_parts

    replacements = {change.original: change.replacements for change in outcome.changes}
    spans: list[JsonValue] = [
        {"start": offset + it.start, "end": offset + it.end, "type": it.kind.value}
        for offset, text in input_parts(outcome.original)
        for it in replacements.get(text, ())
    ]
    return {"text": outcome.case.text, "spans": spans}
