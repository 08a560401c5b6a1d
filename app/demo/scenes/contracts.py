"""From a lawyer's redlines to a verdict by rubric."""

from app.demo.redlines import PLAYBOOK, write_redlines
from app.demo.stage import DEVELOPER, Stage


def play(stage: Stage) -> None:
    stage.heading(
        "Contracts",
        "A legal team adds its redlines. Each tracked change becomes a point of a rubric, each sound clause must be "
        "left alone, and missing unlimited liability fails the case.",
    )
    stage.settings["suites"]["contracts"] = {
        "about": "Review an NDA, or confidentiality agreement, against our contract playbook",
        "prompt": PLAYBOOK + "\nList your changes, clause by clause.\n\n{{input}}",
        "candidates": stage.candidates,
        "judge": _judge(stage),
        "sealed_share": 1,  # this team tunes no prompt
        "capabilities": {"review": {"check": "rubric", "bar": 0.97}},
    }
    stage.save()
    write_redlines(stage.folder / "redlines")
    stage.heldout("add", "contracts", "redlines", "--yes", quietly=True)
    stage.heldout("run", "contracts")

    stage.slack.person(DEVELOPER, "Developer").command("which model is best at reviewing contracts?")
    stage.show_slack()


def _judge(stage: Stage) -> str:
    if not stage.simulated:
        return stage.candidates[-1]
    price = {"input": 1, "output": 4}
    stage.settings["models"]["judge"] = {"model": "openai/judge", "api_base": stage.server.url, "price": price}
    return "judge"
