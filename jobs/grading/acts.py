"""What people do: grade, skip, and ask for a dispute."""

from heldout.case import Side
from heldout.errors import BadInput, Refused
from heldout.grading.dispute import Answers, Cause, Dispute, Grade, Question, State
from heldout.grading.staffing import Grader
from heldout.wording import suggest
from jobs.grading.asking import ask_graders
from jobs.grading.docket import Docket, docket_of
from jobs.grading.opening import dispute_on, sightings_in
from jobs.grading.sheets import GONE, LAPSED, authorised, questions_of, read_case
from jobs.workspace import Workspace
from vault import audit
from vault.census import case_facts
from vault.release.evidence import latest_evidence

MAX_COMMENT = 3000
_SHORTEST_CASE_ID = 6


def questions_for(workspace: Workspace, grader: Grader, dispute_id: str) -> tuple[Question, ...]:
    dispute = authorised(workspace, grader, dispute_id)
    return questions_of(workspace, dispute, read_case(workspace, dispute, grader.name, shown=False))


def submit(
    workspace: Workspace, grader: Grader, dispute_id: str, answers: Answers, comment: str = "", *, public: bool = False
) -> Dispute:
    """A person's later grade corrects their earlier one. The same grade twice counts once."""
    questions = questions_for(workspace, grader, dispute_id)
    if {name: len(answer) for name, answer in answers.items()} != {one.capability: one.size for one in questions}:
        raise Refused("The questions about this output have changed since you opened it. Open it again.")
    if len(comment) > MAX_COMMENT:
        raise BadInput(f"The comment is over {MAX_COMMENT:,} characters. Shorten it.")
    with docket_of(workspace, authorised(workspace, grader, dispute_id).suite) as docket:
        grade = Grade(
            grader=grader.name, answers=answers, comment=comment.strip(), at=docket.writing.now, public=public
        )
        return enter_grade(docket, dispute_id, questions, grade, custodian=grader.custodian)


def enter_grade(
    docket: Docket, dispute_id: str, questions: tuple[Question, ...], grade: Grade, *, custodian: bool
) -> Dispute:
    dispute = current(docket, dispute_id)
    earlier = dispute.standing_grades.get(grade.grader)
    ruling = custodian and (docket.staffing.is_tied(dispute) or bool(earlier and earlier.ruling))
    if earlier and (earlier.answers, earlier.comment, earlier.ruling) == (grade.answers, grade.comment, ruling):
        return dispute
    action = "correct grade" if earlier else "grade"
    audit.append(docket.writing, grade.grader, action, suite=dispute.suite, dispute=dispute.id)
    grades = (*dispute.grades, grade.model_copy(update={"ruling": ruling}))
    skipped_by = dispute.skipped_by - {grade.grader}
    return docket.put(dispute.but(questions=tuple(map(_wordless, questions)), grades=grades, skipped_by=skipped_by))


def skip(workspace: Workspace, grader: Grader, dispute_id: str) -> Dispute:
    with docket_of(workspace, authorised(workspace, grader, dispute_id).suite) as docket:
        dispute = current(docket, dispute_id)
        return docket.put(dispute.but(skipped_by=dispute.skipped_by | {grader.name}))


def ask_for_dispute(
    workspace: Workspace, asker: Grader, suite_name: str, case: str, candidate: str, capability: str | None = None
) -> list[Dispute]:
    """One for each distinct output of the candidate's. To all but a custodian, a sealed case is no case at all."""
    config = workspace.config
    suite = config.suite(suite_name)
    if candidate not in suite.candidates:
        raise BadInput(
            f"{suite_name} has no candidate {candidate!r}. {suggest(candidate, suite.candidates, 'candidates')}"
        )
    if capability and capability not in suite.capabilities:
        hint = suggest(capability, suite.capabilities, "capabilities")
        raise BadInput(f"{suite_name} has no capability {capability!r}. {hint}")
    case_id = find_case(workspace, asker, suite_name, case)
    sightings = [
        sighting
        for subject, sighting in sightings_in(latest_evidence(workspace.vault, config, suite_name), suite).items()
        if subject.case_id == case_id and any(result.candidate == candidate for result in sighting.results)
        if any(capability in (None, name) for name in sighting.results[0].scores)
    ]
    if not sightings:
        raise BadInput(f"The verdict rests on no such score of {candidate}'s for that case. Run the suite first.")
    with docket_of(workspace, suite_name) as docket:
        found = [dispute_on(docket, one, [capability] if capability else suite.capabilities) for one in sightings]
        for dispute in found:
            if dispute.unsettled and Cause.ASKED not in dispute.causes:
                audit.append(docket.writing, asker.name, "ask for dispute", suite=suite_name, dispute=dispute.id)
            docket.put(dispute.but(causes=dispute.causes | {Cause.ASKED}) if dispute.unsettled else dispute)
        ask_graders(docket)
        return [docket.disputes[dispute.id] for dispute in found]


def find_case(workspace: Workspace, asker: Grader, suite_name: str, given: str) -> str:
    """By its id, or the start of it."""
    start, sees_sealed = given.strip().lower(), asker.custodian and not asker.developer
    cases = case_facts(workspace.vault, suite_name).values()
    matches = [facts.id for facts in cases if facts.id.startswith(start) and (sees_sealed or facts.side == Side.OPEN)]
    if len(matches) != 1 or len(start) < _SHORTEST_CASE_ID:
        kind = "case" if sees_sealed else "open case"
        raise BadInput(f"No one {kind} of {suite_name} has that id. `heldout export {suite_name}` lists the open ones.")
    return matches[0]


def current(docket: Docket, dispute_id: str) -> Dispute:
    """As it stands now that the lock is held."""
    dispute = docket.disputes.get(dispute_id)
    if dispute is None or dispute.state == State.LAPSED:
        raise Refused(LAPSED if dispute else GONE)
    return dispute


def _wordless(asked: Question) -> Question:
    points = tuple(point.model_copy(update={"text": ""}) for point in asked.points)
    return asked.model_copy(update={"points": points, "hint": ""})
