"""From what a person put in Slack's form to an anonymised case. The bot is handed this, as its importer."""

import re
import threading
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import JsonValue

from anonymise.anonymiser import Lists
from anonymise.changes import Outcome
from anonymise.scans.boxes import Page, Scans, pages_of
from anonymise.scans.ocr import choose_reader
from app.importing import anonymising
from app.importing.detector import Detector
from app.importing.preparing import doubts_about, incoming_of, problems_with
from bot.uploads import Entry, Preview, Upload
from heldout.case import Case
from heldout.config import Suite
from heldout.errors import BadInput
from heldout.wording import listed
from intake import ReadOptions, Row, read_cases
from intake.column_names import same_name
from intake.columns import Role, Use
from intake.draft import Draft, items, unpacked
from intake.files import Unusable
from intake.matters import WhoseChanges
from intake.rows import fill
from intake.word import WORD_SUFFIXES

_ORIGIN = "Slack's form"
_ONE_AT_A_TIME = threading.Lock()  # each takes a core and the name model, and the service has other work
_NO_OCR = (
    "No text could be read on its scan, so nothing there can be covered from Slack. Store it unchanged if you may, "
    "or cover it by hand with `heldout contribute`."
)
_LAYOUT = {
    "answer": Use(Role.ANSWER),
    "rubric": Use(Role.RUBRIC),
    "tags": Use(Role.TAGS),
    "matter": Use(Role.MATTER),
}


def preview(suite: Suite, entry: Entry, extra: Detector | None) -> Preview:
    """Reads an entry as one case, checks it against the suite, and anonymises it. Nothing is kept."""
    with _ONE_AT_A_TIME:
        remarks: list[str] = []
        case = _case(suite, entry, remarks)
        if problems := problems_with(case, suite):
            raise BadInput(_sentence(problems[0]))
        remarks += map(_sentence, doubts_about(case, suite))
        if case.attachments and entry.scans == "unchanged":
            return Preview(incoming_of(case, case, case), remarks=(*remarks, "It will be marked as not anonymised."))
        return _anonymised(case, suite, Lists(items(entry.keep), items(entry.redact, ",;")), remarks, extra)


def _sentence(clause: str) -> str:
    return clause[:1].upper() + clause[1:]


def _case(suite: Suite, entry: Entry, remarks: list[str]) -> Case:
    options = ReadOptions(require_answers=False, ours=tuple(items(entry.ours))).informed_by(suite)
    # The readers take paths. The folder is private, and gone as soon as they have read it.
    with TemporaryDirectory(prefix="heldout-upload-") as folder:
        draft = Draft(listed(one.name for one in entry.files) or _ORIGIN, Path(folder), options.encoding)
        try:
            for number, upload in enumerate(entry.files):
                _add_file(draft, upload, Path(folder, str(number)), options, remarks)
            _add_input(draft, entry.input, [name for name in options.prompt_variables if name != "input"])
            answer: JsonValue = {**_by_name(entry.answer, options.fields)} or unpacked(entry.answer)
            if len(options.fields) == 1 and answer and not isinstance(answer, dict):
                answer = {options.fields[0]: answer}
            cells: dict[str, JsonValue] = {
                "answer": answer,
                "rubric": entry.rubric,
                "tags": entry.tags,
                "matter": entry.matter,
            }
            fill(draft, Row(_ORIGIN, cells), _LAYOUT, options, typed=True)
            if not (draft.expected is not None or draft.rubric):
                raise Unusable("give the right answer or some points, or upload a redline.")
            if not (any(draft.inputs.values()) or draft.documents or draft.attachments):
                raise Unusable("type what the model is given, or upload it.")
            remarks += draft.unread
            return draft.finish(require_answer=True)
        except Unusable as problem:
            raise BadInput(_sentence(str(problem))) from None
        except WhoseChanges as question:
            authors = listed(question.authors, "or")
            raise BadInput(f"{question.finding} Say at the foot of this form which are ours: {authors}.") from None
        except BadInput as problem:
            raise BadInput(re.sub(rf"{re.escape(folder)}/\d+/", "", str(problem))) from None


def _add_file(draft: Draft, upload: Upload, folder: Path, options: ReadOptions, remarks: list[str]) -> None:
    folder.mkdir()
    path = folder / (re.sub(r"[/\\\0]", "_", upload.name)[-60:].lstrip(".") or "file")
    path.write_bytes(upload.data)
    if path.suffix.lower() not in WORD_SUFFIXES:
        draft.include(draft.document(path))
        return
    reading = read_cases([path], options)  # which makes a redline's changes a rubric
    remarks += reading.warnings
    for case in reading.cases:
        draft.documents.append(case.input)
        draft.attachments += case.attachments
        draft.rubric += case.rubric
        draft.redact += case.redact
        draft.revised += [case.revised] if case.revised else []


def _add_input(draft: Draft, text: str, variables: Sequence[str]) -> None:
    if len(variables) < 2:
        draft.inputs[variables[0] if variables else "input"] = text
    elif (named := _by_name(text, variables)).keys() == set(variables):
        draft.inputs |= named
    else:
        raise Unusable(
            f"this suite's prompt takes {listed(variables)}. Start a line for each, as in “{variables[0]}: …”."
        )


def _by_name(text: str, names: Sequence[str]) -> dict[str, str]:
    """The values in lines such as "net pay: 120". Nothing if the text does not start with one."""
    found: dict[str, str] = {}
    for line in text.splitlines():
        label, colon, value = line.partition(":")
        if colon and not label.startswith("{") and (name := same_name(label, names)) and name not in found:
            found[name] = value
        elif found:
            found[next(reversed(found))] += f"\n{line}"
        else:
            break
    return {name: value.strip() for name, value in found.items()}


def _anonymised(case: Case, suite: Suite, lists: Lists, remarks: list[str], extra: Detector | None) -> Preview:
    pages = list(pages_of([case], choose_reader(suite.anonymise.ocr_languages))) if case.attachments else []
    anonymiser = anonymising.read([case], suite.anonymise, pages, extra)
    if pages:
        scans = Scans(pages, anonymiser, lists)
        (outcome,) = scans.finish(scans.suggested)
    else:
        (outcome,) = anonymiser.anonymise(lists)
    replaced = {one.original: one.surrogate for change in outcome.changes for one in change.replacements}
    remarks += [f"{line}." for line in anonymising.doubts([outcome])]
    remarks += anonymising.warnings([outcome])
    return Preview(
        incoming_of(case, outcome.case, outcome.case),
        replaced=tuple(replaced.items()),
        scanned=tuple(_as_covered(page, outcome) for page in pages),
        remarks=tuple(remarks),
        problem=_problem(outcome) if all(page.text.text.strip() for page in pages) else _NO_OCR,
    )


def _problem(outcome: Outcome) -> str | None:
    """It names the term, since only the person who gave the case sees their form."""
    if not outcome.problem:
        return None
    reason = re.sub(r"under `keep`.*", "at the foot of this form", outcome.problem)
    return f"{_sentence(reason)}.{anonymising.term_of(outcome)}"


def _as_covered(page: Page, outcome: Outcome) -> str:
    return next((change.text for change in outcome.changes if change.original == page.text.text), page.text.text)
