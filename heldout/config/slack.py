"""The team's channel, and who holds which role there."""

from heldout.config.section import Section


class Slack(Section):
    channel: str | None = None
    custodians: tuple[str, ...] = ()
    graders: tuple[str, ...] = ()
    developers: tuple[str, ...] = ()
