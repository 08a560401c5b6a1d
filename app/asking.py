"""Finding the suite that a question is about, where there is nobody to offer a choice to."""

from heldout.config import Config
from heldout.errors import BadInput
from heldout.finding import find_suite
from heldout.wording import listed


def suite_meant(words: str, config: Config) -> str:
    found = find_suite(words, config)
    if found.suite:
        return found.suite
    if not config.suites:
        raise BadInput("There are no suites yet. Start one with `heldout new SUITE`.")
    hint = f"Did you mean {listed(found.maybe, 'or')}? " if found.maybe else ""
    raise BadInput(f"No suite clearly matches that. {hint}The suites are {listed(config.suites)}.")
