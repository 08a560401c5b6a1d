from datetime import UTC, datetime

import pytest

from heldout.config import load_config
from heldout.cron import timetable
from heldout.errors import BadInput


def ticks(line, start, number, zone="UTC"):
    moment, found = datetime.fromisoformat(start).replace(tzinfo=UTC), []
    for _ in range(number):
        moment = timetable(line).next_after(moment, zone)
        found.append(f"{moment:%a %m-%d %H:%M}")
    return found


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("0 6 * * 1", ["Mon 01-04 06:00", "Mon 01-11 06:00"]),
        ("0 6 * * 0", ["Sun 01-03 06:00", "Sun 01-10 06:00"]),
        ("0 6 * * 7", ["Sun 01-03 06:00", "Sun 01-10 06:00"]),
        ("0 6 * * SUN-thu", ["Sun 01-03 06:00", "Mon 01-04 06:00"]),
        ("0 6 * * sat-sun", ["Sat 01-02 06:00", "Sun 01-03 06:00", "Sat 01-09 06:00"]),
        ("0 6 * * */3", ["Sat 01-02 06:00", "Sun 01-03 06:00", "Wed 01-06 06:00"]),
        ("0 6 5 * 1", ["Mon 01-04 06:00", "Tue 01-05 06:00", "Mon 01-11 06:00"]),
        ("0 6 */2 * 1", ["Mon 01-11 06:00", "Mon 01-25 06:00"]),
        ("10-30/20,45  9 * * *", ["Fri 01-01 09:10", "Fri 01-01 09:30", "Fri 01-01 09:45"]),
        ("0 0 1 feb-jun/2 *", ["Mon 02-01 00:00", "Thu 04-01 00:00"]),
        ("0 0 29 2 *", ["Tue 02-29 00:00"]),
        ("@weekly", ["Sun 01-03 00:00"]),
    ],
)
def test_a_line_has_crons_own_meaning(line, expected):
    assert ticks(line, "2027-01-01", len(expected)) == expected


def test_a_time_that_the_clocks_skip_comes_once_just_after():
    found = ticks("30 2 * * *", "2027-03-13", 3, "America/New_York")
    assert found == ["Sat 03-13 07:30", "Sun 03-14 07:30", "Mon 03-15 06:30"]


def test_a_time_that_the_clocks_repeat_comes_once():
    found = ticks("30 1 * * *", "2027-11-06", 3, "America/New_York")
    assert found == ["Sat 11-06 05:30", "Sun 11-07 05:30", "Mon 11-08 06:30"]


def test_an_hourly_line_keeps_its_pace_when_the_clocks_go_back():
    found = ticks("0 * * * *", "2027-11-07 04:30", 3, "America/New_York")
    assert found == ["Sun 11-07 05:00", "Sun 11-07 06:00", "Sun 11-07 07:00"]


@pytest.mark.parametrize(
    ("line", "runs"), [("0 6 * * 1", 52), ("0 6,18 * * *", 730), ("@monthly", 12), ("0 0 1 * 1", 62)]
)
def test_runs_a_year(line, runs):
    assert round(timetable(line).runs_a_year) == runs


@pytest.mark.parametrize(
    ("setting", "told"),
    [
        ("schedule: weekly", "five fields"),
        ("schedule: ''", "five fields"),
        ("schedule: 0 0 6 * * 1", "five fields"),
        ("schedule: 0 24 * * 1", "'24' is no hour"),
        ("schedule: 0 6 * * monday", "'monday' is no day of the week"),
        ("schedule: '*/0 6 * * 1'", "is no minute"),
        ("schedule: 0 6 * * 5-2", "is no day of the week"),
        ("schedule: 0 6 30 2 *", "never comes"),
        ("timezone: Tehran", "such as Asia/Tehran"),
        ("timezone: ../etc", "unknown time zone"),
        ("timezone: Europe", "unknown time zone"),
        ("drift: {recheck_gap: soon}", "duration"),
    ],
)
def test_a_bad_line_or_zone_is_refused_with_its_place(tmp_path, setting, told):
    path = tmp_path / "heldout.yaml"
    path.write_text(f"suites:\n  sums:\n    {setting}\n")
    with pytest.raises(BadInput, match=rf"line 3: .*{told}"):
        load_config(path)
