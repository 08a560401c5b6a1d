from pathlib import Path
from typing import Annotated

import typer

from app.options import AsJson, SuiteName
from app.options.prompts import RewordingFiles, SystemFile, read_prompt

commands = typer.Typer()


@commands.command()
def run(
    suite: SuiteName,
    gate: Annotated[bool, typer.Option("--gate", help="Exit 1 when no candidate meets every bar.")] = False,
    estimate: Annotated[bool, typer.Option("--estimate", help="Price the run, and call no model.")] = False,
    shortlist: Annotated[
        bool, typer.Option("--shortlist", help="Go smallest first, and drop a candidate once it cannot be the pick.")
    ] = False,
    open_only: Annotated[
        bool, typer.Option("--open", help="Run the open cases alone. It spends no try, and works from a laptop.")
    ] = False,
    prompt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --open: a prompt, in place of the suite's.")
    ] = None,
    system: SystemFile = None,
    rewordings: RewordingFiles = None,
    candidates: Annotated[
        list[str] | None, typer.Option("--candidate", metavar="NAME", help="With --open: a model to run. Repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a suite's candidates now, or finish an interrupted run.

    A prompt that has changed in heldout.yaml costs a try, unless it was tried already.
    Exits 3 when a candidate could not be measured.
    """
    from heldout.errors import BadInput

    if not open_only:
        if prompt or system or rewordings or candidates:
            raise BadInput(
                "--prompt, --system, --rewording and --candidate need --open. "
                f"To score a prompt on sealed cases, use `heldout try {suite} --prompt FILE`."
            )
        _run_all(suite, gate=gate, estimate=estimate, shortlist=shortlist, as_json=as_json)
        return
    if shortlist or estimate:
        raise BadInput("--shortlist and --estimate are for a run of the whole suite. Leave them out with --open.")
    from app.api.operations.open_runs import OpenRun
    from app.developing import run_open_and_show

    asked = OpenRun(
        suite=suite,
        prompt=read_prompt(prompt) if prompt else None,
        system=read_prompt(system) if system else None,
        rewordings=tuple(map(read_prompt, rewordings or ())),
        candidates=tuple(candidates or ()),
    )
    run_open_and_show(asked, gate=gate, as_json=as_json)


def _run_all(suite: str, *, gate: bool, estimate: bool, shortlist: bool, as_json: bool) -> None:
    from app import home, running
    from app.terminal import note, warn
    from heldout.seal.tries import tries_left
    from jobs.running.planning import plan_run
    from vault.seal.quotes import quotation_in
    from vault.seal.ration import allowance

    workspace = home.open_workspace()
    if estimate:
        planned = plan_run(workspace, suite, home.actor(), shortlist=shortlist)
        running.show_estimate(workspace, planned, as_json=as_json)
        return
    before = allowance(workspace.vault, suite)
    finished = running.run_here(workspace, suite, home.actor(), shortlist=shortlist)
    if (after := allowance(workspace.vault, suite)).spent > before.spent:
        note(f"The prompt was new, so this run spent a try. {tries_left(after.left, after.granted)}")
    if quoted := quotation_in(workspace.vault, finished):
        warn(quoted.warning)
    running.conclude(workspace, finished, gate=gate, as_json=as_json)
