"""How a suite's cases are anonymised."""

from heldout.config.section import Section


class Anonymising(Section):
    name_model: str = "dslim/distilbert-NER"  # a Hugging Face name, or a folder
    organisations: bool = False
    birth_dates: bool = False
    keep: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
