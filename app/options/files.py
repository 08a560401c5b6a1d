"""The options of every command that reads cases from files."""

from pathlib import Path
from typing import Annotated

import typer

Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="Tables, Word redlines, other tools' test files, or a folder per matter."),
]
InputColumns = Annotated[
    list[str] | None,
    typer.Option("--input", metavar="COL", help="The input's column. Repeat it for several prompt variables."),
]
ExpectedColumns = Annotated[
    list[str] | None,
    typer.Option("--expected", metavar="COL", help="The right answer's column. Repeat it for several fields."),
]
MatterColumn = Annotated[
    str | None,
    typer.Option("--matter", metavar="COL", help="The column that groups cases from one piece of work."),
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read, in a workbook with several.")]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The encoding of text files, such as cp1252 or utf-16.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show how the files are read, and stop.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Skip the review. No text of a case is shown.")]
NoAnonymise = Annotated[bool, typer.Option("--no-anonymise", help="Keep the text as it is. This goes on record.")]
Keep = Annotated[list[str] | None, typer.Option(metavar="TERM", help="Never replace this term. Repeatable.")]
Redact = Annotated[list[str] | None, typer.Option(metavar="TERM", help="Always replace this term. Repeatable.")]
ScansAsIs = Annotated[
    str | None,
    typer.Option(
        metavar="STATEMENT", help="Seal images and scans unchanged. Say why that is allowed; the words go on record."
    ),
]
EditRubrics = Annotated[
    bool, typer.Option("--edit-rubrics", help="Open the anonymised rubrics in your editor before they are sealed.")
]
