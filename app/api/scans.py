"""Graders' links to scans, each good for one look."""

import asyncio
import io

from aiohttp import web
from PIL import Image, ImageOps

from heldout.case import Attachment
from heldout.config.slack import Role
from heldout.errors import HeldoutError, StorageUnavailable
from jobs.grading import grades
from jobs.workspace import Workspace
from vault import disputes

MOST_BYTES, LONGEST_SIDE = 2_000_000, 3000
_FORMATS = ("PNG", "JPEG", "GIF")  # those that Slack shows
_SHOWN_INLINE = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")  # none of these runs script
_PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_SPENT = "This link has been used, or is over five minutes old. Click “New links” in Slack."


def attach_scans(web_app: web.Application, workspace: Workspace) -> None:
    """Adds the route that shows a grader a scan, once for each link."""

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
    link = disputes.redeem_scan_link(workspace.vault, token)
    if link is None or not workspace.config.allows(link.grader, Role.GRADER):
        return None
    dispute = grades.authorised(workspace, grades.grader_named(workspace, link.grader), link.dispute)
    return viewable(grades.read_case(workspace, dispute, link.grader, shown=True).attachments[link.attachment])


def viewable(scan: Attachment) -> Attachment:
    """The scan as an image that Slack can show. Anything else, and a file of several pages, stays as it is."""
    try:
        with Image.open(io.BytesIO(scan.data)) as image:
            fits = image.format in _FORMATS and max(image.size) <= LONGEST_SIDE and len(scan.data) <= MOST_BYTES
            if fits or getattr(image, "n_frames", 1) > 1:
                return scan
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):
        return scan
    page, side = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB"), LONGEST_SIDE
    while True:
        page.thumbnail((side, side))
        page.save(scaled := io.BytesIO(), "JPEG", quality=85)
        if scaled.tell() <= MOST_BYTES:
            return Attachment(name=scan.name, media_type="image/jpeg", data=scaled.getvalue())
        side = max(page.size) * 3 // 4
