"""How a suite's seal is kept."""

from heldout.config.section import Section


class Seal(Section):
    pass
