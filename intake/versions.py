"""Which of a matter's files are versions of the draft that we marked up, so that the input holds it once."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from intake.documents import open_word
from intake.options import ReadOptions
from intake.word import WORD_SUFFIXES, WordFile
from intake.word.markup import after, bare_words, before, has_changes
from intake.word.rubric import described_changes

# The share of pairs of words that two versions have in common. Markup says that a file is a draft, so less will do.
_ALIKE, _ALIKE_WITH_MARKUP = 0.8, 0.5


class _Version(NamedTuple):
    """A file's words, with all its tracked changes accepted and with all rejected."""

    words: str
    first: str
    file: WordFile | None = None

    @property
    def is_marked(self) -> bool:
        return self.words != self.first


def _version(path: Path, text: str, encoding: str) -> _Version:
    if path.suffix.lower() not in WORD_SUFFIXES:
        return _Version(words := bare_words(text), words)
    file = open_word(path, encoding, lambda author: True)
    return _Version(file.wording(accepted=True), file.wording(accepted=False), file)


def shared_drafts(files: list[Path], encoding: str) -> list[Path]:
    """The marked-up files that are rounds of one document: the same as another, before or after its changes."""
    wordings = {file: set(_version(file, "", encoding)[:2]) for file in files}
    return [file for file, mine in wordings.items() if sum(not mine.isdisjoint(one) for one in wordings.values()) > 1]


def keep_one_draft(file: Path, redline: WordFile, texts: dict[Path, str], options: ReadOptions) -> list[str]:
    """Leaves the draft in `texts` once, as we received it, and says what became of its other versions.

    An earlier one would contradict it, and a later one would give the answer away.
    """
    wording, warnings = redline.wording(accepted=False), []
    versions = {path: _version(path, text, options.encoding) for path, text in texts.items()}
    is_only_ours = all(map(options.is_ours, redline.authors))
    first = wording if is_only_ours else _version(file, "", options.encoding).first
    for path, relation in _other_rounds(redline, first, versions).items():
        warnings.append(f"Passed over {path.name}: it is {file.name} {relation}.")
        del texts[path], versions[path]

    copies = [path for path, one in versions.items() if wording in one.words]
    for path in copies:
        # Only the notes, headers or footers may differ, and those of a clean copy would have our changes.
        if (
            versions[path].file
            and versions[path].words == wording
            and has_changes(redline.paragraphs[len(redline.body) :])
        ):
            texts[path] = redline.as_received()
    draft = copies[0] if copies else None
    proposals: list[str] = []
    for path in _alike(wording, {path: one for path, one in versions.items() if path not in copies}):
        one = versions[path]
        if not draft and (is_only_ours or one.first == wording) and _stands_in(redline, one.words):
            warnings.append(
                f"{path.name} is taken as the draft, though it differs from {file.name} where we changed nothing."
            )
            standing = {bare_words(after(its.pieces)) for its in one.file.body} if one.file else one.words
            for paragraph in redline.body:
                paragraph.superseded = bare_words(before(paragraph.pieces)) not in standing
            draft = path
        elif one.file and one.is_marked and (one.first in (wording, first) or not copies):
            proposals += described_changes(one.file) if one.first == wording else []
            kept = ", but for its changes" * (one.first == wording)
            warnings.append(f"Passed over {path.name}{kept}: it is another version of {file.name}.")
            del texts[path]
        else:
            warnings.append(
                f"{path.name} is much like {file.name}, and the input has both. Remove it if it is a version."
            )
    if not draft:
        texts[draft := file.with_name(f"Draft {len(texts) + 1}")] = redline.as_received()
    remarks = [*redline.their_comments, *(f"The other side proposes: {change}" for change in proposals)]
    texts[draft] = "\n".join([texts[draft], *(line for line in remarks if line not in texts[draft])])
    return warnings


def _other_rounds(redline: WordFile, first: str, versions: dict[Path, _Version]) -> dict[Path, str]:
    """The files that lead to the draft or follow from our changes, each with how."""
    wording = redline.wording(accepted=False)
    earlier, later = {wording, first}, {redline.wording(accepted=True)} - {wording}
    for _ in versions:
        later |= {one.words for one in versions.values() if one.first in later} - earlier
        earlier |= {one.first for one in versions.values() if one.words in earlier} - later
    relations = dict.fromkeys(earlier, "before the other side's changes") | dict.fromkeys(
        later, "with our changes made"
    )
    return {path: relations[one.words] for path, one in versions.items() if one.words in relations.keys() - {wording}}


def _alike(wording: str, versions: dict[Path, _Version]) -> list[Path]:
    """Those that are much like the draft, the likest first."""
    pairs = set(pairwise(wording.split()))

    def likeness(words: str) -> float:
        its_pairs = set(pairwise(words.split()))
        return len(pairs & its_pairs) / max(len(pairs | its_pairs), 1)

    shares = {path: 1 if one.first == wording else likeness(one.words) for path, one in versions.items()}
    alike = (
        path for path, one in versions.items() if shares[path] >= (_ALIKE_WITH_MARKUP if one.is_marked else _ALIKE)
    )
    return sorted(alike, key=lambda path: -shares[path])


def _stands_in(redline: WordFile, words: str) -> bool:
    """Whether each paragraph that we changed or commented on is in another version, so that the rubric fits it."""
    touched = (one for one in redline.paragraphs if any(piece.changed or piece.comments for piece in one.pieces))
    return all(bare_words(before(one.pieces)) in words for one in touched)
