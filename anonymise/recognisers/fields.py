"""Values whose label stands apart from them: under a table's heading, or in a named column or field."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

import regex

from anonymise.recognisers.rules import Finder
from anonymise.spans import Span

_LINE = regex.compile(r"[^\n]+")
_CELLS = {delimiter: regex.compile(rf'(?<=^|[{delimiter}])(?:"[^"]*"|[^{delimiter}]*)') for delimiter in "\t|;,"}
_SPACES = "  "  # which line up the columns of a printed slip
_CELLS[_SPACES] = regex.compile(r"\S+(?: \S+)*")
_HEADING = regex.compile(r"""[ "]*[\p{L} ._#/'-]{2,40}[ "]*""")
_SAMPLES = ("31926819", "Sara Karimi", "ژیوار", "12/03/1984")  # which only a label would give away
_LONGEST_VALUE = 200


class Fields:
    """Shows each value to the recognisers beside its label, as JSON would have it."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._is_a_label = lru_cache(maxsize=1000)(self._labels_something)

    @cached_property
    def _samples(self) -> list[str]:
        return [sample for sample in _SAMPLES if not any(self._finder(sample))]

    def _labels_something(self, name: str) -> bool:
        return bool(_HEADING.fullmatch(name)) and any(any(self._beside(name, sample)) for sample in self._samples)

    def _beside(self, name: str, value: str) -> Iterator[Span]:
        label = f'"{name}": "'
        for span in self._finder(f'{label}{value}"'):
            if span.start >= len(label):
                yield span._replace(start=span.start - len(label), end=min(span.end - len(label), len(value)))

    def in_value(self, name: str, value: str) -> Iterator[Span]:
        """The identifiers in a value that its column's or field's name gives away."""
        if len(value) <= _LONGEST_VALUE and self._is_a_label(name):
            yield from self._beside(name, value)

    def in_tables(self, text: str) -> Iterator[Span]:
        """The identifiers in the cells of a text's tables that their headings give away."""
        delimiter, headings = "", list[str]()
        for line, following in pairwise([*_LINE.finditer(text), _LINE.match(" ")]):
            cells = list(_CELLS[delimiter].finditer(line[0])) if delimiter else []
            if cells and len(cells) == len(headings):
                for heading, cell in zip(headings, cells, strict=True):
                    value = cell[0].lstrip(' "')
                    offset = line.start() + cell.end() - len(value)
                    for span in self.in_value(heading, value.rstrip(' "')):
                        yield span._replace(start=offset + span.start, end=offset + span.end)
            else:
                delimiter, headings = self._headings(line[0], following[0])

    def _headings(self, line: str, following: str) -> tuple[str, list[str]]:
        delimiter = next((it for it in _CELLS if it in line), "")
        headings = [cell.strip(' "') for cell in _CELLS[delimiter].findall(line)] if delimiter else []
        has_a_row = len(headings) > 1 and len(_CELLS[delimiter].findall(following)) == len(headings)
        is_a_header = has_a_row and all(_HEADING.fullmatch(heading) for heading in headings if heading)
        if is_a_header and delimiter == _SPACES:  # on a form, a label's value is beside it and not below
            is_a_header = not any(any(self.in_value(label, value)) for label, value in pairwise(headings))
        return (delimiter, headings) if is_a_header and any(map(self._is_a_label, headings)) else ("", [])
