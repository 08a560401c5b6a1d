"""The items in a list of issues that went out, without the title, headings and prose round them."""

import re
from itertools import groupby, pairwise
from pathlib import Path

from intake import draft as cells
from intake.column_names import same_name, words_of
from intake.documents import open_word
from intake.notation import standing
from intake.options import ReadOptions
from intake.tables import TABLE_SUFFIXES, read_any_table
from intake.tables.table import as_text
from intake.word import WORD_SUFFIXES
from intake.word.markup import Paragraph, after

ISSUE_WORDS = {"issues", "findings"}

_COLUMNS = ("issue", "finding")
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)])\s+")
_LONGEST_TITLE = 10  # words


def issues_in(file: Path, text: str, options: ReadOptions) -> list[str]:
    """The issues in a file whose text has been read: one for each entry, row, item of a list, or else line."""
    suffix = file.suffix.lower()
    if suffix in (".json", ".yaml", ".yml") and isinstance(listing := cells.unpacked(text), list):
        return [" — ".join(map(as_text, one.values())) if isinstance(one, dict) else as_text(one) for one in listing]
    if suffix in TABLE_SUFFIXES and not _BULLET.match(text):
        table = read_any_table(
            file, file.name, lambda name: bool(same_name(name, _COLUMNS)), options.encoding, None, options.as_earlier
        )
        columns = [column] if (column := table.find("issue") or table.find("finding")) else table.columns
        return [issue for row in table.rows if (issue := " — ".join(filter(None, map(row.text, columns))))]
    if suffix in WORD_SUFFIXES and not options.as_earlier:
        return _in_word(open_word(file, options.encoding, lambda author: False).body)
    return _in_lines(text.splitlines(), untitled=options.as_earlier, as_earlier=options.as_earlier)


def _in_lines(lines: list[str], *, untitled: bool = False, as_earlier: bool = False) -> list[str]:
    lines = [line for line in lines if not line.startswith("#")]
    if any(map(_BULLET.match, lines)):
        # An item runs to the next bullet or blank line. Prose round the list is no issue.
        items = re.split(rf"(?m)^{_BULLET.pattern}", "\n".join(lines))[1:]
        return [" ".join(re.split(r"\n\s*\n", item)[0].split()) for item in items if item.strip()]
    lines = lines if untitled else _below_title(lines)
    lines = lines if as_earlier else [line for line in lines if not line.rstrip().endswith(":")]  # those lead in
    return [line.strip() for line in lines if not set(words_of(line)) <= {*ISSUE_WORDS, "list", "of", "key"}]


def _below_title(lines: list[str]) -> list[str]:
    """A title is short, is no sentence, and names the list, is underlined, stands apart or tops sentences."""
    blocks = [list(block) for filled, block in groupby(lines, lambda line: bool(words_of(line))) if filled]
    if not blocks or not _could_be_title(blocks[0][0]):
        return lines
    first, rest = blocks[0], [line for block in blocks[1:] for line in block]
    named = not ISSUE_WORDS.isdisjoint(words_of(first[0])) or first[0].rstrip().endswith(":") or first[0].isupper()
    stands_apart = bool(rest) and len(first) <= 3 and all(map(_could_be_title, first))
    if stands_apart and (named or (len(blocks) == 2 and len(rest) > len(first))):
        return rest
    below = [*first[1:], *rest]
    tops_sentences = len(below) > 1 and all(line.rstrip().endswith((".", "?", ":")) for line in below)
    return below if below and (named or tops_sentences) else lines


def _could_be_title(line: str) -> bool:
    return len(line.split()) <= _LONGEST_TITLE and not line.rstrip().endswith((".", "?"))


def _text(paragraph: Paragraph) -> str:
    return " ".join(standing(after(paragraph.pieces)).split())


def _in_word(body: list[Paragraph]) -> list[str]:
    written = [one for one in body if _text(one)]
    if rows := _in_table(body):
        return rows
    numbered = [one for one in written if one.number_after]
    if items := [one for one in numbered if not one.heading]:
        top = min(one.level for one in items)
        issues: list[str] = []
        for item in items:  # a point under an item is part of it
            issues.append(f"{issues.pop()} {_text(item)}" if item.level > top and issues else _text(item))
        return issues
    if numbered:
        return list(map(_text, numbered))
    if any(_BULLET.match(_text(one)) for one in written):
        return _in_lines([line for one in written for line in (_text(one), "")])
    is_tabled = 2 * sum(len(_text(one)) for one in written if one.in_table) > sum(map(len, map(_text, written)))
    if is_tabled and any(one.ends_cell for one in body) and (rows := _in_table(body, named_only=False)):
        return rows
    # A heading with one paragraph under it is that paragraph's first words.
    rows = [f"{_text(one)}: {_text(text)}" for one, text in pairwise(written) if one.heading and not text.heading]
    if len(rows) > 1 and len(rows) == sum(not one.heading for one in written):
        return rows
    plain = [one for one in written if not one.heading and not (one.bold and _could_be_title(_text(one)))]
    return _in_lines([_text(one) for one in plain or written], untitled=0 < len(plain) < len(written))


def _in_table(body: list[Paragraph], *, named_only: bool = True) -> list[str]:
    """The column of issues in each table that has one. Where none is named so, it is the fullest."""
    issues = []
    for _, table in (group for group in groupby(body, lambda one: one.in_table) if group[0]):
        text = "".join(_text(one) + ("\t" if one.ends_cell else "\n" if one.ends_row else " ") for one in table)
        header, *rows = (row.split("\t") for row in text.split("\n"))
        wanted = {*_COLUMNS, *ISSUE_WORDS}
        named = (index for index, name in enumerate(header) if not named_only or wanted & set(words_of(name)))
        columns = [[row[index].strip() for row in rows if len(row) > index and row[index].strip()] for index in named]
        issues += max(columns, key=lambda column: sum(map(len, column)), default=[])  # not "Issue no."
    return issues
