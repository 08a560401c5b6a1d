"""An e-mail that was saved as .eml."""

import mimetypes
import re
from collections import Counter
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import MIMEPart
from typing import NamedTuple, cast

from intake.files import damaged, decode
from intake.notation import UNKNOWN_SYMBOL
from intake.web_pages import page_text

HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")


class Enclosure(NamedTuple):
    """A file that came with an e-mail. One that Outlook forwards is no file, and comes already read."""

    name: str
    content: "bytes | list[Part]"
    charset: str = ""


Part = str | Enclosure


def read_mime(name: str, data: bytes, encoding: str, unread: Counter[str]) -> list[Part]:
    """Reads an .eml file, or a page that was saved in the same format. The first part is the headers."""
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    data = re.sub(rb"(?im)^(Content-Transfer-Encoding: *[\w-]+)[ \t]+", rb"\1", data)  # or it would not be decoded
    data = re.sub(rb"(?m)=[ \t]+(?=\r?$)", b"=", data)  # RFC 2045 lets servers pad a line that goes on
    try:
        message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
        headers = [f"{key}: {value}".rstrip() for key in HEADERS for value in message.get_all(key, ()) if value]
        shown = list(_shown(message))
        texts = {id(part): _body(name, part, encoding) for part in shown if _is_text(part)}
        parts: list[Part] = ["\n".join(headers)]
        for part in shown:
            if id(part) in texts:
                is_page = part.get_content_subtype() == "html"
                parts.append(page_text(name, texts[id(part)], unread) if is_page else texts[id(part)].strip())
            elif not _is_drawn_in(part, list(texts.values())):
                parts.append(enclosure(part))
    except (LookupError, ValueError, RecursionError):
        raise damaged(name) from None
    unread["symbol"] += sum(part.count(UNKNOWN_SYMBOL) for part in parts if isinstance(part, str))
    return parts


def _shown(part: MIMEPart) -> Iterator[MIMEPart]:
    """The parts that a mail program shows. Of several versions, that is the last and richest."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        if not part.get_content_subtype().endswith(("signature", "applefile")):
            yield part
        return
    inner = cast(list[MIMEPart], list(part.iter_parts()))
    if part.get_content_subtype() == "alternative":
        versions = [one for one in inner if one.is_multipart() or (_is_text(one) and one.get_payload())]
        names = {one.get_filename() for version in versions[-1:] for one in version.walk()} | {None}
        others = (one for version in inner if version not in versions[-1:] for one in _shown(version))
        files = (one for one in others if one.get_filename() not in names or one.get_content_subtype() == "calendar")
        inner = [*versions[-1:], *files]
    for one in inner:
        yield from _shown(one)


def _is_text(part: MIMEPart) -> bool:
    """A message that promises parts and has no boundary between them is shown as text too."""
    is_text = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    return is_text and not (part.is_multipart() or part.is_attachment() or part.get_filename())


def _is_drawn_in(part: MIMEPart, pages: list[str]) -> bool:
    """Whether it is a picture in the text, such as a logo, which was counted there."""
    addresses = [f"cid:{part.get('Content-ID', '').strip('<> ')}", part.get("Content-Location", "").rpartition("/")[2]]
    is_picture = part.get_content_maintype() == "image"
    return is_picture and any(address in page for address in set(addresses) - {"", "cid:"} for page in pages)


def _body(name: str, part: MIMEPart, encoding: str) -> str:
    text = decode(name, cast(bytes, part.get_payload(decode=True)), encoding, _charset(part))
    if str(part.get_param("format")).lower() != "flowed":
        return text
    # RFC 3676: a line that ends in a space goes on, and with DelSp that space was added, perhaps within a word.
    space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
    return re.sub(r"(?<!\n--) \r?\n(?![>\r\n]|-- ) ?", space, text)


def _charset(part: MIMEPart) -> str:
    """ASCII is what programs write when they do not know, so it says nothing."""
    return (part.get_content_charset() or "").replace("us-ascii", "")


def enclosure(part: MIMEPart) -> Enclosure:
    """A part as a file."""
    if part.get_content_type() == "message/rfc822":
        return Enclosure("forwarded.eml", part.get_content().as_bytes())
    name = part.get_filename() or "attachment"
    if not re.search(r"\.[a-z]\w{1,7}$", name, re.IGNORECASE):
        name += mimetypes.guess_extension(part.get_content_type()) or ""
    return Enclosure(name, cast(bytes, part.get_payload(decode=True)) or b"", _charset(part))
