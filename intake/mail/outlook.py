"""An e-mail that was dragged out of Outlook as .msg (MS-OXMSG)."""

import io
import re
import struct
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email import message_from_string, policy
from email.utils import format_datetime
from typing import Any

from heldout.errors import BadInput
from intake.files import Unreadable, damaged, decode_declared
from intake.mail.mime import HEADERS, Enclosure, Part, read_mime
from intake.mail.rich_text import has_looks, page_in, rich_text
from intake.notation import UNKNOWN_SYMBOL
from intake.web_pages import page_text

# MAPI's properties (MS-OXPROPS)
_SUBJECT, _SENT, _TRANSPORT_HEADERS, _BODY, _RTF, _HTML = 0x0037, 0x0039, 0x007D, 0x1000, 0x1009, 0x1013
_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
_SENDER_NAMES, _SENDER_ADDRESSES = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_RECIPIENT_TYPE, _DISPLAY_NAME, _RECIPIENT_ADDRESSES = 0x0C15, 0x3001, (0x39FE, 0x3003)
_DISPLAYED_RECIPIENTS = {1: 0x0E04, 2: 0x0E03, 3: 0x0E02}  # To, Cc and Bcc, by type
_DATA, _FILE_NAMES, _MEDIA_TYPE, _CONTENT_ID = 0x3701, (0x3707, 0x3704, _DISPLAY_NAME), 0x370E, 0x3712
_START, _END = 0x0060, 0x0061  # of a meeting
# Bytes before the first property of a file's own message, of a forwarded one, and of a recipient or an attachment.
_OUTER, _FORWARDED, _MEMBER = 32, 24, 8
_CHARSETS = {
    **{28590 + number: f"iso-8859-{number}" for number in range(1, 17)},
    932: "shift_jis",
    936: "gbk",
    949: "euc-kr",
    950: "big5",
    20127: "ascii",
    20866: "koi8-r",
    21866: "koi8-u",
    38598: "iso-8859-8",
    50220: "iso-2022-jp",
    51932: "euc-jp",
    51949: "euc-kr",
    54936: "gb18030",
    65001: "utf-8",
}


class _UnknownCodePage(Exception):
    """Some text is in a code page that has no decoder."""


def read_outlook(name: str, data: bytes, encoding: str, unread: Counter[str]) -> list[Part]:
    """Reads a .msg file."""
    from olefile import OleFileIO

    try:
        with OleFileIO(io.BytesIO(data)) as file:
            return _parts(name, _Item(file, file.root, [], _OUTER, "windows-1252"), encoding, unread)
    except _UnknownCodePage:
        raise Unreadable(f"{name} is in a code page that cannot be read. Save it from Outlook as Unicode.") from None
    except BadInput:
        raise
    except Exception:  # the libraries raise whatever their parsing meets
        raise damaged(name) from None


def _decoded(data: bytes, charset: str) -> str:
    if (text := decode_declared(data, charset)) is None and data:
        raise _UnknownCodePage
    return text or ""


class _Item:
    """The properties of a message, a recipient or an attachment."""

    def __init__(self, file: Any, storage: Any, path: list[str], header: int, charset: str) -> None:
        self._file, self._path, self._inside = file, path, {one.name.lower(): one for one in storage.kids}
        listing = self._file.openstream([*path, "__properties_version1.0"]).read()[header:]
        entries = struct.iter_unpack("<HH4xQ", listing[: len(listing) // 16 * 16])
        self.numbers: dict[int, int] = {key: value & 0xFFFFFFFF if kind == 3 else value for kind, key, value in entries}
        # Short strings are in the code page of Windows, which is never UTF-8.
        self.charset = (
            self.charset_in(_CODE_PAGE) or self.charset_in(_INTERNET_CODE_PAGE).replace("utf-8", "") or charset
        )

    def charset_in(self, key: int) -> str:
        page = self.numbers.get(key)
        return _CHARSETS.get(page, f"windows-{page}") if page else ""

    def data(self, key: int, kind: int = 0x102) -> bytes | None:
        name = f"__substg1.0_{key:04x}{kind:04x}"
        return self._file.openstream([*self._path, name]).read() if name in self._inside else None

    def text(self, *keys: int) -> str:
        """The first of these properties that holds any."""
        for key in keys:
            wide, narrow = self.data(key, 0x1F) or b"", self.data(key, 0x1E) or b""
            text = wide.decode("utf-16-le", "replace") or _decoded(narrow, self.charset)
            if text := text.replace("\0", "").replace("\r\n", "\n").strip():
                return text
        return ""

    def time(self, key: int) -> str:
        ticks = self.numbers.get(key)
        return format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10**7)) if ticks else ""

    def person(self, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
        """Outlook does not show the address that Exchange uses inside a company, such as /O=FIRM/CN=ANN."""
        name = self.text(*names).strip("'")
        address = next((one for one in map(self.text, addresses) if one and not one.startswith("/")), "")
        return f"{name} <{address}>" if address and name not in ("", address) else address or name

    def members(self, opening: str, header: int = _MEMBER) -> Iterator["_Item"]:
        for name, storage in sorted(self._inside.items()):
            if name.startswith(opening) and "__properties_version1.0" in storage.kids_dict:
                yield _Item(self._file, storage, [*self._path, name], header, self.charset)


def _parts(name: str, message: _Item, encoding: str, unread: Counter[str]) -> list[Part]:
    attachments, headers = list(message.members("__attach")), _headers(message)
    for attached in attachments:
        if attached.text(_MEDIA_TYPE) == "multipart/signed":  # which holds the text and every file
            return [headers, *read_mime(name, attached.data(_DATA) or b"", encoding, unread)[1:]]

    rtf = _rtf(message)
    page = _page(message, rtf)
    plain = "" if not page and has_looks(rtf) else message.text(_BODY)
    body = page_text(name, page, unread) or plain or rich_text(rtf, unread)
    unread["symbol"] += (headers + body).count(UNKNOWN_SYMBOL)
    parts: list[Part] = [headers, body]
    for attached in attachments:
        key, data = attached.text(_CONTENT_ID), attached.data(_DATA)
        if key and re.search(rf"""(?:<img[^<>]*src|background)=["']?cid:{re.escape(key)}""", page, re.IGNORECASE):
            continue  # a picture in the text, which was counted there
        if inner := next(attached.members(f"__substg1.0_{_DATA:04x}000d", _FORWARDED), None):
            parts.append(Enclosure("forwarded.msg", _parts(name, inner, encoding, unread)))
        elif data is None:
            unread["linked or embedded file"] += 1
        else:
            parts.append(Enclosure(attached.text(*_FILE_NAMES) or "attachment", data))
    return parts


def _headers(message: _Item) -> str:
    recipients = list(message.members("__recip"))

    def addressed(kind: int) -> str:
        chosen = (one for one in recipients if one.numbers.get(_RECIPIENT_TYPE, 0) & 3 == kind)
        named = ", ".join(one.person((_DISPLAY_NAME,), _RECIPIENT_ADDRESSES) for one in chosen)
        return named or message.text(_DISPLAYED_RECIPIENTS[kind])

    # Only the headers that it arrived with give the sender's own time of day, and so the right date.
    arrived = message_from_string(message.text(_TRANSPORT_HEADERS), policy=policy.default)
    sender = arrived["From"] or message.person(_SENDER_NAMES, _SENDER_ADDRESSES)
    values = (sender, *map(addressed, (1, 2, 3)), arrived["Date"] or message.time(_SENT), message.text(_SUBJECT))
    lines = [*zip(HEADERS, values, strict=True), ("Start", message.time(_START)), ("End", message.time(_END))]
    return "\n".join(f"{key}: {value}" for key, value in lines if value)


def _rtf(message: _Item) -> bytes:
    from compressed_rtf import decompress

    return decompress(packed) if (packed := message.data(_RTF)) else b""


def _page(message: _Item, rtf: bytes) -> str:
    """The body as HTML, if it was written so. The plain copy has lost its tables, and which words were struck out."""
    if data := message.data(_HTML):
        return _decoded(data, message.charset_in(_INTERNET_CODE_PAGE) or message.charset).rstrip("\0")
    return message.text(_HTML) or (page_in(rtf) if rb"\fromhtml" in rtf[:200] else "")
