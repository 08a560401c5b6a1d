"""Joining the bot to the service's web app."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Mapping

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request

from bot.client import CALL_ERRORS, SlackClient
from bot.courier import Courier
from bot.dispatch import Dispatcher
from bot.feature import Feature, all_features
from bot.listeners import bolt_app
from bot.logs import cause
from bot.settings import Settings, read_settings
from bot.socket_mode import stay_connected
from jobs.workspace import Workspace

log = logging.getLogger(__name__)


class Bot:
    def __init__(self, workspace: Workspace, settings: Settings, features: Feature) -> None:
        self._client = SlackClient(settings)
        self._dispatcher = Dispatcher(workspace, self._client, features)
        self._courier = Courier(workspace, self._client, features.renderers)
        self._bolt = bolt_app(self._client, self._dispatcher, settings.signing_secret)
        self._tasks = [asyncio.create_task(self._introduce()), asyncio.create_task(self._courier.run())]
        if settings.app_token:
            self._tasks.append(asyncio.create_task(stay_connected(self._bolt, settings.app_token)))

    async def settle(self) -> None:
        """Returns once everything received so far has been answered, and every post that is due has gone."""
        await self._dispatcher.settle()
        await self._courier.deliver_due()

    async def receive(self, request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise web.HTTPUnauthorized from None  # Bolt parses before it checks the signature; Slack sends no such body
        return await to_aiohttp_response(await self._bolt.async_dispatch(parsed))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._dispatcher.close()
        await self._client.close()

    async def _introduce(self) -> None:
        """Slack being down, or a revoked token, must not stop the schedule: it is reported, and tried again on use."""
        try:
            await self._client.identity()
        except CALL_ERRORS as error:
            log.error("Cannot sign in to Slack (%s). Check SLACK_BOT_TOKEN, or run `heldout doctor`.", cause(error))


BOT = web.AppKey("bot", Bot)


def attach(web_app: web.Application, workspace: Workspace, environ: Mapping[str, str]) -> bool:
    """Adds the bot if the environment sets Slack up, and says whether it did."""
    settings = read_settings(environ)
    if settings is None:
        return False
    features = all_features()
    # During a run, the loop that acknowledges waits this long for the interpreter after every system call.
    sys.setswitchinterval(0.001)

    async def running(app: web.Application) -> AsyncIterator[None]:
        app[BOT] = Bot(workspace, settings, features)
        yield
        await app[BOT].close()

    async def receive(request: web.Request) -> web.Response:
        return await web_app[BOT].receive(request)

    web_app.cleanup_ctx.append(running)
    if settings.signing_secret:
        web_app.router.add_post("/slack/events", receive)
    return True
