"""The seal in Slack: its health, and trying a prompt."""

from bot.blocks import SECTION_LENGTH, Block, Message, Modal, actions, choice, context, section, text_input
from bot.feature import Feature, FieldError, Request, command_button
from bot.text import join, markup, mention
from heldout.config.slack import Role
from heldout.errors import BadInput, Refused
from heldout.seal import tries
from heldout.seal.tries import Finding, TryAnswer
from heldout.wording import ago
from jobs.tries import Proposal, ask_for_try
from jobs.workspace import Workspace
from vault.outbox import Post
from vault.seal import QUOTED_POST, quotation_posted, seal_health
from vault.tries import POST, ration

feature = Feature()


@feature.command(
    "seal", Role.MEMBER, example="seal {suite}", about="Tries left, who has seen sealed cases, and the last probe"
)
def seal(request: Request) -> Message:
    """The seal's health. It has no Share button, because custodians are shown what nobody else may be."""
    workspace, suite, now = request.workspace, request.suite(), request.workspace.now()
    health = seal_health(workspace.vault, workspace.config, suite, for_custodian=request.holds(Role.CUSTODIAN))
    lead, *more = health.summary(now)
    blocks = [section(markup("*{}*\n{}", lead, join(more))), *(section(one.warning) for one in health.quotations)]
    seen = [
        markup(
            "{} ({}): {}, last {}",
            _named(one.viewer, workspace),
            health.kind_of(one),
            one.cases,
            ago(now - one.last_at),
        )
        for one in health.exposures
    ]
    if seen:
        blocks.append(section(markup("*Sealed cases seen*\n{}", join(seen))))
    blocks.append(context(join(health.footnotes(now))))
    if health.tries.left and request.holds(Role.DEVELOPER):
        blocks.append(actions(command_button("Try a prompt", f"try {suite}")))
    return Message(lead, blocks)


@feature.command(
    "try", Role.DEVELOPER, example="try {suite}", about="Spend a try: is a new prompt better?", opens="Try a prompt"
)
def open_try(request: Request) -> Modal:
    """Opens the form for a new prompt."""
    name, config = request.suite(), request.workspace.config
    suite, left = config.suite(name), ration(request.workspace.vault, name).allowance
    models = {one: one for one in suite.candidates if not config.model(one).imported}
    blocks: list[Block] = [
        section(markup("*{}*. {} The team shares them.", name, tries.tries_left(left.left, left.granted))),
        text_input("prompt", "Prompt, with {{input}} where the case goes", initial=suite.prompt, multiline=True),
    ]
    if len(suite.prompt) > SECTION_LENGTH:
        blocks.append(context(f"Slack takes {SECTION_LENGTH:,} characters. For a longer prompt, use `heldout try`."))
    if len(models) > 1:
        blocks.append(choice("candidate", "Judge it on this model, in place of the pick", models, optional=True))
    blocks.append(
        context("You will learn only whether it is clearly better than the best so far, and if so its score.")
    )
    return Modal("Try a prompt", blocks, form="try", submit="Spend a try", state=name)


@feature.form("try", Role.DEVELOPER)
def spend_try(request: Request) -> Message:
    """Spends a try on the submitted prompt."""
    proposal, candidate = Proposal(request.fields["prompt"]), request.fields.get("candidate") or None
    try:
        answer = ask_for_try(request.workspace, request.state, request.user, proposal, candidate, tell=request.user)
    except (BadInput, Refused) as problem:  # the form stays open, so that the prompt is not lost
        raise FieldError("prompt", str(problem)) from None
    return _message(answer, "The answer will come as a direct message." if answer.outcome == Finding.RUNNING else "")


@feature.post(POST)
def answered(workspace: Workspace, post: Post) -> Message:
    """A finished try's answer, for its author or for the channel."""
    answer = post.read(TryAnswer)
    return _message(answer, "" if post.recipient else markup("Tried by {}.", _named(answer.author, workspace)))


@feature.post(QUOTED_POST)
def quoted(workspace: Workspace, post: Post) -> Message | None:
    """Warns a custodian that a prompt quotes sealed cases."""
    found = quotation_posted(workspace.vault, post)
    is_custodian = workspace.config.slack.allows(post.recipient or "", Role.CUSTODIAN)
    return Message(found.warning) if found and is_custodian else None


def _named(actor: str, workspace: Workspace) -> str:
    slack = workspace.config.slack
    return mention(actor) if actor in (*slack.custodians, *slack.graders, *slack.developers) else actor


def _message(answer: TryAnswer, remark: str) -> Message:
    headline = tries.headline(answer)
    notes = filter(None, [remark, *tries.footnotes(answer)])
    return Message(headline, [section(markup("*{}*", headline)), context(join(notes))])
