"""Arguments that several commands take."""

from typing import Annotated

import typer

SuiteName = Annotated[str, typer.Argument(metavar="SUITE", help="A suite named in heldout.yaml.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]
