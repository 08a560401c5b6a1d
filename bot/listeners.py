"""The Bolt app. Its listeners only hand over to the dispatcher and acknowledge."""

import re
from collections.abc import Awaitable, Callable

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.client import SlackClient
from bot.dispatch import Dispatcher
from bot.incoming import Incoming, Payload, from_click, from_command, from_event, from_submission
from bot.logs import library_logger

_ANY = re.compile("")


def bolt_app(client: SlackClient, dispatcher: Dispatcher, signing_secret: str) -> AsyncApp:
    async def authorize() -> AuthorizeResult:
        """Bolt's own would call Slack before acknowledging. The dispatcher checks the team, afterwards."""
        return AuthorizeResult(enterprise_id=None, team_id=None)

    def listener(read: Callable[[Payload], Incoming]) -> Callable[..., Awaitable[None]]:
        async def listen(ack: AsyncAck, body: Payload) -> None:
            await ack(await dispatcher.accept(read(body)) or "")

        return listen

    async def on_event(body: Payload) -> None:
        if incoming := from_event(body, (await client.identity()).user):
            await dispatcher.accept(incoming)

    app = AsyncApp(
        name="slack_bolt.app",  # Bolt resets the level of the logger that has this name
        client=client.api,
        authorize=authorize,
        signing_secret=signing_secret,
        logger=library_logger(),
        process_before_response=True,  # the listeners return at once, and otherwise Bolt polls for their ack
    )
    # Whatever a team calls the command, and whichever events it subscribes to, Slack gets its acknowledgement.
    app.command(_ANY)(listener(from_command))
    app.block_action(_ANY)(listener(from_click))
    app.view_submission(_ANY)(listener(from_submission))
    app.event(_ANY)(on_event)
    return app
