"""When a suite is rerun, and how its drift is watched."""

from heldout.config.section import Section

Cron = str
Zone = str


class Drift(Section):
    pass
