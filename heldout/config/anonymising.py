"""How a suite's cases are anonymised."""

from heldout.config.section import Section


class Anonymising(Section):
    name_model: str = "dslim/distilbert-NER"
