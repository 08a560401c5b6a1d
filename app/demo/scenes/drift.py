"""A provider changes a model without notice, and the channel hears of it."""

from app.demo.models import degraded_mid, mid
from app.demo.stage import Stage
from app.terminal import say


def play(stage: Stage) -> None:
    stage.heading(
        "Drift",
        "Providers change models without notice. `heldout serve` reruns each suite on its schedule; here `watch`\n"
        "does a cycle by hand, with no wait between passes.",
    )
    if not stage.simulated:
        say("Enrolling costs twelve runs, and a real model cannot be made worse on cue, so mid is SIMULATED here.")
        stage.server.models["mid"] = mid
        stage.settings["models"]["simulated-mid"] = {"model": "openai/mid", "api_base": stage.server.url}
    suite = stage.settings["suites"]["payslips"]
    suite |= {"candidates": ["mid", "large"] if stage.simulated else ["simulated-mid"], "drift": {"recheck_gap": "0s"}}
    stage.save()
    stage.heldout("watch", "payslips")
    stage.slack.transcript()  # what was posted so far belongs to other scenes

    say("\nThe provider now swaps in a SIMULATED update of mid, which misreads pay slips laid out as a table.")
    stage.server.models["mid"], stage.server.versions["mid"] = degraded_mid, "mid-2"
    stage.heldout("watch", "payslips", quietly=True)
    stage.slack.wait_for(lambda: any("Rerun now" in post.buttons for post in stage.slack.posts))
    stage.show_slack()
    stage.heldout("history", "payslips", "--chart", "payslips.png")

    stage.server.models["mid"] = mid
    del stage.server.versions["mid"]
    suite["candidates"] = stage.candidates
    stage.save()
