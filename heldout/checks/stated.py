"""Which of the values that a piece of prose mentions is its answer.

The choice never looks at which value is right, so an output gains nothing by mentioning many.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from heldout.checks.mark import HEDGED, NoAnswer

Value = TypeVar("Value", bound=Hashable)

REACH = 60  # characters searched on either side of a mention
MAX_MENTIONS = 400  # the answer to longer working than this is at its end


class Mention(NamedTuple, Generic[Value]):
    start: int
    end: int
    value: Value


_DECORATION = r"""[\s*_`"'(\[{$\\]*"""
_DENIED_BEFORE = re.compile(
    r"(?:\bnot|n't|\bnever|\bcannot|\brather than|\binstead of|\bneither|\bnor|\bother than|\bas opposed to|≠|!="
    r"|\b(?:is|was) (?:just |well )?(?:over|under|above|below)(?= \W?$)"
    r"|(?<!\bno )(?<!\bnot )\b(?:more|less|fewer|greater|higher|lower) than)"
    rf"(?: (?:be|been|equal(?: to)?|exactly|really|actually|in|on|at|an?|the|option))*{_DECORATION}$|~~$"
)
_DENIED_AFTER = re.compile(
    r"""[*_`"')\]]*(?: \w+)? (?:(?:is|was|would be) (?:wrong|incorrect|a mistake|a typo|not (?:the|correct|right))"""
    r"|(?:is|was)n't (?:the|correct|right)|نیست)"
)
_DISOWNED = re.compile(
    r"(?:\b(?:cannot|can't|could not|couldn't|unable to) (?:\w+ )?(?:confirm|verify|tell|say|determine)"
    r"|\b(?:not sure|unsure|unclear|don't know|do not know) (?:whether|if)"
    r"|\b(?:don't|do not) (?:think|believe))\b[^.,;:\n]*$"
)
_ALTERNATIVE = re.compile(
    r"\b(?:or|maybe|perhaps|possibly|alternatively|otherwise|oder|ou|یا|(?:could|might|may)(?: \w+)? (?:be|read))\b"
)
_RANGE = re.compile(r"[*_ ]*(?:-|/|to|through|until)[*_ ]*")
_BETWEEN = re.compile(rf"\b(?:between|both){_DECORATION}$")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n")
_OPERATOR = re.compile(r"[^\n=]{0,30}?(?:[-+×x*/÷^]|\\times|\\cdot)[ ($]*|[ )]*")
_EQUALS = re.compile(rf"(?: ?\(?[a-z]+\)?)?[ )*]*[=≈]{_DECORATION}")
_FINAL = re.compile(r"\\boxed|<answer>|\bfinal answer\b|^####(?= *-?\d)", re.MULTILINE)
_CORRECTION = re.compile(
    r"\b(?:correction|i meant?|on second thoughts?|wait|(?:but|no|sorry),? actually)\b|[.\n] ?actually"
)
_ANSWER = re.compile(
    r"\b(?:answer|verdict|label|conclusion|classification|category)[*_\"]*(?: ?[:=]| is\b| would be\b)"
)
_CONCLUSION = re.compile(
    r"\b(?:so|therefore|thus|hence|in total|altogether|leaving|leaves|giving|gives|(?:the )?result)\b"
)
_CONDITION = re.compile(r"\b(?:if|depends|depending|assuming)\b")
_NAMED_AFTER = re.compile(r"[* ]*(?:\(|(?:is|was|as|in) (?:the |your )?)")
_WITHHELD = re.compile(
    r"""[*"]*(?::| is| was)[* "]*(?:null|n/a|un(?:readable|known|clear)|illegible|missing"""
    r"|not (?:stated|given|shown|legible|readable|listed|specified))(?![^.\n]*\d)| (?:cannot|could not) be (?:read|found)"
)
_COPULA = re.compile(
    r"\b(?:is|are|was|were|be|equals|totals|(?:comes?|came|amounts?) to)"
    rf"(?: (?:about|approximately|exactly|only|on|an?))?:?{_DECORATION}$"
)
_PARENTHESES = re.compile(r"\([^()\n]*\)")
_BOLD = re.compile(r"\*\*[^*\n]+\*\*")
_SENTENCE_START = re.compile(rf"(?:^|\n|[.!?;] )(?:- |#+ )?{_DECORATION}$")
_CLAUSE_END = re.compile(r"""[*_`"'\] ]*(?:[.!,:)]+[*_]*(?:\s|$)|- |\(|\r?\n|$|because\b)""")
_LISTED = re.compile(r"[* ]*(?:,|,? and)[* ]*")
_NAMED = re.compile(r" ?[^\W\d]")
_ON_CONDITION = re.compile(r"[*, ]*(?:\w+ )?(?:if|when|unless|assuming)\b")


def stated(
    text: str,
    mentions: Sequence[Mention[Value]],
    label: str = "",
    is_given: Callable[[Value], bool] | None = None,
) -> Value:
    """`text` is in lower case. `is_given` knows the values that merely repeat the question."""
    if len(mentions) == 1 and mentions[0].end - mentions[0].start == len(text):
        return mentions[0].value
    standing = [mention for mention in mentions if not is_denied(text, mention.start, mention.end)]
    if not standing or (label and _is_withheld(label, text)):
        raise NoAnswer("The output gives no answer of the right kind.")
    if _agree(standing):
        return standing[0].value
    standing = standing[-MAX_MENTIONS:]
    results = _without_working(text, standing)
    for pointed in _pointed_at(text, results, label, is_given):
        if pointed:
            if not _agree(pointed) or _is_hedged(text, standing, pointed[-1]):
                break
            return pointed[0].value
    raise NoAnswer(HEDGED.reason)


def is_denied(text: str, start: int, end: int) -> bool:
    reach = max(0, start - REACH)
    return bool(
        _DENIED_BEFORE.search(text, reach, start)
        or _DENIED_AFTER.match(text, end)
        or _DISOWNED.search(text, max(0, reach - REACH), start)
    )


def _agree(mentions: Sequence[Mention[Value]]) -> bool:
    return all(mention.value == mentions[0].value for mention in mentions)


def _pointed_at(
    text: str, mentions: list[Mention[Value]], label: str, is_given: Callable[[Value], bool] | None
) -> Iterator[list[Mention[Value]]]:
    """What each sign of an answer points at, the plainest sign first."""
    corrected = _following(_CORRECTION, text, mentions)[-1:]
    final = _following(_FINAL, text, mentions)
    yield corrected if corrected == mentions[-1:] else final
    leading = [mention for mention in mentions[:1] if mention.start < 4 and _stands_alone(text, mention)]
    if marked := _following(_ANSWER, text, mentions):
        yield leading + marked
    asides = [aside.span() for aside in _PARENTHESES.finditer(text)]
    mentions = [mention for mention in mentions if not _within(asides, mention)] or mentions
    if label:
        yield _labelled(label, text, mentions)
    yield [mention for mention in mentions if _stands_alone(text, mention)]
    bold = [span.span() for span in _BOLD.finditer(text)]
    if _agree(stressed := [mention for mention in mentions if _within(bold, mention)]):
        yield stressed
    if is_given:
        mentions = [mention for mention in mentions if not is_given(mention.value)] or mentions
    if _agree(mentions):
        yield mentions
    if _following(_CONCLUSION, text, mentions)[-1:] == mentions[-1:] and not _CONDITION.search(text):
        yield mentions[-1:]
    yield [mention for mention in mentions if _COPULA.search(text, max(0, mention.start - REACH), mention.start)]


def _within(spans: list[tuple[int, int]], mention: Mention[Value]) -> bool:
    return any(start <= mention.start and mention.end <= end for start, end in spans)


def _without_working(text: str, mentions: list[Mention[Value]]) -> list[Mention[Value]]:
    """Of `50 - 8 = 42`, only 42 is left."""
    kept = [mentions[-1]]
    in_sum = False
    for later, earlier in pairwise(reversed(mentions)):
        gap = text[earlier.end : later.start]
        in_sum = bool(_EQUALS.fullmatch(gap) or (in_sum and _OPERATOR.fullmatch(gap)))
        if not in_sum:
            kept.append(earlier)
    return kept[::-1]


def _following(cue: re.Pattern[str], text: str, mentions: list[Mention[Value]]) -> list[Mention[Value]]:
    """For each cue, the first mention in the rest of its sentence."""
    pointed = []
    remaining = iter(mentions)
    mention = next(remaining, None)
    for match in cue.finditer(text):
        while mention and mention.start < match.end():
            mention = next(remaining, None)
        if mention and mention.start - match.end() <= 2 * REACH:
            gap = text[match.end() : mention.start]
            if not _SENTENCE_END.search(gap.rstrip(" \r\n*_`$\\[(")):
                pointed.append(mention)
    return pointed


@lru_cache(maxsize=512)
def _label_pattern(label: str) -> re.Pattern[str]:
    words = r"[\s_-]?".join(map(re.escape, re.split(r"[\s_-]+", label.casefold())))
    return re.compile(rf"(?<!sub-)(?<!sub )(?<!previous )(?<!prior )\b{words}\b")


def _is_withheld(label: str, text: str) -> bool:
    """After "the net pay is unreadable", any other amount is not it."""
    labels = list(_label_pattern(label).finditer(text))
    return bool(labels and _WITHHELD.match(text, labels[-1].end()))


def _labelled(label: str, text: str, mentions: list[Mention[Value]]) -> list[Mention[Value]]:
    """In "the net pay for 2 weeks is 500" and in "500 is the net pay, from 600 gross", it is 500."""
    pointed = []
    for match in _label_pattern(label).finditer(text):
        before = [mention for mention in mentions if match.start() - REACH < mention.end <= match.start()][-1:]
        end = _SENTENCE_END.search(text, match.end() + 3)
        after = [mention for mention in mentions if match.end() <= mention.start < (end.start() if end else len(text))]
        if before and _NAMED_AFTER.fullmatch(text, before[0].end, match.start()):
            pointed += before
        elif after:
            linked = (mention for mention in after if _COPULA.search(text, match.end(), mention.start))
            is_next = not re.search(r"\b(?:for|after|before|from|in|on|with)\b", text[match.end() : after[0].start])
            pointed.append(after[0] if is_next else next(linked, after[0]))
    return pointed


def _stands_alone(text: str, mention: Mention[Value]) -> bool:
    """Whether it opens a sentence and is a clause by itself, as in "No, because"."""
    before = text[max(0, mention.start - REACH) : mention.start]
    return bool(_SENTENCE_START.search(before) and _CLAUSE_END.match(text, mention.end))


def _is_hedged(text: str, mentions: list[Mention[Value]], chosen: Mention[Value]) -> bool:
    """Whether another value is offered beside the chosen one, or as a possibility after it."""
    for earlier, later in pairwise(mentions):
        gap = text[earlier.end : later.start]
        offered = _ALTERNATIVE.search(_SENTENCE_END.split(gap.rstrip())[-1])
        if chosen in (earlier, later) and earlier.value != later.value:
            is_span = gap.strip() == "and" and _BETWEEN.search(text, max(0, earlier.start - REACH), earlier.start)
            is_listed = _LISTED.fullmatch(gap) and not _NAMED.match(text, later.end)
            if offered or is_span or is_listed or _RANGE.fullmatch(gap):
                return True
            if all(_ON_CONDITION.match(text, mention.end) for mention in (earlier, later)):
                return True
        if offered and later.start > chosen.start and later.value != chosen.value:
            return True
    return False
