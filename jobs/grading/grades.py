"""What graders and custodians do: read a dispute, grade it, skip it, and report or correct a wrong reference."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

from heldout.case import Case, Side
from heldout.checks.reading.normal import without_reasoning
from heldout.config.slack import Role
from heldout.errors import BadInput, Refused
from heldout.evidence import is_unsure
from heldout.grading.agreement import disagrees
from heldout.grading.dispute import (
    Answers,
    Cause,
    Dispute,
    Grade,
    Grader,
    Question,
    Report,
    Staffing,
    State,
    would_settle,
)
from heldout.grading.excerpts import briefly, excerpts_for
from heldout.grading.priority import standing_points, urgency
from heldout.grading.reference import Part, corrected, parts_of
from heldout.grading.sheet import Background, Opinion, Sheet, passages, question, reasons_for
from heldout.result import Output
from heldout.sealed import Confidential
from heldout.wording import suggest
from jobs.grading.disputes import (
    SuiteDisputes,
    ask_graders,
    changing_disputes,
    dispute_on,
    sightings_in,
    tell_custodians,
)
from jobs.workspace import Workspace
from vault import audit, gate, runs
from vault.cases import case_facts
from vault.corrections import replace_case
from vault.disputes import disputes_of, find_dispute, machine_results, update_tally
from vault.evidence import latest_evidence
from vault.gate import Viewer
from vault.tokens import all_tokens

GONE = "There is no such dispute: its id is mistyped, or its case was erased. Open your queue instead."
LAPSED = "This needs no grade any more: a later run, other grades or a corrected reference have overtaken it."

MAX_COMMENT = 3000
_SHORTEST_CASE_ID = 6
_LONGEST_DRAFT = 20_000


def grader_named(workspace: Workspace, name: str) -> Grader:
    """A person's roles as a grader. A developer's token makes a developer of its holder in Slack too."""
    listed, now = Grader.listed(name, workspace.config.slack), workspace.now()
    held = (token for token in all_tokens(workspace.vault) if token.person == name and token.state(now) == "valid")
    listed = listed._replace(closed_suites=workspace.config.closed_to(name))
    return listed._replace(developer=listed.developer or any(token.role == Role.DEVELOPER for token in held))


def all_disputes(workspace: Workspace, suite_name: str | None = None, *, closed: bool = True) -> list[Dispute]:
    """The disputes of one suite, or of them all. Without `closed`, only those that still wait for something."""
    with workspace.vault.read() as reading:
        names = [suite_name] if suite_name else workspace.config.suites
        return [dispute for name in names for dispute in disputes_of(reading, name, closed=closed)]


def queue(workspace: Workspace, grader: Grader, suite_name: str | None = None) -> list[Dispute]:
    """All that could use this person's grade: first what is theirs to take up, led by what could change a pick."""
    config, waiting = workspace.config, all_disputes(workspace, suite_name, closed=False)
    useful = [one for one in waiting if Staffing.of(config, one.suite).could_use(one, grader)]
    return sorted(
        useful, key=lambda one: (not is_theirs(one, grader), bool(one.seats) > is_theirs(one, grader), urgency(one))
    )


def is_theirs(dispute: Dispute, grader: Grader) -> bool:
    """Whether the person was asked to grade it, or it could change a pick and nobody has been asked."""
    return grader.name in dispute.seats or (dispute.is_decisive and not dispute.seats)


def outlook(workspace: Workspace, suite_name: str | None = None) -> str:
    """Says how many grades would settle each suite's pick, where any would."""
    return would_settle(all_disputes(workspace, suite_name, closed=False), workspace.config)


def reported(workspace: Workspace, grader: Grader, suite_name: str | None = None) -> list[Dispute]:
    """The references that a custodian is asked to correct."""
    disputes = all_disputes(workspace, suite_name, closed=False) if grader.custodian else []
    return sorted((one for one in disputes if one.state == State.REPORTED and grader.may_see(one)), key=urgency)


def disagreements(workspace: Workspace, grader: Grader, suite_name: str) -> list[Dispute]:
    """The outputs of the sample on which the judge and people, or two people, differ."""
    found = (
        one for one in all_disputes(workspace, suite_name) if grader.may_see(one) and disagrees(one, workspace.config)
    )
    return sorted(found, key=lambda dispute: dispute.id)


def authorised(workspace: Workspace, grader: Grader, dispute_id: str) -> Dispute:
    """The dispute, if this person may see it and it is still wanted.

    A developer's attempt on a sealed one is audited.
    """
    with workspace.vault.read() as reading:
        dispute = find_dispute(reading, dispute_id)
    if dispute is None or dispute.suite not in workspace.config.suites:
        raise BadInput(GONE)
    if not grader.may_see(dispute):
        audit.record(workspace.vault, grader.name, "refused", dispute=dispute.id)
        if dispute.suite in grader.closed_suites:
            raise Refused(f"Sorry, {dispute.suite} is graded by other people. A custodian can add you in heldout.yaml.")
        raise Refused("Sorry, you are listed as a developer, and developers never see or grade sealed cases.")
    if dispute.state == State.LAPSED:
        raise Refused(LAPSED)
    return dispute


def read_case(workspace: Workspace, dispute: Dispute, reader: str, *, shown: bool) -> Case:
    """Reads a dispute's case through the gate. With `shown`, the reader is recorded as having seen it."""
    access = gate.Access(reader, "grading", (Viewer("person", reader),) * shown)
    if (
        case := gate.read_cases(workspace.vault, [dispute.subject.case_id], access)
        .unseal()
        .get(dispute.subject.case_id)
    ):
        return case
    raise BadInput(GONE)


def questions_of(workspace: Workspace, dispute: Dispute, case: Case, output: Output) -> tuple[Question, ...]:
    """The questions about a dispute's output, with the verdicts that stand. The first grade fixes which those are."""
    capabilities = workspace.config.suite(dispute.suite).capabilities
    if not set(dispute.capabilities) <= capabilities.keys():
        raise Refused("The suite no longer has a capability that this asks about, so it needs no grade.")
    fixed = {one.capability: one.standing for one in dispute.questions}
    whole = tuple(question(name, capabilities[name], case) for name in dispute.capabilities)

    def in_doubt(asked: Question) -> Question:
        name = asked.capability
        standing = fixed.get(name, standing_points(dispute, name, output, critical=capabilities[name].critical))
        return asked.model_copy(update={"standing": standing}) if len(standing) == len(asked.points) else asked

    questions = tuple(map(in_doubt, whole))
    return questions if any(one.narrowed().size for one in questions) else whole


def open_sheet(workspace: Workspace, grader: Grader, dispute_id: str) -> Sheet:
    """Opens a dispute for a person, blind until they have graded.

    One that others have settled opens only as a disagreement of the sample.
    """
    dispute, config = authorised(workspace, grader, dispute_id), workspace.config
    mine, staffing = dispute.standing_grades.get(grader.name), Staffing.of(config, dispute.suite)
    done_by_others = dispute.state == State.SETTLED and not mine
    if done_by_others and dispute.side == Side.SEALED and not disagrees(dispute, config):
        raise Refused("Others have settled this one, so it needs no grade from you.")
    if dispute.state == State.REPORTED and not grader.custodian:
        raise Refused("A custodian is checking this case's reference, so it needs no grade for now.")
    case = read_case(workspace, dispute, grader.name, shown=True)
    output = _read_output(workspace, dispute, grader.name, shown=True)
    questions, text = questions_of(workspace, dispute, case, output), without_reasoning(output.text)
    asked = tuple(one.narrowed() for one in questions)
    if mine:
        mine = mine.model_copy(
            update={"answers": {q.capability: q.narrow(mine.answers[q.capability]) for q in questions}}
        )
    return Sheet(
        dispute=dispute.id,
        suite=dispute.suite,
        case=dispute.subject.case_id,
        side=dispute.side,
        state=dispute.state,
        passages=passages(config.suite(dispute.suite).about, case, text),
        attachments=case.attachments,
        questions=tuple(briefly(one, case) for one in asked),
        excerpts=excerpts_for(asked, case, text),
        draft={} if mine else dispute.drafts.get(grader.name, {}),
        may_grade=not done_by_others and dispute.state != State.REPORTED,
        breaks_tie=grader.custodian and staffing.is_tied(dispute),
        mine=mine,
        background=_background(workspace, dispute, output, asked) if mine or done_by_others else None,
        report=dispute.report,
    )


def _read_output(workspace: Workspace, dispute: Dispute, reader: str, *, shown: bool) -> Output:
    access = gate.Access(reader, "grading", (Viewer("person", reader),) * shown)
    if output := gate.read_outputs(workspace.vault, [dispute.result_id], access).unseal().get(dispute.result_id):
        return output
    raise BadInput(GONE)


def _background(workspace: Workspace, dispute: Dispute, output: Output, questions: tuple[Question, ...]) -> Background:
    with workspace.vault.read() as reading:
        result = machine_results(reading, [dispute.result_id]).get(dispute.result_id)
    scores = result.scores if result else {}
    return Background(
        candidates=tuple(sorted({source.candidate for source in dispute.sources})),
        opinions=tuple(
            Opinion(
                capability=asked.capability,
                score=scores.get(asked.capability),
                unsure=bool(result and is_unsure(result, asked.capability)),
                reason=reasons_for(asked, output),
            )
            for asked in questions
        ),
        history=dispute.grades,
        outcome=dispute.outcome,
        questions=dispute.questions,
    )


def questions_for(workspace: Workspace, grader: Grader, dispute_id: str) -> tuple[Question, ...]:
    """What this person is asked about a dispute, without recording that they have seen its case."""
    return tuple(one.narrowed() for one in _whole_questions(workspace, grader, dispute_id))


def _whole_questions(workspace: Workspace, grader: Grader, dispute_id: str) -> tuple[Question, ...]:
    dispute = authorised(workspace, grader, dispute_id)
    case = read_case(workspace, dispute, grader.name, shown=False)
    return questions_of(workspace, dispute, case, _read_output(workspace, dispute, grader.name, shown=False))


def _changing(workspace: Workspace, grader: Grader, dispute_id: str) -> AbstractContextManager[SuiteDisputes]:
    return changing_disputes(workspace, authorised(workspace, grader, dispute_id).suite, whole=False)


def keep_draft(workspace: Workspace, grader: Grader, dispute_id: str, fields: Mapping[str, str]) -> None:
    """Keeps a half-done form for the next time that this person opens the dispute."""
    draft = {name: value for name, value in fields.items() if value}
    if sum(len(name) + len(value) for name, value in draft.items()) > _LONGEST_DRAFT:
        raise BadInput("That is more than a grading form holds. Shorten the comment.")
    with _changing(workspace, grader, dispute_id) as suite_disputes:
        dispute = current(suite_disputes, dispute_id)
        if dispute.awaited and grader.name not in dispute.standing_grades:
            suite_disputes.put(dispute.but(drafts=dispute.drafts | {grader.name: draft}))


def submit(
    workspace: Workspace, grader: Grader, dispute_id: str, answers: Answers, comment: str = "", *, public: bool = False
) -> Dispute:
    """Records a grade. A person's later grade corrects their earlier one, and the same grade twice counts once.

    An answer covers the points that were asked, or else the whole rubric.
    """
    questions = _whole_questions(workspace, grader, dispute_id)
    answers = answers | {q.capability: q.widen(answers[q.capability]) for q in questions if q.capability in answers}
    if {name: len(answer) for name, answer in answers.items()} != {one.capability: one.size for one in questions}:
        raise Refused("The questions about this output have changed since you opened it. Open it again.")
    if len(comment) > MAX_COMMENT:
        raise BadInput(f"The comment is over {MAX_COMMENT:,} characters. Shorten it.")
    with _changing(workspace, grader, dispute_id) as suite_disputes:
        grade = Grade(
            grader=grader.name, answers=answers, comment=comment.strip(), at=suite_disputes.writing.now, public=public
        )
        return enter_grade(suite_disputes, dispute_id, questions, grade, custodian=grader.custodian)


def enter_grade(
    suite_disputes: SuiteDisputes, dispute_id: str, questions: tuple[Question, ...], grade: Grade, *, custodian: bool
) -> Dispute:
    """Adds a grade inside the caller's transaction, as a ruling where a custodian breaks a tie."""
    dispute = current(suite_disputes, dispute_id)
    if dispute.state == State.DEFERRED:
        dispute = dispute.but(state=State.OPEN)
    earlier = dispute.standing_grades.get(grade.grader)
    ruling = custodian and (suite_disputes.staffing.is_tied(dispute) or bool(earlier and earlier.ruling))
    if earlier and (earlier.answers, earlier.comment, earlier.ruling) == (grade.answers, grade.comment, ruling):
        return dispute
    action = "correct grade" if earlier else "grade"
    audit.append(suite_disputes.writing, grade.grader, action, suite=dispute.suite, dispute=dispute.id)
    grades = (*dispute.grades, grade.model_copy(update={"ruling": ruling}))
    skipped_by = dispute.skipped_by - {grade.grader}
    drafts = {name: draft for name, draft in dispute.drafts.items() if name != grade.grader}
    return suite_disputes.put(
        dispute.but(questions=tuple(map(_wordless, questions)), grades=grades, skipped_by=skipped_by, drafts=drafts)
    )


def skip(workspace: Workspace, grader: Grader, dispute_id: str, *, whole_case: bool = False) -> Dispute:
    """Takes a person off a dispute, or off all that are open on its case, so that someone else is asked."""
    with _changing(workspace, grader, dispute_id) as suite_disputes:
        case_id = current(suite_disputes, dispute_id).subject.case_id
        for dispute in suite_disputes:
            if dispute.id == dispute_id or (whole_case and dispute.subject.case_id == case_id):
                suite_disputes.put(dispute.but(skipped_by=dispute.skipped_by | {grader.name}))
        return suite_disputes.by_id[dispute_id]


def ask_for_dispute(
    workspace: Workspace, asker: Grader, suite_name: str, case: str, candidate: str, capability: str | None = None
) -> list[Dispute]:
    """Opens a dispute for each distinct output of a candidate's. To all but a custodian, a sealed case is no case."""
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
    with changing_disputes(workspace, suite_name) as suite_disputes:
        found = [
            dispute_on(suite_disputes, one, [capability] if capability else suite.capabilities) for one in sightings
        ]
        for dispute in found:
            if dispute.unsettled and Cause.ASKED not in dispute.causes:
                audit.append(
                    suite_disputes.writing, asker.name, "ask for dispute", suite=suite_name, dispute=dispute.id
                )
            suite_disputes.put(dispute.but(causes=dispute.causes | {Cause.ASKED}) if dispute.unsettled else dispute)
        ask_graders(suite_disputes)
        return [suite_disputes.by_id[dispute.id] for dispute in found]


def find_case(workspace: Workspace, asker: Grader, suite_name: str, given: str) -> str:
    """The id of the one case that starts with what was given, among those that the asker may see."""
    start, sees_sealed = given.strip().lower(), asker.custodian and not asker.developer
    cases = case_facts(workspace.vault, suite_name).values()
    matches = [facts.id for facts in cases if facts.id.startswith(start) and (sees_sealed or facts.side == Side.OPEN)]
    if len(matches) != 1 or len(start) < _SHORTEST_CASE_ID:
        kind = "case" if sees_sealed else "open case"
        raise BadInput(f"No one {kind} of {suite_name} has that id. `heldout export {suite_name}` lists the open ones.")
    return matches[0]


def current(suite_disputes: SuiteDisputes, dispute_id: str) -> Dispute:
    """The dispute as it stands now that the lock is held."""
    dispute = suite_disputes.get(dispute_id)
    if dispute is None or dispute.state == State.LAPSED:
        raise Refused(LAPSED if dispute else GONE)
    return dispute


def _wordless(asked: Question) -> Question:
    points = tuple(point.model_copy(update={"text": ""}) for point in asked.points)
    return asked.model_copy(update={"points": points, "hint": ""})


class Reference(Confidential):
    """A case's reference as editable parts, with the revision that they belong to."""

    case: str
    revision: int
    parts: tuple[Part, ...]


def report_reference(workspace: Workspace, grader: Grader, dispute_id: str, comment: str) -> None:
    """Tells the custodians that a reference is wrong. Nobody is asked to grade the output until one has answered.

    The comment may be empty, and may follow later.
    """
    if len(comment) > MAX_COMMENT:
        raise BadInput(f"Tell the custodian what is wrong with the reference in up to {MAX_COMMENT:,} characters.")
    with _changing(workspace, grader, dispute_id) as suite_disputes:
        dispute, writing = current(suite_disputes, dispute_id), suite_disputes.writing
        if dispute.state != State.REPORTED:
            audit.append(writing, grader.name, "report reference", suite=dispute.suite, dispute=dispute.id)
        elif dispute.report and not (
            comment.strip() and (dispute.report.grader == grader.name or not dispute.report.comment)
        ):
            return
        report = Report(grader=grader.name, comment=comment.strip(), at=writing.now)
        suite_disputes.put(dispute.but(state=State.REPORTED, report=report))
        tell_custodians(suite_disputes)


def let_stand(workspace: Workspace, custodian: Grader, dispute_id: str) -> None:
    """Answers a report by leaving the reference as it is. The dispute goes back to the graders."""
    with _changing(workspace, custodian, dispute_id) as suite_disputes:
        dispute = current(suite_disputes, dispute_id)
        if dispute.state == State.REPORTED:
            suite_disputes.put(dispute.but(state=State.OPEN, report=None))
            audit.append(
                suite_disputes.writing, custodian.name, "keep reference", suite=dispute.suite, dispute=dispute.id
            )


def reference_of(workspace: Workspace, custodian: Grader, case_id: str) -> Reference:
    """Opens a case's reference for a custodian, who is recorded as having seen it."""
    revision = runs.case_revisions(workspace.vault, [case_id]).get(case_id, 0)
    case = _read(workspace, case_id, gate.Access(custodian.name, "correcting", (Viewer("person", custodian.name),)))
    return Reference(case=case_id, revision=revision, parts=tuple(parts_of(case)))


def correct_reference(
    workspace: Workspace, custodian: Grader, suite_name: str, case_id: str, revision: int, edits: Mapping[str, str]
) -> None:
    """Corrects a reference. Grades given against the old one lapse, and rescoring is due, whoever gets to it first."""
    before = _read(workspace, case_id, gate.Access(custodian.name, "correcting"))
    after = corrected(before, edits)
    if after == before:
        raise BadInput("That is the reference as it stands. Change it, or leave it be.")
    with changing_disputes(workspace, suite_name) as suite_disputes:
        replace_case(suite_disputes.writing, suite_name, case_id, revision, after, custodian.name)
        for dispute in suite_disputes:
            if dispute.subject.case_id == case_id:
                suite_disputes.put(dispute.but(state=State.LAPSED, settled_at=None))
        update_tally(suite_disputes.writing, suite_name, rescore_at=suite_disputes.writing.now)


def _read(workspace: Workspace, case_id: str, access: gate.Access) -> Case:
    if case := gate.read_cases(workspace.vault, [case_id], access).unseal().get(case_id):
        return case
    raise BadInput(GONE)
