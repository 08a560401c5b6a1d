"""A PDF as text, with pictures of the pages where text will not do."""

import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
from pypdfium2 import raw

from heldout.errors import BadInput
from intake.files import MAX_CASE_CHARACTERS, damaged, protected, too_long
from intake.pdf.page import Page

MAX_PDF_PAGES = 2_000
_MOST_PICTURES = 10  # providers limit the images in one request
_LONGEST_SIDE = 1_800  # pixels, which is about 150 to the inch on A4


@dataclass(repr=False)
class PdfText:
    """What was read from a PDF. Pages are counted from 1."""

    text: str = ""
    doubts: dict[int, set[str]] = field(default_factory=dict)  # why a page must be seen as well
    pictures: dict[int, bytes] = field(default_factory=dict)  # of those pages, as PNG, where they are few
    unread: Counter[str] = field(default_factory=Counter)


@contextmanager
def opened_pdf(name: str, data: bytes) -> Iterator[Any]:
    """Opens a PDF within the limit of pages. Whatever PDFium cannot read in it raises BadInput."""
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MAX_PDF_PAGES:
                raise BadInput(f"{name} is over the limit of {MAX_PDF_PAGES:,} pages. Split it.")
            yield pdf
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise protected(name) from None
        raise damaged(name) from None


def read_pdf(name: str, data: bytes) -> PdfText:
    """Reads each page's text, and judges whether it is all that the page shows."""
    found, texts, characters = PdfText(), [], 0
    with opened_pdf(name, data) as pdf:
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise BadInput(f"{name} is a form that only Adobe's reader can show. Print it to a new PDF from there.")
        if pdf.get_formtype() != raw.FORMTYPE_NONE:
            pdf.init_forms()
        found.unread["embedded file"] = pdf.count_attachments()
        for number, page in enumerate(pdf, 1):
            characters += (text_page := page.get_textpage()).count_chars()
            if characters > MAX_CASE_CHARACTERS:
                raise too_long(name)
            read = Page(page, text_page, pdf.formenv)
            page.close()
            texts.append(read.text)
            if read.doubts:
                found.doubts[number] = read.doubts
            found.unread += read.unread if not read.doubts else _unseen(read.unread)
        found.text = "\n\n".join(filter(None, texts))
        if found.text and len(found.doubts) <= min(_MOST_PICTURES, len(pdf) // 2):
            found.pictures = {number: _picture(pdf[number - 1]) for number in found.doubts}
        elif found.doubts or not found.text:
            found.unread = _unseen(found.unread)
    return found


def _unseen(unread: Counter[str]) -> Counter[str]:
    """What a picture of the page does not show either."""
    return Counter({noun: unread[noun] for noun in ("embedded file", "embedded object", "hidden passage")})


def _picture(page: Any) -> bytes:
    saved = io.BytesIO()
    page.render(scale=_LONGEST_SIDE / max(*page.get_size(), 1)).to_pil().save(saved, "PNG")
    return saved.getvalue()
