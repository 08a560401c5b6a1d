"""Reading a grade as people type one in a thread. What a reply leaves open is asked, never guessed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from heldout.errors import BadInput
from heldout.grading.dispute import Answers, Question
from heldout.grading.sheet import field_names
from heldout.wording import listed

SHORTEST_ID = 6
ASKED_BACK = "which-failed"  # in a draft, while its grader is asked which points a bare fail meant

_PASS = r"pass(?:e[sd])?|met|correct|lgtm|looks\ good|:(?:\+1|thumbsup|white_check_mark):(?::skin-tone-\d:)?|[👍✅]"
_FAIL = r"fail(?:s|ed)?|missed|not\ met|incorrect|wrong|:(?:-1|thumbsdown|x):(?::skin-tone-\d:)?|[👎❌]"
_VERDICT = rf"(?:{_PASS}|{_FAIL})(?!\w)"
_NUMBER = r"(?:points?\ |\#)?\d{1,3}(?!\w|[.,]\d{3}|\.\d|%)"
_POINTS = rf"(?:(?:all|both)(?:\ points)?\b|{_NUMBER}(?:\ ?(?:,\ and|[,&]|and)?\ ?{_NUMBER})*)"
# Answers to our question that name no point for sure, so that it is put again. "The second" may or may not be point 2.
_UNCLEAR = r"(?:the\ )?(?:first|second|third|last|former|latter|none|neither)(?:\ one|\ point)?"
_GAP = r"[\s*_`]*"
# "fail", "fails on 2 and 3" or "point 2: pass". It must end its clause: "pass me the salt" is talk.
_END = rf"(?={_GAP}(?:\Z|[:,.;!(–—\n]|-\ |because\b|as\b|since\b|(?:but|except|apart|too|though)\b))"
_OF_POINT = rf"(?:{_VERDICT}|(?:ok|okay|fine|yes|no)\b)"  # these words are a verdict only after a point's number
_VERDICT_FIRST = (
    rf"{_VERDICT}(?:(?:[*_`]*\ ?(?:[:,-]\ ?(?={_POINTS}\W*(?:\Z|:))|on\ )?{_POINTS})?{_END}"
    rf"|\ {_POINTS}(?=\ (?:and\ )?{_VERDICT}\ \d))"
)
_POINTS_FIRST = rf"{_POINTS}\ ?[:=-]?\ ?(?:is\ |are\ )?{_OF_POINT}(?:{_END}|(?=\ (?:and\ )?{_POINTS}\W*{_OF_POINT}))"
_PART = rf"(?:{_VERDICT_FIRST}|{_POINTS_FIRST}|fail(?:s|ed)?(?=\ (?!to\ (?:see|understand|get)\b)[^?]*\Z))"
_ID = rf"(?:dispute\ )?(?P<dispute>[0-9a-f]{{{SHORTEST_ID},10}})\b[\s*_`:,-]*"
_LEAD = r"(?:agreed?\W+)?(?:(?:i'd|i’d|i\ would|i\ think)\ (?:say\ )?)?(?:(?:it's|it’s|this\ is|that's)\ )?(?:a\ )?"
PATTERN = (
    rf"{_GAP}(?:{_ID})?{_LEAD}(?:(?P<parts>{_PART}(?:{_GAP}[,;.\n]?\ ?(?:but\ |and\ )?{_PART})*)(?P<reason>.*)"
    rf"|(?P<numbers>{_POINTS}|{_UNCLEAR})\W*\Z)"
)
# A further verdict that opens a sentence of the reason, as in "Fail 2: no cap. Fail 5: no term."
_LATER = rf"(?<=[.;\n])\s*({_VERDICT}\ (?:on\ )?{_POINTS}{_END}|{_POINTS_FIRST})"
# Words in a reason that may be a verdict on another point.
_EXCEPTION = (
    r"\b(?:except|apart from|other than|but|(?:al)?though|however|fail\w*|not met|(?:is|are) wrong)\b"
    r"|\b\d+,? (?:too|also|as well)\b"
)


@dataclass(frozen=True)
class Reply:
    """What a typed grade says."""

    dispute: str  # the start of its id, if given
    overall: bool | None  # a verdict that names no point
    rest: bool | None  # a verdict on all points, or on all but those that are named
    points: dict[int, bool]
    only_numbers: bool
    reason: str = field(repr=False)


def read_reply(text: str) -> Reply:
    """Reads a reply that matches PATTERN. Numbers alone are points that failed."""
    found = re.match(PATTERN, text, re.IGNORECASE | re.DOTALL)
    assert found
    overall, rest, points = None, None, dict[int, bool]()
    parts = re.findall(_PART, found["parts"] or f"fail {found['numbers']}", re.IGNORECASE)
    for part in (*parts, *re.findall(_LATER, found["reason"] or "", re.IGNORECASE)):
        passed = not re.search(rf"{_FAIL}|\bno\b", part, re.IGNORECASE)
        named = re.sub(_VERDICT, "", part, flags=re.IGNORECASE)
        if numbers := re.findall(r"\d+", named):
            points |= dict.fromkeys(map(int, numbers), passed)
        elif re.search("all|both", named, re.IGNORECASE):
            rest = passed
        elif overall is None:
            overall = passed
    reason = (found["reason"] or "").lstrip("*_`:,.;!–—- \n").strip()
    return Reply((found["dispute"] or "").lower(), overall, rest, points, bool(found["numbers"]), reason)


def filled_in(reply: Reply, questions: Sequence[Question], draft: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """The form that a reply fills in, going on from a draft, and the question to ask back if that is not all of it.

    Naming the points that fail passes the others. A bare pass passes all, unless its reason makes an exception.
    """
    names = [name for asked in questions for name in field_names(questions, asked)]
    numbers = [number for asked in questions for number in asked.numbers]
    if reply.points.keys() - set(numbers):
        those = f"the points in question are {listed(map(str, numbers))}" if numbers else "this has no numbered points"
        raise BadInput(f"That was not counted: {those}.")
    # What was said before our question stands. A form left half done gives way to a reply.
    fields = {name: value for name, value in draft.items() if name == "comment" or ASKED_BACK in draft}
    fields.pop(ASKED_BACK, None)
    fields |= {"comment": reply.reason} if reply.reason else {}
    rest = reply.rest
    if rest is None and (False in reply.points.values() or reply.overall or len(names) == 1):
        rest = reply.overall if len(names) == 1 else True
        others = {int(one) for one in re.findall(r"(?i)(?:point |#)(\d{1,3})\b", reply.reason)} - reply.points.keys()
        if len(names) > 1 and (others or re.search(_EXCEPTION, reply.reason, re.IGNORECASE)):
            rest = None
    for name in names:
        number = name.rpartition("point-")[2]
        unnamed = None if name in fields else rest
        passed = reply.points.get(int(number), unnamed) if number.isdigit() else unnamed
        fields |= {} if passed is None else {name: "pass" if passed else "fail"}
    if not (left := [name for name in names if name not in fields]):
        return fields, ""
    if len(numbers) != len(names):
        return fields, "That was not counted: this asks several things. Use the Grade button to say which fail."
    open_points = listed((name.rpartition("-")[2] for name in left), "or")
    ask = f"Which point fails: {open_points}? Reply with its number, `all`, or `pass` if none does."
    return fields | {ASKED_BACK: "yes"}, f"Not counted yet. {ask}"


def read_back(answers: Answers, questions: Sequence[Question]) -> str:
    """What was understood, such as "point 2 missed, point 7 met". It tells nothing of the points that stand."""
    said = []
    for asked in questions:
        answer = answers[asked.capability]
        said += [f"point {n} {'met' if met else 'missed'}" for n, met in zip(asked.numbers, answer, strict=False)]
        said += [f"{asked.capability} {'pass' if answer[-1] else 'fail'}"] if asked.whole else []
    return ", ".join(said)
