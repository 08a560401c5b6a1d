"""A wrong reference: a grader reports it, and a custodian corrects it or lets it stand."""

from collections.abc import Mapping

from heldout.case import Case
from heldout.errors import BadInput
from heldout.grading.dispute import Report, State
from heldout.grading.reference import Part, corrected, parts_of
from heldout.grading.staffing import Grader
from heldout.sealed import Confidential
from jobs.grading.acts import MAX_COMMENT, current
from jobs.grading.docket import About, docket_of
from jobs.grading.sheets import GONE, authorised
from jobs.workspace import Workspace
from vault import audit, gate, outbox, runs
from vault.exposures import Viewer
from vault.grading.corrections import replace_case
from vault.grading.disputes import update_tally

REPORT = "reference_report"


class Reference(Confidential):
    case: str
    revision: int
    parts: tuple[Part, ...]


def report(workspace: Workspace, grader: Grader, dispute_id: str, comment: str) -> None:
    """Nobody is asked to grade the output until a custodian has answered."""
    if not comment.strip() or len(comment) > MAX_COMMENT:
        raise BadInput(f"Tell the custodian what is wrong with the reference, in up to {MAX_COMMENT:,} characters.")
    with docket_of(workspace, authorised(workspace, grader, dispute_id).suite) as docket:
        dispute, now, slack = current(docket, dispute_id), docket.writing.now, docket.config.slack
        if dispute.state == State.REPORTED:
            return
        docket.put(
            dispute.but(state=State.REPORTED, report=Report(grader=grader.name, comment=comment.strip(), at=now))
        )
        audit.append(docket.writing, grader.name, "report reference", suite=dispute.suite, dispute=dispute.id)
        for name in slack.custodians:
            if Grader.listed(name, slack).may_see(dispute):
                key = f"{REPORT}/{dispute.id}/{name}/{now.isoformat()}"
                outbox.queue(docket.writing, key, REPORT, About(dispute=dispute.id), recipient=name)


def let_stand(workspace: Workspace, custodian: Grader, dispute_id: str) -> None:
    """The dispute goes back to the graders."""
    with docket_of(workspace, authorised(workspace, custodian, dispute_id).suite) as docket:
        dispute = current(docket, dispute_id)
        if dispute.state == State.REPORTED:
            docket.put(dispute.but(state=State.OPEN, report=None))
            audit.append(docket.writing, custodian.name, "keep reference", suite=dispute.suite, dispute=dispute.id)


def reference_of(workspace: Workspace, custodian: Grader, case_id: str) -> Reference:
    revision = runs.case_revisions(workspace.vault, [case_id]).get(case_id, 0)
    case = _read(workspace, case_id, gate.Access(custodian.name, "correcting", (Viewer("person", custodian.name),)))
    return Reference(case=case_id, revision=revision, parts=tuple(parts_of(case)))


def correct(
    workspace: Workspace, custodian: Grader, suite_name: str, case_id: str, revision: int, edits: Mapping[str, str]
) -> None:
    """Grades given against the old reference lapse. The rescoring is due from now, whoever gets to it first."""
    before = _read(workspace, case_id, gate.Access(custodian.name, "correcting"))
    after = corrected(before, edits)
    if after == before:
        raise BadInput("That is the reference as it stands. Change it, or leave it be.")
    with docket_of(workspace, suite_name) as docket:
        replace_case(docket.writing, suite_name, case_id, revision, after, custodian.name)
        for dispute in docket:
            if dispute.subject.case_id == case_id:
                docket.put(dispute.but(state=State.LAPSED, settled_at=None))
        update_tally(docket.writing, suite_name, rescore_at=docket.writing.now)


def _read(workspace: Workspace, case_id: str, access: gate.Access) -> Case:
    if case := gate.read_cases(workspace.vault, [case_id], access).unseal().get(case_id):
        return case
    raise BadInput(GONE)
