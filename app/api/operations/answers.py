"""Answers from stored results: for people, for programs, and as a report."""

from datetime import datetime

from pydantic import Field

from app.api.operation import Caller, OfSuite, Request, operation
from heldout.answer.reply import Answer
from heldout.config.slack import Role
from heldout.errors import BadInput
from heldout.failures import Failures
from heldout.lookup import find_pairing
from heldout.sealed import Confidential
from heldout.verdict import HeadToHead, Summary
from heldout.wording import listed
from jobs.answers import ask
from vault.failures import open_failures
from vault.verdicts import comparison, verdict


class Question(Request):
    """A suite's name, or a task in the asker's own words."""

    words: str


@operation("which", Role.MEMBER)
def which(caller: Caller, question: Question) -> Answer:
    """The answer to a question, from stored results."""
    return ask(caller.workspace, question.words, reads_cases=caller.holds(Role.DEVELOPER))


class Compare(Request):
    """Words that name two candidates, and a suite if they share several."""

    words: str


@operation("compare", Role.MEMBER)
def compare(caller: Caller, asked: Compare) -> HeadToHead:
    """The two candidates that the words name, side by side."""
    config = caller.workspace.config
    first, second, found = find_pairing(asked.words, config)
    if not found.suite:
        raise BadInput(f"Name the suite to compare {first} and {second} on: {listed(found.maybe, 'or')}.")
    return comparison(caller.workspace.vault, config, found.suite, first, second)


class WhichFailures(Request):
    """Which of a suite's open failures to list."""

    suite: str
    candidate: str | None = None
    capability: str | None = None
    run: str | None = None
    limit: int = Field(default=20, ge=1)


@operation("failures", Role.DEVELOPER)
def failures(caller: Caller, asked: WhichFailures) -> Failures:
    """The wrong outputs on a suite's open cases."""
    vault, config = caller.workspace.vault, caller.workspace.config
    return open_failures(
        vault,
        config,
        asked.suite,
        asked.limit,
        candidate=asked.candidate,
        capability=asked.capability,
        run_id=asked.run,
    )


class Pick(Summary):
    """The candidate to use for a suite."""

    suite: str
    pick: str | None
    model: str | None  # its litellm name, where it has one
    provisional: bool
    undecided: bool  # there is no pick, and unsure marks or missing answers could give one
    outdated: bool  # its prompt or settings have changed since it was measured
    measured_at: datetime | None


@operation("pick", Role.MEMBER)
def pick(caller: Caller, asked: OfSuite) -> Pick:
    """The pick of the suite that has exactly this name. Nothing is guessed."""
    config = caller.workspace.config
    config.suite(asked.suite)
    found = verdict(caller.workspace.vault, config, asked.suite)
    return Pick(
        suite=found.suite,
        pick=found.pick,
        model=config.model(found.pick).model if found.pick else None,
        provisional=found.provisional,
        undecided=bool(found.undecided),
        outdated=any(one.outdated for one in found.candidates if one.name == found.pick),
        measured_at=found.measured_at if found.measured else None,
    )


class Report(Confidential):
    """One self-contained web page, which quotes open cases."""

    html: str


@operation("report", Role.DEVELOPER)
def report(caller: Caller, asked: OfSuite) -> Report:
    """A suite's verdict, charts and open failures as a web page."""
    from app.report.page import render  # the templates, which a laptop need not load

    return Report(html=render(caller.workspace, asked.suite))
