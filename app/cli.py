"""The `heldout` command."""

import importlib
import io
import pkgutil
import sys

import typer

import app.commands
from app import logs
from heldout.errors import HeldoutError

_UNEXPECTED = 70  # EX_SOFTWARE, so that no script mistakes a fault of ours for a failed gate

cli = typer.Typer(
    help="A private benchmark made from your team's own finished work.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(app.commands.__path__):
    cli.add_typer(importlib.import_module(f"app.commands.{module.name}").commands)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # cases are in any script, whatever the locale
    try:
        logs.configure("warning")
        cli(arguments, prog_name="heldout")
    except HeldoutError as error:
        print(f"heldout: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except Exception as error:  # a traceback's messages could quote a sealed case
        print(f"heldout: unexpected {logs.describe(error)}. Please report this.", file=sys.stderr)
        sys.exit(_UNEXPECTED)
