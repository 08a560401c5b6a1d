"""Serving the page. It shows originals, so its address is secret and by default on loopback, and nothing is cached."""

import asyncio
import base64
import os
import secrets
from collections.abc import Callable
from importlib.resources import files
from itertools import islice

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from anonymise.changes import Outcome
from anonymise.scans.answers import labelled
from anonymise.scans.boxes import Box, Scans
from anonymise.scans.ocr import Area
from app.importing.scan_review.work import Marked, Work
from app.terminal import note, warn
from heldout.case import Case
from heldout.errors import BadInput, HeldoutError, Refused
from heldout.wording import count

_FILES = {
    "": ("page.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_MOST_BYTES = 1_000_000
_MOST_WARNINGS = 4
_LOOPBACK = "127.0.0.1"


def review_scans(scans: Scans, origins: list[str], announce: Callable[[str], None]) -> list[Outcome]:
    """Serves the review page until the person has checked every scan. `announce` is given its address."""
    return asyncio.run(_Session(scans, origins).serve(announce))


def _where_to_listen() -> tuple[str, int]:
    """A container has to publish a known port, and cannot publish its own loopback."""
    host, _, port = (os.environ.get("HELDOUT_REVIEW_ADDRESS") or "0").strip().rpartition(":")
    if not (port.isascii() and port.isdecimal() and len(port) <= 5 and int(port) <= 65535):
        raise BadInput("HELDOUT_REVIEW_ADDRESS must be a port or HOST:PORT, such as 8081 or 0.0.0.0:8081.")
    return host or _LOOPBACK, int(port)


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        response = await handler(request)
    except HeldoutError as error:
        response = web.json_response({"error": str(error)}, status=422)
    except (ValidationError, IndexError):
        response = web.json_response({"error": "That request makes no sense. Reload the page."}, status=400)
    response.headers.update(_HEADERS)
    return response


class _Session:
    def __init__(self, scans: Scans, origins: list[str]) -> None:
        self._scans, self._origins = scans, origins
        self._work = Work(scans)
        self._saving = True
        self._ended = asyncio.Event()
        self._outcomes: list[Outcome] | None = None

    async def serve(self, announce: Callable[[str], None]) -> list[Outcome]:
        host, port = _where_to_listen()
        root = f"/{secrets.token_urlsafe(24)}/"
        page = root + r"pages/{number:\d{1,6}}"
        app = web.Application(middlewares=[_guard], client_max_size=_MOST_BYTES)
        app.add_routes(
            [
                web.get(root + "pages", self._pages),
                web.get(page, self._picture),
                web.post(page + "/text", self._text_under),
                web.post(page, self._mark),
                web.post(root + "seal", self._seal),
                web.post(root + "stop", self._stop),
                *(web.get(root + name, self._file) for name in _FILES),
            ]
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                raise BadInput(
                    f"Cannot serve the scans on {host}:{port}: {error.strerror}. Change HELDOUT_REVIEW_ADDRESS."
                ) from None
            self._say_how_it_starts(host)
            announce(f"http://{_LOOPBACK if host == '0.0.0.0' else host}:{runner.addresses[0][1]}{root}")
            await self._ended.wait()
        finally:
            await runner.cleanup()
        if self._outcomes is None:
            saved = " Your work is saved: the same command goes on from it." if self._saving else ""
            raise Refused(f"Stopped at the review of the scans. Nothing was sealed.{saved}")
        self._work.forget()
        return self._outcomes

    def _say_how_it_starts(self, host: str) -> None:
        if checked := sum(page.checked for page in self._work.pages):
            note(f"Going on from your saved work, with {checked:,} of {count(len(self._work.pages), 'page')} checked.")
        if self._work.unreadable:
            warn(f"The saved work on {count(self._work.unreadable, 'page')} cannot be read, so it starts afresh.")
        if host not in (_LOOPBACK, "localhost"):
            warn(
                f"The page shows originals, unencrypted, on {host}. Publish or forward its port to your own 127.0.0.1 "
                "alone. If that changes the port, change it in the address too."
            )

    async def _file(self, request: web.Request) -> web.Response:
        name, content_type = _FILES[request.path.rpartition("/")[2]]
        return web.Response(
            text=files("app.importing.scan_review").joinpath(name).read_text("utf-8"), content_type=content_type
        )

    async def _pages(self, request: web.Request) -> web.Response:
        return web.json_response(
            [
                {
                    "case": page.case,
                    "origin": self._origins[page.case],
                    "width": page.picture.width,
                    "height": page.picture.height,
                    **marked.model_dump(),
                }
                for page, marked in zip(self._scans.pages, self._work.pages, strict=True)
            ]
        )

    async def _picture(self, request: web.Request) -> web.Response:
        picture = self._scans.pages[int(request.match_info["number"])].picture
        return web.Response(body=picture.data, content_type=picture.media_type)

    async def _text_under(self, request: web.Request) -> web.Response:
        area: Area = Box.model_validate_json(await request.read()).area
        return web.json_response(self._scans.pages[int(request.match_info["number"])].text.under(area)[:300])

    async def _mark(self, request: web.Request) -> web.Response:
        """Takes a page's boxes, and answers with how it would be sealed."""
        number, marked = int(request.match_info["number"]), Marked.model_validate_json(await request.read())
        index, unsaved = self._scans.pages[number].case, None
        try:
            self._work.mark(number, marked)
        except BadInput as error:
            self._saving, unsaved = False, f"Your work will last only until you stop. {error}"
        covered = self._scans.cover(self._work.boxes, index)
        outcome, picture = covered.outcomes[index], self._scans.burnt(number, marked.boxes, covered.written[number])
        answers = zip(_answers(outcome.original), _answers(outcome.case), strict=False)
        return web.json_response(
            {
                "picture": f"data:{picture.media_type};base64,{base64.b64encode(picture.data).decode()}",
                "surrogates": covered.written[number],
                "undecided": covered.undecided[number],
                "answers": [(label, before, after) for (label, before), (_, after) in answers],
                "problem": covered.problems[index],
                "warnings": list(islice(self._scans.warnings(number, self._work.boxes, covered), _MOST_WARNINGS)),
                "unsaved": unsaved,
            }
        )

    async def _seal(self, request: web.Request) -> web.Response:
        if not all(page.checked for page in self._work.pages):
            raise Refused("Check every page first. If they all look checked, reload.")
        self._outcomes = self._scans.finish(self._work.boxes)
        return await self._stop(request)

    async def _stop(self, request: web.Request) -> web.Response:
        self._ended.set()
        return web.json_response({"saved": self._saving})


def _answers(case: Case) -> list[tuple[str, str]]:
    values = [*labelled(case.expected), *labelled([check.value for check in case.checks], "check")]
    return [(label, str(value)) for label, value in values]
