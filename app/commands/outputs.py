from pathlib import Path
from typing import Annotated

import typer

from app.options import AsJson, SuiteName
from app.options.files import Encoding

commands = typer.Typer()
outputs = typer.Typer(help="Measure a tool that has no API.", no_args_is_help=True)
commands.add_typer(outputs, name="outputs")

Tool = Annotated[str, typer.Argument(metavar="TOOL", help="A candidate marked `imported: true` in heldout.yaml.")]


@outputs.command("hand-out")
def hand_out(
    suite: SuiteName,
    tool: Tool,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder for the inputs.")],
) -> None:
    """Write every case's input to a folder, to be put through the tool.

    This takes sealed text out of the vault, and is recorded as an exposure to you and to the tool.
    """
    from app import handouts, home
    from app.terminal import say, warn
    from heldout.wording import count
    from jobs.running.outputs import hand_out, plan_import

    workspace = home.open_workspace()
    planned = plan_import(workspace, suite, tool, home.actor())
    handouts.make_private_folder(folder)
    cases = hand_out(workspace, planned).unseal()
    handouts.write_handout(folder, planned.run.definition, cases)
    filled_in = folder / handouts.OUTPUTS_FILE
    say(f"Wrote {count(len(cases), 'input')} to {folder}. Put the tool's answers in {filled_in}, then run:")
    say(f"  heldout outputs import {suite} {tool} {filled_in}")
    warn("The folder holds sealed cases. Keep it from prompt developers, and delete it afterwards.")


@outputs.command("import")
def import_(
    suite: SuiteName,
    tool: Tool,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with the columns id and output.")],
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Score the tool's outputs like any other candidate's."""
    from app import handouts, home, running
    from jobs.running.outputs import begin_import, plan_import

    workspace = home.open_workspace()
    planned = plan_import(workspace, suite, tool, home.actor())
    given = handouts.read_outputs(file, {case.id for case in planned.cases}, encoding)
    running.refuse_obstacles(workspace, planned)
    with running.engine_here(workspace) as engine:
        run = running.finish_here(engine, begin_import(workspace, planned, given, engine.worker.id))
    running.conclude(workspace, run, gate=False, as_json=as_json)
