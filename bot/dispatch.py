"""The one path from a person's act to its answer: count it once, authorise it, run its handler, always reply."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from bot.blocks import Block, Message, actions, context, home_view
from bot.client import SlackClient
from bot.conversation import Conversation
from bot.feature import (
    Feature,
    FieldError,
    Handler,
    HomeSection,
    Outcome,
    Request,
    as_command,
    ask_for_suite,
    command_button,
    split_command,
    with_sharing,
)
from bot.features.help import example_questions
from bot.followups import may_follow_up, question_before, remember
from bot.incoming import DOUBLE_CLICK, Incoming, Payload
from bot.logs import cause
from bot.uploads import Importer
from heldout.config.slack import Role
from heldout.errors import HeldoutError, Refused, StorageUnavailable
from heldout.question import Question, UnclearSuite
from jobs.workspace import Workspace
from vault import audit, outbox, receipts

log = logging.getLogger(__name__)

HANDLER_THREADS = 3  # each busy thread takes turns at the interpreter with the loop that acknowledges
MOST_PENDING = 30  # for one person
SHUTDOWN_WAIT = 5.0

OUTSIDER = "Sorry, Heldout answers only members of the workspace that installed it."
TOO_MANY = f"I am still working on {MOST_PENDING} of your requests. Try again once they are answered."
EDITED = "Editing a message does not make me act on it again. Send a new one if you want that."
TOO_LATE = "That took too long to open. Please try again."
BROKEN = "Something went wrong on my side. Try again; if it keeps happening, ask a custodian to read the service's log."

Value = TypeVar("Value")


class Dispatcher:
    """Takes each act once, checks the person's team and role, runs the handler and shows what it gives."""

    def __init__(
        self, workspace: Workspace, client: SlackClient, features: Feature, importer: Importer | None = None
    ) -> None:
        self._workspace, self._client, self._features, self._importer = workspace, client, features, importer
        self._threads = ThreadPoolExecutor(HANDLER_THREADS, "slack")
        self._recent: dict[str, Conversation] = {}
        self._changes: dict[str, Incoming] = {}  # by modal: the latest of those that are being attended to
        self._tasks: dict[asyncio.Task[None], str] = {}  # with whose act each answers

    async def settle(self) -> None:
        """Returns once every act accepted so far has been answered."""
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def close(self) -> None:
        """Waits a moment for the answers under way, then cancels the rest."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=SHUTDOWN_WAIT)
        for task in self._tasks:
            task.cancel()
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def accept(self, incoming: Incoming) -> Payload:
        """Starts the work and returns the acknowledgement. A repeat gets the same one, and has no other effect."""
        if incoming.quiet:
            is_attended = incoming.view["id"] in self._changes
            self._changes[incoming.view["id"]] = incoming
            if not is_attended:
                self._start(self._attend_to_changes(incoming.view["id"]), incoming.user)
            return {}
        conversation = self._recent.get(incoming.key)
        if conversation is None:
            incoming = as_command(incoming)
            conversation = self._recent[incoming.key] = Conversation(self._client, incoming)
            flooding = list(self._tasks.values()).count(incoming.user) >= MOST_PENDING
            self._start(self._attend(incoming, conversation, flooding), incoming.user)
        return await conversation.acknowledgement()

    def _start(self, work: Coroutine[None, None, None], user: str) -> None:
        task = asyncio.create_task(work)
        self._tasks[task] = user
        task.add_done_callback(self._tasks.pop)

    async def _attend_to_changes(self, modal: str) -> None:
        """Each keystroke sends the whole form, so they are taken one at a time, and only the latest."""
        change = None
        while change is not self._changes[modal]:
            change = self._changes[modal]
            await self._attend(change, Conversation(self._client, change), flooding=False)
        del self._changes[modal]

    async def _attend(self, incoming: Incoming, conversation: Conversation, flooding: bool) -> None:
        try:
            await (conversation.show_problem(TOO_MANY) if flooding else self._answer(incoming, conversation))
        except Exception as error:
            log.exception("Could not answer %s's %s (%s).", incoming.user, incoming.kind, cause(error))
        finally:
            # Someone who closes a modal may well open it again at once.
            window = 0 if conversation.opened_modal else DOUBLE_CLICK
            asyncio.get_running_loop().call_later(window, self._recent.pop, incoming.key, None)

    async def _answer(self, incoming: Incoming, conversation: Conversation) -> None:
        try:
            if incoming.kind != "home":
                await self._handle(incoming, conversation)
            if incoming.kind == "home" or incoming.view.get("type") == "home":
                await self._publish_home(incoming)
        except Refused as refusal:
            await conversation.show(Message(str(refusal)))
        except HeldoutError as error:
            await conversation.show_problem(str(error), error.name if isinstance(error, FieldError) else None)
        except Exception as error:
            log.exception("%s's %s failed (%s).", incoming.user, incoming.kind, cause(error))
            await conversation.show_problem(TOO_LATE if cause(error) == "expired_trigger_id" else BROKEN)

    async def _handle(self, incoming: Incoming, conversation: Conversation) -> None:
        handler, words, post = await self._route(incoming)
        earlier = await self._earlier(incoming, handler)
        if earlier and handler is None:
            handler, words = self._features.handlers["command", "which"], incoming.text
        if handler is None:
            if incoming.kind == "reply":
                return
            raise Refused("This is from another version of Heldout and no longer works. Try /heldout help.")
        if not await self._is_first(incoming, handler):
            if incoming.kind == "form":
                await conversation.show(None)
            return
        await self._authorise(incoming, handler)
        if incoming.edited and handler.kind == "command" and not handler.shareable:  # a shareable one only reads
            raise Refused(EDITED)
        if incoming.greets and incoming.channel and incoming.thread:
            await self._client.suggest(incoming.channel, incoming.thread, example_questions(self._workspace.config))
        if handler.opens and not conversation.can_open_modal:  # a mention carries no trigger, but a click does
            way_in = command_button(handler.opens, incoming.text, style="primary")
            await conversation.show(Message(handler.opens, [actions(way_in)]))
            return
        if handler.opens:
            await conversation.open_modal(handler.opens)
        state = incoming.view.get("private_metadata", "")
        request = Request(self._workspace, incoming.user, words, state, incoming.fields, post, earlier)
        request = replace(request, attached=incoming.attached, download=self._client.download, importer=self._importer)
        try:
            async for outcome in self._outcomes(handler, request):
                if handler.shareable and isinstance(outcome, Message):
                    outcome = with_sharing(outcome, incoming)
                await conversation.show(outcome)
                if incoming.said and isinstance(outcome, Message) and outcome.question:
                    await remember(self._workspace.vault, incoming, outcome.question)
        except UnclearSuite as unclear:
            await conversation.show(ask_for_suite(unclear, handler.name, words, self._features, self._workspace.config))

    async def _route(self, incoming: Incoming) -> tuple[Handler | None, str, outbox.Post | None]:
        handlers, typed = self._features.handlers, incoming.message is None
        if typed and incoming.channel and incoming.thread:
            post = await asyncio.to_thread(outbox.post_at, self._workspace.vault, incoming.channel, incoming.thread)
            handler = handlers.get(("reply", post.kind)) if post else None
            if handler and handler.pattern and handler.pattern.match(incoming.text):
                return handler, incoming.text, post
        if incoming.kind == "command":
            return *split_command(incoming.text, self._features), None
        if incoming.kind in ("button", "shortcut", "form"):
            return handlers.get((incoming.kind, incoming.name)), incoming.text, None
        return None, "", None

    async def _earlier(self, incoming: Incoming, handler: Handler | None) -> Question | None:
        """The question that a typed message follows. A mention under a post about a suite is about that suite."""
        asks = handler.name == "which" if handler else incoming.kind == "reply" and may_follow_up(incoming)
        if not (asks and incoming.said and incoming.channel):
            return None
        vault = self._workspace.vault
        post = await asyncio.to_thread(outbox.post_at, vault, incoming.channel, incoming.thread or "")
        earlier = await question_before(
            vault, self._client, replace(incoming, under_bot=incoming.under_bot and not post)
        )
        suite = post.suite if handler and post and not post.kind.endswith("digest") else None  # a digest has several
        return earlier or (Question(suite=suite) if suite else None)

    async def _is_first(self, incoming: Incoming, handler: Handler) -> bool:
        """Whether no other server, nor this one before a restart, has taken the same act."""
        if not incoming.repeats_for or (handler.opens and incoming.trigger):  # a trigger cannot wait for the vault
            return True
        vault = self._workspace.vault
        try:
            return await asyncio.to_thread(receipts.first_within, vault, incoming.key, incoming.repeats_for)
        except StorageUnavailable:  # nothing can be written twice either, and a question can still be answered
            return True

    async def _authorise(self, incoming: Incoming, handler: Handler) -> None:
        member = await self._is_member(incoming)
        if member and self._workspace.config.allows(incoming.user, handler.role):
            return
        attempt = {"team": incoming.team, handler.kind: handler.name}
        await asyncio.to_thread(audit.record, self._workspace.vault, incoming.user, "refused", **attempt)
        raise Refused(_lacks(handler.role, incoming.user) if member else OUTSIDER)

    async def _is_member(self, incoming: Incoming) -> bool:
        """In an Enterprise Grid, a payload names one of a person's workspaces, which need not be ours."""
        identity, config = await self._client.identity(), self._workspace.config
        ours = identity.team or incoming.received_by
        if incoming.team == ours:
            return True
        if not incoming.grid or incoming.grid != (identity.grid or incoming.grid):
            return False
        listed = any(config.allows(incoming.user, role) for role in (Role.GRADER, Role.DEVELOPER))
        of_grid = incoming.of_grid or incoming.team == incoming.grid
        if listed or incoming.invited or (config.slack.enterprise_members and of_grid):
            return True
        grid, workspaces = await self._client.workspaces_of(incoming.user)
        return ours in workspaces or (config.slack.enterprise_members and grid == incoming.grid)

    async def _outcomes(self, handler: Handler, request: Request) -> AsyncIterator[Outcome]:
        result = await self._run(lambda: handler.work(request))
        if not isinstance(result, Iterator):
            yield result
            return
        # A handler that yields may take minutes, so it does not hold one of the few threads that answer everyone.
        while step := await asyncio.to_thread(lambda: list(islice(result, 1))):
            yield step[0]

    async def _publish_home(self, incoming: Incoming) -> None:
        blocks = [context(OUTSIDER)]
        if await self._is_member(incoming):
            request = Request(self._workspace, incoming.user)
            parts = [part for part in self._features.home_sections if request.holds(part.role)]
            blocks = await self._run(lambda: [block for part in parts for block in _home_blocks(part, request)])
        await self._client.api.views_publish(user_id=incoming.user, view=home_view(blocks))

    async def _run(self, work: Callable[[], Value]) -> Value:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)


def _lacks(role: Role, user: str) -> str:
    return f"Sorry, that is for {role}s. A custodian can add your id, {user}, to slack.{role}s in heldout.yaml."


def _home_blocks(part: HomeSection, request: Request) -> list[Block]:
    try:
        return list(part.build(request))
    except Exception as error:
        log.exception("Could not draw a part of App Home.")
        return [context(str(error) if isinstance(error, HeldoutError) else BROKEN)]
