"""What a grader is shown. Slack's modal and the terminal both lay out a Sheet."""

import re
from collections.abc import Mapping, Sequence

from pydantic import Field

from heldout.case import Attachment, Case, CaseCheck, Side
from heldout.checks.reading.normal import as_text, folded
from heldout.config import Capability
from heldout.grading.dispute import Answers, Grade, Question, Report, State
from heldout.grading.excerpts import Excerpt
from heldout.result import Output
from heldout.sealed import Confidential
from heldout.wording import listed, percent

_PASSES = (
    "pass passes passed p yes y true t correct right good ok okay accept accepted met 1 ✓ ✔ ✅ 👍 "
    "wahr vrai ja oui درست بله"
)
_FAILS = (
    "fail fails failed f no n false incorrect wrong bad reject rejected missed 0 ✗ ✘ ❌ 👎 "
    "falsch faux nein non نادرست خیر"
)
_VERDICTS = dict.fromkeys(_PASSES.split(), True) | dict.fromkeys(_FAILS.split(), False)
_MISSING = {"", "-", "--", "?", "n/a", "#n/a", "na", "nan", "null", "none", "skip", "skipped", "unsure", "missing"}


class Opinion(Confidential):
    """The machine's mark for one capability."""

    capability: str
    score: float | None
    unsure: bool = False
    reason: str = ""


class Background(Confidential):
    """What would sway a grader, and so is kept back until their own grade is in."""

    candidates: tuple[str, ...]
    opinions: tuple[Opinion, ...]
    history: tuple[Grade, ...]
    outcome: Answers
    questions: tuple[Question, ...] = ()  # what those answers are to: every point, without its words


class Sheet(Confidential):
    """Everything that one grader is shown of one dispute."""

    dispute: str
    suite: str
    case: str
    side: Side
    state: State
    passages: tuple[tuple[str, str], ...]  # each with its heading: the input, the output, the reference
    attachments: tuple[Attachment, ...] = ()
    questions: tuple[Question, ...]
    excerpts: tuple[Excerpt, ...] = ()  # where these are enough to grade by, the passages are shown only on request
    draft: dict[str, str] = Field(default_factory=dict)  # the grader's half-done form, by field
    may_grade: bool = True
    breaks_tie: bool = False
    mine: Grade | None = None
    background: Background | None = None
    report: Report | None = None  # for a custodian


def passages(about: str, case: Case, output: str) -> tuple[tuple[str, str], ...]:
    """The texts that a grader reads, each with its heading."""
    parts = {
        "Task": about,
        "Input": case.text,
        "Text of the scan": case.transcript,
        "Output": output or "(The output is empty.)",
        "Reference": "\n".join([*_expected(case), *map(describe_check, case.checks)]),
    }
    return tuple((heading, text) for heading, text in parts.items() if text.strip())


def question(name: str, capability: Capability, case: Case) -> Question:
    """What a grader is asked about one capability."""
    asked = capability.checker.grader_question(case)
    return Question(capability=name, points=asked.points, whole=asked.whole, hint=asked.hint)


def labels(asked: Question) -> list[str]:
    """A label for each verdict that the question takes."""
    points = [f"{number}. {point.text}{' (decisive)' * point.decisive}" for number, point in asked.numbered]
    return points + [f"{asked.capability}: {asked.hint}"] * asked.whole


def field_names(questions: Sequence[Question], asked: Question) -> list[str]:
    """A name for each verdict, such as point-7 and verdict. Among several questions, its question's place leads."""
    prefix = f"{questions.index(asked) + 1}-" if len(questions) > 1 else ""
    return [f"{prefix}point-{number}" for number, _ in asked.numbered] + [f"{prefix}verdict"] * asked.whole


def answers_in(fields: Mapping[str, str], questions: Sequence[Question]) -> Answers:
    """Reads a filled-in form. A field that it lacked is left out, so an outdated form is refused, not failed."""
    return {
        asked.capability: tuple(fields[name] == "pass" for name in field_names(questions, asked) if fields.get(name))
        for asked in questions
    }


def describe(answers: Answers, questions: tuple[Question, ...]) -> str:
    """A grade in words, such as "quality 75%, missed point 2; invented values pass"."""
    described = []
    for asked in questions:
        if len(answer := answers.get(asked.capability, ())) == asked.size:
            missed = [str(number) for number, met in enumerate(answer[: len(asked.points)], 1) if not met]
            detail = f", missed point{'s' * (len(missed) > 1)} {listed(missed)}" if missed else ""
            described.append(f"{asked.capability} {describe_score(asked.score(answer))}{detail}")
    return "; ".join(described)


def reasons_for(asked: Question, output: Output) -> str:
    """The machine's reasons. Of a rubric, its verdict and reason on each point that was asked, and on no other."""
    reason, verdicts = output.reasons.get(asked.capability, ""), output.points.get(asked.capability, ())
    by_number = dict(re.findall(r"(?m)^(\d+)\. (.*)", reason))
    said = {True: "met", False: "missed", None: "undecided"}
    numbers = [number for number in asked.numbers if number <= len(verdicts) and str(number) in by_number]
    return "\n".join(f"Point {n} {said[verdicts[n - 1]]}. {by_number[str(n)]}" for n in numbers) or reason


def describe_score(score: float | None) -> str:
    """A score as pass, fail, unscored or a percentage."""
    return "unscored" if score is None else {0.0: "fail", 1.0: "pass"}.get(score) or percent(score)


def describe_background(background: Background) -> list[tuple[str, str]]:
    """A line for each voice: who, and what they said. The graders come as their names."""
    lines, questions = [("Candidate", listed(background.candidates))], background.questions
    lines += [
        ("Machine", f"{one.capability} {'unsure' if one.unsure else describe_score(one.score)}. {one.reason}".strip())
        for one in background.opinions
    ]
    for place, grade in enumerate(background.history):
        replaced = any(later.grader == grade.grader for later in background.history[place + 1 :])
        marks = " (since corrected)" * replaced + " (breaking the tie)" * grade.ruling
        said = f"{describe(grade.answers, questions)}{marks}, {grade.at:%Y-%m-%d %H:%M} UTC. {grade.comment}"
        lines.append((grade.grader, said.strip()))
    return lines + [("Settled", describe(background.outcome, questions))] * bool(background.outcome)


def describe_check(check: CaseCheck) -> str:
    """One of a case's own checks, as a line of its reference."""
    value = "" if check.value is None else f": {as_text(check.value)}"
    return f"{'Must not pass' if check.negate else 'Must pass'} the check “{check.check}”{value}"


def _expected(case: Case) -> list[str]:
    if isinstance(case.expected, dict):
        return [f"{name}: {'(absent)' if value is None else as_text(value)}" for name, value in case.expected.items()]
    if isinstance(case.expected, list):
        return [f"- {as_text(value)}" for value in case.expected]
    return [] if case.expected is None else [as_text(case.expected)]


def read_label(text: str) -> str | None:
    """One spelling for each label, or None where there is none."""
    label = folded(text).strip("\"' ").rstrip(".!")
    return None if label in _MISSING else re.sub(r"(?<=\d)[.,]0+$", "", label)


def verdict_in(label: str | None) -> bool | None:
    """Whether a label from `read_label` means pass or fail. None where it means neither."""
    return _VERDICTS.get(label or "")
