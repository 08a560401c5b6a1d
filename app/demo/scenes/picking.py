"""From a file of pay slips to an answer in Slack."""

from app.demo.payslips import write_payslips
from app.demo.stage import DEVELOPER, Stage


def play(stage: Stage) -> None:
    stage.heading("Pay slips", "A payroll team anonymises and seals pay slips that it has already checked.")
    stage.settings["suites"]["payslips"] = {
        "about": "Read the net pay and the employer from a pay slip",
        "prompt": "Answer in JSON with net_pay and employer.\n\n{{input}}",
        "candidates": stage.candidates,
        "capabilities": {
            "net pay": {"check": "number", "field": "net_pay", "bar": "high"},
            "employer": {"check": "text", "field": "employer", "bar": "low"},
            "invented values": {"check": "grounded", "field": "net_pay", "bar": "critical"},
        },
    }
    stage.save()
    write_payslips(stage.folder / "payslips.csv")
    stage.heldout("init")
    stage.heldout("add", "payslips", "payslips.csv", "--yes")
    stage.heldout("run", "payslips")

    stage.connect_slack()
    stage.slack.person(DEVELOPER, "Developer").command("which model should we use for pay slips?")
    stage.show_slack()
