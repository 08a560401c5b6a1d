"""Reading a Word file whole: its body, notes, headers, footers and comments, and whose changes are whose."""

from collections.abc import Callable, Iterable

from heldout.errors import BadInput
from heldout.wording import count
from intake.notation import UNKNOWN_SYMBOL, not_read
from intake.word.markup import Paragraph, WordFile, after, before
from intake.word.package import Element, Package, attribute, name_of
from intake.word.rubric import Clauses
from intake.word.styles import Lists, Styles
from intake.word.walk import DELETIONS, INSERTIONS, ReadersWalk, Walk

MAX_REVISIONS = 10_000
MAX_COMMENTS = 1_000
UNNAMED = "Unknown"  # as Word shows a change with no author

MARGINS = ("footnotes", "endnotes", "header", "footer")


def authors_of(package: Package) -> set[str]:
    """Everyone who tracked a change to the words or wrote a comment. Too many of either are refused."""
    marks = [f"{{*}}{name}" for name in (*INSERTIONS, *DELETIONS)]
    changes = [one for part in (package.document, *package.parts(*MARGINS)) for one in part.iter(*marks)]
    comments = [one for part in package.parts("comments") for one in part]
    ranges = sum(1 for _ in package.document.iter("{*}commentRangeStart"))
    if len(changes) > MAX_REVISIONS or max(len(comments), ranges) > MAX_COMMENTS:
        raise BadInput(
            f"{package.name} is over the limit of {MAX_REVISIONS:,} tracked changes or {MAX_COMMENTS:,} comments. "
            "Split it."
        )
    written = (one for one in comments if "".join(one.itertext()).strip())
    named = [attribute(one, "author") for one in (*changes, *written) if name_of(one.getparent()) != "numPr"]
    return set(named) - {""} or ({UNNAMED} if named else set())


def comment_text(walk: Walk, comment: Element) -> str:
    """What a comment says, on one line."""
    return " ".join(" ".join(after(one.pieces) for one in walk.read(comment)).split())


def read_word(package: Package, ours: Callable[[str], bool], read_part: Callable[[str, bytes], str]) -> WordFile:
    """Reads a Word file as its reader sees it, keeping track of the changes whose author is one of `ours`.

    `read_part` gives the text of a file that was merged into this one, from its name and its bytes.
    """
    authors = authors_of(package)
    styles, merged = Styles(package), dict(package.links)

    def is_ours(author: str) -> bool:
        return ours(author) if author else ours(UNNAMED) or (bool(authors) and all(map(ours, authors)))

    def merged_in(key: str) -> str:
        if link := merged.pop(key, None):  # once, so that a small file cannot repeat a large part
            return read_part(link.path.rpartition("/")[2], package.read(link.path))
        walk.unread["merged-in part"] += 1
        return ""

    walk = ReadersWalk(is_ours, styles, Lists(package, styles), merged_in)
    document = WordFile(walk.read(package.document), [], {}, authors)
    document.margins = [*_notes(package, walk), *_headers(package, walk)]
    document.comments, theirs, replies = _comments(package, walk)
    document.their_comments = _placed(theirs, document.paragraphs)
    replies += len(theirs) - len(document.their_comments)
    for paragraph in document.paragraphs:
        walk.unread["symbol"] += sum(piece.text.count(UNKNOWN_SYMBOL) for piece in paragraph.pieces)
    document.unread = not_read(package.name, walk.unread)
    if replies:
        document.unread.append(f"Left out {count(replies, 'comment')} in {package.name}, for answering our markup.")
    if walk.answered:
        changes = count(walk.answered, "insertion")
        document.unread.append(f"Left out {changes} of ours in {package.name}, which the other side struck out.")
    if walk.may_hide:
        document.unread.append(
            f"{package.name} has words in the page's colour. They were read, as they may lie on a picture."
        )
    if walk.after.in_figures:
        document.unread.append(f"{package.name} numbers some paragraphs in a style that is given in figures here.")
    return document


def _comments(package: Package, walk: Walk) -> tuple[dict[str, str], dict[str, str], int]:
    """Our comments and theirs, by id, less their replies to ours, which would give ours away and are counted."""
    links = (one for part in package.parts("commentsExtended") for one in part)
    parents = {attribute(one, "paraId"): attribute(one, "paraIdParent") for one in links}
    ours, theirs, replies, joined = {}, {}, 0, set[str]()
    for comment in (one for part in package.parts("comments") for one in part):
        if not (text := comment_text(walk, comment)):
            continue
        own = next((key for one in comment.iter("{*}p") if (key := attribute(one, "paraId")) in parents), "")
        thread = parents.get(own) or own
        if walk.is_ours(attribute(comment, "author")):
            ours[attribute(comment, "id")] = text
            joined.add(thread)
        elif thread and thread in joined:
            replies += 1
        else:
            theirs[attribute(comment, "id")] = text
    return ours, theirs, replies


def _notes(package: Package, walk: ReadersWalk) -> Iterable[list[Paragraph]]:
    for note in (one for part in package.parts("footnotes", "endnotes") for one in part):
        if attribute(note, "type") in ("", "normal") and (paragraphs := walk.read(note)):
            if mark := walk.notes.get((name_of(note), attribute(note, "id"))):
                first = paragraphs[0]
                first.number_before = f"{mark}:" if before(first.pieces).strip() else ""
                first.number_after = f"{mark}:" if after(first.pieces).strip() else ""
            yield paragraphs


def _headers(package: Package, walk: ReadersWalk) -> Iterable[list[Paragraph]]:
    """Each once, though every section has its own copy."""
    distinct = {}
    for paragraphs in map(walk.read, (*package.parts("header"), *package.parts("footer"))):
        distinct[tuple((before(one.pieces), after(one.pieces)) for one in paragraphs)] = paragraphs
    return distinct.values()


def _placed(comments: dict[str, str], paragraphs: list[Paragraph]) -> list[str]:
    if not comments:
        return []
    clauses, places = Clauses(paragraphs), dict[str, str]()
    for paragraph in reversed(paragraphs):
        keys = {key for piece in paragraph.pieces for key in piece.comments if key in comments}
        if keys and before(paragraph.pieces).strip():
            places |= dict.fromkeys(keys, clauses.name(paragraph))
        elif keys and any(piece.inserted for piece in paragraph.pieces):  # an answer to a clause that we added
            comments = {key: text for key, text in comments.items() if key not in keys}
    return [f"Comment on {places.get(key, 'the draft')}: {text}" for key, text in comments.items()]
