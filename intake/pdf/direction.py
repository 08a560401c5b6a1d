"""A line with Persian, Arabic or Hebrew in it, in the order that it is read.

Programs draw such letters in any order, and PDFium turns some words round and not others, so only their places count.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from intake.pdf.lines import Letter, is_right_to_left

# Unicode's classes, a letter each: Latin, right to left, digit, separator in a number, hyphen, sign after a number.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "s", "ES": "h", "ET": "t"}
# What runs against its line, as met in going along the line.
_IN_RIGHT_TO_LEFT = re.compile(r"(?:t?D[Ds ]*)?L(?:[^R]*L)?D*|t?D(?:s?D)*")
_IN_LEFT_TO_RIGHT = re.compile(r"R(?:[^L]*R)?")
_BRACKETS = ("()", "[]", "{}", "«»")
_GAP, _WIDE_GAP = 0.16, 0.28  # of a letter's height: what is a space where a line draws none, and anywhere


class _Glyph(NamedTuple):
    letters: list[Letter]  # none for a space
    word: int = -1  # as PDFium divided the line

    @property
    def kind(self) -> str:
        return _CLASSES.get(unicodedata.bidirectional(self.letters[0].text), "o") if self.letters else " "


def in_reading_order(words: list[list[Letter]], spaces: Sequence[Letter]) -> list[list[Letter]]:
    """A level line's words. Any other line than one with letters that run from right to left is left as it is."""
    if not any(is_right_to_left(one.text) for word in words for one in word):
        return words
    glyphs = _spaced(_glyphs(words), [one.centre for one in spaces if one.right > one.left])
    kinds = Counter(glyph.kind for glyph in glyphs)
    backwards = 2 * kinds["R"] >= kinds["L"]  # such scripts write few vowels
    glyphs = glyphs[::-1] if backwards else glyphs
    # A hyphen holds a number together in Hebrew, and parts two numbers in Arabic script.
    is_arabic = any(unicodedata.bidirectional(one.text) == "AL" for word in words for one in word)
    line = "".join(one.kind for one in glyphs).replace("h", "o" if is_arabic else "s")
    for run in (_IN_RIGHT_TO_LEFT if backwards else _IN_LEFT_TO_RIGHT).finditer(line):
        start, end = run.span()
        glyphs[start:end] = glyphs[start:end][::-1]
        if not backwards:  # which turned its numbers round too
            for number in re.finditer(r"D(?:s?D)+", line[start:end][::-1]):
                digits = slice(start + number.start(), start + number.end())
                glyphs[digits] = glyphs[digits][::-1]
    groups = (group for is_word, group in groupby(glyphs, lambda one: bool(one.letters)) if is_word)
    return [_bracketed([letter for glyph in group for letter in glyph.letters]) for group in groups]


def _glyphs(words: list[list[Letter]]) -> list[_Glyph]:
    """From left to right. The letters of a ligature share a box, and a vowel mark goes with the letter under it."""
    glyphs, marks = [], []
    for number, word in enumerate(words):
        marks += [one for one in word if unicodedata.combining(one.text)]
        letters = (one for one in word if not unicodedata.combining(one.text))
        glyphs += [_Glyph(list(group), number) for _, group in groupby(letters, lambda one: (one.left, one.right))]
    for mark in marks:
        min(glyphs, key=lambda glyph: abs(glyph.letters[0].centre - mark.centre)).letters.append(mark)
    return sorted(glyphs, key=lambda glyph: glyph.letters[0].centre)


def _spaced(glyphs: list[_Glyph], spaces: list[float]) -> list[_Glyph]:
    height, spaced = median(glyph.letters[0].height for glyph in glyphs), glyphs[:1]
    for earlier, later in pairwise(glyphs):
        left, right = earlier.letters[0], later.letters[0]
        is_apart = right.left - left.right > (_WIDE_GAP if spaces or earlier.word == later.word else _GAP) * height
        # Some programs give a joined letter the box of its ink alone.
        is_joined = earlier.word == later.word and earlier.kind == later.kind == "R"
        if (is_apart and not is_joined) or any(left.centre < space < right.centre for space in spaces):
            spaced.append(_Glyph([]))
        spaced.append(later)
    return spaced


def _bracketed(word: list[Letter]) -> list[Letter]:
    """Brackets may be stored as they look or as they are read. One before a word opens, and one after it closes."""
    written = [index for index, letter in enumerate(word) if letter.text.isalnum()]
    for index, letter in enumerate(word):
        pair = next((pair for pair in _BRACKETS if letter.text in pair), None)
        if pair and written and not written[0] < index < written[-1]:
            word[index] = letter._replace(text=pair[index > written[0]])
    return word
