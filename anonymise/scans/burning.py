"""Painting over a box, and writing its surrogate there."""

import importlib.util
from collections.abc import Iterable
from pathlib import Path

import regex
from PIL import Image, ImageDraw, ImageFont, ImageOps, ImageStat, features

from anonymise.scans.ocr import Area
from anonymise.scans.pages import Picture
from heldout.errors import BadInput

_RIGHT_TO_LEFT = regex.compile(r"[\p{Arabic}\p{Hebrew}]")
_DRAWN_AT = 64  # pixels; the lettering is then scaled to its box
_FILL = 0.72  # of the box's height


def burn(picture: Picture, boxes: Iterable[tuple[Area, str]]) -> Picture:
    """A box with no surrogate is painted black."""
    original, image = picture.image(), picture.image()
    lettered = []
    for area, surrogate in boxes:
        paper = tuple(ImageStat.Stat(original.crop(area)).median) if surrogate else (0, 0, 0)
        image.paste(paper, area)
        lettered += [(area, surrogate, "black" if sum(paper) > 300 else "white")] if surrogate else []
    for area, surrogate, ink in lettered:  # after all the painting, since neighbouring boxes overlap
        _write(image, area, surrogate, ink)
    return Picture.of(image, picture.format)


def _write(image: Image.Image, area: Area, text: str, ink: str) -> None:
    is_right_to_left = bool(_RIGHT_TO_LEFT.search(text))
    if is_right_to_left and not features.check("raqm"):
        raise BadInput("Writing Persian or Arabic on a scan needs the FriBiDi library. Install it (libfribidi0).")
    font = ImageFont.truetype(_font_file(), _DRAWN_AT)
    lettering = Image.new("L", (int(font.getlength(text)) + _DRAWN_AT // 4, sum(font.getmetrics())))
    ImageDraw.Draw(lettering).text((_DRAWN_AT // 8, 0), text, fill=255, font=font)
    width, height = area.right - area.left, area.bottom - area.top
    tall = max(1, round(height * _FILL))
    wide = max(1, min(width, round(lettering.width * tall / lettering.height)))
    fitted = ImageOps.autocontrast(lettering.resize((wide, tall), Image.Resampling.LANCZOS))
    image.paste(ink, (area.right - wide if is_right_to_left else area.left, area.top + (height - tall) // 2), fitted)


def _font_file() -> Path:
    """Matplotlib ships a font with Latin, Greek, Cyrillic and Arabic letters. Importing it would be slow."""
    package = importlib.util.find_spec("matplotlib")
    assert package
    assert package.origin
    return Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
