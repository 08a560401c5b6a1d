"""The long-running process: HTTP, Slack and an engine."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager

from aiohttp import web

from app.api.health import HEALTH, monitored_app
from app.api.scans import attach_scans
from app.api.server import attach_api
from bot import connection
from bot.health import HealthWatch
from bot.uploads import Entry, Preview
from heldout.config import Suite
from heldout.errors import BadInput
from jobs.running.engine import Engine
from jobs.workspace import Workspace

log = logging.getLogger(__name__)


def importer(workspace: Workspace, actor: str, suite: Suite, entry: Entry) -> Preview:
    """Reads and anonymises what was put in Slack's form. The anonymiser is loaded when the first one comes."""
    from app.importing.detector import extra_detector
    from app.importing.entries import preview

    return preview(suite, entry, extra_detector(workspace, actor, suite))


def service_app(workspace: Workspace) -> web.Application:
    """The service's web application: health, the API, scans and, if it is set up, Slack."""
    web_app = monitored_app(workspace)
    attach_api(web_app, workspace)
    attach_scans(web_app, workspace)
    health = web_app[HEALTH]
    health.schedules, health.posts = True, connection.attach(web_app, workspace, workspace.environ, importer)
    if not health.posts:
        log.info("Slack's variables are not set, so posts wait in the outbox.")
    return web_app


@asynccontextmanager
async def listening(web_app: web.Application, host: str, port: int) -> AsyncIterator[int]:
    """Serves an application and yields its port, which the system chooses when asked for 0."""
    runner = web.AppRunner(web_app, access_log=None, shutdown_timeout=5)
    try:
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise BadInput(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


def serve(workspace: Workspace, web_app: web.Application | None, host: str, port: int, concurrency: int | None) -> None:
    """Runs an engine, and the web application if there is one, until SIGTERM or Ctrl-C."""

    async def until_stopped(engine: Engine) -> None:
        stop = _stop_signal()
        if web_app is None:
            engine.take_up_runs()
            await stop
            return
        health = web_app[HEALTH]
        health.engine = engine
        async with listening(web_app, host, port) as bound:
            log.info("Listening: address=http://%s:%d", host, bound)
            engine.take_up_runs()
            bot = web_app.get(connection.BOT)
            watching = asyncio.create_task(HealthWatch(workspace, health.faults, bot.post_now if bot else None).run())
            await stop
            watching.cancel()

    with Engine(workspace, concurrency) as engine:
        log.info("Working: worker=%s", engine.worker.id)
        asyncio.run(until_stopped(engine))
        log.info("Stopping once the calls in flight are stored.")


def _stop_signal() -> Awaitable[object]:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return asyncio.create_task(stop.wait())
