"""How people grade disputed outputs."""

from heldout.config.section import Section


class Grading(Section):
    pass
