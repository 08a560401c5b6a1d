"""From suggested boxes, through a person's corrections, to cases with surrogates burnt in."""

import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, groupby
from pathlib import Path
from typing import Literal

import regex
from PIL import Image, ImageDraw, ImageFont, ImageOps, ImageStat, features
from pydantic import Field

from anonymise.anonymiser import Anonymiser, Lists
from anonymise.changes import Outcome
from anonymise.folding import WORD, fold, key
from anonymise.scans import answers
from anonymise.scans.ocr import Area, PageText, Reader
from anonymise.scans.pages import Picture, pictures_of, rebuilt
from anonymise.spans import Kind
from anonymise.terms import Terms, is_short, present
from heldout.case import Case, matter_digest
from heldout.errors import BadInput, Refused
from heldout.sealed import Confidential
from heldout.wording import listed

_RIGHT_TO_LEFT = regex.compile(r"[\p{Arabic}\p{Hebrew}]")
_FIGURE = regex.compile(r"\d")
_DRAWN_AT = 64  # pixels; the lettering is then scaled to its box
_FILL = 0.66  # of the box's height
_MOST_NAMED = 5
_MOST_OVERLAP = 0.4  # neighbouring lines share their margins, where nothing is written


def burn(picture: Picture, boxes: Iterable[tuple[Area, str]]) -> Picture:
    """Paints over each box and writes its surrogate there. A box with no surrogate is painted black."""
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
    # Digits and capitals use little of a line's height, and would come out too small to read.
    _, top, _, bottom = lettering.getbbox() or (0, 0, 0, 0)
    spare = max(0, _DRAWN_AT * 2 // 3 - (bottom - top)) // 2
    lettering = lettering.crop((0, top - spare - 2, lettering.width, bottom + spare + 2))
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


class Box(Confidential):
    """An area of a page to cover."""

    area: Area
    reads: str = Field(default="", max_length=300)  # what is under it; with nothing, it is painted black
    # What the person said when asked whether this box may change an expected answer.
    answer: Literal["change", "keep"] | None = None


@dataclass(frozen=True, repr=False)
class Page:
    """One page of one case's attachment, with what OCR read on it."""

    case: int
    attachment: int
    picture: Picture
    text: PageText

    def clip(self, area: Area) -> Area:
        """The part of an area that lies on the page, which is at least one pixel."""
        left, top = min(max(area.left, 0), self.picture.width - 1), min(max(area.top, 0), self.picture.height - 1)
        right, bottom = min(area.right, self.picture.width), min(area.bottom, self.picture.height)
        return Area(left, top, max(right, left + 1), max(bottom, top + 1))


def pages_of(cases: Sequence[Case], reader: Reader | None) -> Iterator[Page]:
    """Every page of the cases' attachments, read by OCR where there is a reader."""
    for index, case in enumerate(cases):
        for number, attachment in enumerate(case.attachments):
            for picture in pictures_of(attachment, case.origin):
                yield Page(index, number, picture, reader(picture) if reader else PageText())


def texts_by_case(pages: Sequence[Page]) -> dict[int, list[str]]:
    """The text of each page, by its case's index."""
    texts: dict[int, list[str]] = {}
    for page in pages:
        texts.setdefault(page.case, []).append(page.text.text)
    return texts


@dataclass(frozen=True, repr=False)
class Covered:
    """What a person's boxes come to. The scans in these cases are still the originals."""

    outcomes: list[Outcome]  # by case
    written: list[list[str]]  # by page and box: what is burnt in
    undecided: list[list[bool]]  # by page and box: it would change an expected answer, and nobody has said if it may
    problems: list[str | None]  # by case: why it cannot be sealed yet, which may quote it


class Scans:
    """The pages of one import, with the boxes suggested for them.

    Every list of boxes here has an entry for each page, in order.
    """

    def __init__(self, pages: Sequence[Page], anonymiser: Anonymiser, lists: Lists) -> None:
        self.pages, self._anonymiser, self._lists = pages, anonymiser, lists
        self.accepted = anonymiser.anonymise(lists)  # as the person saw them at the terminal
        self._matters = [matter_digest(it.original.matter) for it in self.accepted]
        self.suggested = [list(_suggest(page, self.accepted[page.case])) for page in pages]

    def cover(self, boxes: Sequence[Sequence[Box]], wanted: int | None = None) -> Covered:
        """Works out the text of every case and of every box. No answer changes further unless a person says so.

        With the index of a `wanted` case, what it gives for the others is incomplete.
        """
        if wanted is not None:
            matter = self._matter_of(wanted)
            boxes = [
                own if page.case in matter else suggested
                for page, own, suggested in zip(self.pages, boxes, self.suggested, strict=True)
            ]
        outcomes = self._anonymised(boxes)
        undecided = [
            [self._is_undecided(number, box, outcomes) for box in on_page] for number, on_page in enumerate(boxes)
        ]
        if any(map(any, undecided)):
            boxes = [
                [box.model_copy(update={"answer": "keep"}) if asks else box for box, asks in zip(*page, strict=True)]
                for page in zip(boxes, undecided, strict=True)
            ]
            outcomes = self._anonymised(boxes)
        written = [
            [_lettering(box, outcomes[page.case]) for box in on_page] if wanted in (None, page.case) else []
            for page, on_page in zip(self.pages, boxes, strict=True)
        ]
        problems: list[str | None] = [
            f"{it.problem} (“{it.cause.term}”)" if it.cause else it.problem for it in outcomes
        ]
        for index, pages in groupby(zip(self.pages, written, undecided, strict=True), key=lambda it: it[0].case):
            _, texts, asking = zip(*pages, strict=True)
            if wanted not in (None, index):
                continue
            if any(map(any, asking)):
                problems[index] = "a box covers part of an expected answer. Say whether the answer should change"
            elif not problems[index] and (missing := answers.not_shown(outcomes[index], chain(*texts))):
                problems[index] = (
                    f"its expected answer replaces {listed(missing)}, but no box says the same, so no model could read "
                    "the new answer. Draw or correct a box, and type the words as the answer spells them"
                )
        return Covered(outcomes, written, undecided, problems)

    def _anonymised(self, boxes: Sequence[Sequence[Box]]) -> list[Outcome]:
        decisions, outcomes = self._decisions(boxes), list(self.accepted)
        for indexes in {tuple(self._matter_of(index)) for index, it in decisions.items() if it.keep or it.redact}:
            lists = [self._lists, *(decisions[index] for index in indexes if index in decisions)]
            for index, outcome in self._anonymiser.anonymise_matter(list(indexes), lists).items():
                outcomes[index] = outcome
        return outcomes

    def _is_own(self, number: int, box: Box) -> bool:
        return bool(_key(box)) and all(box.reads != it.reads for it in self.suggested[number])

    def _is_undecided(self, number: int, box: Box, outcomes: Sequence[Outcome]) -> bool:
        """A term is redacted throughout its matter, so the answer may be another case's."""
        if box.answer or not self._is_own(number, box):
            return False
        index = self.pages[number].case
        return bool(answers.untouched_within(box.reads, self.accepted[index])) or any(
            answers.is_changed_by(box.reads, self.accepted[other], outcomes[other]) for other in self._matter_of(index)
        )

    def _matter_of(self, index: int) -> list[int]:
        matter = self._matters[index]
        return [other for other, its in enumerate(self._matters) if its == matter] if matter else [index]

    def _decisions(self, boxes: Sequence[Sequence[Box]]) -> dict[int, Lists]:
        """What a person boxed is redacted in the case's text too. What they uncovered is kept there too."""
        added: dict[int, list[str]] = {}
        uncovered: dict[int, list[str]] = {}
        boxed: set[tuple[int, str]] = set()
        for number, (page, suggested, confirmed) in enumerate(zip(self.pages, self.suggested, boxes, strict=True)):
            terms = added.setdefault(page.case, [])
            for box in (it for it in confirmed if it.answer != "keep" and self._is_own(number, it)):
                terms += _new_terms(box.reads, [self.accepted[index] for index in self._matter_of(page.case)])
                terms += answers.untouched_within(box.reads, self.accepted[page.case]) if box.answer else ()
            removed = [it for it in suggested if not any(box.area.holds_centre_of(it.area) for box in confirmed)]
            uncovered.setdefault(page.case, []).extend(box.reads for box in removed)
            boxed |= {(page.case, _key(box)) for box in confirmed}
        return {
            index: Lists([term for term in uncovered[index] if (index, key(fold(term))) not in boxed], added[index])
            for index in added
        }

    def warnings(self, number: int, boxes: Sequence[Sequence[Box]], covered: Covered) -> Iterator[str]:
        """What a person should look at on a page, though it does not stop the sealing. It may quote the case."""
        page, numbered = self.pages[number], list(enumerate(boxes[number], 1))
        for (first, one), (second, other) in combinations(numbered, 2):
            if (_key(one) or _key(other)) and one.area.overlap(other.area) > _MOST_OVERLAP:
                yield f"Boxes {first} and {second} overlap, so one is painted over the other. Move or remove one."
        if left := answers.still_shown(
            covered.outcomes[page.case], page.text.outside([box.area for box in boxes[number]])
        ):
            yield f"The case replaces {listed(left[:_MOST_NAMED])}, which can still be read here. Is a box missing?"
        visible = [
            text
            for it, on_page, written in zip(self.pages, boxes, covered.written, strict=True)
            if it.case == page.case
            for text in (it.text.outside([box.area for box in on_page]), *written)
        ]
        # OCR reads little handwriting, so it cannot say what is under a black box, nor under figures that it misread.
        unsure = [
            (place, box) for place, box in numbered if not _key(box) or (not box.answer and self._is_own(number, box))
        ]
        for answer in answers.not_in(covered.outcomes[page.case], visible):
            has_figures = key(fold(answer)).isdecimal()
            if hiding := [place for place, box in numbered if present([answer], [page.text.under(box.area)])[0]]:
                yield f"Box {hiding[0]} hides the expected “{answer}”, and no model could read it elsewhere."
            elif over := [
                str(it) for it, box in unsure if not _key(box) or (has_figures and _FIGURE.search(box.reads))
            ]:
                yield f"OCR did not find the expected “{answer}”. Is it under box {listed(over, 'or')}?"

    def burnt(self, number: int, boxes: Sequence[Box], written: Sequence[str]) -> Picture:
        """One page with these boxes burnt in."""
        page = self.pages[number]
        return burn(page.picture, zip((page.clip(box.area) for box in boxes), written, strict=True))

    def finish(self, boxes: Sequence[Sequence[Box]]) -> list[Outcome]:
        """The finished cases, with their scans rebuilt and the boxes burnt in. Refuses while a case has a problem."""
        covered = self.cover(boxes)
        for index, problem in enumerate(covered.problems):
            if problem:
                raise Refused(f"{self._anonymiser.name_of(index)}: {problem}.")
        outcomes = covered.outcomes
        pictures: dict[tuple[int, int], list[Picture]] = {}
        for number, page in enumerate(self.pages):
            picture = self.burnt(number, boxes[number], covered.written[number])
            pictures.setdefault((page.case, page.attachment), []).append(picture)
        for index, outcome in enumerate(outcomes):
            attachments = tuple(rebuilt(it, pictures[index, n]) for n, it in enumerate(outcome.case.attachments))
            outcomes[index] = replace(outcome, case=outcome.case.model_copy(update={"attachments": attachments}))
        return outcomes


def _key(box: Box) -> str:
    return key(fold(box.reads))


def _new_terms(reads: str, accepted: Sequence[Outcome]) -> list[str]:
    """What a box adds to the terms to redact. A correction of what is already replaced adds nothing.

    Words that a surrogate keeps, such as the "Road" of an address, are left out: they would count as surviving there.
    """
    changes = [change for outcome in accepted for change in outcome.changes]
    replacements = [it for change in changes for it in change.replacements if not it.is_copied]
    if any(any(Terms([key(fold(reads))]).find(fold(it.original))) for it in replacements):
        return []
    kept = {
        key(old)
        for it in replacements
        for old, new in zip(WORD.findall(fold(it.original)), WORD.findall(fold(it.surrogate)), strict=False)
        if old == new and old.isalpha() and len(old) > 1
    }
    runs = groupby(WORD.findall(fold(reads)), key=lambda word: key(word) in kept)
    parts = [(is_kept, " ".join(words)) for is_kept, words in runs]
    if not any(is_kept for is_kept, _ in parts):
        return [reads]
    return [part for is_kept, part in parts if not is_kept and not is_short(part)]


def _suggest(page: Page, outcome: Outcome) -> Iterator[Box]:
    change = next((it for it in outcome.changes if it.original == page.text.text), None)
    for replacement in change.replacements if change else ():
        for line, (left, top, right, bottom) in page.text.lines(replacement.start, replacement.end):
            margin = max(2, (bottom - top) // 8)  # OCR's boxes can cut the edges of letters
            yield Box(area=page.clip(Area(left - margin, top, right + margin, bottom)), reads=line[:300])


def _lettering(box: Box, outcome: Outcome) -> str:
    """What to write in a box. Part of an identifier, such as one line of an address, is replaced as the whole is."""
    if not (wanted := _key(box)):
        return ""
    if box.answer == "keep":
        return answers.with_known_surrogates(box.reads, outcome)
    replacements = [it for change in outcome.changes for it in change.replacements if it.kind is not Kind.TERM]
    wholes = [it for it in replacements if wanted in key(fold(it.original))]
    kind = min(wholes, key=lambda it: len(it.original)).kind if wholes else Kind.TERM
    return answers.in_agreement(box.reads, outcome.cover(box.reads, kind), outcome)
