"""Keeping a Socket Mode connection open."""

import asyncio
import logging

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from bot.client import CALL_ERRORS, TIMEOUT
from bot.logs import cause

log = logging.getLogger(__name__)

CHECK_EVERY = 0.25
LONGEST_WAIT = 30.0


async def stay_connected(app: AsyncApp, app_token: str) -> None:
    """The SDK's own reconnection takes ten seconds to notice a cut, and can retry a spent address for ever."""
    wait = CHECK_EVERY
    while True:
        try:
            await _connect_until_dropped(app, app_token)
            wait = CHECK_EVERY
            log.info("The socket to Slack closed. Reconnecting.")
        except CALL_ERRORS as error:
            wait = min(wait * 2, LONGEST_WAIT)
            log.warning("Cannot open a socket to Slack (%s). Retrying; `heldout doctor` can say why.", cause(error))
        await asyncio.sleep(wait)


async def _connect_until_dropped(app: AsyncApp, app_token: str) -> None:
    address = (await app.client.apps_connections_open(app_token=app_token))["url"]
    socket = AsyncSocketModeHandler(app, app_token).client
    socket.wss_uri = address
    socket.default_auto_reconnect_enabled = False
    try:
        async with asyncio.timeout(TIMEOUT):
            await socket.connect()  # type: ignore[no-untyped-call]
        log.info("Connected to Slack.")
        while await socket.is_connected():
            await asyncio.sleep(CHECK_EVERY)
    finally:
        await socket.close()  # type: ignore[no-untyped-call]
