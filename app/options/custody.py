"""The options of the custodian's commands."""

from pathlib import Path
from typing import Annotated

import typer

Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept, encrypted, with the audit entry.")]
CaseIds = Annotated[
    list[str] | None, typer.Argument(metavar="[CASE]...", help="Ids from `heldout inventory`, or their beginnings.")
]
Matters = Annotated[
    list[str] | None, typer.Option("--matter", metavar="NAME", help="A matter, as the import named it. Repeatable.")
]
Sure = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
RecoveryKeyFile = Annotated[
    Path | None,
    typer.Option("--recovery-key", metavar="FILE", help="For the trial recovery, once a recovery key is enrolled."),
]
