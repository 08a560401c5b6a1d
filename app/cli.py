"""The `heldout` command."""

import importlib
import pkgutil
import sys

import typer

import app.commands
from heldout.errors import HeldoutError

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
    try:
        cli(arguments, prog_name="heldout")
    except HeldoutError as error:
        print(f"heldout: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
