"""Queueing what the team is told. Everything here happens inside the caller's transaction, and so happens once."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from heldout.digest import new_id
from heldout.drift.summaries import Alert, Notice, NoticeKind
from vault import outbox
from vault.drift.state import Watch, changing_watch, watch_of
from vault.store import Vault, Writing

log = logging.getLogger(__name__)

ALERT, NOTICE, DIGEST = "drift_alert", "drift_notice", "drift_digest"
# Troubles of a whole suite. A candidate's goes by `about(name)`.
BLOCKED, LATE = "blocked", "late"

_NOTICES_KEPT = 30


def about(candidate: str) -> str:
    return f"candidate {candidate}"


@dataclass(frozen=True, repr=False)
class Teller:
    writing: Writing
    suite: str
    watch: Watch

    def alert(self, alert: Alert) -> None:
        log.info("Drift alert: suite=%s candidate=%s alert=%s", self.suite, alert.candidate, alert.id)
        outbox.queue(self.writing, alert.id, ALERT, alert)

    def notice(self, kind: NoticeKind, text: str, candidate: str | None = None, thread: str | None = None) -> Notice:
        notice = self._keep(kind, text, candidate)
        outbox.queue(self.writing, notice.id, NOTICE, notice, parent=thread)
        return notice

    def update(self, kind: NoticeKind, text: str, candidate: str, alert: Alert | None) -> None:
        """In the thread of the candidate's open alert, if it has one. A snoozed alert's news waits in status."""
        if alert and alert.snoozed_until and alert.snoozed_until > self.writing.now:
            self._keep(kind, text, candidate)
        else:
            self.notice(kind, text, candidate, alert.id if alert else None)

    def trouble(self, subject: str, text: str, candidate: str | None = None) -> None:
        """Said once, however long it lasts. Status shows the latest cause."""
        if said := self.watch.troubles.get(subject):
            self.watch.troubles[subject] = said.model_copy(update={"text": text})
        else:
            log.info("Could not measure: suite=%s subject=%s", self.suite, subject)
            self.watch.troubles[subject] = self.notice("unmeasured", text, candidate)

    def trouble_over(self, subject: str) -> None:
        if said := self.watch.troubles.pop(subject, None):
            what = f"{said.candidate} on {self.suite}" if said.candidate else self.suite
            self.notice("measured", f"{what} has been measured again.", said.candidate, said.id)

    def _keep(self, kind: NoticeKind, text: str, candidate: str | None) -> Notice:
        notice = Notice(id=new_id(), kind=kind, suite=self.suite, candidate=candidate, text=text, at=self.writing.now)
        self.watch.notices = (*self.watch.notices, notice)[-_NOTICES_KEPT:]
        return notice


@contextmanager
def telling(writing: Writing, suite: str) -> Iterator[Teller]:
    with changing_watch(writing, suite) as watch:
        yield Teller(writing, suite, watch)


def report_blocked(vault: Vault, suite: str, reason: str) -> None:
    """For a run that was refused or paused."""
    text = f"Could not measure {suite}. {reason}"
    said = watch_of(vault, suite).troubles.get(BLOCKED)
    if not said or said.text != text:
        with vault.write() as writing, telling(writing, suite) as teller:
            teller.trouble(BLOCKED, text)
