"""Word documents and their tracked changes."""

from intake.word.markup import WORD_SUFFIXES, WordFile, read_word
from intake.word.rubric import rubric_of

__all__ = ["WORD_SUFFIXES", "WordFile", "read_word", "rubric_of"]
