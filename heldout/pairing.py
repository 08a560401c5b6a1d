"""Reading "mid against large for pay slips": two candidates, and perhaps a suite."""

import re
from collections.abc import Collection
from typing import NamedTuple

from heldout.config import Config
from heldout.errors import BadInput
from heldout.finding import Found, find_suite
from heldout.wording import listed

_JOINERS = re.compile(r"\b(?:vs?|versus|against|than)\b", re.IGNORECASE)


class Pairing(NamedTuple):
    first: str
    second: str
    found: Found


def find_pairing(words: str, config: Config) -> Pairing:
    """A suite need not be named when the two are candidates together in just one."""
    names, rest = _take(words, config.models, sparing=config.suites)
    if len(names) > 2:
        names, rest = _take(words, config.models.keys() - config.suites.keys(), sparing=config.suites)
    if len(names) != 2 or names[0] == names[1]:
        known = f"The models are {listed(config.models)}." if config.models else "heldout.yaml has no models yet."
        raise BadInput(f"Name two different models to compare, and a suite if they share several. {known}")
    rest = _JOINERS.sub(" ", rest)
    shared = {name: suite for name, suite in config.suites.items() if set(names) <= set(suite.candidates)}
    found = find_suite(rest, config)
    if not found.suite and not shared:
        raise BadInput(f"No suite has both {listed(names)} as candidates. Add them to one in heldout.yaml, and run it.")
    if not found.suite:
        found = find_suite(rest, config.model_copy(update={"suites": shared}))
    return Pairing(names[0], names[1], found if found.suite or found.maybe else Found(None, tuple(shared)))


def _take(words: str, models: Collection[str], sparing: Collection[str]) -> tuple[list[str], str]:
    """The models named, in order, and the other words. The "small" in a suite's "small claims" is no model."""
    taken = []
    folded = {name.casefold(): name for name in models}

    def take(match: re.Match[str]) -> str:
        name = match[0] if match[0] in models else folded.get(match[0].casefold())
        if name is None:
            return match[0]
        taken.append(name)
        return " "

    longest_first = "|".join(map(re.escape, sorted({*models, *sparing}, key=len, reverse=True)))
    rest = re.sub(rf"(?<![\w-])(?:{longest_first})(?![\w-]|\.\w)", take, words, flags=re.IGNORECASE)
    return taken, rest
