"""The commands that run candidates, or take in a tool's outputs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.options import AsJson, Encoding, RewordingFiles, SuiteName, SystemFile, read_prompt

if TYPE_CHECKING:
    from app.ci import Reports

commands = typer.Typer()

outputs = typer.Typer(help="Measure a tool that has no API.", no_args_is_help=True)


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
    no_worse: Annotated[
        bool, typer.Option("--no-worse", help="With --open: exit 1 if the prompt is worse than the suite's own.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the outcome as JUnit XML.")] = None,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a summary in Markdown.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run a suite's candidates now, or finish an interrupted run.

    A prompt that has changed in heldout.yaml costs a try, unless it was tried already.
    Exits 3 when a candidate could not be measured.
    """
    from app.ci import Reports
    from heldout.errors import BadInput

    reports = Reports(junit, markdown)
    if no_worse and not (open_only and (prompt or system)):
        raise BadInput("--no-worse compares a new prompt with the suite's own. Give it --open and --prompt FILE.")
    if estimate and (junit or markdown):
        raise BadInput("--estimate runs nothing, so there is no report to write. Leave out --junit and --markdown.")
    if not open_only:
        if prompt or system or rewordings or candidates:
            raise BadInput(
                "--prompt, --system, --rewording and --candidate need --open. "
                f"To score a prompt on sealed cases, use `heldout try {suite} --prompt FILE`."
            )
        _run_all(suite, reports, gate=gate, estimate=estimate, shortlist=shortlist, as_json=as_json)
        return
    if shortlist or estimate:
        raise BadInput("--shortlist and --estimate are for a run of the whole suite. Leave them out with --open.")
    from app.api.operations.prompts import OpenRun
    from app.runs import run_open_and_show

    asked = OpenRun(
        suite=suite,
        prompt=read_prompt(prompt) if prompt else None,
        system=read_prompt(system) if system else None,
        rewordings=tuple(map(read_prompt, rewordings or ())),
        candidates=tuple(candidates or ()),
    )
    run_open_and_show(asked, reports, gate=gate, no_worse=no_worse, as_json=as_json)


def _run_all(suite: str, reports: "Reports", *, gate: bool, estimate: bool, shortlist: bool, as_json: bool) -> None:
    from app import home, runs
    from app.terminal import note, warn
    from heldout.seal.tries import tries_left
    from jobs.running.planning import plan_run
    from vault.seal import quotation_in
    from vault.tries import ration

    workspace = home.open_workspace()
    if estimate:
        planned = plan_run(workspace, suite, home.actor(), shortlist=shortlist)
        runs.show_estimate(workspace, planned, as_json=as_json)
        return
    before = ration(workspace.vault, suite).allowance
    finished = runs.run_here(workspace, suite, home.actor(), shortlist=shortlist)
    if (after := ration(workspace.vault, suite).allowance).spent > before.spent:
        note(f"The prompt was new, so this run spent a try. {tries_left(after.left, after.granted)}")
    if quoted := quotation_in(workspace.vault, finished):
        warn(quoted.warning)
    runs.conclude(workspace, finished, gate=gate, as_json=as_json, reports=reports)


@commands.command()
def pick(suite: SuiteName, as_json: AsJson = False) -> None:
    """Print the name of a suite's pick alone, for a program. The suite's name must be exact.

    Exits 1 when no candidate meets every bar, and 3 when that is not known.
    """
    from app.api.operation import OfSuite
    from app.api.operations.answers import pick
    from app.terminal import print_json, printable, warn
    from heldout.errors import CouldNotMeasure, Refused

    found = pick(OfSuite(suite=suite))
    if as_json:
        print_json(found)
    elif found.pick:
        print(printable(found.pick))
    if found.outdated:
        warn(f"The prompt or settings of {found.pick} have changed since it was measured.")
    if not found.pick and (found.undecided or not found.measured_at):
        raise CouldNotMeasure(f"There is no pick for {suite} yet. `heldout which {suite}` says why.")
    if not found.pick:
        raise Refused(f"No candidate meets every bar for {suite}.")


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
    from jobs.running.imported import hand_out, plan_import

    workspace = home.open_workspace()
    planned = plan_import(workspace, suite, tool, home.actor())
    handouts.make_private_folder(folder)
    cases = hand_out(workspace, planned).unseal()
    handouts.write_handout(folder, planned.run.definition.for_model(tool), cases)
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
    from app import handouts, home, runs
    from jobs.running.imported import begin_import, plan_import

    workspace = home.open_workspace()
    planned = plan_import(workspace, suite, tool, home.actor())
    given = handouts.read_outputs(file, {case.id for case in planned.cases}, encoding)
    runs.check_before_running(workspace, planned)
    with runs.engine_here(workspace) as engine:
        run = runs.finish_here(engine, begin_import(workspace, planned, given, engine.worker.id))
    runs.conclude(workspace, run, gate=False, as_json=as_json)
