"""How a suite's cases are anonymised."""

from heldout.config.section import Section


class Anonymising(Section):
    name_model: str = "dslim/distilbert-NER"  # a Hugging Face name, or a folder
    organisations: bool = False
    birth_dates: bool = False
    ocr_languages: str | None = None  # Tesseract's, such as fas+eng; without it, scans are read by RapidOCR
    keep: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
