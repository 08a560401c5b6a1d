"""Naming many rows on one line."""

from collections.abc import Sequence

from heldout.errors import BadInput

_PLACES_NAMED = 5


def refuse(problems: Sequence[tuple[str, str]]) -> None:
    """Given places and their problems: the first in full, and where the others are, on one line."""
    if not problems:
        return
    first, problem = problems[0]
    others = list(dict.fromkeys(place for place, _ in problems if place != first))
    raise BadInput(f"{first}: {problem}" + (f" Also check {name_places(others)}." if others else ""))


def name_places(places: Sequence[str]) -> str:
    file = places[0].rpartition(", ")[0] + ", "
    named = [places[0], *(place.removeprefix(file) for place in places[1:_PLACES_NAMED])]
    return ", ".join(named) + (f" and {len(places) - len(named):,} more" if len(places) > len(named) else "")
