"""GET /scans/TOKEN: a case's scan, once, for the grader whose modal held the link."""

import asyncio

from aiohttp import web

from heldout.case import Attachment
from heldout.config.slack import Role
from heldout.errors import HeldoutError, StorageUnavailable
from jobs.grading import sheets
from jobs.workspace import Workspace
from vault.grading import scan_links

_SHOWN_INLINE = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")  # none of these runs script
_PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_SPENT = "This link has been used, or is over five minutes old. Click “New links” in Slack."


def attach(web_app: web.Application, workspace: Workspace) -> None:
    async def scan(request: web.Request) -> web.Response:
        try:
            found = await asyncio.to_thread(_redeem, workspace, request.match_info["token"])
        except HeldoutError as error:
            status = 503 if isinstance(error, StorageUnavailable) else 410
            return web.Response(text=_SPENT if status == 410 else "Try again shortly.", status=status, headers=_PRIVATE)
        if found is None:
            return web.Response(text=_SPENT, status=410, headers=_PRIVATE)
        media_type = found.media_type if found.media_type in _SHOWN_INLINE else "application/octet-stream"
        return web.Response(body=found.data, content_type=media_type, headers=_PRIVATE)

    web_app.router.add_get("/scans/{token}", scan, allow_head=False)  # a link checker's HEAD must not spend it


def _redeem(workspace: Workspace, token: str) -> Attachment | None:
    link, slack = scan_links.redeem(workspace.vault, token), workspace.config.slack
    if link is None or not slack.allows(link.grader, Role.GRADER):
        return None
    dispute = sheets.authorised(workspace, sheets.grader_named(workspace, link.grader), link.dispute)
    return sheets.read_case(workspace, dispute, link.grader, shown=True).attachments[link.attachment]
