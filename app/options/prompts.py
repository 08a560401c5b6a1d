"""The options by which a developer hands over a prompt."""

from pathlib import Path
from typing import Annotated

import typer

SystemFile = Annotated[
    Path | None, typer.Option("--system", metavar="FILE", help="A system message, in place of the suite's.")
]
RewordingFiles = Annotated[
    list[Path] | None, typer.Option("--rewording", metavar="FILE", help="Another way to put the prompt. Repeatable.")
]


def read_prompt(path: Path) -> str:
    from heldout.config.loading import read_text
    from heldout.errors import BadInput

    text = read_text(path)
    if "\0" in text:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text
