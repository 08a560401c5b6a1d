"""When a suite is rerun, and how its drift is watched."""

from datetime import timedelta
from difflib import get_close_matches
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field

from heldout.config.section import Duration, Section
from heldout.cron import timetable


def _cron_line(line: str) -> str:
    timetable(line)
    return line


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        spellings = {
            word.lower(): zone for zone in sorted(available_timezones()) for word in (zone, zone.split("/")[-1])
        }
        nearest = get_close_matches(name.lower(), spellings, n=1)
        example = spellings[nearest[0]] if nearest else "Europe/London"
        raise ValueError(f"unknown time zone {name!r}. Write a name such as {example}") from None
    return name


Cron = Annotated[str, AfterValidator(_cron_line)]
Zone = Annotated[str, AfterValidator(_known_zone)]


class Drift(Section):
    recheck_gap: Duration = Field(default=timedelta(hours=4), le=timedelta(days=30))  # between the monitor's passes
    smallest_drop: float = Field(default=0.03, gt=0, lt=1)  # a smaller one is never reported, however certain
    late_after: Duration = Field(default=timedelta(hours=6), ge=timedelta(minutes=1), le=timedelta(days=30))
    digest: bool = False  # whether the suite is in Monday's digest
