"""Which model should we use?"""

from bot.blocks import SECTION_LENGTH, Block, actions, context, divider, header, section, table
from bot.commands import command_button
from bot.feature import Feature
from bot.request import Request
from bot.surfaces import Message
from bot.text import join, markup, pages
from heldout import answer
from heldout.config.slack import Role
from heldout.errors import HeldoutError
from heldout.verdict import Verdict
from heldout.wording import ago
from vault.release.verdicts import verdict

feature = Feature()


@feature.command(
    "which",
    Role.MEMBER,
    example="which model should we use for {suite}?",
    about="The pick, with each capability against its bar, cost and speed",
    shareable=True,
)
def which(request: Request) -> Message:
    workspace = request.workspace
    found = verdict(workspace.vault, workspace.config, request.suite())
    headline = answer.headline(found)
    blocks = [section(markup("*{}*", headline)), *map(section, _warnings(found))]
    if found.candidates:
        blocks += table(answer.table(found))
    if footnotes := answer.footnotes(found, workspace.now()):
        blocks += map(context, pages("\n".join(footnotes), SECTION_LENGTH))
    if found.measured:
        blocks.append(actions(command_button("Breakdown", f"details {found.suite}")))
    return Message(headline, blocks)


@feature.home(Role.MEMBER, order=50)
def picks(request: Request) -> list[Block]:
    suites = [_pick(request, suite) for suite in request.workspace.config.suites]
    return [header("Which model to use"), *(suites or [section("There are no suites yet.")]), divider()]


def _pick(request: Request, suite: str) -> Block:
    workspace = request.workspace
    try:
        found = verdict(workspace.vault, workspace.config, suite)
    except HeldoutError as error:
        return section(markup("*{}*\n{}", suite, error))
    age = f" Last run {ago(workspace.now() - found.measured_at)}." if found.measured_at else ""
    lines = [markup("*{}*", suite), answer.headline(found) + age, *_warnings(found)]
    return section(join(lines), command_button("Evidence", f"which {suite}"))


def _warnings(found: Verdict) -> list[str]:
    return [f"⚠ {warning}" for warning in found.warnings]
