"""The seal in Slack: its health, and trying a prompt."""

from bot.blocks import Block, actions, choice, context, section, table, text_input
from bot.commands import command_button
from bot.feature import Feature
from bot.request import FieldError, Request
from bot.surfaces import Message, Modal
from bot.text import join, markup
from heldout import tries
from heldout.config.slack import Role
from heldout.errors import BadInput, Refused
from heldout.tries import Finding, TryAnswer
from jobs.proposal import Proposal
from jobs.trying import begin_try, plan_try
from jobs.workspace import Workspace
from vault import quotes
from vault.outbox import Post
from vault.ration import allowance
from vault.seal_health import seal_health
from vault.tries import POST

feature = Feature()


@feature.command(
    "seal", Role.MEMBER, example="seal {suite}", about="Tries left, who has seen sealed cases, and the last probe"
)
def seal(request: Request) -> Message:
    """It has no Share button, because custodians are shown what nobody else may be."""
    workspace, suite, now = request.workspace, request.suite(), request.workspace.now()
    health = seal_health(workspace.vault, workspace.config, suite, for_custodian=request.holds(Role.CUSTODIAN))
    lead, *more = health.summary(now)
    blocks = [section(markup("*{}*\n{}", lead, join(more))), *(section(one.warning) for one in health.quotations)]
    if health.exposures:
        blocks += table(health.table(now))
    blocks.append(context(join(health.footnotes(now))))
    if health.tries.left and request.holds(Role.DEVELOPER):
        blocks.append(actions(command_button("Try a prompt", f"try {suite}")))
    return Message(lead, blocks)


@feature.command(
    "try", Role.DEVELOPER, example="try {suite}", about="Spend a try: is a new prompt better?", opens="Try a prompt"
)
def open_try(request: Request) -> Modal:
    name, config = request.suite(), request.workspace.config
    suite, left = config.suite(name), allowance(request.workspace.vault, name)
    models = {one: one for one in suite.candidates if not config.model(one).imported}
    blocks: list[Block] = [
        section(markup("*{}*. {} The team shares them.", name, tries.tries_left(left.left, left.granted))),
        text_input("prompt", "Prompt, with {{input}} where the case goes", initial=suite.prompt, multiline=True),
    ]
    if len(models) > 1:
        blocks.append(choice("candidate", "Judge it on this model, in place of the pick", models, optional=True))
    blocks.append(
        context("You will learn only whether it is clearly better than the best so far, and if so its score.")
    )
    return Modal("Try a prompt", blocks, form="try", submit="Spend a try", state=name)


@feature.form("try", Role.DEVELOPER)
def spend_try(request: Request) -> Message:
    workspace, proposal = request.workspace, Proposal(request.fields["prompt"].strip())
    try:
        planned = plan_try(workspace, request.state, request.user, proposal, request.fields.get("candidate") or None)
        answer = begin_try(workspace, planned, tell=request.user)
    except (BadInput, Refused) as problem:  # the form stays open, so that the prompt is not lost
        raise FieldError("prompt", str(problem)) from None
    return _message(answer, "The answer will come as a direct message." if answer.outcome == Finding.RUNNING else "")


@feature.post(POST)
def answered(workspace: Workspace, post: Post) -> Message:
    answer = post.read(TryAnswer)
    return _message(answer, "" if post.recipient else f"Tried by {answer.author}.")


@feature.post(quotes.POST)
def quoted(workspace: Workspace, post: Post) -> Message | None:
    found = quotes.quotation(workspace.vault, post.read(quotes.QuotationPost).search)
    is_custodian = workspace.config.slack.allows(post.recipient or "", Role.CUSTODIAN)
    return Message(found.warning) if found and is_custodian else None


def _message(answer: TryAnswer, remark: str) -> Message:
    headline = tries.headline(answer)
    notes = filter(None, [remark, *tries.footnotes(answer)])
    return Message(headline, [section(markup("*{}*", headline)), context(join(notes))])
