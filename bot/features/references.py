"""“The reference is wrong”, from a grader's report to a custodian's correction."""

from collections.abc import Iterator

from bot.blocks import SECTION_LENGTH, Message, Modal, actions, button, context, divider, passage, section, text_input
from bot.feature import Feature, FieldError, Request
from bot.features.grading import dispute_in, grader_of
from bot.text import markup, person
from heldout.config.slack import Role
from heldout.errors import Refused
from heldout.grading.dispute import State
from heldout.grading.reference import BadPart
from heldout.wording import count
from jobs.grading import grades
from jobs.grading.review import RESCORING_STOPPED, Stopped, rescore_unless_judged
from jobs.workspace import Workspace
from vault.outbox import Post

feature = Feature()

_TITLE = "Reference"
_ANSWERED = "A custodian has answered this report already."
_REPORTED = section("Thank you. Grading of this output waits until a custodian has checked the reference.")
_NEXT = actions(button("Next", "grade_next", style="primary"))
_MOST_PARTS, _MOST_TEXT = 60, 30_000


@feature.button("grade_report", Role.GRADER)
def report(request: Request) -> Modal:
    """Reports the reference at once, and lets the grader add why."""
    dispute_id, comment = dispute_in(request), request.fields.get("comment", "")
    grades.report_reference(request.workspace, grader_of(request), dispute_id, comment)
    why = text_input("why", "What should it be?", initial=comment, multiline=True, optional=True)
    return Modal(_TITLE, [_REPORTED, why, _NEXT], form="reference_report", submit="Add this", state=dispute_id)


@feature.form("reference_report", Role.GRADER)
def explain(request: Request) -> Modal:
    """Adds the grader's reason to their report, unless a custodian has answered it already."""
    workspace, grader = request.workspace, grader_of(request)
    if grades.authorised(workspace, grader, request.state).state != State.REPORTED:
        raise Refused(_ANSWERED)
    grades.report_reference(workspace, grader, request.state, request.fields["why"])
    return Modal(_TITLE, [_REPORTED, _NEXT])


@feature.button("reference", Role.CUSTODIAN, opens=_TITLE)
def review(request: Request) -> Modal:
    """Shows a custodian the report, and the reference as fields to edit."""
    workspace, custodian = request.workspace, grader_of(request)
    dispute = grades.authorised(workspace, custodian, request.text)
    if dispute.report is None or dispute.state != State.REPORTED:
        raise Refused(_ANSWERED)
    reference = grades.reference_of(workspace, custodian, dispute.subject.case_id)
    blocks = [
        context(markup("{} says:", person(dispute.report.grader))),
        *passage(dispute.report.comment or "The reference is wrong."),
    ]
    blocks += [
        actions(button("Read the case", "grade", dispute.id), button("It is right", "reference_stands", dispute.id))
    ]
    lengths = [len(part.text) for part in reference.parts]
    if len(lengths) > _MOST_PARTS or sum(lengths) > _MOST_TEXT or max(lengths, default=0) > SECTION_LENGTH:
        command = f"heldout correct {dispute.suite} {reference.case}"
        return Modal(_TITLE, [*blocks, section(f"This reference is too long to edit in Slack. Run `{command}`.")])
    blocks += [
        divider(),
        context("What you write is not anonymised: use the case's own names. Empty a point to remove it."),
    ]
    blocks += [
        text_input(one.name, one.label, initial=one.text, multiline=True, optional=True) for one in reference.parts
    ]
    return Modal(_TITLE, blocks, form="reference", submit="Correct and rescore", state=dispute.id)


@feature.button("reference_stands", Role.CUSTODIAN)
def let_stand(request: Request) -> Modal:
    """Answers a report by leaving the reference as it is."""
    grades.let_stand(request.workspace, grader_of(request), request.text)
    return Modal(_TITLE, [section("The reference stands, and the output goes back to the graders.")])


@feature.form("reference", Role.CUSTODIAN)
def correct(request: Request) -> Iterator[Message]:
    """Saves the corrected reference, and scores the stored outputs again."""
    workspace, custodian = request.workspace, grader_of(request)
    dispute = grades.authorised(workspace, custodian, request.state)
    case_id, revision, _ = dispute.subject
    try:
        grades.correct_reference(workspace, custodian, dispute.suite, case_id, revision, request.fields)
    except BadPart as problem:
        raise FieldError(problem.name, str(problem)) from None
    yield Message("The reference is corrected. Stored outputs are being scored again; no candidate is called.")
    if (rescored := rescore_unless_judged(workspace, dispute.suite, request.user)) is not None:
        yield Message(f"Rescored {count(rescored, 'output')} of {dispute.suite}.")


@feature.post(RESCORING_STOPPED)
def rescoring_stopped(workspace: Workspace, post: Post) -> Message:
    """Says that a corrected reference does not count yet, and why."""
    stopped = post.read(Stopped)
    return Message(f"A corrected reference in {stopped.suite} does not count yet. {stopped.why} I try again each hour.")
