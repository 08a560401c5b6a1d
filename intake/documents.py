"""What a document says, as text where it has any, and otherwise as an attachment."""

import base64
import binascii
import hashlib
import io
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from heldout.case import Attachment
from heldout.errors import BadInput
from heldout.wording import listed
from intake import archives, earlier, mail
from intake.files import (
    MAX_CASE_CHARACTERS,
    MEGABYTE,
    Unreadable,
    Unusable,
    damaged,
    decode,
    name_places,
    read_bytes,
    too_long,
)
from intake.notation import not_read
from intake.tables import WORKBOOK_SUFFIXES
from intake.web_pages import page_text
from intake.word import WORD_SUFFIXES, Package, WordFile, read_word

MAX_ATTACHMENT_BYTES = 20 * MEGABYTE
MAX_PIXELS = 80_000_000
MAX_FORWARDS = 5

_TEXTS = (
    ".txt",
    ".md",
    ".markdown",
    ".csv",
    ".tsv",
    ".json",
    ".jsonl",
    ".yaml",
    ".yml",
    ".xml",
    ".log",
    ".ics",
    ".vcf",
)
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_PAGES = (".html", ".htm", ".xhtml")
_MAIL = (".eml", ".msg", ".mht", ".mhtml")
READABLE_SUFFIXES = (*_TEXTS, *_IMAGES, *_PAGES, *_MAIL, *WORD_SUFFIXES, *WORKBOOK_SUFFIXES, ".pdf", ".zip")


@dataclass(frozen=True, repr=False)
class Document:
    """What was read from one file: its text, whatever has to stay a picture, and sentences on what was left out."""

    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    unread: tuple[str, ...] = ()


def read_document(path: Path, encoding: str, as_earlier: bool = False) -> Document:
    """Reads a file of any supported kind."""
    return _Reader(encoding, as_earlier).read(path.name, read_bytes(path))


def open_word(path: Path, encoding: str, ours: Callable[[str], bool]) -> WordFile:
    """Reads a Word file, keeping track of the changes whose author is one of `ours`."""
    return _Reader(encoding).word(Package(path.name, read_bytes(path)), ours)


def embedded_attachment(address: str) -> Attachment:
    """The attachment in a data: address, as chat messages and `heldout export` hold them."""
    try:
        data = base64.b64decode(address.partition(";base64,")[2], validate=True)
        return (
            _attachment("document.pdf", data, "application/pdf") if data.startswith(b"%PDF") else _image("image", data)
        )
    except (binascii.Error, BadInput):
        raise Unusable("an embedded file is damaged, too large, or not an image or a PDF. Replace it.") from None


@dataclass(frozen=True)
class _Reader:
    """Reads one file, and those inside it."""

    encoding: str
    as_earlier: bool = False
    depth: int = 0
    archive_depth: int = 0
    allowance: archives.Allowance = field(default_factory=archives.Allowance)

    def read(self, name: str, data: bytes, charset: str = "") -> Document:
        if self.depth > MAX_FORWARDS:
            raise BadInput(f"{name} nests over the limit of {MAX_FORWARDS} e-mails. Save the inner ones as files.")
        document = self._by_kind(name, data, charset)
        if len(document.text) > MAX_CASE_CHARACTERS:
            raise too_long(name)
        return document if document != Document() else Document(unread=(f"{name} holds no text.",))

    def _by_kind(self, name: str, data: bytes, charset: str) -> Document:
        suffix = PurePath(name).suffix.lower()
        unread: Counter[str] = Counter()
        if suffix in _TEXTS:
            return Document(decode(name, data, self.encoding, charset).strip())
        if suffix in _IMAGES:
            return Document(attachments=(_image(name, data),))
        if suffix in _PAGES:
            html = decode(name, data, self.encoding, charset)
            text = earlier.html_text(html) if self.as_earlier else page_text(name, html, unread)
            return Document(text, unread=tuple(not_read(name, unread)))
        if suffix in WORD_SUFFIXES:
            package = Package(name, data)
            word = earlier.word_file(package, with_margins=True) if self.as_earlier else self.word(package)
            return Document(word.as_it_stands(), unread=tuple(word.unread))
        if suffix in WORKBOOK_SUFFIXES:
            from intake.tables.workbook import workbook_text  # openpyxl is slow to load

            text, notes = workbook_text(name, data, self.as_earlier)
            return Document(text, unread=tuple(notes))
        if suffix == ".pdf":
            return self._pdf(name, data)
        if suffix in _MAIL:
            return self._joined(name, self._mail(name, data, unread), unread, "Attached")
        if suffix == ".zip":
            archives.check_depth(name, self.archive_depth)
            files = (mail.Enclosure(str(path), one) for path, one in archives.members(name, data, self.allowance))
            return replace(self, archive_depth=self.archive_depth + 1)._joined(name, files, unread, "File")
        raise BadInput(f"Cannot read {name}. Save it as DOCX, XLSX, PDF, EML, text, PNG or JPEG, or leave it out.")

    def word(self, package: Package, ours: Callable[[str], bool] = lambda author: False) -> WordFile:
        notes: list[str] = []

        def merged_in(part: str, data: bytes) -> str:
            self.allowance.size -= len(data)
            if data.startswith(b"{\\rtf"):
                text = mail.rich_text(data, unread := Counter[str]())
                notes.extend(not_read(package.name, unread))
                return text
            # Programs name such parts anything, and write their text in Unicode whatever --encoding says.
            kinds = {b"PK": ".docx", b"MIME-": ".mht", b"<": ".html"}
            suffix = next((kinds[start] for start in kinds if data.lstrip(b"\xef\xbb\xbf \r\n").startswith(start)), "")
            inner = replace(self, encoding="utf-16" if data[:2] == b"\xff\xfe" else "utf-8", depth=self.depth + 1)
            try:
                document = inner.read(f"{package.name}/{part}{'' if part.endswith(suffix) else suffix}", data)
            except BadInput:
                document = Document()
            notes.extend(document.unread if document.text else not_read(package.name, Counter(["merged-in part"])))
            if self.allowance.size < 0:
                raise too_long(package.name)
            return document.text

        word = read_word(package, ours, merged_in)
        word.unread += notes
        return word

    def _pdf(self, name: str, data: bytes) -> Document:
        """Text can be anonymised, so pages are kept as they look only where its text will not do."""
        from intake.pdf import read_pdf  # PDFium is slow to load

        if self.as_earlier:
            text = earlier.pdf_text(name, data)
            return Document(text, () if text else (_attachment(name, data, "application/pdf"),))
        found = read_pdf(name, data)
        notes = not_read(name, found.unread)
        if found.text and found.doubts:
            pages = name_places([f"{name}, page {number}" for number in found.doubts])
            reasons = listed(sorted(set[str]().union(*found.doubts.values())))
            kept = "each such page" if found.pictures else "the file"
            notes.append(
                f"{pages}: the text may not be what the page shows ({reasons}), so {kept} is kept as a scan too."
            )
        if found.text and (found.pictures or not found.doubts):
            source = hashlib.sha256(data).hexdigest()
            pictures = (
                Attachment(
                    name=f"{name}, page {number}", media_type="image/png", data=picture, drawn_from=f"{source}:{number}"
                )
                for number, picture in found.pictures.items()
            )
            return Document(found.text, tuple(pictures), tuple(notes))
        return Document(found.text, (_attachment(name, data, "application/pdf"),), tuple(notes))

    def _mail(self, name: str, data: bytes, unread: Counter[str]) -> list[mail.Part]:
        if self.as_earlier:
            return earlier.mail_parts(name, data, self.encoding)
        if name.lower().endswith(".msg"):
            return mail.read_outlook(name, data, self.encoding, unread)
        return mail.read_mime(name, data, self.encoding, unread)

    def _joined(self, name: str, parts: Iterable[mail.Part], unread: Counter[str], label: str) -> Document:
        """Texts and enclosed files as one document. One that cannot be read cannot be taken out, so is named."""
        inner = replace(self, depth=self.depth + 1)
        documents, size = [], 0
        for part in parts:
            if isinstance(part, str):
                documents.append(Document(part))
                continue
            path = f"{name}/{part.name}"
            if isinstance(part.content, list):
                found = inner._joined(path, part.content, Counter(), label)
            elif part.name.lower().endswith(READABLE_SUFFIXES):
                try:
                    found = inner.read(path, part.content, part.charset)
                except Unreadable as problem:
                    found = Document(unread=(f"{path} was not read. {str(problem).replace(path, 'It', 1)}",))
            else:
                found = Document(unread=(f"{path} was not read. Save it as a kind of file that can be.",))
            documents.append(replace(found, text=f"{label}: {part.name}\n{found.text}".strip()))
            if (size := size + len(found.text)) > MAX_CASE_CHARACTERS:
                raise too_long(name)
        return Document(
            "\n\n".join(one.text for one in documents if one.text),
            tuple(file for one in documents for file in one.attachments),
            (*not_read(name, unread), *(sentence for one in documents for sentence in one.unread)),
        )


def _attachment(name: str, data: bytes, media_type: str) -> Attachment:
    if len(data) > MAX_ATTACHMENT_BYTES:
        raise BadInput(
            f"{name} is over the limit of {MAX_ATTACHMENT_BYTES // MEGABYTE} MB for a scan. Save it smaller."
        )
    return Attachment(name=name, media_type=media_type, data=data)


def _image(name: str, data: bytes) -> Attachment:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            kind = "JPEG" if image.format == "MPO" else str(image.format)  # phones write JPEG with extra frames
    except Image.DecompressionBombError:
        raise BadInput(f"{name} is over the limit of {MAX_PIXELS:,} pixels. Save it smaller.") from None
    except (OSError, ValueError, SyntaxError):
        raise damaged(name) from None
    return _attachment(name, data, Image.MIME[kind])
