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
_NOT_READ = (
    "That was not counted: it is not plainly a pass or a fail. Reply `pass`, or `fail` with your reason. "
    "To skip it or report its reference, use the Grade button."
)

_PASS = r"pass(?:e[sd])?|met|correct|lgtm|looks\ good|:(?:\+1|thumbsup|white_check_mark):(?::skin-tone-\d:)?|[👍✅]"
_FAIL = r"fail(?:s|ed)?|missed|not\ met|incorrect|wrong|:(?:-1|thumbsdown|x):(?::skin-tone-\d:)?|[👎❌]"
_VERDICT = rf"(?:{_PASS}|{_FAIL})(?!\w)"
_NUMBER = r"(?:points?\ |\#)?\d{1,3}(?!\w|[.,]\d{3}|\.\d|%)"
_POINTS = rf"(?:(?:all|both)(?:\ points)?\b|{_NUMBER}(?:\ ?+(?:,\ and|[,&]|and)?\ ?{_NUMBER})*)"
# Answers to our question that name no point for sure, so that it is put again. "The second" may or may not be point 2.
_UNCLEAR = r"(?:the\ )?(?:first|second|third|last|former|latter|none|neither)(?:\ one|\ point)?"
_GAP = r"[\s*_`]*"
# "fail", "fails on 2 and 3" or "point 2: pass". It must end its clause: "pass me the salt" is talk.
_END = rf"(?={_GAP}(?:\Z|[:,.;!(–—\n]|-\ |(?:because|as|since|but|except|apart|too|though|(?:for|from)\ me)\b))"
_OF_POINT = rf"(?:{_VERDICT}|(?:ok|okay|fine|yes|no)\b)"  # these words are a verdict only after a point's number
_VERDICT_FIRST = (
    rf"{_VERDICT}(?:(?:[*_`]*\ ?(?:[:,-]\ ?(?={_POINTS}\W*(?:\Z|:))|on\ )?{_POINTS})?{_END}"
    rf"|\ (?:on\ )?{_POINTS}(?=\ (?:and\ )?{_VERDICT}\ (?:on\ )?\d))"
)
_POINTS_FIRST = rf"{_POINTS}\ ?[:=.)-]?\ ?(?:is\ |are\ )?{_OF_POINT}(?:{_END}|(?=\ (?:and\ )?{_POINTS}\W*{_OF_POINT}))"
_TALK = r"\ (?:to\ (?:see|understand|get|load|open)|me|it\ on)\b|-\w"  # after "pass" or "fail"
_PART = rf"(?:{_VERDICT_FIRST}|{_POINTS_FIRST}|fail(?:s|ed)?(?!{_TALK})(?=\ [^?]*\Z))"
_BULLET = r"(?:[•*-]\ )?"
_ID = rf"(?:dispute\ )?(?P<dispute>[0-9a-f]{{{SHORTEST_ID},10}})\b[\s*_`:,-]*"
_LEAD = (
    r"(?:agreed?\W+)?(?:(?:verdict|grade):\ ?)?(?:(?:i'd|i’d|i\ would|i\ think)\ (?:say\ )?)?"
    r"(?:(?:it's|it’s|this\ is|that's|this(?:\ one)?|it)\ )?(?:a\ )?"
)
_FOR_A_BUTTON = r"not\ my\ area|reference\ is\ (?:wrong|incorrect)"
# What may be meant as a grade and cannot be read as one. Its writer is told, so that they do not think it counted.
_UNREAD = (
    r"(?!.*\?|(?:why|what|how|which|when|who)\b)"
    rf"(?:(?:\S+\s+){{0,3}}\W?(?:(?:pass(?:e[sd])?|fail(?:s|ed)?)\b(?!{_TALK})|{_FOR_A_BUTTON})|misse[sd]\ |skip\W*\Z)"
)
GRADE = (
    rf"{_GAP}(?:{_ID})?{_BULLET}{_LEAD}"
    rf"(?:(?P<parts>{_PART}(?:{_GAP}[,;.\n]?\ ?{_BULLET}(?:but\ |and\ )?{_PART})*)(?P<reason>.*)"
    rf"|(?P<numbers>{_POINTS}|{_UNCLEAR})\W*\Z)"
)
PATTERN = rf"{GRADE}|{_GAP}(?:{_ID.replace('<dispute>', '<unread>')})?{_UNREAD}"
# A further verdict that opens a sentence of the reason, as in "Fail 2: no cap. Fail 5: no term."
_LATER = rf"(?<=[.;\n])\s*{_BULLET}({_VERDICT}\ (?:on\ )?{_POINTS}{_END}|{_POINTS_FIRST})"
_ALL_BUT = rf"(?:except|apart\ from|other\ than|but)\ (?:for\ |on\ )?({_POINTS})(?=\ ?(?:\Z|[:.;(–—\n]|-\ |because\b))"
# Words in a reason that may be a verdict on another point.
_EXCEPTION = (
    r"\b(?:except|apart from|other than|but|(?:al)?though|however|fail\w*|not met|(?:is|are) wrong"
    r"|the other|same for)\b"
)
_MAYBE_A_POINT = r"(?<![\d.,$£€])\b\d{1,3}\b(?![.,]\d|[ -]?(?:%|(?:hour|day|week|month|year|time)s?\b))"
# Words in a reason that may take a pass or a fail back.
_UNDOES = {
    True: rf"\bfail(?:s|ed)?\b|\?|\b(?:not\ sure|unsure)\b|{_FOR_A_BUTTON}",
    False: rf"(?<!not\ )(?<!n't\ )(?<!n’t\ )\bpass(?:e[sd])?\b(?!\ (?:on|to|through)\b)|\bi\ meant?\b|{_FOR_A_BUTTON}",
}


@dataclass(frozen=True)
class Reply:
    """What a typed grade says."""

    dispute: str  # the start of its id, if given
    overall: bool | None  # a verdict that names no point
    rest: bool | None  # a verdict on all points, or on all but those that are named
    points: dict[int, bool]
    only_numbers: bool
    reason: str = field(repr=False)

    @property
    def is_unread(self) -> bool:
        """Whether no verdict could be read in it."""
        return self.overall is None and self.rest is None and not (self.points or self.only_numbers)


def read_reply(text: str) -> Reply:
    """Reads a reply that matches PATTERN. Numbers alone are points that failed."""
    found = re.match(PATTERN, text, re.IGNORECASE | re.DOTALL)
    assert found
    dispute = (found["dispute"] or found["unread"] or "").lower()
    overall, rest, points = None, None, dict[int, bool]()
    said = f"fail {found['numbers']}" if found["numbers"] else found["parts"] or ""
    parts = re.findall(_PART, said, re.IGNORECASE)
    for part in (*parts, *re.findall(_LATER, found["reason"] or "", re.IGNORECASE)):
        passed = not re.search(rf"{_FAIL}|\bno\b", part, re.IGNORECASE)
        named = re.sub(_VERDICT, "", part, flags=re.IGNORECASE)
        if numbers := re.findall(r"\d+", named):
            points |= dict.fromkeys(map(int, numbers), passed)
        elif re.search("all|both", named, re.IGNORECASE):
            rest = passed
        elif overall is None:
            overall = passed
        elif overall != passed:  # "pass, fail" may be two points in order, or a change of mind
            return Reply(dispute, None, None, {}, False, "")
    reason = (found["reason"] or "").lstrip("*_`:,.;!–—- \n").strip()
    if not points and (excepted := re.match(_ALL_BUT, reason, re.IGNORECASE)):
        rest, reason = overall if rest is None else rest, reason[excepted.end() :].lstrip(":.;–—- \n")
        points = dict.fromkeys(map(int, re.findall(r"\d+", excepted[1])), not rest)
    return Reply(dispute, overall, rest, points, bool(found["numbers"]), reason)


def filled_in(reply: Reply, questions: Sequence[Question], draft: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """The form that a reply fills in, going on from a draft, and the question to ask back if that is not all of it.

    Naming the points that fail passes the others, and a bare pass passes all, unless the reason may be about them.
    """
    if reply.is_unread:
        raise BadInput(_NOT_READ)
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
    if len(names) > 1 and _may_concern(reply, set(numbers) - reply.points.keys(), rest):
        rest = None
    if len(names) == 1 and _takes_back(reply.reason, next(iter(reply.points.values()), rest)):
        raise BadInput(_NOT_READ)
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


def _may_concern(reply: Reply, unnamed: set[int], verdict: bool | None) -> bool:
    """Whether the reason may give the points that the reply does not name another verdict than this."""
    if unnamed & set(map(int, re.findall(_MAYBE_A_POINT, reply.reason))):
        return True
    if verdict is False and not re.search(r"(?i)\b(?:except|apart from|other than|but)\b", reply.reason):
        return _takes_back(reply.reason, verdict)
    return bool(re.search(_EXCEPTION, reply.reason, re.IGNORECASE)) or _takes_back(reply.reason, verdict)


def _takes_back(reason: str, verdict: bool | None) -> bool:
    return verdict is not None and bool(re.search(_UNDOES[verdict], reason, re.IGNORECASE))


def read_back(answers: Answers, questions: Sequence[Question]) -> str:
    """What was understood, such as "point 2 missed, point 7 met". It tells nothing of the points that stand."""
    said = []
    for asked in questions:
        answer = answers[asked.capability]
        said += [f"point {n} {'met' if met else 'missed'}" for n, met in zip(asked.numbers, answer, strict=False)]
        said += [f"{asked.capability} {'pass' if answer[-1] else 'fail'}"] if asked.whole else []
    return ", ".join(said)
