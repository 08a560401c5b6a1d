"""The grading modal. Every word of a case goes in as plain text."""

from collections.abc import Sequence
from itertools import zip_longest

from bot.blocks import (
    SECTION_LENGTH,
    Block,
    Modal,
    actions,
    button,
    choice,
    context,
    divider,
    passage,
    rich_text,
    section,
    text_input,
)
from bot.text import clip, join, link, markup, pages, person
from heldout.case import Side
from heldout.grading.dispute import Question
from heldout.grading.excerpts import Excerpt
from heldout.grading.sheet import Sheet, describe_background, field_names, labels
from heldout.wording import count

TITLE = "Grade"
READING = "reading"  # in a modal's state, after the id, while its reader goes through the disagreements

_PAGE_LENGTH = 6000
_MOST_FIELDS, _MOST_LABEL_TEXT = 50, 20_000  # what a modal holds beside a page
_LONGEST_LABEL = 2000
_MOST_EXCERPTS = 20
_MOST_VOICES = 12
_STYLES = {"kept": "", "removed": "strike", "added": "bold"}


def sheet_modal(
    sheet: Sheet, page: int | None, scans: Sequence[str] | None, *, reading: bool = False, lead: Sequence[Block] = ()
) -> Modal:
    """Lays out a sheet with the fields for a grade: the points in doubt with their excerpts, or a page of the whole.

    `scans` holds an address for each attachment, or is None where the service has no public one.
    """
    focused = page is None and bool(sheet.excerpts) and sheet.may_grade and _fits(sheet.questions, _MOST_EXCERPTS)
    side = "Sealed case: keep it out of messages and prompts." if sheet.side == Side.SEALED else "Open case."
    blocks = [*lead, context(f"{sheet.suite}, dispute {sheet.dispute}. {side}"), *_scan_blocks(sheet, page, scans)]
    if not focused:
        all_pages = paged(sheet.passages)
        page = min(max(page or 0, 0), len(all_pages) - 1)
        blocks += [*all_pages[page], *_pager(page, len(all_pages)), divider()]
    blocks += background_blocks(sheet)

    state = f"{sheet.dispute} {READING}" if reading else sheet.dispute
    onwards = button("Next", "disagreements", sheet.suite) if reading else button("Next", "grade_next")
    if sheet.report:
        onwards = button("Review the reference", "reference", sheet.dispute)
    if not sheet.may_grade:
        return Modal(TITLE, [*blocks, actions(onwards)], state=state)
    ways_out = [onwards] if sheet.mine else [button("Skip", "grade_skip"), button("Not my area", "grade_skip", "case")]
    ways_out.append(button("The reference is wrong", "grade_report"))
    if not _fits(sheet.questions, _MOST_FIELDS):
        notice = section(f"This rubric is too long for Slack. Run `heldout grade --dispute {sheet.dispute}`.")
        return Modal(TITLE, [*blocks, notice, actions(*ways_out)], state=state)
    if sheet.excerpts:
        other_view = button("Whole text", "grade_page", "0") if focused else button("Points only", "grade_page")
        ways_out.insert(0, other_view)
    blocks += [section("The graders differ. As a custodian, your grade breaks the tie.")] * sheet.breaks_tie
    said = sheet.mine.comment if sheet.mine else sheet.draft.get("comment", "")
    comment = text_input("comment", "Comment", initial=said, multiline=True, optional=True)
    blocks += [*_fields(sheet, sheet.excerpts if focused else ()), _sent_as_entered(comment), actions(*ways_out)]
    submit = "Correct my grade" if sheet.mine and not sheet.breaks_tie else "Submit"
    return Modal(TITLE, blocks, form="grade", submit=submit, state=state, subject=sheet.dispute)


def background_blocks(sheet: Sheet) -> list[Block]:
    """What the machine and the other graders said, where the sheet may show it."""
    if not sheet.background:
        return []
    graders = {grade.grader for grade in sheet.background.history}
    voices = describe_background(sheet.background)
    if len(voices) > _MOST_VOICES:
        voices = [*voices[:2], ("…", "`heldout grade` shows the earlier grades."), *voices[3 - _MOST_VOICES :]]
    return [
        block
        for who, said in voices
        for block in (context(person(who) if who in graders else who), rich_text((clip(said, 1500), "")))
    ]


def paged(passages: Sequence[tuple[str, str]]) -> list[list[Block]]:
    """Splits headed texts into pages of blocks, dropping nothing."""
    found: list[list[Block]] = [[]]
    room = _PAGE_LENGTH
    for heading, text in passages:
        for place, piece in enumerate(pages(text, SECTION_LENGTH)):
            turned = len(piece) > room
            if turned:
                found.append([])
                room = _PAGE_LENGTH
            if turned or not place:
                found[-1].append(section(markup("*{}*{}", heading, " (continued)" if place else "")))
            found[-1] += passage(piece)
            room -= len(piece)
    return found


def _pager(page: int, total: int) -> list[Block]:
    turns = [("Previous page", page - 1), ("Next page", page + 1)] + [("Last page", total - 1)] * (page + 2 < total)
    buttons = [button(label, "grade_page", str(to)) for label, to in turns if 0 <= to < total]
    return [context(f"Page {page + 1} of {total}"), actions(*buttons)] if buttons else []


def _scan_blocks(sheet: Sheet, page: int | None, scans: Sequence[str] | None) -> list[Block]:
    if not sheet.attachments:
        return []
    if scans is None:
        has = count(len(sheet.attachments), "scan")
        return [
            section(f"This case has {has}, which Slack cannot show. Run `heldout grade --dispute {sheet.dispute}`.")
        ]
    links = [link(address, f"Open scan {number}") for number, address in enumerate(scans, 1)]
    blocks = [section(join(links[start : start + 10], "  ·  ")) for start in range(0, len(links), 10)]
    renew = button("New links", "grade_page", "" if page is None else str(page))
    return [*blocks, section("Each link works once, within five minutes.", renew)]


def _fields(sheet: Sheet, excerpts: Sequence[Excerpt]) -> list[Block]:
    blocks, by_point = [], {one.number: one for one in excerpts}
    for asked in sheet.questions:
        names = field_names(sheet.questions, asked)
        given = sheet.mine.answers[asked.capability] if sheet.mine else ()
        chosen = sheet.draft | {name: "pass" if met else "fail" for name, met in zip(names, given, strict=False)}
        blocks += [section(markup("*{}*, point by point", asked.capability))] * bool(asked.points and not excerpts)
        for name, label, number in zip_longest(names, labels(asked), asked.numbers):
            options = {"pass": "Met", "fail": "Missed"} if number else {"pass": "Pass", "fail": "Fail"}
            blocks += [divider(), _excerpt_block(by_point[number])] if number in by_point else []
            if len(label) > _LONGEST_LABEL:  # such as a whole clause to add
                blocks += passage(label)
                label = f"Point {number}" if number else asked.capability
            blocks.append(_sent_as_entered(choice(name, label, options, initial=chosen.get(name))))
    return blocks


def _sent_as_entered(field: Block) -> Block:
    """So that a half-done form can be kept: when a modal is closed, Slack does not say what was in it."""
    if field["element"]["type"] == "plain_text_input":
        on_each_key = {"dispatch_action_config": {"trigger_actions_on": ["on_character_entered"]}}
        field = field | {"element": field["element"] | on_each_key}
    return field | {"dispatch_action": True}


def _excerpt_block(excerpt: Excerpt) -> Block:
    spans: list[tuple[str, str]] = []
    for heading, text in excerpt.parts:
        spans += [("\n\n" * bool(spans), ""), (f"{heading}\n", "italic")]
        spans += [(words, _STYLES[change]) for words, change in text]
    return rich_text(*spans)


def _fits(questions: Sequence[Question], most: int) -> bool:
    lengths = [len(label) for asked in questions for label in labels(asked)]
    return len(lengths) + len(questions) <= most and sum(lengths) <= _MOST_LABEL_TEXT
