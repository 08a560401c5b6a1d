"""What was added on top of a page: a form's answers, typed notes, comments, and marks made with a pen or a stamp."""

import ctypes
from collections import Counter
from collections.abc import Callable
from typing import Any

from pypdfium2 import raw

from intake import notation
from intake.pdf.lines import Box

# These say something that text cannot, so their page must be seen.
_MARKS = {
    raw.FPDF_ANNOT_INK: "pen marks",
    raw.FPDF_ANNOT_STAMP: "a stamp",
    raw.FPDF_ANNOT_WATERMARK: "a stamp",
    raw.FPDF_ANNOT_REDACT: "words marked for redaction",
    **dict.fromkeys((raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_CIRCLE), "drawn marks"),
    **dict.fromkeys((raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_POLYLINE), "drawn marks"),
}
# These leave the text true, so they are only counted.
_NOT_READ = {
    **dict.fromkeys((raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_SQUIGGLY), "highlight"),
    raw.FPDF_ANNOT_FILEATTACHMENT: "embedded file",
    **dict.fromkeys((raw.FPDF_ANNOT_SOUND, raw.FPDF_ANNOT_MOVIE, raw.FPDF_ANNOT_SCREEN), "embedded object"),
    **dict.fromkeys((raw.FPDF_ANNOT_THREED, raw.FPDF_ANNOT_RICHMEDIA), "embedded object"),
}
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


class Annotations:
    """A page's annotations. `shown` gives the place of a box on the page as it is turned."""

    def __init__(self, page: Any, form: Any, shown: Callable[[float, float, float, float], Box]) -> None:
        self.texts: list[tuple[str, Box]] = []
        self.fields: list[Box] = []
        self.strikes: list[Box] = []  # lines through words
        self.doubts: set[str] = set()
        self.unread: Counter[str] = Counter()
        self._form, self._shown = form, shown
        for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
            annotation = raw.FPDFPage_GetAnnot(page.raw, index)
            if not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                self._add(annotation)
            raw.FPDFPage_CloseAnnot(annotation)

    def _add(self, annotation: Any) -> None:
        kind, rectangle = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, rectangle)
        box = self._shown(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents").strip()
        if kind in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            return
        if kind == raw.FPDF_ANNOT_WIDGET:
            self.fields.append(box)
            text = self._field(annotation)
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            self.doubts.update(["a typed note"] if not text and raw.FPDFAnnot_GetObjectCount(annotation) else [])
        elif text:
            text = f"[{'insert' if kind == raw.FPDF_ANNOT_CARET else 'comment'}: {text}]"
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            middles = ((one.left, one.centre[1], one.right, one.centre[1]) for one in self._marked(annotation) or [box])
            self.strikes += (Box(*middle) for middle in middles)
        elif kind in _MARKS:
            self.doubts.add(_MARKS[kind])
        elif kind in _NOT_READ:
            self.unread[_NOT_READ[kind]] += 1
        if text := " ".join(text.split()):
            self.texts.append((text, box))

    def _marked(self, annotation: Any) -> list[Box]:
        """The part of each line that an annotation covers."""
        boxes, corners = [], raw.FS_QUADPOINTSF()
        for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, corners)
            points = ((getattr(corners, f"x{number}"), getattr(corners, f"y{number}")) for number in range(1, 5))
            boxes.append(self._shown(*Box.around(points)))
        return boxes

    def _field(self, widget: Any) -> str:
        """What a form's field shows."""
        form = self._form
        kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
        state = _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
        if kind == raw.FPDF_FORMFIELD_SIGNATURE:
            self.unread["signature"] += bool(raw.FPDFAnnot_HasKey(widget, b"V"))
        if kind in (raw.FPDF_FORMFIELD_PUSHBUTTON, raw.FPDF_FORMFIELD_SIGNATURE):
            return ""
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON) or (kind < 0 and state):
            state = state or _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
            return notation.UNTICKED if state in ("", "Off") else notation.TICKED
        if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
            options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
            if chosen := [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]:
                return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen)
        if kind < 0:  # merging PDFs often loses the list of fields
            return _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
        return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    buffer = ctypes.create_string_buffer(max(getter(*arguments, None, 0), 2))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
