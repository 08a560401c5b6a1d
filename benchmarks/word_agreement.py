"""How well the text that Heldout reads from Word files agrees with LibreOffice's rendering of them.

    python -m benchmarks.word_agreement [FOLDER] [--show]

LibreOffice (`soffice`) saves each file's body as text, with the clause numbers that it draws. It would print deleted
text too, so it is given a copy in which the tracked changes have been accepted by plain removal of their XML. In
that copy floating tables stand in the text, or it would leave them out.

A paragraph agrees when the same characters stand in the same order, white space apart. Bullets count as one sign, and
Heldout's notation for raised, lowered and struck text and for notes is taken off. Exits 1 under 99%.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import unicodedata
import zipfile
from difflib import SequenceMatcher
from pathlib import Path

from lxml import etree

from intake.documents import open_word
from intake.word import WordFile

TARGET = 0.99
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def accept_changes(source: Path, copy: Path) -> None:
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            new.writestr(name, accepted(old.read(name)) if name == "word/document.xml" else old.read(name))


def accepted(xml: bytes) -> bytes:
    root = etree.fromstring(xml)
    for mark in list(root.iter(f"{W}del", f"{W}moveFrom", f"{W}cellDel")):
        owner = mark.getparent()
        if owner.tag in (f"{W}trPr", f"{W}tcPr"):
            owner.getparent().getparent().remove(owner.getparent())
        elif owner.tag != f"{W}rPr":
            owner.remove(mark)
    for paragraph in list(root.iter(f"{W}p")):
        following = next(paragraph.itersiblings(f"{W}p", f"{W}tbl"), None)
        is_gone = any(paragraph.find(f"{W}pPr/{W}rPr/{W}{mark}") is not None for mark in ("del", "moveFrom"))
        if is_gone and following is not None and following.tag == f"{W}p":
            start = int(following.find(f"{W}pPr") is not None)
            following[start:start] = [one for one in paragraph if one.tag != f"{W}pPr"]
            paragraph.getparent().remove(paragraph)
    etree.strip_elements(root, f"{W}tblpPr")
    etree.strip_tags(root, f"{W}ins", f"{W}moveTo", f"{W}del", f"{W}moveFrom")
    etree.strip_elements(root, *(f"{W}move{way}Range{edge}" for way in ("From", "To") for edge in ("Start", "End")))
    return bytes(etree.tostring(root))


def paragraphs(text: str) -> list[str]:
    text = re.sub(r"\[struck out: ([^]]*)\]|[_^]\(([^)]*)\)|\[\^(\w+)\]", r"\1\2\3", text)
    lines = (re.sub(r"^\s+(?:[^\w\s(]|o|[\ue000-\uf8ff]) ", "•", line) for line in text.split("\n"))
    cells = ("".join(unicodedata.normalize("NFKC", line).split()) for line in lines)
    return [re.sub("[\u2010\u2011]", "-", cell).replace("\xad", "") for cell in cells if cell.strip("•")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("../shared/data/documents"))
    parser.add_argument("--show", action="store_true", help="print the paragraphs that differ")
    arguments = parser.parse_args()
    files, agreed, total = sorted(arguments.folder.rglob("*.docx")), 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, f"{number}.docx") for number in range(len(files))]
        for file, copy in zip(files, copies, strict=True):
            accept_changes(file, copy)
        profile = f"-env:UserInstallation={Path(scratch, 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "txt:Text (encoded):UTF8", "--outdir", scratch]
        subprocess.run([*command, *copies], check=True, capture_output=True)
        for file, copy in zip(files, copies, strict=True):
            theirs = paragraphs(copy.with_suffix(".txt").read_text("utf-8-sig"))
            body = open_word(file, "utf-8", lambda author: False).body
            # LibreOffice gives each cell of a table its own line.
            ours = paragraphs(WordFile(body, [], {}, set(), in_rows=False).as_received())
            matcher = SequenceMatcher(None, theirs, ours, autojunk=False)
            same, most = sum(block.size for block in matcher.get_matching_blocks()), max(len(theirs), len(ours))
            agreed, total = agreed + same, total + most
            print(f"{same:>5} of {most:>5}  {file.name}")
            for kind, start, end, first, last in matcher.get_opcodes():
                if arguments.show and kind != "equal":
                    print(f"    LibreOffice: {theirs[start:end]}\n    Heldout:     {ours[first:last]}")
    print(f"{agreed:,} of {total:,} paragraphs agree ({agreed / total:.2%}), in {len(files)} files.")
    return 0 if agreed >= TARGET * total else 1


if __name__ == "__main__":
    sys.exit(main())
