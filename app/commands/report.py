import re
from pathlib import Path
from typing import Annotated

import typer

from app.options import SuiteName

commands = typer.Typer()


@commands.command()
def report(
    suite: SuiteName,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default SUITE-report.html, here.")
    ] = None,
) -> None:
    """Write a suite's verdict as one self-contained HTML page.

    It holds nothing sealed. It does quote the open cases that went wrong.
    """
    from app import home
    from app.report.page import render
    from app.terminal import say
    from heldout.errors import BadInput

    page = render(home.open_workspace(), suite)
    path = output or Path(re.sub(r"[^\w.-]+", "-", suite) + "-report.html")
    if path.suffix.lower() not in (".html", ".htm"):  # so that a slip cannot overwrite the keyring or the cases
        raise BadInput(f"The report is a web page. Give it a name that ends in .html, not {path.name!r}.")
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"{path} could not be written ({error.strerror}). Choose another with --output.") from None
    say(f"Wrote {path}")
