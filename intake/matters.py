"""One piece of finished work as a case: a Word redline, or a folder of what came in and what went out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from heldout.case import RubricPoint
from heldout.errors import BadInput
from heldout.wording import count, listed
from intake import draft as cells
from intake import earlier, versions
from intake.column_names import words_of
from intake.documents import open_word
from intake.draft import Draft
from intake.files import MEGABYTE, Unusable, entries, files_under, name_places, read_bytes, read_text
from intake.issues import ISSUE_WORDS, issues_in
from intake.options import ReadOptions
from intake.rubric_text import parse_rubric
from intake.word import WORD_SUFFIXES, Package, WordFile, authors_of, rubric_of

SENT_NOTE = "A note that the team sent"  # as a case's source, it marks an answer that a rubric can be drafted from
MAX_MATTER_BYTES = 500 * MEGABYTE

_RECEIVED = {"in", "input", "inputs", "received", "incoming", "inbox", "came in", "data room", "dataroom"}
_SENT = {
    "out",
    "output",
    "outputs",
    "sent",
    "outgoing",
    "outbox",
    "went out",
    "deliverable",
    "deliverables",
    "expected",
}
_NOTE_WORDS = {"sent", "note", "memo", "advice", "answer", "reply", "expected"}
_SETTINGS = ("tags.txt", "keep.txt", "redact.txt")


class WhoseChanges(BadInput):
    """A redline cannot be read until someone says which of its authors are ours."""

    def __init__(self, name: str, authors: set[str], ours: Sequence[str]) -> None:
        self.authors = sorted(authors)
        named = listed(map(repr, self.authors))
        self.finding = f"{name} has changes or comments by {named}{', and none of ours' if ours else ''}."
        super().__init__(f"{self.finding} Say who is on our side with --ours AUTHOR, or with `ours` in the suite.")


def _authors(path: Path) -> set[str]:
    return authors_of(Package(path.name, read_bytes(path))) if path.suffix.lower() in WORD_SUFFIXES else set()


def _is_redline(path: Path, options: ReadOptions) -> bool:
    """Whether we marked the file up. One that only others did is a document that came in."""
    if options.as_earlier:
        return open_redline(path, options) is not None
    return any(map(options.is_ours, _authors(path)))


def open_redline(path: Path, options: ReadOptions) -> WordFile | None:
    """Opens a Word document as our finished work, if it has tracked changes or comments. Any other file gives None."""
    if not (authors := _authors(path)):
        return None
    if options.as_earlier:
        document = earlier.word_file(Package(path.name, read_bytes(path)), with_margins=False)
    elif options.require_answers and not (any(map(options.is_ours, authors)) if options.ours else len(authors) == 1):
        raise WhoseChanges(path.name, authors, options.ours)
    else:
        document = open_word(path, options.encoding, options.is_ours)
    return document if document.is_redline else None


def add_redline(draft: Draft, redline: WordFile) -> None:
    """Adds a redline's rubric to a case. The caller adds the draft as received, which it may have already."""
    draft.rubric += rubric_of(redline)
    received = set(redline.as_received().split("\n"))
    draft.revised += [line for line in redline.as_it_stands().split("\n") if line not in received]
    # Authors are never copied, but a comment may address one or be signed.
    remarks = " ".join([*redline.comments.values(), *redline.their_comments])
    draft.redact += sorted(author for author in redline.authors if " " in author.strip() and author in remarks)
    draft.unread += redline.unread


def whose(redline: WordFile, options: ReadOptions) -> dict[str, str]:
    """What became of each author's changes, where some are not ours. It shows up a colleague who was not named."""
    if all(map(options.is_ours, redline.authors)):
        return {}
    uses = {True: "ours: the rubric", False: "not ours: part of the input"}
    return {f"changes by {author}": uses[options.is_ours(author)] for author in sorted(redline.authors)}


@dataclass
class Matter:
    """A folder of finished work: the files that came in, and those that went out."""

    folder: Path
    sent: list[Path]
    received: list[Path] = field(default_factory=list)


def _label(path: Path) -> str:
    """Without a number that only puts it in order, as in "02 Sent"."""
    return " ".join(word for word in words_of(path.stem if path.is_file() else path.name) if not word.isdigit())


def _is_named(path: Path, words: set[str]) -> bool:
    return not words.isdisjoint(_label(path).split())


def find_matter(folder: Path, options: ReadOptions) -> Matter | None:
    """Sorts a folder's files into what came in and what went out.

    None if it only gathers matters, redlines or tables.
    """
    found = [path for path in entries(folder) if path.name.lower() not in _SETTINGS]
    files = [path for path in found if path.is_file()]
    sent = [file for path in found if _label(path) in _SENT for file in files_under(path)]
    sent += [file for file in files if file not in sent and _is_named(file, {"rubric"})]
    if not any(_label(path) in _SENT for path in found):
        if any(_holds_cases(path, options) for path in found if path.is_dir() and _label(path) not in _RECEIVED):
            return None
        sent += _sent_among([file for file in files if file not in sent], len(found) - len(sent), options)
    if not sent:
        return None
    return Matter(folder, sent, [file for path in found for file in files_under(path) if file not in sent])


def _holds_cases(folder: Path, options: ReadOptions) -> bool:
    return any(_is_redline(file, options) for file in files_under(folder)) or find_matter(folder, options) is not None


def _sent_among(files: list[Path], neighbours: int, options: ReadOptions) -> list[Path]:
    """What went out, where no folder says so."""
    redlines = [file for file in files if _is_redline(file, options)]
    others = [file for file in files if file not in redlines]
    if len(redlines) > 1 or neighbours < 2:
        _ask_whose_rounds(redlines, options)
        return []
    is_all_markup = others and all(map(_authors, others)) and not options.as_earlier
    if is_all_markup and versions.shared_drafts(files, options.encoding) != files:
        return []  # separate redlines, some by a colleague who was not named
    issues = [file for file in files if file not in redlines and _is_named(file, ISSUE_WORDS)]
    notes = [file for file in files if file not in (*redlines, *issues) and _is_named(file, _NOTE_WORDS)]
    if len(notes) > 1:
        raise BadInput(
            f"{notes[0].parent.name}: cannot tell which of {listed((note.name for note in notes), 'and')} went out. "
            "Put what went out in a folder named `out`."
        )
    return redlines + issues + notes


def _ask_whose_rounds(redlines: list[Path], options: ReadOptions) -> None:
    """Each round of a negotiation may have one author, who would be taken for ours."""
    if options.ours or options.as_earlier or not options.require_answers:
        return
    if len(set[str]().union(*map(_authors, redlines))) > 1:
        rounds = versions.shared_drafts(redlines, options.encoding)
        if len(authors := set[str]().union(*map(_authors, rounds))) > 1:
            raise WhoseChanges(f"The draft in {name_places([file.name for file in rounds])}", authors, ())


def fill(draft: Draft, matter: Matter, options: ReadOptions, warnings: list[str]) -> dict[str, str]:
    """Fills a case from a matter's files, and returns what each was read as."""
    if sum(file.stat().st_size for file in (*matter.received, *matter.sent)) > MAX_MATTER_BYTES:
        raise Unusable(f"its files are over the limit of {MAX_MATTER_BYTES // MEGABYTE} MB. Leave some out.")
    _ask_whose_rounds([file for file in matter.sent if _authors(file)], options)
    texts: dict[Path, str] = {}
    ours = [file for file in matter.sent if _is_redline(file, options)]
    theirs = [file for file in matter.sent if ours and file not in ours and _authors(file) and not options.as_earlier]
    theirs = [file for file in theirs if file in versions.shared_drafts([file, *ours], options.encoding)]
    for file in (*matter.received, *theirs):  # their round may be filed beside our answer to it
        document = draft.document(file)
        texts[file] = document.text
        draft.attachments += document.attachments
    parts = {count(len(matter.received), "file"): "what came in"} if matter.received else {}
    # A note comes last, because it is the answer unless the suite wants a list of issues.
    for file in sorted(matter.sent, key=lambda file: not _is_named(file, ISSUE_WORDS)):
        name = file.relative_to(matter.folder).as_posix()
        if file in theirs:
            parts[name] = "not ours: what came in"
        elif redline := open_redline(file, options):
            if options.as_earlier:
                earlier.keep_one_draft(file, redline, texts)
            else:
                warnings += versions.keep_one_draft(file, redline, texts, options)
            add_redline(draft, redline)
            parts |= {name: "redline: its changes are the rubric", **whose(redline, options)}
        else:
            parts[name] = _add_sent(draft, file, options)
    written = {file: text for file, text in texts.items() if text}
    draft.documents += [f"# {_title(file)}\n\n{text}" if len(written) > 1 else text for file, text in written.items()]
    draft.matter = matter.folder.resolve().name
    _add_settings(draft, matter.folder, options.encoding)
    return parts


def _title(file: Path) -> str:
    """In words, so that the anonymiser sees the name in john_smith_lease.pdf."""
    return re.sub(r"_+|(?<=[^\W\d])-(?=[^\W\d])", " ", file.stem)


def _add_sent(draft: Draft, file: Path, options: ReadOptions) -> str:
    text = draft.document(file).text
    if not text:
        raise Unusable(f"{file.name} went out, but has no text that can be read. Save it as Word or text.")
    if _is_named(file, {"rubric"}):
        draft.rubric += parse_rubric("\n".join(line for line in text.splitlines() if not line.startswith("#")))
        return "rubric"
    if _is_named(file, ISSUE_WORDS):
        issues = issues_in(file, text, options)
        draft.rubric += [RubricPoint(text=f"Raise this issue: {issue}") for issue in issues]
        draft.expected = [*(draft.expected if isinstance(draft.expected, list) else []), *issues]
        return f"{count(len(issues), 'issue')} to find"
    if isinstance(draft.expected, list) and options.list_fields:
        return "not used"
    draft.expected = f"{draft.expected}\n\n{text}" if isinstance(draft.expected, str) else text
    draft.source = SENT_NOTE
    return "note: the expected answer"


def _add_settings(draft: Draft, folder: Path, encoding: str) -> None:
    settings = {
        path.stem.lower(): read_text(path, encoding) for path in entries(folder) if path.name.lower() in _SETTINGS
    }
    draft.tags += cells.tags(settings.get("tags"))
    draft.keep += cells.items(settings.get("keep"))
    draft.redact += cells.items(settings.get("redact"))
