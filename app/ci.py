"""A run's outcome for a build: at the terminal, as JUnit XML and as Markdown. Only open cases are ever quoted."""

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from app.terminal import say
from heldout import answer
from heldout.errors import BadInput
from heldout.no_worse import BrokenCase, Change, PromptComparison
from heldout.verdict import Verdict
from heldout.wording import percent

_LONGEST = 200
_MOST_LISTED = 50
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Reports:
    """Where a run's reports go."""

    junit: Path | None = None
    markdown: Path | None = None

    def __post_init__(self) -> None:
        """Checked before any money is spent, and so that a slip cannot overwrite the keyring or a prompt."""
        for path, suffixes in ((self.junit, (".xml",)), (self.markdown, (".md", ".markdown", ""))):
            if path and path.is_file() and path.stat().st_size and path.suffix.lower() not in suffixes:
                raise BadInput(f"{path} exists, and would be overwritten. Name a file that ends in {suffixes[0]}.")
            if path and path.is_dir():
                raise BadInput(f"{path} is a folder. Name a file in it.")

    def write(self, verdict: Verdict, compared: PromptComparison | None = None, *, gate: bool) -> None:
        """Writes those that were asked for."""
        for path, text in (
            (self.junit, _junit(verdict, compared, gate)),
            (self.markdown, _markdown(verdict, compared)),
        ):
            try:
                if path:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(_NOT_IN_XML.sub("\ufffd", text), encoding="utf-8")
            except OSError as error:
                raise BadInput(f"{path} could not be written ({error.strerror}). Choose another.") from None


def show_comparison(compared: PromptComparison) -> None:
    """Prints the finding, and the cases that broke."""
    say(f"\n{compared.headline}", style="bold")
    for change in compared.changes:
        say(change.summary + _listing(change))


def _listing(change: Change) -> str:
    lines = (
        f"\n  Case {case.id}: {_short(case.input)}\n    expected {_short(case.expected)}\n    got {_short(case.output)}"
        for case in change.broke
    )
    return "".join(lines)


def _short(text: str) -> str:
    text = " ".join(text.split())
    return (text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} … {text[-_LONGEST // 2 :]}") or "(nothing)"


def _junit(verdict: Verdict, compared: PromptComparison | None, gate: bool) -> str:
    """A missed bar is a failure, unless the build is to fail only on a fall, or another candidate passes its gate."""
    root = Element("testsuites", name="heldout")
    bars_count = not verdict.pick if gate else not compared
    for candidate in verdict.candidates:
        place = f"{verdict.suite}.{candidate.name}"
        suite = SubElement(root, "testsuite", name=place)
        for title, figures in candidate.capabilities.items():
            test = SubElement(suite, "testcase", classname=place, name=f"{title} meets its bar")
            if candidate.unmeasured or figures.score is None:
                message = candidate.unmeasured or "No case was scored."
                SubElement(
                    test, "error" if candidate.unmeasured and not candidate.dropped else "skipped", message=message
                )
            elif not figures.meets_bar:
                message = f"{percent(figures.score)} on {figures.cases} cases, against a bar of {percent(figures.bar)}"
                SubElement(test, "failure" if bars_count else "skipped", message=message)
        for change in compared.changes if compared else ():
            if change.candidate == candidate.name:
                test = SubElement(suite, "testcase", classname=place, name=f"{change.capability} is no worse")
                if change.finding != "no_worse":
                    tag = "failure" if change.finding == "worse" else "error"
                    SubElement(test, tag, message=change.summary).text = _listing(change)
    for group in (root, *root):
        for total, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
            group.set(total, str(len(group.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _markdown(verdict: Verdict, compared: PromptComparison | None) -> str:
    parts = [f"## Heldout: {_escaped(verdict.suite)}"]
    if compared:
        parts.append(f"**{compared.headline}**")
        for change in compared.changes:
            parts.append(_escaped(change.summary))
            if change.broke:
                parts.append(_table([["Case", "Input", "Expected", "Output"], *map(_row, change.broke[:_MOST_LISTED])]))
            if change.broke[_MOST_LISTED:]:
                parts.append(f"Only the first {_MOST_LISTED} are listed.")
    parts += map(_escaped, (answer.headline(verdict), *verdict.warnings))
    if len(rows := answer.table(verdict)) > 1:
        parts.append(_table([list(map(_escaped, row)) for row in rows]))
    return "\n\n".join(parts) + "\n"


def _row(case: BrokenCase) -> list[str]:
    """As code, in which a page neither links an address nor notifies an @name."""
    texts = (_short(text).replace("`", "'").replace("|", "¦") for text in (case.input, case.expected, case.output))
    return [case.id, *(f"`{text}`" for text in texts)]


def _table(rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&~$!])", r"\\\1", " ".join(text.split()))
