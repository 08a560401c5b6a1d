"""Whether a prompt quotes a case, going by runs of words that are particular to that case."""

from collections import Counter
from collections.abc import Iterable, Mapping

from heldout.seal.resemblance import most_sharers
from heldout.words import words

_RUN = 5  # words
_LONG_QUOTE = 8  # runs, which is twelve words on end

Run = tuple[str, ...]


def runs_of_words(text: str) -> set[Run]:
    found = words(text)
    return set(zip(*(found[start:] for start in range(_RUN)), strict=False))


def quoted_cases(prompt: str, sealed: Mapping[str, str], opened: Iterable[str]) -> list[str]:
    """The ids of the sealed texts of which the prompt holds a long passage, or half of what is theirs alone."""
    in_prompt, public = runs_of_words(prompt), list(opened)
    shared = {case: runs for case, text in sealed.items() if (runs := runs_of_words(text) & in_prompt)}
    ceiling = most_sharers(len(sealed) + len(public))
    sharers = Counter(run for runs in shared.values() for run in runs)
    suspects = {
        case: runs_of_words(sealed[case])
        for case, runs in shared.items()
        if any(sharers[run] <= ceiling for run in runs)
    }
    if not suspects:
        return []
    theirs = set().union(*suspects.values())
    sharers = Counter(run for text in sealed.values() for run in runs_of_words(text) & theirs)
    known = {run for text in public for run in runs_of_words(text) & theirs}
    particular = {run for run in theirs - known if sharers[run] <= ceiling}
    return sorted(case for case, runs in suspects.items() if _is_quoted(runs & particular, in_prompt))


def _is_quoted(particular: set[Run], in_prompt: set[Run]) -> bool:
    held = len(particular & in_prompt)
    return held > 0 and held >= min(_LONG_QUOTE, len(particular) / 2)
