"""Documents and cells as version 0.1 read them.

A vault knows a repeat by a digest of the case as it was read, and keeps no original. So the only sure way to know a
file that was stored or erased then is to read it that way once more. Nothing read here is stored, and none of it may
be improved.
"""

import re
from datetime import date, datetime, time
from email import message_from_bytes, policy
from pathlib import Path
from typing import cast

import lxml.etree
from pydantic import JsonValue

from intake.files import damaged, decode, read_bytes
from intake.mail.mime import Part, enclosure
from intake.web_pages import parse_page
from intake.word import Package, WordFile
from intake.word.markup import has_changes
from intake.word.package import attribute
from intake.word.reading import MARGINS, comment_text
from intake.word.walk import Walk

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_BLOCKS = ("p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6")


def word_file(package: Package, *, with_margins: bool) -> WordFile:
    """Typed text only, with everyone's changes. A redline was read without its margins."""
    walk = Walk(lambda author: True)
    comments = {attribute(one, "id"): comment_text(walk, one) for part in package.parts("comments") for one in part}
    margins = [walk.read(part) for part in package.parts(*MARGINS)] if with_margins else []
    written = {key: text for key, text in comments.items() if text}
    return WordFile(walk.read(package.document), margins, written, set(), in_rows=False)


def keep_one_draft(file: Path, redline: WordFile, texts: dict[Path, str]) -> None:
    """Drops an exact clean copy from what came in, and adds the draft unless it is there."""
    clean = word_file(Package(file.name, read_bytes(file)), with_margins=True).as_it_stands().split()
    for path in [path for path, text in texts.items() if text.split() == clean and has_changes(redline.body)]:
        del texts[path]
    received = redline.as_received()
    if not any(" ".join(received.split()) in " ".join(text.split()) for text in texts.values()):
        texts[file.with_name(f"Draft {len(texts) + 1}")] = received


def pdf_text(name: str, data: bytes) -> str:
    """The text in the order drawn, or none if any page was taken for a scan."""
    from pypdfium2 import raw

    from intake.pdf import opened_pdf

    pages = []
    with opened_pdf(name, data) as pdf:
        for page in pdf:
            pages.append(page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "-").strip())
            if len(pages[-1]) < 40 and any(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])):
                return ""
    return "\n\n".join(filter(None, pages))


def mail_parts(name: str, data: bytes, encoding: str) -> list[Part]:
    """One body, plain by preference, then the outermost attachments."""
    try:
        message = message_from_bytes(data, policy=policy.default)
        parts: list[Part] = ["\n".join(f"{key}: {message[key]}" for key in _HEADERS if message[key])]
        if body := message.get_body(("plain", "html")):
            if body.get_content_charset():
                text = str(body.get_content()).replace("\r\n", "\n")
            else:
                text = decode(name, cast(bytes, body.get_payload(decode=True)), encoding)
            parts.append(html_text(text) if body.get_content_subtype() == "html" else text.strip())
        for part in message.iter_attachments():
            kind = part.get_content_maintype()
            is_logo = kind == "image" and part["Content-ID"] and not part.is_attachment()
            has_parts = part.is_multipart() and part.get_content_type() != "message/rfc822"
            if not (is_logo or has_parts or part.get_content_subtype().endswith("signature")):
                parts.append(enclosure(part)._replace(charset=""))
    except (LookupError, ValueError, RecursionError):
        raise damaged(name) from None
    return parts


def html_text(html: str) -> str:
    """A line after each of a few blocks."""
    if (page := parse_page(html)[0]) is None:
        return ""
    lxml.etree.strip_elements(page, "head", "script", "style", lxml.etree.Comment, with_tail=False)
    for element in page.iter(*_BLOCKS, "td", "th"):
        element.tail = ("\u2029" if element.tag in _BLOCKS else " ") + (element.tail or "")
    return "\n".join(filter(None, (" ".join(line.split()) for line in page.text_content().split("\u2029"))))


def cell_text(value: object, number_format: str) -> JsonValue:
    """The stored value, with a percent sign or padding at most."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, date | time):
        return value.isoformat()
    if not isinstance(value, int | float):
        return re.sub(r"(?:_x000D_|\r)\n?", "\n", str(value))
    if number_format.endswith("%"):
        return f"{value * 100:.15g}%"
    digits = f"{value:.15g}"
    if re.fullmatch("0+", number_format):
        return digits.zfill(len(number_format))
    if (places := re.search(r"0\.(0+)", number_format)) and float(fixed := f"{value:.{len(places[1])}f}") == value:
        digits = fixed
    return float(digits) if re.fullmatch(r"-?\d{1,3}\.\d{3}", digits) else digits
