"""The few lines that a grader needs for one point: its clause, and what the output makes of it."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

from heldout.case import Case, RubricPoint
from heldout.checks.clauses import Alignment
from heldout.grading.dispute import Question
from heldout.sealed import Confidential

Span = tuple[str, Literal["kept", "removed", "added"]]

_SHORT_CASE = 250  # words that can be read whole
_MOST_WORDS = 55  # of a clause, and of what the output says of it
_MOST_CHARACTERS = 1200  # for scripts without spaces
_CONTEXT = 10  # words on each side of a change
_MARKS = {"kept": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


class Excerpt(Confidential):
    """What to read for one point of a rubric."""

    number: int
    parts: tuple[tuple[str, tuple[Span, ...]], ...]  # each with its heading


def excerpts_for(questions: Sequence[Question], case: Case, output: str) -> tuple[Excerpt, ...]:
    """An excerpt for each point that is asked. There are none where the whole text is needed, or is short anyway."""
    points = {number: point.text for asked in questions for number, point in asked.numbered}
    if any(asked.whole for asked in questions):
        return ()
    alignment = Alignment(case.text, output)
    if len(f"{case.text} {output}".split()) <= _SHORT_CASE and not all(map(alignment.clause_of, points.values())):
        return ()
    return tuple(
        Excerpt(number=number, parts=tuple(_parts(alignment, text, output))) for number, text in points.items()
    )


def briefly(asked: Question, case: Case) -> Question:
    """The question with any long paragraph that a point quotes from the input cut to its first words."""
    long = [line.strip() for line in case.text.splitlines() if len(line.split()) > 2 * _CONTEXT]

    def cut(point: RubricPoint) -> RubricPoint:
        text = point.text
        for line in (line for line in long if line in point.text):
            text = text.replace(line, " ".join([*line.split()[:_CONTEXT], "…"]))
        return point.model_copy(update={"text": text})

    return asked.model_copy(update={"points": tuple(map(cut, asked.points))})


def as_text(excerpt: Excerpt) -> str:
    """The excerpt where there is no formatting, with changes marked as [-removed-] and {+added+}."""
    marked = ((heading, (_MARKS[change].format(text) for text, change in spans)) for heading, spans in excerpt.parts)
    return "\n".join(f"{heading}: {''.join(spans)}" for heading, spans in marked)


def _parts(alignment: Alignment, point: str, output: str) -> Iterator[tuple[str, tuple[Span, ...]]]:
    clause, passages = alignment.clause_of(point), alignment.passages_on(point)
    rewritten = [one for one in passages if clause and one.rewrites == clause.place]
    if clause and rewritten:
        yield "The clause, with the output's changes", tuple(_changes(clause.text, rewritten[0].text))
    elif clause and (instead := alignment.in_place_of(clause)) is not None:
        yield "The clause, which the output leaves out", ((_around(clause.text, point), "removed"),)
        if said := instead or "\n".join(one.text for one in passages):
            yield (
                "In its place" if instead else "The output says",
                ((_around(said, point), "added" if instead else "kept"),),
            )
        return
    elif clause:
        unchanged = ", which the output repeats unchanged" * alignment.repeats(clause)
        yield f"The clause{unchanged}", ((_around(clause.text, point), "kept"),)
    if said := "\n".join(one.text for one in passages if one not in rewritten[:1]):
        yield "The output says", ((_around(said, point), "kept"),)
    elif not rewritten and len(output.split()) <= _MOST_WORDS:
        yield "The whole output", ((_around(output, point) or "(empty)", "kept"),)
    elif not rewritten and not (clause and alignment.repeats(clause)):
        if nearest := alignment.nearest_to(point):
            yield "The output's nearest passage", ((_around(nearest.text, point), "kept"),)
        yield "The output", (("No passage is plainly on this. Look in the whole text before you fail it.", "kept"),)


def _changes(old: str, new: str) -> Iterator[Span]:
    before, after = old.split(), new.split()
    for change, start, end, new_start, new_end in _stretches(before, after):
        words = before[start:end]
        if change == "equal":
            cut = [*words[:_CONTEXT], "…", *words[-_CONTEXT:]]
            yield " ".join(cut if len(cut) < len(words) else words) + " ", "kept"
            continue
        if words:
            yield from ((" ".join(words), "removed"), (" ", "kept"))
        if new_end > new_start:
            yield from ((" ".join(after[new_start:new_end]), "added"), (" ", "kept"))


def _stretches(before: list[str], after: list[str]) -> list[tuple[str, int, int, int, int]]:
    """The runs of words that are kept or changed. One word kept by chance does not split a change in two."""
    found: list[tuple[str, int, int, int, int]] = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change != "equal" and len(found) > 1 and found[-1][2] - found[-1][1] == 1:
            found[-2:] = [("replace", found[-2][1], end, found[-2][3], new_end)]
        else:
            found.append((change, start, end, new_start, new_end))
    return found


def _around(text: str, point: str) -> str:
    """A long text is cut to the words around the last that the point quotes from it, or else to its beginning."""
    words = re.findall(r"\S+\s*", text)
    found = [text.find(quote) for quote in re.findall("“([^“”]+)”", point) if quote in text]
    middle = len(text[: found[-1]].split()) if found else 0
    start = max(min(middle - _MOST_WORDS // 3, len(words) - _MOST_WORDS), 0)
    shown = "".join(words[start : start + _MOST_WORDS]).strip()
    is_cut = start + _MOST_WORDS < len(words) or len(shown) > _MOST_CHARACTERS
    return f"{'… ' * bool(start)}{shown[:_MOST_CHARACTERS]}{' …' * is_cut}"
