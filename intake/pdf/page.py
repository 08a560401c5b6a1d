"""One page of a PDF: the words that a reader sees, in their order, and whether they are all that the page says."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import pypdfium2
from pypdfium2 import raw

from intake import notation
from intake.pdf.annotations import Annotations
from intake.pdf.columns import align
from intake.pdf.direction import in_reading_order
from intake.pdf.drawings import Shape, read_drawings, shapes_of, strikes_among, uprights_among
from intake.pdf.lines import Box, Letter, Line, Word, in_rows, is_right_to_left, place

# A page is a scan if pictures cover more than this share of it, with fewer characters than this between its margins.
_SCANS = ((0.5, 400), (0.15, 80))
_MARGIN = 0.12  # of the height, where stamps, logos and page numbers go
_SHORTEST_PAGE = 40  # characters, beside any picture
_OUTLINED_LETTERS = 200  # shapes on a page with next to no text
_MOST_SEGMENTS = 100_000  # that are looked at on one page
_MOST_GARBLED = 0.05
_LONGEST_SIDE = 1_200  # pixels, when a page is drawn to find which words can be seen
_ALEFS, _LAM = "اآأإٱ", "ل"
# A stretching stroke that was stored as some other sign, or vowel marks that may have come off their letters.
_MISREAD_ARABIC = re.compile(r"[ؠ-ي][!#-+;-~]+[ؠ-ي]|[\u064b-\u0652].?[\u064b-\u0652]")
_BULLETS_AND_BOXES = (0x6F, 0x71, 0x76, 0xA7, 0xA8, 0xD8, 0xFB, 0xFC, 0xFD, 0xFE)


class Page:
    """One page, read. `doubts` says why its text will not do, and `unread` counts what the text lacks."""

    def __init__(self, page: Any, text_page: Any, form: Any) -> None:
        self._page, self._text_page, self._rotation = page, text_page, page.get_rotation()
        self._turn = pypdfium2.PdfMatrix().rotate(self._rotation)
        self._box = self._shown(*page.get_bbox())
        added = Annotations(page, form, self._shown)
        self.doubts, self.unread, self._garbled = added.doubts, added.unread, 0

        shapes, self._pictured, is_ocr = self._objects()
        self._strikes = [*strikes_among(shapes), *added.strikes]
        self._may_hide = not is_ocr
        lines = in_rows(list(self._lines()))

        margin = _MARGIN * self._box.height
        body = self._box._replace(bottom=self._box.bottom + margin, top=self._box.top - margin)
        self._judge(lines, body, len(shapes), is_ocr=is_ocr)
        drawings = read_drawings(shapes, lines, added.fields, body)
        self.doubts |= drawings.doubts
        self.unread += drawings.unread
        for text, box in added.texts:
            place(lines, text, box)
        if not align(lines, uprights_among(shapes)):
            self.doubts.add("a table whose columns are unclear")
        self.text = "\n".join(line.text for line in lines)

    def _shown(self, left: float, bottom: float, right: float, top: float) -> Box:
        return Box.around((self._turn.on_point(left, bottom), self._turn.on_point(right, top)))

    def _objects(self) -> tuple[list[Shape], float, bool]:
        """The page's shapes, the share of it that pictures cover, and whether its text is what OCR made of a scan."""
        shapes: list[Shape] = []
        pictured, segments, texts = 0.0, 0, Counter[bool]()  # by whether they can be seen
        for one in self._page.get_objects():
            if one.type == raw.FPDF_PAGEOBJ_TEXT:
                texts[raw.FPDFTextObj_GetTextRenderMode(one.raw) != raw.FPDF_TEXTRENDERMODE_INVISIBLE] += 1
            elif one.type == raw.FPDF_PAGEOBJ_IMAGE:
                matrix = self._matrix(one)
                share = abs(matrix.a * matrix.d - matrix.b * matrix.c) / max(self._box.width * self._box.height, 1)
                pictured += share
                self.unread["picture"] += 1
                if share > 0.8:  # some scanners put their text behind the picture
                    texts = Counter({False: texts.total()})
            elif one.type == raw.FPDF_PAGEOBJ_PATH:
                if (segments := segments + raw.FPDFPath_CountSegments(one.raw)) > _MOST_SEGMENTS:
                    self.doubts.add("a figure")
                else:
                    shapes += (shape for shape in shapes_of(one.raw, self._matrix(one)) if shape.box.meets(self._box))
        return shapes, pictured, texts[False] > texts[True]

    def _matrix(self, drawn: Any) -> Any:
        """From an object to the page as it is shown, through whatever groups hold it."""
        matrix = drawn.get_matrix()
        while (drawn := drawn.container) is not None:
            matrix = matrix.multiply(drawn.get_matrix())
        return matrix.multiply(self._turn) if self._rotation else matrix

    def _judge(self, lines: Sequence[Line], body: Box, shapes: int, *, is_ocr: bool) -> None:
        characters = sum(len(line.text) for line in lines)
        central = sum(len(line.text) for line in lines if body.bottom < line.baseline < body.top)
        is_pictured = any(self._pictured > share and central < fewest for share, fewest in _SCANS)
        if is_ocr or is_pictured or (self.unread["picture"] and characters < _SHORTEST_PAGE):
            self.doubts.add("a scan")
        if self._garbled > _MOST_GARBLED * characters or (shapes > _OUTLINED_LETTERS and central < _SHORTEST_PAGE):
            self.doubts.add("letters that cannot be read")

    def _lines(self) -> Iterator[Line]:
        """The lines in the order that they were drawn, without any that lie off the page."""
        handle, box, x, y = self._text_page.raw, raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        page = self._box
        letters: list[Letter] = []
        last: Letter | None = None
        level, ended = True, False
        for index in range(self._text_page.count_chars()):
            if (code := raw.FPDFText_GetUnicode(handle, index)) in (10, 13):
                ended = True
                continue
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            left, bottom, right, top, baseline = box.left, box.bottom, box.right, box.top, y.value
            if self._rotation:
                left, bottom, right, top = self._shown(left, bottom, right, top)
                baseline = self._turn.on_point(x.value, y.value)[1]
            if code != 32 and (right < page.left or left > page.right or top < page.bottom or bottom > page.top):
                continue
            letter = Letter(self._sign(index, code), left, right, baseline, top - bottom, index)
            if code != 32:
                if last is None or (_begins_line(letter, last, ended=ended) if level else ended):
                    yield from self._line(letters, level=level)
                    angle = raw.FPDFText_GetCharAngle(handle, index) + math.radians(self._rotation)
                    letters, level = [], math.cos(angle) > 0.995
                elif ended and letter.left - last.right > 0.15 * letter.height:
                    letters.append(letter._replace(text=" "))
                last, ended = letter, code == 2
            letters.append(letter)
        yield from self._line(letters, level=level)

    def _sign(self, index: int, code: int) -> str:
        if code == 2:  # PDFium's sign for a hyphen that ends a line
            return "-"
        sign = chr(code) if 0 < code < 0x110000 else notation.UNKNOWN_SYMBOL
        if 0xF000 <= code <= 0xF0FF:
            if (family := self._font(index)) == "OpenSymbol":  # LibreOffice's stand-in for both: take the likelier
                family = "Wingdings" if code & 0xFF in _BULLETS_AND_BOXES else "Symbol"
            sign = notation.in_font(sign, family)
        if unicodedata.category(sign) in ("Cc", "Co", "Cn") and not sign.isspace():
            sign = notation.UNKNOWN_SYMBOL
        unmapped = raw.FPDFText_HasUnicodeMapError(self._text_page.raw, index) == 1
        self._garbled += unmapped or sign == notation.UNKNOWN_SYMBOL
        self.unread["symbol"] += sign == notation.UNKNOWN_SYMBOL
        return sign

    def _font(self, index: int) -> str:
        """The family of a letter's font, such as "Wingdings 2"."""
        name = ctypes.create_string_buffer(100)
        raw.FPDFText_GetFontInfo(self._text_page.raw, index, name, len(name), None)
        family = name.value.decode(errors="replace").rpartition("+")[2].partition("-")[0].removesuffix("MT")
        return family.replace("dings2", "dings 2").replace("dings3", "dings 3")

    def _line(self, letters: list[Letter], *, level: bool) -> Iterator[Line]:
        runs = [list(run) for blank, run in groupby(letters, lambda letter: letter.text.isspace()) if not blank]
        if not (runs := self._seen(runs) if level and self._may_hide else runs):
            return
        runs = in_reading_order(runs, [one for one in letters if one.text.isspace()]) if level else runs
        by_height = sorted((letter for run in runs for letter in run), key=lambda letter: letter.height)
        usual = by_height[len(by_height) // 2]
        spans = [(min(one.left for one in run), max(one.right for one in run)) for run in runs]
        # A longer line is one that the words were put on top of, as a label is.
        reach = Box(min(spans)[0] - 4 * usual.height, usual.baseline, max(spans)[1] + 4 * usual.height, usual.baseline)
        near = (one for one in self._strikes if level and abs(one.top - usual.baseline) < usual.height)
        strikes = [one for one in near if reach.left < one.left and one.right < reach.right]
        words = [
            Word(self._word(run, usual, strikes, level=level), *span) for run, span in zip(runs, spans, strict=True)
        ]
        yield Line(words, usual.baseline, usual.height, level)

    def _seen(self, runs: list[list[Letter]]) -> list[list[Letter]]:
        """Without words that are covered over, cut off, tiny, or in the colour of their ground."""
        seen = []
        for is_hidden, group in groupby(runs, self._is_blank):
            words = list(group)
            if is_hidden and sum(letter.text.isalnum() for word in words for letter in word) > 1:
                self.unread["hidden passage"] += 1
            else:
                seen += words
        return seen

    def _is_blank(self, word: list[Letter]) -> bool:
        """Whether the word is a speck, or the page is all one colour where its letters and figures should be."""
        if not (letters := [one for one in word if one.text.isalnum()]):
            return False
        if all(max(one.height / 1.25, one.right - one.left) <= notation.TINIEST for one in letters):
            return True
        if letters[0].height < 1:
            return False
        pixels, scale = self._pixels
        first, left, right = letters[0], min(one.left for one in letters), max(one.right for one in letters)
        inset = min(0.15 * (right - left), 2)
        columns = [max(round((x - self._box.left) * scale), 0) for x in (left + inset, right - inset)]
        rows = [max(round((self._box.top - first.baseline - share * first.height) * scale), 0) for share in (0.45, 0)]
        patch = pixels[rows[0] : rows[1], columns[0] : columns[1]]
        if patch.size < 4 or patch.max() - patch.min() > notation.FAINTEST:
            return False
        # This machine may have no font for another script, and then draws nothing.
        font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(self._text_page.raw, first.number))
        return all(one.text < "\u0250" for one in letters) or raw.FPDFFont_GetIsEmbedded(font) == 1

    @cached_property
    def _pixels(self) -> tuple[Any, float]:
        scale = min(_LONGEST_SIDE / max(self._box.width, self._box.height, 1), 2)
        drawn = self._page.render(scale=scale, grayscale=True, draw_annots=False, may_draw_forms=False)
        return drawn.to_numpy().copy(), scale

    def _word(self, letters: list[Letter], usual: Letter, strikes: list[Box], *, level: bool) -> str:
        def is_struck(letter: Letter) -> bool:
            low, high = (letter.baseline + share * letter.height for share in (0.12, 0.45))
            return any(one.left < letter.centre < one.right and low < one.centre[1] < high for one in strikes)

        if len(letters) == 1 and letters[0].text < "\u0100" and "dings" in (family := self._font(letters[0].number)):
            return notation.in_font(letters[0].text, family)  # a tick box that some programs give as a letter
        runs = [(struck, list(run)) for struck, run in groupby(letters, is_struck)] if strikes else [(False, letters)]
        texts = ((struck, self._written(run, usual, level=level)) for struck, run in runs)
        return "".join(notation.struck(text) if struck else text for struck, text in texts)

    def _written(self, letters: list[Letter], usual: Letter, *, level: bool) -> str:
        def shift(letter: Letter) -> int:
            offset = letter.baseline - usual.baseline
            off_the_line = level and letter.height < 0.9 * usual.height and abs(offset) > 0.08 * usual.height
            return 0 if not off_the_line or not letter.text.isascii() else 1 if offset > 0 else -1

        if any(is_right_to_left(letter.text) for letter in letters):
            text = "".join(self._ligature(list(run)) for _, run in groupby(letters, lambda one: (one.left, one.right)))
            if _MISREAD_ARABIC.search(text):
                self.doubts.add("letters that cannot be read")
        else:
            scripts: dict[int, Callable[[str], str]] = {0: str, 1: notation.raised, -1: notation.lowered}
            text = "".join(scripts[way]("".join(one.text for one in run)) for way, run in groupby(letters, shift))
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium gives halves of a pair

    def _ligature(self, letters: list[Letter]) -> str:
        """The letters of one glyph. PDFium reverses them along with the line, but lam and alef join only one way."""
        text = "".join(letter.text for letter in letters)
        if len(text) == 2 and text[0] in _ALEFS and text[1] == _LAM:
            return text[::-1]
        if sum(map(str.isalpha, text)) > 1 and not (len(text) == 2 and text[0] == _LAM and text[1] in _ALEFS):
            self.doubts.add("letters that cannot be read")
        return text


def _begins_line(letter: Letter, last: Letter, *, ended: bool) -> bool:
    """PDFium ends a line after a superscript, and misses the end of a very short one."""
    height = max(last.height, letter.height, 1)
    if abs(last.baseline - letter.baseline) > 0.75 * height:
        return True
    return ended and not -0.2 * height < letter.left - last.right < height
