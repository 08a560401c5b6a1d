"""Grading in a modal, a grader's queue, and how far the marks can be trusted."""

from collections.abc import Sequence

from bot.blocks import Block, Message, Modal, actions, button, context, divider, header, section, table
from bot.feature import Feature, Request
from bot.features.grading_views import READING, TITLE, background_blocks, sheet_modal
from bot.features.proposals import next_proposal
from bot.text import join, markup
from heldout.config.slack import Role
from heldout.grading import agreement
from heldout.grading.dispute import Dispute, Grader, Staffing, receipt
from heldout.grading.sheet import answers_in
from heldout.wording import count
from jobs.grading import grades
from vault import disputes
from vault.verdicts import judge_check

feature = Feature()

_MOST_LISTED = 5


def grader_of(request: Request) -> Grader:
    """The person who acted, as a grader."""
    return grades.grader_named(request.workspace, request.user)


def dispute_in(request: Request) -> str:
    """The id of the dispute that the modal shows."""
    return request.state.partition(" ")[0]


def show_sheet(
    request: Request, dispute_id: str, page: int | None = None, *, reading: bool = False, lead: Sequence[Block] = ()
) -> Modal:
    """Opens a dispute for the person, or one page of its whole text, with fresh links to its scans."""
    workspace = request.workspace
    sheet, scans = grades.open_sheet(workspace, grader_of(request), dispute_id), None
    if sheet.attachments and (address := workspace.config.public_url):
        tokens = disputes.issue_scan_links(workspace.vault, dispute_id, len(sheet.attachments), request.user)
        scans = [f"{address.rstrip('/')}/scans/{token}" for token in tokens]
    return sheet_modal(sheet, page, scans, reading=reading, lead=lead)


@feature.button("grade", Role.GRADER, opens=TITLE)
def grade(request: Request) -> Modal:
    """Opens the dispute that a button names."""
    return show_sheet(request, request.text)


@feature.button("grade_page", Role.GRADER)
def turn_page(request: Request) -> Modal:
    """Shows a page of the open dispute's whole text, or goes back to its points."""
    keep_draft(request)
    page = int(request.text) if request.text else None
    return show_sheet(request, dispute_in(request), page, reading=request.state.endswith(READING))


@feature.button("grade_changed", Role.GRADER)
def keep_draft(request: Request) -> None:
    """Keeps what has been entered so far, in case the modal is closed."""
    if request.fields:
        grades.keep_draft(request.workspace, grader_of(request), dispute_in(request), request.fields)


@feature.command("grade", Role.GRADER, example="grade", about="Work through your grading queue", opens=TITLE)
@feature.button("grade_next", Role.GRADER, opens=TITLE)
def next_in_queue(request: Request) -> Modal:
    """Opens the next dispute that is the person's to grade.

    Others are only offered, since each sealed case that they open is one more that they have seen.
    """
    waiting = grades.queue(request.workspace, grader_of(request))
    if following := _following(request, waiting) or next_proposal(request):
        return following
    blocks = [section("Nothing is waiting for you.")]
    if waiting:
        others = f"{count(len(waiting), 'other output')} could use a grade, if you have the time."
        blocks.append(section(others, button("Grade one more", "grade", waiting[0].id)))
    return Modal(TITLE, blocks)


def _following(request: Request, waiting: Sequence[Dispute], *lead: Block) -> Modal | None:
    if not (waiting and grades.is_theirs(waiting[0], grader_of(request))):
        return None
    outlook = grades.outlook(request.workspace, waiting[0].suite)
    return show_sheet(request, waiting[0].id, lead=[*lead, *[context(outlook)] * bool(outlook)])


@feature.button("grade_skip", Role.GRADER)
def skip(request: Request) -> Modal:
    """Passes the open dispute, or all on its case, to someone else, and opens the next."""
    grades.skip(request.workspace, grader_of(request), dispute_in(request), whole_case=request.text == "case")
    return next_in_queue(request)


@feature.form("grade", Role.GRADER)
def submit(request: Request) -> Modal:
    """Records a grade and opens the next dispute. After the last, it shows what the judge and other graders said."""
    workspace, grader, dispute_id = request.workspace, grader_of(request), dispute_in(request)
    answers = answers_in(request.fields, grades.questions_for(workspace, grader, dispute_id))
    dispute = grades.submit(workspace, grader, dispute_id, answers, request.fields.get("comment", ""))
    recorded = markup("*{}*", receipt(dispute, Staffing.of(workspace.config, dispute.suite)))
    reading = request.state.endswith(READING)
    waiting = [] if reading else [one for one in grades.queue(workspace, grader) if one.id != dispute_id]
    if following := _following(request, waiting, section(recorded, button("Look back", "grade", dispute_id))):
        return following
    sheet = grades.open_sheet(workspace, grader, dispute_id)
    onwards = button("Next", *(("disagreements", dispute.suite) if reading else ("grade_next", "")), style="primary")
    choices = actions(onwards, button("Correct my grade", "grade", dispute_id))
    return Modal(TITLE, [section(recorded), choices, *background_blocks(sheet)], state=request.state)


@feature.home(Role.GRADER, order=10)
def my_queue(request: Request) -> list[Block]:
    """A grader's queue on App Home, with any reports that await a custodian."""
    grader = grader_of(request)
    waiting = grades.queue(request.workspace, grader)
    mine = [dispute for dispute in waiting if request.user in dispute.seats]
    summary = f"{count(len(mine), 'output')} to grade." if mine else "Nothing is waiting for you."
    if len(waiting) > len(mine):
        summary += f" {count(len(waiting) - len(mine), 'other')} could use a grade."
    summary = f"{summary} {grades.outlook(request.workspace)}".strip() if waiting else summary
    start = button("Start grading", "grade_next", style="primary") if waiting else None
    listed = [section(f"{one.suite}, dispute {one.id}", button("Grade", "grade", one.id)) for one in mine]
    reports = [
        section(
            f"{one.suite}, dispute {one.id}: a grader says the reference is wrong",
            button("Review", "reference", one.id),
        )
        for one in grades.reported(request.workspace, grader)
    ]
    return [
        header("Your grading queue"),
        section(summary, start),
        *listed[:_MOST_LISTED],
        *reports[:_MOST_LISTED],
        divider(),
    ]


@feature.command(
    "judge",
    Role.MEMBER,
    example="judge {suite}",
    about="How well the judge and the rules agree with people",
    shareable=True,
)
def judge(request: Request) -> Message:
    """How well the judge and the rules agree with people."""
    check = judge_check(request.workspace.vault, request.workspace.config, request.suite())
    headline = agreement.headlines(check)
    blocks = [section(markup("*{}*", headline))]
    if check.has_figures:
        blocks += table(agreement.table(agreement.rows_of(check)))
        blocks.append(context(join(agreement.sample_footnotes(check))))
    if check.all_disagreements:
        blocks.append(
            actions(button(f"Read the disagreements ({check.all_disagreements})", "disagreements", check.suite))
        )
    return Message(headline, blocks)


@feature.button("disagreements", Role.GRADER, opens=TITLE)
def next_disagreement(request: Request) -> Modal:
    """Opens the next output of the sample on which there was disagreement."""
    found = grades.disagreements(request.workspace, grader_of(request), request.text)
    if following := next((dispute for dispute in found if dispute.id > dispute_in(request)), None):
        return show_sheet(request, following.id, reading=True)
    return Modal(TITLE, [section("There are no more disagreements to read.")])
