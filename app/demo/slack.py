"""A stand-in for Slack on loopback, for the demo and the tests. The bot that talks to it is the real one."""

import time
from collections.abc import Callable
from typing import Literal, Self, TypeVar

from app.demo.slack_api import TEAM
from app.demo.slack_limits import Json
from app.demo.slack_loop import Loopback
from app.demo.slack_people import Person
from app.demo.slack_screens import Screen
from app.demo.slack_server import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET, Call, SlackServer

Found = TypeVar("Found")


class SlackStandIn:
    def __init__(self, channel: str = "C0MODELS") -> None:
        self.channel = channel
        self.server = SlackServer()
        self.api = self.server.api
        self.settle: Callable[[], None] | None = None  # waits until the bot is done, where that can be known
        self.last_delivery: tuple[str, Json] = ("", {})
        self._log: list[tuple[str, str, bool]] = []
        self._logged = 0
        self._loopback = Loopback(self.server.app)
        self.server.url = self._loopback.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._loopback.close()

    def environ(self, mode: Literal["socket", "http"] = "socket") -> dict[str, str]:
        """What `heldout serve` needs to connect. For HTTP, also set `server.request_url`."""
        secret = {"SLACK_APP_TOKEN": APP_TOKEN} if mode == "socket" else {"SLACK_SIGNING_SECRET": SIGNING_SECRET}
        return secret | {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_API_URL": f"{self.server.url}/api/"}

    def person(self, user: str, name: str | None = None, team: str = TEAM) -> Person:
        return Person(self, user, name or user, team)

    @property
    def posts(self) -> list[Screen]:
        """What the bot has said for everyone to see, threads included."""
        public = [message for message in self.api.messages if message.channel == self.channel and not message.only_for]
        return [message for message in public if message.author == "heldout"]

    def thread(self, parent: Screen) -> list[Screen]:
        return [message for message in self.posts if message.thread == parent.id]

    def direct_messages(self, user: str) -> list[Screen]:
        return [message for message in self.api.messages if message.channel == f"D{user}"]

    def calls(self, method: str | None = None) -> list[Call]:
        return [call for call in self.server.calls if method in (None, call.method)]

    def fail(self, method: str, error: str, times: int = 1) -> None:
        """`error` is a code of Slack's, or "lost_reply": the call takes effect and then the connection is cut."""
        self.server.faults[method].extend([error] * times)

    def cut_sockets(self) -> None:
        self._loopback.run(self.server.cut_sockets())

    def refresh_sockets(self) -> None:
        """As Slack does every few hours."""
        for socket in list(self.server.sockets):
            self._loopback.run(socket.send_json({"type": "disconnect", "reason": "refresh_requested"}))

    def deliver(self, kind: str, payload: Json) -> Json:
        self.last_delivery = (kind, payload)
        return self._loopback.run(self.server.deliver(kind, payload))

    def repeat(self) -> None:
        """Delivers the last act again, as a retry or a double click does."""
        self.deliver(*self.last_delivery)
        self.wait_for_bot(None)

    def wait_for(self, look: Callable[[], Found], seconds: float = 30) -> Found:
        deadline = time.monotonic() + seconds
        while not (found := look()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The Slack stand-in waited {seconds} s in vain.")
            time.sleep(0.01)
        return found

    def wait_for_bot(self, shown_before: int | None) -> None:
        """Without `settle`: waits for an answer, if one is due, and then for a moment of quiet."""
        if self.settle:
            self.settle()
            return
        if shown_before is not None:
            self.wait_for(lambda: any("One moment" not in screen.text for screen in self.api.shown[shown_before:]))
        calls = -1
        while calls != len(self.server.calls):
            calls = len(self.server.calls)
            time.sleep(0.3)

    def record(self, who: str, act: str, threaded: bool = False) -> None:
        self._catch_up()
        self._log.append((who, act, threaded))

    def transcript(self) -> str:
        """The conversation since this was last called."""
        self._catch_up()
        entries, self._log = self._log, []
        indented = [("    " * threaded, who, text.splitlines()) for who, text, threaded in entries]
        return "\n\n".join("\n".join([gap + who, *(f"{gap}  {line}" for line in text)]) for gap, who, text in indented)

    def _catch_up(self) -> None:
        fresh = self.api.shown[self._logged :]
        self._logged += len(fresh)
        for screen in dict.fromkeys(fresh):
            privately = "a modal, " * (screen.content.get("type") == "modal") + "private"
            label = f"Heldout ({privately})" if screen.only_for else "Heldout"
            self._log.append((label, screen.text, bool(screen.thread)))
