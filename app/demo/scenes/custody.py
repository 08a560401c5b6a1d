"""A failure in real work becomes a case, a client is forgotten, and the vault shows that nothing else changed."""

from app.demo.stage import Stage

_MISSED = """input,net_pay,employer,matter
"PAY SLIP for July
Employer: Karun Shipping Ltd
Employee: Laleh Tabrizi
Gross pay: 91,000,000 rials
Advance repaid: 12,000,000 rials
Net pay: 66,300,000 rials","66,300,000",Karun Shipping Ltd,Karun
"""


def play(stage: Stage) -> None:
    stage.heading("Custody", "A clerk sends in a slip that a model misread. She needs no key and no database.")
    (stage.folder / "missed.csv").write_text(_MISSED, encoding="utf-8")
    stage.heldout("contributions", "invite", "payslips", quietly=True)
    stage.heldout("contribute", "payslips", "missed.csv", "--yes", "--out", "slip.envelope", quietly=True)
    stage.heldout("contributions", "accept", "slip.envelope", quietly=True)

    stage.heading("Erasure", "That client asks to be forgotten. The keys are changed, and the log is checked.")
    stage.heldout("erase", "payslips", "--matter", "Karun", "--reason", "The client asked", "--yes", quietly=True)
    stage.heldout("keys", "rotate", quietly=True)
    stage.heldout("audit", "show", "--action", "erase", quietly=True)
    stage.heldout("audit", "verify", quietly=True)
