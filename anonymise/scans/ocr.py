"""Reading a page, and where on it each character stands. Nothing touches the disk or the network."""

import importlib.util
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from anonymise.scans.pages import Picture
from heldout.errors import BadInput

_TESSERACT_SECONDS = 300


class Area(NamedTuple):
    """A rectangle on a page, in pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, areas: Iterable["Area"]) -> "Area":
        """The smallest area that holds them all."""
        lefts, tops, rights, bottoms = zip(*areas, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    def overlap(self, other: "Area") -> float:
        """The share of the smaller of the two that both cover."""
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        smaller = min((it.right - it.left) * (it.bottom - it.top) for it in (self, other))
        return across * down / smaller if across > 0 and down > 0 else 0

    def holds_centre_of(self, other: "Area") -> bool:
        across, down = (other.left + other.right) / 2, (other.top + other.bottom) / 2
        return self.left <= across <= self.right and self.top <= down <= self.bottom


@dataclass(repr=False)
class PageText:
    """The text of a page, with the area of each character."""

    text: str = ""
    areas: list[Area | None] = field(default_factory=list)  # one for each character; spaces have none

    def add(self, text: str, area: Area | None = None) -> None:
        """Appends text that stands in one area."""
        self.text += text
        self.areas += [area] * len(text)

    def lines(self, start: int, end: int) -> Iterator[tuple[str, Area]]:
        """A stretch of the text line by line, each with its area."""
        for line in self.text[start:end].split("\n"):
            if areas := [area for area in self.areas[start : start + len(line)] if area]:
                yield line.strip(), Area.around(areas)
            start += len(line) + 1

    def under(self, box: Area) -> str:
        """The text that a box covers."""
        placed = zip(self.text, self.areas, strict=True)
        return " ".join("".join(it if area and box.holds_centre_of(area) else " " for it, area in placed).split())

    def outside(self, boxes: Sequence[Area]) -> str:
        """The text that no box covers."""
        placed = zip(self.text, self.areas, strict=True)
        return "".join(" " if area and any(box.holds_centre_of(area) for box in boxes) else it for it, area in placed)


Reader = Callable[[Picture], PageText]


def choose_reader(languages: str | None) -> Reader | None:
    """Tesseract where languages are named, or else RapidOCR, or else Tesseract in English, as in the Docker image.

    RapidOCR copes better with tilt and stamps, and only Tesseract reads Persian.
    """
    if languages:
        return partial(_tesseract, languages)
    if importlib.util.find_spec("rapidocr"):
        return _Rapid()
    return partial(_tesseract, "eng") if shutil.which("tesseract") else None


class _Rapid:
    def __init__(self) -> None:
        import rapidocr

        # Named outright, so that it never tries to download one.
        models = Path(rapidocr.__file__).parent / "models"
        paths = {
            f"{part}.model_path": str(max(models.glob(f"*_{part.lower()}*.onnx"))) for part in ("Det", "Cls", "Rec")
        }
        self._engine: Any = rapidocr.RapidOCR(params={"Global.log_level": "critical", **paths})

    def __call__(self, picture: Picture) -> PageText:
        result = self._engine(picture.image(), return_word_box=True, return_single_char_box=True)
        page = PageText()
        for line, characters in zip(result.txts or (), result.word_results, strict=False):
            rest = line
            for character, _, corners in characters:
                gap, _, rest = rest.partition(character)
                page.add(" " if gap else "")
                page.add(character, Area.around(Area(int(x), int(y), int(x), int(y)) for x, y in corners))
            page.add("\n")
        return page


def _tesseract(languages: str, picture: Picture) -> PageText:
    command = ["tesseract", "stdin", "stdout", "-l", languages, "tsv"]
    try:
        done = subprocess.run(command, input=picture.data, capture_output=True, check=True, timeout=_TESSERACT_SECONDS)
    except (OSError, subprocess.SubprocessError):
        done = None
    if not done or b"Failed loading language" in done.stderr:
        raise BadInput(
            f"Tesseract could not read a scan in {languages!r}. "
            "Install it with those languages, or name others in `anonymise.ocr_languages`."
        )
    rows = [row.split("\t") for row in done.stdout.decode().splitlines()[1:]]
    page = PageText()
    for _, line in groupby((row for row in rows if row[-1].strip()), key=lambda row: row[2:5]):
        for index, row in enumerate(line):
            left, top, width, height = map(int, row[6:10])
            page.add(" " if index else "")
            page.add(
                row[-1], Area(left, top - height // 4, left + width, top + height + height // 4)
            )  # its boxes are tight
        page.add("\n")
    return page
