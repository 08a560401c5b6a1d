"""`heldout new`."""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def new(
    name: Annotated[str, typer.Argument(metavar="SUITE", help="A short name for the task, such as payslips.")],
) -> None:
    """Describe a task, and get a suite for it in heldout.yaml.

    Asks what the task is, what each kind of failure costs, and whether anyone will tune a prompt.
    """
    import shlex

    from app import home
    from app.importing.config_editing import add_suite, as_yaml
    from app.importing.interview import interview
    from app.terminal import note, say
    from heldout.errors import BadInput

    config = home.config()
    if name in config.suites:
        raise BadInput(f"heldout.yaml already has a suite named {name!r}. Edit it there, or choose another name.")
    if not name.strip():
        raise BadInput("The suite's name is blank. Give it a short one, such as payslips.")
    block = as_yaml(name, interview(config))
    say(f"\n{block}")
    add_suite(home.config_path(), block)
    note(f"Wrote the suite to heldout.yaml. Next: heldout add {shlex.quote(name)} FILE...")
    if not config.models:
        note("Before a run, add models under `models` and list them under the suite's `candidates`.")
        note("For rubrics, also name one as its `judge`.")
