"""A closer look: two candidates side by side, and a verdict's breakdown."""

from bot.blocks import context, section, table
from bot.feature import Feature
from bot.request import Request, UnclearSuite
from bot.surfaces import Message
from bot.text import join, markup
from heldout import answer
from heldout.answer import comparison as words
from heldout.config.slack import Role
from heldout.pairing import find_pairing
from vault.release.verdicts import comparison, verdict

feature = Feature()


@feature.command(
    "compare",
    Role.MEMBER,
    example="compare MODEL MODEL on {suite}",
    about="Whether two models really differ, and which is cheaper and faster",
    shareable=True,
)
def compare(request: Request) -> Message:
    workspace = request.workspace
    first, second, found = find_pairing(request.text, workspace.config)
    if not found.suite:
        raise UnclearSuite("", found.maybe)
    compared = comparison(workspace.vault, workspace.config, found.suite, first, second)
    headline = words.headline(compared)
    warnings = [section(markup(":warning: {}", warning)) for warning in compared.warnings]
    footnotes = context(join(words.footnotes(compared, workspace.now())))
    return Message(headline, [section(markup("*{}*", headline)), *warnings, *table(words.table(compared)), footnotes])


@feature.command(
    "details",
    Role.MEMBER,
    example="details {suite}",
    about="Behind the pick: close calls, slices and spread",
    shareable=True,
)
def details(request: Request) -> Message:
    found = verdict(request.workspace.vault, request.workspace.config, request.suite())
    headline = answer.headline(found)
    blocks = [section(markup("*{}*", headline)), *(section(markup(":warning: {}", one)) for one in found.warnings)]
    if findings := answer.details(found):
        blocks.append(section(join(findings)))
    for title, rows in answer.breakdown(found):
        blocks += [section(markup("*{}*", title)), *table(rows)]
    return Message(headline, blocks)
