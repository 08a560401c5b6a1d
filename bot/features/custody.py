"""Posts for custodians: the audit log's head, and the service's faults."""

from bot.blocks import Message, context, section
from bot.feature import Feature
from bot.text import code, markup
from heldout.wording import count
from jobs import health
from jobs.workspace import Workspace
from vault import audit
from vault.outbox import Post

feature = Feature()

_ABOUT_THREAD = "For custodians: these show that the log is unaltered. Later ones go in this thread."
_OPENINGS = {"day": "Audit log", "run": "After a run", "restore": "The vault was restored from a backup. Audit log"}


@feature.post(audit.HEAD_POST)
def head(workspace: Workspace, post: Post) -> Message | None:
    """Posts the audit log's head, and never edits it.

    Otherwise whoever can write to the outbox could put an older one in its place.
    """
    if not (posted := audit.head_to_send(workspace.vault, post)):
        return None
    summary = f"{_OPENINGS[posted.occasion]}: {count(posted.entries, 'entry', 'entries')}."
    text = markup("{} {}", summary, code(f"heldout audit verify --head {posted.head}"))
    if posted.occasion == "restore":
        return Message(summary, [section(text)])
    return Message(summary, [context(text), *[context(_ABOUT_THREAD)] * (post.parent is None)])


@feature.post(health.POST)
def fault(workspace: Workspace, post: Post) -> Message | None:
    """Tells of a fault in the service, or of its end."""
    return Message(post.read(health.News).text)
