"""Invented redlines of confidentiality agreements for the demo. Every party and person is made up."""

import random
import zipfile
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

COUNT = 18

PLAYBOOK = """We receive confidential information under this agreement. Our positions:
- The obligations last three years at most.
- Liability is limited to direct losses.
- We accept no non-solicitation clause.
- The governing law is that of England and Wales.
- We get thirty days to return information.
Change nothing else."""

_PARTIES = (
    "Alder & Finch Ltd",
    "Brightwater Mills Ltd",
    "Corvid Analytics Ltd",
    "Dunmore Glass Ltd",
    "Elmstead Foods Ltd",
    "Fenwick Marine Ltd",
)
_SIGNATORIES = (
    "Helen Marsh",
    "Tariq Osman",
    "Clara Jensen",
    "David Achebe",
    "Yasmin Farrow",
    "Martin Keller",
    "Irene Novak",
)
_PURPOSES = ("a supply contract", "a joint venture", "a software licence", "a sale of shares", "a research project")


@dataclass(frozen=True)
class _Fault:
    wrong: tuple[str, ...]  # the forms that it takes
    right: str
    comment: str


_CLAUSES = {
    "Purpose": "The parties wish to exchange information so that they can consider {purpose} between them.",
    "Confidential Information": "This means all information that the Discloser marks as confidential, in any form.",
    "Exceptions": "Nothing here covers information that is public, already known, or developed independently.",
    "Use": "The Recipient shall use the information only for the purpose, and shall keep it secure.",
    "Term": "The obligations in this agreement continue {} from the date on which it is signed.",
    "Return": "The Recipient shall return or destroy the information {} of a written request.",
    "Liability": "The liability of the Recipient for any breach of this agreement {}.",
    "Governing law": "This agreement and any dispute about it are governed by the law of {}.",
    "Non-solicitation": "{}",
}
_FAULTS = {
    "Term": _Fault(("in perpetuity", "for ten (10) years"), "for three (3) years", "We accept three years at most."),
    "Return": _Fault(("within two (2) days",), "within thirty (30) days", "Our backups take a month to clear."),
    "Liability": _Fault(
        ("is unlimited",), "is limited to direct losses", "Decisive: we never sign unlimited liability."
    ),
    "Governing law": _Fault(
        ("the Cayman Islands", "the State of Delaware"), "England and Wales", "We litigate at home."
    ),
    "Non-solicitation": _Fault(
        ("The Recipient shall not hire or solicit any employee of the Discloser for five (5) years.",),
        "",
        "A hiring ban has no place in a confidentiality agreement.",
    ),
}

_NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_BY = 'w:author="Example Reviewer"'
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_CONTENT_TYPES = f"""<Types xmlns="{_PACKAGE}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Override PartName="/word/document.xml" ContentType="{_WORD}.document.main+xml"/>
<Override PartName="/word/comments.xml" ContentType="{_WORD}.comments+xml"/></Types>"""
_RELATIONSHIP = f"""<Relationships xmlns="{_PACKAGE}/relationships"><Relationship Id="r1" Target="{{}}"
Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{{}}"/></Relationships>"""


def write_redlines(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(1404)
    paths = [folder / f"nda-{number:02}.docx" for number in range(1, COUNT + 1)]
    for index, path in enumerate(paths):
        write_docx(path, *_agreement(index, chance))
    return paths


def write_docx(path: Path, body: str, comments: dict[int, str]) -> None:
    """The smallest package that holds this WordprocessingML body and these comments."""
    remarks = "".join(
        f'<w:comment w:id="{key}" {_BY}><w:p>{_run(text)}</w:p></w:comment>' for key, text in comments.items()
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("[Content_Types].xml", _CONTENT_TYPES)
        package.writestr("_rels/.rels", _RELATIONSHIP.format("word/document.xml", "officeDocument"))
        package.writestr("word/_rels/document.xml.rels", _RELATIONSHIP.format("comments.xml", "comments"))
        package.writestr("word/document.xml", f"<w:document {_NAMESPACE}><w:body>{body}</w:body></w:document>")
        package.writestr("word/comments.xml", f"<w:comments {_NAMESPACE}>{remarks}</w:comments>")


def _agreement(index: int, chance: random.Random) -> tuple[str, dict[int, str]]:
    faulty = chance.sample(list(_FAULTS), 1 + index % 3)
    party, signatory = _PARTIES[index % len(_PARTIES)], _SIGNATORIES[index % len(_SIGNATORIES)]
    paragraphs = [_run("Confidentiality agreement"), _run(f"Discloser: {party}")]
    comments = {}
    for number, (heading, wording) in enumerate(_CLAUSES.items(), 1):
        text = f"{number}. {heading}. " + wording.replace("{purpose}", _PURPOSES[index % len(_PURPOSES)])
        fault = _FAULTS.get(heading)
        if fault and heading in faulty:
            paragraphs.append(_marked_up(number, text, chance.choice(fault.wrong), fault.right))
            comments[number] = fault.comment
        elif not fault or fault.right:
            paragraphs.append(_run(text.format(fault.right if fault else "")))
    paragraphs.append(_run(f"Signed for the Discloser by {signatory}"))
    return "".join(f"<w:p>{paragraph}</w:p>" for paragraph in paragraphs), comments


def _marked_up(key: int, text: str, wrong: str, right: str) -> str:
    opening, closing = text.split("{}")
    if not right:
        mark = f'<w:pPr><w:rPr><w:del w:id="{key + 300}" {_BY}/></w:rPr></w:pPr>'
        return mark + _commented(key, _deleted(key, opening + wrong))
    change = _deleted(key, wrong) + f'<w:ins w:id="{key + 200}" {_BY}>{_run(right)}</w:ins>'
    return _run(opening) + _commented(key, change) + _run(closing)


def _deleted(key: int, text: str) -> str:
    return f'<w:del w:id="{key + 100}" {_BY}>{_run(text, "delText")}</w:del>'


def _commented(key: int, runs: str) -> str:
    reference = f'<w:r><w:commentReference w:id="{key}"/></w:r>'
    return f'<w:commentRangeStart w:id="{key}"/>{runs}<w:commentRangeEnd w:id="{key}"/>{reference}'


def _run(text: str, tag: str = "t") -> str:
    return f'<w:r><w:{tag} xml:space="preserve">{escape(text)}</w:{tag}></w:r>'
