"""From a lawyer's redlines to a verdict by rubric."""

from contextlib import closing
from itertools import islice

from app import home
from app.demo.redlines import PLAYBOOK, write_redlines
from app.demo.stage import DEVELOPER, Stage
from app.demo.traps import write_traps
from app.terminal import say, show_table
from heldout.answer.breakdown import slice_tables
from heldout.errors import CouldNotMeasure
from vault.release.verdicts import verdict


def play(stage: Stage) -> None:
    stage.heading(
        "Contracts",
        "A legal team adds its redlines. Each tracked change becomes a point of a rubric, each sound clause must be "
        "left alone, and missing unlimited liability fails the case. Five questions on a false premise are tagged as "
        "traps, and reported as a slice.",
    )
    stage.settings["suites"]["contracts"] = {
        "about": "Review an NDA, or confidentiality agreement, against our contract playbook",
        "prompt": PLAYBOOK + "\nList your changes, clause by clause.\n\n{{input}}",
        "candidates": stage.candidates,
        "judge": _judge(stage),
        "sealed_share": 1,  # this team tunes no prompt
        "capabilities": {"review": {"check": "rubric", "bar": 0.98}},
    }
    stage.save()
    write_redlines(stage.folder / "redlines")
    write_traps(stage.folder / "traps.jsonl")
    stage.heldout("add", "contracts", "redlines", "traps.jsonl", "--yes", quietly=True)
    stage.heldout_despite(CouldNotMeasure, "run", "contracts")  # a real model may be too weak to judge
    _show_traps()

    stage.slack.person(DEVELOPER, "Developer").command("which model is best at reviewing contracts?")
    stage.show_slack()


def _show_traps() -> None:
    workspace = home.open_workspace()
    with closing(workspace.vault):
        found = verdict(workspace.vault, workspace.config, "contracts")
    for table in islice(slice_tables(found), 1):
        say(f"\n{table.title}, from `heldout which contracts --details`", style="bold")
        show_table(table.rows)


def _judge(stage: Stage) -> str:
    if not stage.simulated:
        return stage.candidates[-1]
    price = {"input": 1, "output": 4}
    stage.settings["models"]["judge"] = {"model": "openai/judge", "api_base": stage.server.url, "price": price}
    return "judge"
