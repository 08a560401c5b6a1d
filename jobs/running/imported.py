"""Measuring a tool that has no API: its inputs are handed out, and its outputs come back in a file."""

from collections.abc import Mapping

from heldout.case import Case
from heldout.errors import BadInput, NotApproved
from heldout.evidence import too_many_missing
from heldout.result import Outcome, Reply
from heldout.run import Planned, Run
from heldout.sealed import Sealed
from heldout.wording import count
from jobs.calls.approval import approve
from jobs.calls.client import tidied
from jobs.running.planning import plan_run
from jobs.workspace import Workspace
from vault import gate
from vault.gate import Viewer
from vault.runs import begin_run, store_imported


def plan_import(workspace: Workspace, suite_name: str, tool: str, actor: str) -> Planned:
    """Plans a run of one imported tool, with each case asked once."""
    suite = workspace.config.suite(suite_name)
    if not workspace.config.model(tool).imported or tool not in suite.candidates:
        raise BadInput(f"Give {tool} `imported: true` under `models`, and list it in the candidates of {suite_name}.")
    run, cases = plan_run(
        workspace, suite_name, actor, definition=suite.model_copy(update={"repeats": 1}), candidates=[tool]
    )
    return Planned(run.model_copy(update={"variants": False}), cases)


def hand_out(workspace: Workspace, planned: Planned) -> Sealed[dict[str, Case]]:
    """Reads the cases for a person to put to a tool, on the terms that hold for any model that is sent them."""
    (tool,) = planned.run.setups
    actor, case_ids = planned.run.actor, [case.id for case in planned.cases]
    try:
        approve(workspace, tool, case_ids)
    except NotApproved as objection:
        raise BadInput(f"Nothing was handed out: {objection}.") from None
    access = gate.Access(actor, f"hand out to {tool}", (Viewer("person", actor),), models=(tool,))
    return gate.read_cases(workspace.vault, case_ids, access)


def begin_import(workspace: Workspace, planned: Planned, outputs: Mapping[str, str], worker: str) -> Run:
    """Begins the run that scores a tool's outputs, given by case id. A case without one is missing data."""
    (tool,) = planned.run.setups
    absent = sum(case.id not in outputs for case in planned.cases)
    if too_many_missing(absent, len(planned.cases)):
        cases = count(len(planned.cases), "case")
        raise BadInput(f"The file has no output for {absent} of {cases}, too many for a verdict. Fill in more of them.")
    model = workspace.config.model(tool)
    replies = {
        case_id: tidied(Reply.model_construct(outcome=Outcome.ANSWERED, text=text), model, latency=None)
        for case_id, text in outputs.items()
    }
    with workspace.vault.write() as writing:
        run = begin_run(writing, planned, worker)
        store_imported(writing, run, tool, replies)
    return run
