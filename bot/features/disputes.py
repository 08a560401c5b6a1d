"""The day's digest and the disputes under it, replies that grade an open case, reminders, and asking for a dispute."""

import re
from collections import Counter

from bot.blocks import Block, Message, actions, button, context, rich_text, section
from bot.feature import Feature, Request
from bot.features.grading import grader_of
from bot.text import clip, code, markup, mention
from heldout.case import Side
from heldout.checks.reading.normal import without_reasoning
from heldout.config.slack import Role
from heldout.errors import BadInput, Refused
from heldout.evidence import is_unsure
from heldout.grading import typed
from heldout.grading.dispute import Dispute, Grader, Staffing, State, asked_for, progress, receipt, would_settle
from heldout.grading.excerpts import as_text, briefly, excerpts_for
from heldout.grading.sheet import answers_in, describe, describe_score, labels, passages
from heldout.wording import count, listed
from jobs.drift import alerts
from jobs.grading import grades
from jobs.grading.disputes import DIGEST, HANDOVER, REMINDER, THREAD, About, Digest
from jobs.workspace import Workspace
from vault import gate, outbox
from vault.disputes import find_dispute, is_counted, machine_results
from vault.outbox import Post
from vault.verdicts import verdict

feature = Feature()

_SHOWN_IN_THREAD = 4000  # characters, shared by the parts of a case
_START = button("Start grading", "grade_next", style="primary")


@feature.post(DIGEST)
def digest(workspace: Workspace, post: Post) -> Message:
    """The head of a day's thread: how much waits in the channel's suites. It holds no case, and mentions nobody."""
    config = workspace.config
    channel = config.slack_for(post.read(Digest).suite).channel
    here = [
        one for one in grades.all_disputes(workspace, closed=False) if config.slack_for(one.suite).channel == channel
    ]
    if not (waiting := Counter(one.suite for one in here if one.state == State.OPEN and one.asked_at)):
        return Message("Grading: nothing is waiting. The outcomes are in this thread.")
    outputs = listed(f"{count(number, 'output')} of {suite}" for suite, number in sorted(waiting.items()))
    text = f"To grade: {outputs}. {would_settle(here, config)}".strip()
    return Message(text, [section(text, _START)])


@feature.post(THREAD)
def thread(workspace: Workspace, post: Post) -> Message | None:
    """One dispute under the digest: where it stands, what it changed, and the case itself only if that is open."""
    dispute = _dispute_of(workspace, post)
    if dispute is None:
        return Message("This dispute's case is gone.") if post.delivered else None
    if dispute.state == State.LAPSED and not post.delivered:
        return None
    standing = progress(dispute, Staffing.of(workspace.config, dispute.suite))
    heading = markup("*{}*, dispute {}. {}", dispute.suite, dispute.id, standing)
    blocks = [section(heading)]
    if dispute.state != State.LAPSED:
        # A post from before there were digests stands in the channel itself, where no case may.
        blocks += _open_case(workspace, dispute) if dispute.side == Side.OPEN and post.parent else []
        blocks += [section(_what_changed(workspace, dispute))] if dispute.state == State.SETTLED else []
        grade = button("Grade", "grade", dispute.id, "primary" if dispute.state == State.OPEN else None)
        blocks.append(actions(grade))  # once it is settled, this is the way to correct a grade
    return Message(heading, blocks)


@feature.post(HANDOVER)
def handover(workspace: Workspace, post: Post) -> Message | None:
    """Mentions a grader who has been asked, with all that waits for them."""
    name = post.read(About).people[0]
    if not (waiting := _asked_of(workspace, name)):
        return None
    text = markup("{}, you have {} to grade.", mention(name), count(len(waiting), "output"))
    return Message(f"{count(len(waiting), 'output')} to grade.", [section(text, _START)])


@feature.post(REMINDER)
@feature.post("reference_report")
def reminder(workspace: Workspace, post: Post) -> Message | None:
    """Tells one person what is waiting for them, if anything still is: outputs to grade, and reports to answer."""
    name, lines = post.recipient or "", []
    if waiting := _asked_of(workspace, name):
        lines.append((f"A reminder: you have {count(len(waiting), 'output')} to grade.", _START))
    for one in grades.reported(workspace, grades.grader_named(workspace, name)):
        text = f"A grader says that a reference in {one.suite} is wrong (dispute {one.id})."
        lines.append((text, button("Review", "reference", one.id, "primary")))
    return Message(lines[0][0], [section(*line) for line in lines]) if lines else None


@feature.reply(DIGEST, Role.GRADER, pattern=typed.PATTERN)
@feature.reply(alerts.DIGEST, Role.GRADER, pattern=typed.GRADE)  # on a Monday, it may head the thread
@feature.reply(THREAD, Role.GRADER, pattern=typed.PATTERN)
def grade_by_reply(request: Request) -> Message | None:
    """Takes a reply such as "fail 2: no wording" as a grade, on an open case alone. It asks for what is left unsaid."""
    workspace, grader, reply = request.workspace, grader_of(request), typed.read_reply(request.text)
    if not (dispute := _replied_to(request, grader, reply)):
        return None
    if dispute.side == Side.SEALED:
        raise Refused("That was not counted: this case is sealed. Please delete your reply, and use the Grade button.")
    questions = grades.questions_for(workspace, grader, dispute.id)
    fields, question = typed.filled_in(reply, questions, dispute.drafts.get(grader.name, {}))
    if question:
        grades.keep_draft(workspace, grader, dispute.id, fields)
        return Message(question)
    answers = answers_in(fields, questions)
    dispute = grades.submit(workspace, grader, dispute.id, answers, fields.get("comment", ""), public=True)
    understood = typed.read_back(answers, questions)
    return Message(
        f"Dispute {dispute.id}: {understood}. {receipt(dispute, Staffing.of(workspace.config, dispute.suite))}"
    )


@feature.command(
    "dispute",
    Role.MEMBER,
    example="dispute {suite} CASE CANDIDATE",
    about="Ask people to grade a candidate's answer to an open case",
)
def ask(request: Request) -> Message:
    """Opens a dispute on one candidate's answer to one case."""
    words = request.text.replace("`", "").split()
    place = next((n for n, word in enumerate(words[:-1]) if n and re.fullmatch(r"[0-9a-fA-F]{6,}", word)), None)
    if place is None:
        raise BadInput("Write /heldout dispute SUITE CASE CANDIDATE. `heldout failures SUITE` lists the ids of cases.")
    suite, (case, candidate, *capability) = request.suite(" ".join(words[:place])), words[place:]
    disputes = grades.ask_for_dispute(
        request.workspace, grader_of(request), suite, case, candidate, " ".join(capability) or None
    )
    return Message(asked_for(disputes, Staffing.of(request.workspace.config, suite)))


def _dispute_of(workspace: Workspace, post: Post) -> Dispute | None:
    with workspace.vault.read() as reading:
        dispute = find_dispute(reading, post.read(About).dispute)
    return dispute if dispute and dispute.suite in workspace.config.suites else None


def _asked_of(workspace: Workspace, name: str) -> list[Dispute]:
    return [one for one in grades.queue(workspace, grades.grader_named(workspace, name)) if name in one.seats]


def _replied_to(request: Request, grader: Grader, reply: typed.Reply) -> Dispute | None:
    """The dispute that a reply names, or else the only one of its thread. Numbers alone only answer our question."""
    assert request.post
    workspace, post = request.workspace, request.post
    posts = [post] if post.kind == THREAD else outbox.replies_to(workspace.vault, post.key, THREAD)
    named = (_dispute_of(workspace, one) for one in posts if one.read(About).dispute.startswith(reply.dispute))
    found = [one for one in named if one and one.state != State.LAPSED]
    if reply.only_numbers and not (
        found := [one for one in found if typed.ASKED_BACK in one.drafts.get(grader.name, {})]
    ):
        return None
    if not found:
        raise BadInput("That was not counted: no such dispute in this thread needs a grade.")
    # Even where only one is left to grade, since the reply may correct another.
    if len(found) > 1 and (shown := next((one for one in found if one.side == Side.OPEN), None)):
        example = f"{shown.id[: typed.SHORTEST_ID]} {clip(request.text, 40)}"
        raise BadInput(f"That was not counted: which dispute is it for? Start with its id, as in “{example}”.")
    return grades.authorised(workspace, grader, found[0].id)


def _open_case(workspace: Workspace, dispute: Dispute) -> list[Block]:
    output = gate.open_output(workspace.vault, dispute.result_id)
    if output is None or not set(dispute.capabilities) <= workspace.config.suite(dispute.suite).capabilities.keys():
        return []
    try:
        case, text = grades.read_case(workspace, dispute, "heldout", shown=False), without_reasoning(output.text)
    except BadInput:  # erased just now. To fail would put off the edit that takes its text out
        return []
    questions = [one.narrowed() for one in grades.questions_of(workspace, dispute, case, output)]
    excerpts = [(f"Point {one.number}", as_text(one)) for one in excerpts_for(questions, case, text)]
    asked = "\n".join(label for question in questions for label in labels(briefly(question, case)))
    parts = [*(excerpts or passages("", case, text)), ("Question", asked)]
    all_fit = sum(len(text) for _, text in parts) <= _SHOWN_IN_THREAD
    room = _SHOWN_IN_THREAD if all_fit else _SHOWN_IN_THREAD // len(parts)
    blocks = [rich_text((f"{heading}\n", "italic"), (clip(text, room), "")) for heading, text in parts]
    if excerpts or case.attachments or any(len(text) > room for _, text in parts):
        blocks.append(context("There is more to this case. The Grade button shows all of it."))
    if dispute.state == State.SETTLED:
        return blocks
    numbers, short = [number for one in questions for number in one.numbers], dispute.id[: typed.SHORTEST_ID]
    failing = f"{short} fail {numbers[0]}: reason" if numbers else f"{short} fail: reason"
    return [*blocks, context(markup("Graders may also reply with {} or {}.", code(f"{short} pass"), code(failing)))]


def _what_changed(workspace: Workspace, dispute: Dispute) -> str:
    """Of a sealed case, only the pick, once its grade has been counted with others."""
    with workspace.vault.read() as reading:
        if not is_counted(reading, dispute):
            return "It will count together with the other grades on sealed cases."
        result = machine_results(reading, [dispute.result_id]).get(dispute.result_id)
    pick = verdict(workspace.vault, workspace.config, dispute.suite).pick
    said = f"The pick is {'still ' * (dispute.picks == (pick,))}{pick}." if pick else "No model meets every bar."
    if dispute.picks and dispute.picks != (pick,):
        said += f" Before grading, {f'it was {dispute.picks[0]}' if dispute.picks[0] else 'there was none'}."
    if dispute.side == Side.SEALED or result is None:
        return f"It now counts. {said}"
    moved = [
        f"{name} from {'unsure' if is_unsure(result, name) else describe_score(result.scores.get(name))}"
        for name, score in dispute.scores.items()
        if score != result.scores.get(name) or is_unsure(result, name)
    ]
    candidates = listed(sorted({source.candidate for source in dispute.sources}))
    change = f"That changes {listed(moved)}." if moved else "That confirms the machine's mark."
    return f"Outcome for {candidates}: {describe(dispute.outcome, dispute.questions)}. {change} {said}"
