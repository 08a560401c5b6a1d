"""What a page draws with lines and shapes: tick boxes, lines through words, marks and figures.

Ruling says nothing that the text lacks, and is passed over: the lines of a table, underlines, frames and shading.
"""

import ctypes
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Any, Literal, NamedTuple

from pypdfium2 import raw

from intake import notation
from intake.pdf.lines import Box, Line, place

# In points.
_THIN = 2.5
_SPECK = 4.5
_SMALLEST_BOX, _SMALLEST_RING, _LARGEST_BOX = 5, 6.5, 24
_LARGEST_MARK = 36

_MOST_SHAPES, _MOST_BOXES = 3_000, 600  # besides ruling; a page with more is a map or a plan
_TICKS = set("xX×✓✔✗✘✕✖●•■")
_Point = tuple[float, float]


class Shape(NamedTuple):
    """What was drawn without lifting the pen."""

    box: Box
    form: Literal["rule", "frame", "ring", "free"]  # a frame is a rectangle, with square or rounded corners
    outlined: bool
    fill: float | None  # how light it is, from 0 to 1
    points: int

    @property
    def is_white(self) -> bool:
        return not self.outlined and (self.fill or 0) > 0.95

    @property
    def is_box_sized(self) -> bool:
        smallest = _SMALLEST_RING if self.form == "ring" else _SMALLEST_BOX
        shorter, longer = sorted((self.box.width, self.box.height))
        return self.form in ("frame", "ring") and smallest <= shorter and longer <= min(_LARGEST_BOX, 1.5 * shorter)


def shapes_of(path: Any, matrix: Any) -> Iterator[Shape]:
    """The shapes in one of PDFium's path objects, placed on the page by the matrix."""
    fill_mode, stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill_mode, stroked)
    fill = _lightness(raw.FPDFPageObj_GetFillColor, path) if fill_mode.value else None
    outlined = bool(stroked.value) and _lightness(raw.FPDFPageObj_GetStrokeColor, path) is not None
    strokes: list[list[tuple[_Point, bool]]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(path) if outlined or fill is not None else 0):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if (kind := raw.FPDFPathSegment_GetType(segment)) == raw.FPDF_SEGMENT_MOVETO or not strokes:
            strokes.append([])
        strokes[-1].append((matrix.on_point(x.value, y.value), kind == raw.FPDF_SEGMENT_BEZIERTO))
    shapes = [_shape(stroke, outlined, fill) for stroke in strokes if len(stroke) > 1]
    if len(shapes) == 2 and fill is not None and _is_same_box(*shapes):  # an outline, made by filling between two
        shapes = [shapes[0]._replace(outlined=True, fill=None)]
    yield from shapes


def _lightness(getter: Any, path: Any) -> float | None:
    """None for a colour that is fully transparent."""
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    if not getter(path, red, green, blue, alpha):  # a pattern
        return 0.5
    return 1 - (1 - (red.value + green.value + blue.value) / 765) * alpha.value / 255 if alpha.value else None


def _shape(stroke: list[tuple[_Point, bool]], outlined: bool, fill: float | None) -> Shape:
    box, curves = Box.around(point for point, _ in stroke), sum(curved for _, curved in stroke) // 3
    straight = [(abs(b[0] - a[0]), abs(b[1] - a[1])) for (a, _), (b, curved) in pairwise(stroke) if not curved]
    is_square = all(min(step) < 0.6 for step in straight)
    is_closed = Box(*stroke[0][0], *stroke[0][0]).meets(Box(*stroke[-1][0], *stroke[-1][0]), 1)
    form: Literal["rule", "frame", "ring", "free"] = "free"
    if min(box.width, box.height) <= _THIN or max(box.width, box.height) <= _SPECK:
        form = "rule"
    elif is_square and not curves:
        form = "frame" if len(straight) > 2 else "rule"
    elif is_square and sum(map(sum, straight)) > (box.width + box.height) / 2:
        form = "frame" if is_closed else "rule"
    elif is_square and is_closed and curves in (4, 8):
        form = "ring"
    elif is_square and curves == 1 and max(box.width, box.height) < _LARGEST_BOX:  # a rounded corner
        form = "rule"
    return Shape(box, form, outlined, fill, len(stroke))


def _is_same_box(one: Shape, other: Shape) -> bool:
    closeness = min(_THIN, 0.15 * max(one.box.width, other.box.width))
    alike = all(abs(a - b) <= closeness for a, b in zip(one.box, other.box, strict=True))
    return alike and {one.form, other.form} <= {"frame", "ring"}


def strikes_among(shapes: Sequence[Shape]) -> list[Box]:
    """The level lines, any of which may run through words."""
    return [one.box for one in shapes if one.box.height <= _THIN < one.box.width and not one.is_white]


def uprights_among(shapes: Sequence[Shape]) -> list[Box]:
    """The upright lines and the sides of frames, any of which may part a table's columns."""
    frames = [one.box for one in shapes if one.form == "frame" and one.outlined and not one.is_box_sized]
    sides = [box._replace(left=x, right=x) for box in frames for x in (box.left, box.right)]
    return [*sides, *(one.box for one in shapes if one.box.width <= _THIN < one.box.height)]


@dataclass(repr=False)
class Drawings:
    """What a page's shapes come to."""

    doubts: set[str] = field(default_factory=set)  # why the page must be seen
    unread: Counter[str] = field(default_factory=Counter)


def read_drawings(shapes: Sequence[Shape], lines: list[Line], fields: Sequence[Box], body: Box) -> Drawings:
    """Writes the tick boxes into the lines, and judges the rest. `body` is the page without its head and foot."""
    found, drawn = Drawings(), [one for one in shapes if one.form != "rule"]
    small = [one for one in drawn if one.form != "frame" or one.is_box_sized]
    squares = [*(one for one in small if one.is_box_sized), *_ruled_boxes(shapes)]
    if len(small) > _MOST_SHAPES or len(squares) > _MOST_BOXES:
        return Drawings({"a figure"})
    words = [box for line in lines if line.level for _, box in line.places()]
    boxes = _write_tick_boxes(squares, shapes, lines, fields, found)

    marks = [one for one in small if one.form == "free" or (one.form == "ring" and _is_mark(one, words))]
    marks = [one for one in marks if not one.is_white and not any(box.holds(one.box.centre) for box in boxes)]
    for box, parts in _gathered(marks):
        is_small = len(parts) <= 3 and max(box.width, box.height) <= _LARGEST_MARK
        is_bullet = not parts[0].outlined and sum(one.points for one in parts) <= 4
        in_a_line = any(line.level and box.bottom - 4 <= line.baseline <= box.top for line in lines)
        # A logo is filled, or stands in the head or foot. A tick by hand is a stroke, and may stand anywhere.
        by_hand = all(one.fill is None for one in parts)
        if is_small and in_a_line and not is_bullet and (by_hand or body.holds(box.centre)):
            found.doubts.add("drawn marks")
        elif any(one.outlined for one in parts) and body.meets(box) and any(map(box.meets, words)):
            found.doubts.add("drawn marks" if len(parts) <= 3 else "a figure")
        else:
            found.unread["drawing"] += not (is_small and is_bullet)

    blocks = [one for one in drawn if one.form == "frame" and one.fill is not None and one.fill < 0.85]
    empty = [one for one in blocks[:_MOST_BOXES] if not any(one.box.holds(word.centre) for word in words)]
    blacked = [one for one in empty if not one.fill and 7 < one.box.height < _LARGEST_BOX and not one.is_box_sized]
    found.unread["blacked-out passage"] = sum(
        body.meets(one.box) and one.box.width < 0.9 * body.width for one in blacked
    )
    if _are_bars([one.box for one in empty if one not in blacked]):
        found.doubts.add("a figure")
    return found


def _is_mark(ring: Shape, words: Sequence[Box]) -> bool:
    """A small ring is a bullet or a box, unless it was drawn round something."""
    return not ring.is_box_sized if ring.box.width > _LARGEST_BOX else ring.outlined and any(map(ring.box.meets, words))


def _ruled_boxes(shapes: Sequence[Shape]) -> Iterator[Shape]:
    """Small squares that were drawn as four lines."""
    rules = [one.box for one in shapes if one.form == "rule" and not one.is_white]
    short = [one for one in rules if _SMALLEST_BOX <= max(one.width, one.height) <= _LARGEST_BOX]
    by_start: dict[tuple[int, int], list[Box]] = defaultdict(list)
    for rule in short:
        by_start[round(rule.left / 2), round(rule.bottom / 2)].append(rule)

    def starting_at(x: float, y: float, *, level: bool) -> Iterator[Box]:
        near = product(range(round(x / 2) - 1, round(x / 2) + 2), range(round(y / 2) - 1, round(y / 2) + 2))
        return (one for key in near for one in by_start.get(key, ())[:8] if (one.width > one.height) == level)

    for foot in (one for one in short if one.width > one.height):
        for side in starting_at(foot.left, foot.bottom, level=False):
            others = starting_at(foot.right, foot.bottom, level=False), starting_at(foot.left, side.top, level=True)
            onward = starting_at(foot.right, foot.bottom, level=True), starting_at(foot.left, side.top, level=False)
            if all(map(any, others)) and not any(map(any, onward)):  # as the lines of an empty cell do
                yield Shape(foot.joined(side), "frame", True, None, 5)


def _write_tick_boxes(
    squares: Sequence[Shape], shapes: Sequence[Shape], lines: list[Line], fields: Sequence[Box], found: Drawings
) -> list[Box]:
    """Puts a sign in the text for each box or ring that is there to be ticked, and returns their places."""
    boxes: list[Box] = []
    by_height: dict[int, list[Shape]] = defaultdict(list)
    for one in (one for one in (*shapes, *squares) if max(one.box.width, one.box.height) <= _LARGEST_MARK):
        by_height[int(one.box.centre[1] // _LARGEST_BOX)].append(one)
    for shape in sorted(squares, key=lambda one: -one.box.width):
        box = shape.box
        if any(other.holds(box.centre) for other in (*boxes, *fields)):
            continue
        rows = range(int(box.bottom // _LARGEST_BOX), int(box.top // _LARGEST_BOX) + 1)
        near = [one for row in rows for one in by_height[row] if box.meets(one.box) and box.holds(one.box.centre)]
        inside = [one for one in near if _is_tick(one, box)]
        layers = [one for one in near if _is_same_box(one, shape)]
        is_outlined, fill = any(one.outlined for one in layers), [one.fill for one in layers if one.fill is not None]
        beside = [line for line in lines if line.level and box.bottom - 3 <= line.baseline <= box.top - 2]
        typed = [(line, word) for line in beside for word, at in line.places() if at.meets(box, -1)]
        # One that is only filled is a bullet, and one with words in it is a cell of a table.
        if not (beside and (is_outlined or inside)) or any(word.text not in _TICKS for _, word in typed):
            continue
        for line, word in typed:
            line.words[line.words.index(word)] = word._replace(text=notation.TICKED)
        if not typed:
            is_ticked = any(not one.is_white or fill for one in inside) or (bool(fill) and fill[-1] < 0.5)
            place(lines, notation.TICKED if is_ticked else notation.UNTICKED, box)
            found.doubts.update(["tick boxes ticked by drawing"] * is_ticked)
        boxes.append(box)
    return boxes


def _is_tick(shape: Shape, box: Box) -> bool:
    """Whether a shape in a box is a tick, a cross or a dot, and no part of the box's own outline or ground."""
    if shape.form == "free":
        return True
    size = max(shape.box.width, shape.box.height) / box.width
    is_central = all(abs(a - b) < 0.2 * box.width for a, b in zip(shape.box.centre, box.centre, strict=True))
    return is_central and 0.2 < size < 0.8 and not shape.is_white and (shape.fill is not None or shape.form == "rule")


def _gathered(shapes: Sequence[Shape]) -> list[tuple[Box, list[Shape]]]:
    """Shapes that touch or nearly touch are one drawing."""
    drawings: list[tuple[Box, list[Shape]]] = []
    for shape in shapes:
        box, parts, apart = shape.box, [shape], []
        for other, its_parts in drawings:
            if other.meets(shape.box, 3):
                box, parts = box.joined(other), its_parts + parts
            else:
                apart.append((other, its_parts))
        drawings = [*apart, (box, parts)]
    return drawings


def _are_bars(blocks: Sequence[Box]) -> bool:
    """Whether three or more are equally thick, rise from one line, and differ in length, as in a chart."""
    lengths: dict[tuple[str, int, int], set[int]] = defaultdict(set)
    for box in blocks:
        lengths["upright", round(box.bottom), round(box.width)].add(round(box.height))
        lengths["level", round(box.left), round(box.height)].add(round(box.width))
    return any(len(group) >= 3 for group in lengths.values())
