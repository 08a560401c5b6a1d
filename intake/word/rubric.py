"""What a reviewer did to a draft, as the rubric that a model's review is held to."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from heldout.case import RubricPoint
from intake.word.markup import Paragraph, Piece, WordFile, after, before

_FEWEST_WORDS = 6
_MOST_WORDS = 80

_CONTEXT_PIECES = 200  # words and gaps in which to look for what an insertion follows
_DIGIT_GROUP = re.compile(r"[+(]?\d+\)?|\d{3,}[.,;]")

SUBSTANTIAL_WORDS = 12
MAX_LEAVE_ALONE_POINTS = 30  # the judge is paid for each, on every run
SPACING_WEIGHT = 0.1

_DECISIVE = re.compile(r"\[decisive\]|^decisive\b", re.IGNORECASE)


class Clauses:
    """Names a paragraph by enough of its opening words to tell it from the others."""

    def __init__(self, paragraphs: Iterable[Paragraph]) -> None:
        self._needed: dict[tuple[str, ...], int] = {}
        for neighbours in pairwise(sorted({_words(paragraph) for paragraph in paragraphs})):
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(*neighbours, strict=False))))
            for words in neighbours:
                self._needed[words] = max(self._needed.get(words, _FEWEST_WORDS), shared + 1)

    def name(self, paragraph: Paragraph) -> str:
        """The paragraph as a rubric names it: the clause beginning “3. Term”."""
        words = _words(paragraph)
        end = _safe_end(words, self._needed.get(words, _FEWEST_WORDS))
        return f"the clause {'beginning ' if end < len(words) else ''}“{' '.join(words[:end])}”"


def closing_words(text: str) -> str:
    """The last few words of a text, which show where an insertion goes."""
    backwards = text.split()[::-1]
    return " ".join(backwards[: _safe_end(backwards, _FEWEST_WORDS)][::-1])


def _words(paragraph: Paragraph) -> tuple[str, ...]:
    return tuple(before(paragraph.pieces).split())


def _safe_end(words: Sequence[str], fewest: int) -> int:
    """An excerpt stops at a plain word, because half a name or a number could slip past the anonymiser."""
    words = words[:_MOST_WORDS]
    ends = (number for number, word in enumerate(words, 1) if word.strip(".,;:").isalpha() and word.islower())
    return next((number for number in ends if number >= fewest), len(words))


@dataclass(repr=False)
class Change:
    """One thing that the reviewer did, with the comments that explain it."""

    place: str  # such as "In the clause beginning “3. Term”: "
    actions: list[str]
    comments: list[str]  # ids
    withdrawn: bool = False  # inserted by one hand and struck out by another
    only_spacing: bool = False


def comments_on(pieces: Sequence[Piece]) -> list[str]:
    """The ids of the comments on these pieces, each once."""
    return list(dict.fromkeys(key for piece in pieces for key in piece.comments))


def changes_in(paragraphs: Sequence[Paragraph], clauses: Clauses, where: str) -> list[Change]:
    """What the reviewer did to the paragraphs, in order. `where` places an addition that comes before them all."""
    changes: list[Change] = []
    arrivals = "".join(piece.text for one in paragraphs for piece in one.pieces if piece.moved and piece.inserted)
    written = [index for index, one in enumerate(paragraphs) if any(piece.text.strip() for piece in one.pieces)]
    for fate, group in groupby(written, lambda index: _fate(paragraphs[index])):
        run = list(group)
        if fate == "kept":
            for index in run:
                changes += _edits(
                    paragraphs[index], clauses, break_changed=bool(across_changed_break(paragraphs, index))
                )
            where = f"after {clauses.name(paragraphs[run[-1]])}"
        else:
            for block in _blocks([paragraphs[index] for index in run]):
                changes += _whole(fate, block, where, arrivals)
    return _merged(changes)


def _fate(paragraph: Paragraph) -> str:
    was, remains = before(paragraph.pieces).strip(), after(paragraph.pieces).strip()
    return "kept" if was and remains else "removed" if was else "added" if remains else "withdrawn"


def _blocks(run: list[Paragraph]) -> Iterator[list[Paragraph]]:
    """Neighbours that were added or removed together, such as a table, are one change until a new comment begins."""
    block: list[Paragraph] = []
    explained: set[str] = set()
    for paragraph in run:
        comments = set(comments_on(paragraph.pieces))
        if explained and comments - explained:
            yield block
            block, explained = [], set()
        block.append(paragraph)
        explained |= comments
    yield block


def _whole(fate: str, block: list[Paragraph], where: str, arrivals: str) -> list[Change]:
    pieces = [piece for paragraph in block for piece in paragraph.pieces]
    view = {"removed": before, "added": after}.get(fate, _everything)
    text = " / ".join(view(paragraph.pieces) for paragraph in block)
    comments = comments_on(pieces)
    moved = all(piece.moved for piece in pieces if piece.text.strip())
    if fate == "withdrawn":
        return [Change("", [f"Do not add “{text}”"], comments, withdrawn=True)]
    if fate == "added":
        action = (
            f"Move “{text}” so that it stands {where}" if moved else f"{where[0].upper()}{where[1:]}, add: “{text}”"
        )
        return [Change("", [action], comments)]
    if moved and all(piece.text in arrivals for piece in pieces):  # described where it arrives
        return [Change("", [f"Move “{text}”"], comments)] if comments else []
    return [Change("", [f"Delete the clause “{text}”"], comments)]


def _everything(pieces: Sequence[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def across_changed_break(paragraphs: Sequence[Paragraph], index: int) -> tuple[Paragraph, ...]:
    """This paragraph and the one that it was joined to or split from, if any. Other tracked marks change nothing."""
    mark = paragraphs[index].mark
    if mark.inserted == mark.deleted or _fate(paragraphs[index]) != "kept":
        return ()
    for later in range(index + 1, len(paragraphs)):
        following = paragraphs[later]
        if _fate(following) == "kept":
            return paragraphs[index], following
        if (following.mark.inserted, following.mark.deleted) != (mark.inserted, mark.deleted):
            break
    return ()


def _edits(paragraph: Paragraph, clauses: Clauses, *, break_changed: bool) -> list[Change]:
    if not break_changed and not any(piece.changed for piece in paragraph.pieces):
        return []
    pieces = _by_word(paragraph.pieces)
    place = f"In {clauses.name(paragraph)}: "
    spans = _edited_spans(pieces)
    changes = [_edit(place, pieces, start, end) for start, end in spans]
    if break_changed:
        action = "join it to the next paragraph" if paragraph.mark.deleted else "start a new paragraph after it"
        if not changes:
            return [Change(place, [action], comments_on(pieces), only_spacing=True)]
        changes[-1].actions.append(action)
    # A comment elsewhere in the paragraph explains the nearest change.
    placed = {key for change in changes for key in change.comments}
    for position, piece in enumerate(pieces if changes else []):
        for key in piece.comments:
            if key not in placed:
                distances = [min(abs(start - position), abs(end - position)) for start, end in spans]
                changes[distances.index(min(distances))].comments.append(key)
                placed.add(key)
    return changes


def _by_word(pieces: Sequence[Piece]) -> list[Piece]:
    """Unchanged text in words and gaps, so that a change to part of a word can take in the rest of it."""
    split: list[Piece] = []
    for piece in pieces:
        texts = [piece.text] if piece.changed or not piece.text else re.findall(r"\s+|\S+", piece.text)
        split += [Piece(text, piece.inserted, piece.deleted, piece.moved, piece.comments) for text in texts]
    return split


def _edited_spans(pieces: Sequence[Piece]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for index, piece in enumerate(pieces):
        if not (piece.changed and piece.text):
            continue
        start, end = index, index + 1
        reached = spans[-1][1] if spans else 0
        if not piece.text[0].isspace():
            while start > reached and _within_word(pieces[start - 1]):
                start -= 1
        if not piece.text[-1].isspace():
            while end < len(pieces) and _within_word(pieces[end]):
                end += 1
        if any(map(str.isdecimal, piece.text)):  # part of a number in groups could slip past the anonymiser
            while start - 2 >= reached and _is_next_group(pieces[start - 1], pieces[start - 2]):
                start -= 2
            while end + 1 < len(pieces) and _is_next_group(pieces[end], pieces[end + 1]):
                end += 2
        if spans and not _everything(pieces[reached:start]).strip():
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _within_word(piece: Piece) -> bool:
    return not piece.changed and (not piece.text or any(map(str.isalnum, piece.text)))


def _is_next_group(gap: Piece, word: Piece) -> bool:
    return gap.text == " " and not (gap.changed or word.changed) and bool(_DIGIT_GROUP.fullmatch(word.text))


def _edit(place: str, pieces: Sequence[Piece], start: int, end: int) -> Change:
    span = pieces[start:end]
    old, new = before(span), after(span)
    moved = all(piece.moved for piece in span if piece.changed)
    actions = (
        [_action(old, new, before(pieces[max(0, start - _CONTEXT_PIECES) : start]), moved=moved)] if old or new else []
    )
    if struck := _everything([piece for piece in span if piece.inserted and piece.deleted]):
        actions.append(f"do not add “{struck}”")
    return Change(
        place, actions, comments_on(span), withdrawn=old == new, only_spacing=old.split() == new.split() and not struck
    )


def _action(old: str, new: str, preceding: str, *, moved: bool) -> str:
    if old == new:
        return f"keep “{old}”"
    if old and new:
        return f"replace “{old}” with “{new}”"
    if old:
        return f"move “{old}” elsewhere" if moved else f"delete “{old}”"
    where = f"after “{closing_words(preceding)}”" if preceding.strip() else "at its start"
    return f"{'move in' if moved else 'insert'} “{new}” {where}"


def _merged(changes: list[Change]) -> list[Change]:
    """Changes to one clause that one comment explains are one point."""
    merged: list[Change] = []
    for change in changes:
        last = merged[-1] if merged else None
        if last and change.place and last.place == change.place and set(last.comments) & set(change.comments):
            last.actions += change.actions
            last.comments = list(dict.fromkeys(last.comments + change.comments))
            last.withdrawn &= change.withdrawn
            last.only_spacing &= change.only_spacing
        else:
            merged.append(change)
    return merged


def rubric_of(document: WordFile) -> list[RubricPoint]:
    """A point for each change and each other comment, then the clauses to leave alone."""
    paragraphs = document.paragraphs
    clauses = Clauses(paragraphs)
    changes = changes_in(document.body, clauses, "at the start")
    for margin in document.margins:
        changes += changes_in(margin, clauses, "in a note, header or footer")
    points = [_change_point(change, document.comments) for change in changes]
    explaining = {key for change in changes for key in change.comments}
    others = {key: comment for key, comment in document.comments.items() if key not in explaining}
    for paragraph in paragraphs:
        keys = comments_on(paragraph.pieces) if before(paragraph.pieces).strip() else []
        if remarks := [others.pop(key) for key in keys if key in others]:
            points.append(_comment_point(clauses.name(paragraph), remarks))
    points += [_comment_point("the draft", [remark]) for remark in others.values()]
    return points + _leave_alone(document.body, clauses, sum(point.weight for point in points if not point.leave_alone))


def described_changes(document: WordFile) -> list[str]:
    """Each change and comment as a sentence."""
    return [point.text for point in rubric_of(document) if not point.leave_alone]


def _change_point(change: Change, comments: dict[str, str]) -> RubricPoint:
    reasons = [comments[key] for key in change.comments if key in comments]
    return RubricPoint(
        text=f"{change.place}{'; '.join(change.actions)}." + (f" Reason: {' / '.join(reasons)}" if reasons else ""),
        weight=SPACING_WEIGHT if change.only_spacing and not reasons else 1,
        decisive=any(map(_DECISIVE.search, reasons)),
        leave_alone=change.withdrawn,
    )


def _comment_point(place: str, remarks: list[str]) -> RubricPoint:
    text = f"Raise a point on {place}. Comment: {' / '.join(remarks)}"
    return RubricPoint(text=text, decisive=any(map(_DECISIVE.search, remarks)))


def _leave_alone(body: list[Paragraph], clauses: Clauses, weight_of_changes: float) -> list[RubricPoint]:
    reshaped = {id(paragraph) for index in range(len(body)) for paragraph in across_changed_break(body, index)}
    lengths = {
        clauses.name(paragraph): words
        for paragraph in body
        if id(paragraph) not in reshaped and not any(piece.changed or piece.comments for piece in paragraph.pieces)
        if not paragraph.superseded and (words := len(before(paragraph.pieces).split())) >= SUBSTANTIAL_WORDS
    }
    longest = set(sorted(lengths, key=lambda name: -lengths[name])[:MAX_LEAVE_ALONE_POINTS])
    # Together they weigh about half as much as the changes at most, or a review that did nothing would score well.
    weight = min(1, max(0.01, round(weight_of_changes / 2 / max(len(longest), 1), 2)))
    return [
        RubricPoint(text=f"Leave {name} as it is.", leave_alone=True, weight=weight)
        for name in lengths
        if name in longest
    ]
