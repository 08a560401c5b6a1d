"""Identifiers that only the question before them gives away, in a chat or its transcript."""

from collections.abc import Iterator, Sequence

import regex

from anonymise.protected import amounts_and_dates
from anonymise.recognisers import labels
from anonymise.recognisers.fields import Fields
from anonymise.recognisers.numbers import CODE, DIALLED
from anonymise.recognisers.secrets import KEY, PASSWORD, looks_like_a_key, looks_like_a_password
from anonymise.spans import Kind, Ranges, Span
from anonymise.word_lists import is_known_name

_NEAR = 400  # characters, at the end of the question and the start of the reply
_PATIENCE = 3  # turns: "Hold on", "Take your time", and the answer
_SENTENCE = regex.compile(r"(?:[^.?!؟\n]|(?<=\b\w{1,3})\.|\.(?=\S))+[.?!؟]?")
_ASKS = regex.compile(
    r"(?i)[?؟]|:\s*\Z|\b(?:please|provide|confirm|enter|send|give|tell|share|state|type|need|what(?:'s| is)"
    r"|(?:can|could|may) (?:i|you)|bitte|nennen|geben sie|veuillez|merci de|indiquez|por favor|indique|graag|geef"
    r"|brauchen?|benötigen?|besoin|necesit(?:o|amos)|nodig"
    r"|нужен|пожалуйста|укажите|назовите|сообщите|لطفا|بفرمایید|کنید)\b"
)
_NUMBERS = [
    (kind, least_digits, regex.compile(rf"(?:{label})(?!\p{{L}}|:? \d)"))
    for kind, least_digits, label in (
        (Kind.NATIONAL_ID, 4, labels.NATIONAL),
        (Kind.CARD, 4, labels.CARD),
        (Kind.NUMBER, 4, labels.REFERENCE),
        (Kind.NATIONAL_ID, 7, labels.NATIONAL_INITIALS),
        (Kind.NUMBER, 7, labels.REFERENCE_INITIALS),
        (Kind.PHONE, 7, rf"{labels.PHONE}|(?i:(?:best|contact|your) number)"),
        (Kind.NUMBER, 5, rf"{labels.ANY_OWNER}|{labels.YOURS}"),
    )
]
# "Did the password reset work?" and "What is the token limit?" ask for neither.
_ITSELF = r"\b(?! (?:reset|limit|count|polic|expir|chang|work|manager|requirement|field|usage|budget))"
_SENT_CODE = r"(?<!(?:promo|discount|voucher) )code (?:that )?(?:we|i) (?:just )?(?:texted|sent|e-?mailed)"
_PASSWORD, _KEY = (regex.compile(rf"\b(?i:(?:{label}){_ITSELF})") for label in (f"{PASSWORD}|{_SENT_CODE}", KEY))
_WHAT_IS = regex.compile(r"(?i)\b(?:what(?:'s| is| was)|enter|type|wie lautet|quel est|cuál es|wat is)\b")
_LABELS = {
    "full name": r"(?:your|his|her|their|full|first|last) (?:\w+'s )?name|surname|maiden name|who am i|name on the"
    r"|ihr(?:en)? namen?|wie hei(?:ß|ss)en|votre nom|su nombre|uw naam|вас зовут|(?:نام|اسم) (?:شما|خود|و نام)",
    "username": r"user ?name|login",
    "postcode": r"post(?:al)? ?code|zip|postleitzahl|code postal|código postal|کد ?پستی",
    "date of birth": r"birth|\bdob\b|\bborn\b|تولد",
}
_ASKED = {label: regex.compile(rf"(?i)\b(?:{pattern})") for label, pattern in _LABELS.items()}
_UNCAPITALISED = {
    "full name": regex.compile(r"\A\p{Ll}{3,}(?: \p{Ll}{3,}){0,2}(?=[,.]|\Z)"),
    "postcode": regex.compile(r"\b[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b"),
}
_ADDRESS = regex.compile(r"(?i)\b(?:your|home|postal|delivery|billing|ihre|votre|su|uw) (?:add?ress?e?|dirección)\b")
_DWELLING = regex.compile(r"(?=.{0,12}\d)(?=.*\p{L}{3})[\p{L}\d ,'/-]{8,80}(?<=\w)(?=\.?\Z)")
_VALUE = regex.compile(
    r"(?<![\w.,/-]|\b(?i:invoice|order|error|ticket|for|paid|sent|about|in|since|rechnung|factur[ae]|factuur):? #?)"
    rf"{CODE}(?!\w)"
)
_PHONE = regex.compile(rf"(?<![\w.,/-])(?=[+(]|8 [(\d]){DIALLED}(?!\w)")  # which a code's pattern would cut
_YEAR_OR_TIME = regex.compile(r"(?:19|20)\d\d|\d\d?:\d\d(?::\d\d)?")
_LEAD_IN = regex.compile(
    r"(?i)(?:\W*\b(?:yes|yeah|sure|ok(?:ay)?|of course|hi|hello|it'?s|it is|i'?m|i am|this is|that'?s"
    r"|ja|oui|sí|да|بله)\b)*\W*"
)
_NO_ANSWER = regex.compile(r"(?i)no(?:pe)?|why|what|sorry|forgot(?:ten)?|dunno|none|done|thanks|wait|unknown")
_TURN_IN_JSON = regex.compile(r"""["'](?:content|text)["']: ?(?P<quote>["'])(?P<said>(?s:.*?))(?P=quote)(?=\s*[,}])""")
_TURN_IN_LINE = regex.compile(
    r"(?m)^(?:\[?\d[\d:/.T -]{3,20}(?:[AP]M)?\]?[ -]{1,3})?(?P<speaker>[*\p{L} ]{1,20}:\** |[QA]\. )?(?P<said>.+)"
)


def in_dialogue(turns: Sequence[str], fields: Fields, asking: Sequence[bool] = ()) -> Iterator[tuple[int, Span]]:
    """The identifiers that each turn gives in answer to an earlier one, with the turn's index.

    Where `asking` is given, it says which turns could be questions.
    """
    for index, turn in enumerate(turns[:-1]):
        if (asking and not asking[index]) or not (question := _question_in(turn)):
            continue
        for later in range(index + 1, min(index + 1 + _PATIENCE, len(turns))):
            reply = turns[later][:_NEAR]
            spans = [*_numbers(question, reply, is_late=later > index + 1)]
            if later == index + 1:
                spans += [*_secrets(question, reply), *_words(question, reply, fields)]
            yield from ((later, span) for span in spans)
            if spans or ((later - index) % 2 == 0 and _question_in(turns[later]).endswith(("?", "؟"))):
                break


def in_transcript(text: str, fields: Fields) -> Iterator[Span]:
    """The identifiers that one line of a text, or one message of a chat in JSON, gives in answer to another."""
    turns, asking = list(_TURN_IN_JSON.finditer(text)), []
    if len(turns) < 2 and "\n" in text:
        turns = list(_TURN_IN_LINE.finditer(text))
        # A letter also says "please" and "provide", and its next line is no reply.
        asking = [bool(it["speaker"]) or it["said"].rstrip().endswith(("?", "؟")) for it in turns]
    for index, span in in_dialogue([it["said"] for it in turns], fields, asking):
        start = turns[index].start("said")
        yield span._replace(start=start + span.start, end=start + span.end)


def _question_in(turn: str) -> str:
    """The sentences that ask for something."""
    return " ".join(it.strip() for it in _SENTENCE.findall(turn[-_NEAR:]) if _ASKS.search(it))


def _numbers(question: str, reply: str, *, is_late: bool) -> Iterator[Span]:
    if not (values := list(_VALUE.finditer(reply))):
        return
    # Several lists can know one label.
    by_end = {it.end(): (kind, least) for kind, least, label in _NUMBERS[::-1] for it in label.finditer(question)}
    if not (asked := [by_end[end] for end in sorted(by_end)]):
        return
    if any(kind is Kind.PHONE for kind, _ in asked):
        values = [*(phones := list(_PHONE.finditer(reply))), *(it for it in values if not _within(it, phones))]
    figures, least_digits = Ranges(amounts_and_dates(reply)), max(min(least for _, least in asked), 6 * is_late)
    found = []
    for value in values:
        span, digits = Span(value.start(), value.end(), asked[0][0]), sum(map(str.isdecimal, value[0]))
        is_all_that_is_said = value.start() == _LEAD_IN.match(reply).end() and len(reply.rstrip(". ")) == value.end()
        is_lettered = value[0].isalnum() and len(value[0]) >= 6 and (value[0].isupper() or is_all_that_is_said)
        is_a_year = _YEAR_OR_TIME.fullmatch(value[0]) and len(reply) > 12
        is_sort_code = "sort" in question.lower() and regex.fullmatch(r"\d\d-\d\d-\d\d", value[0])
        if (digits >= least_digits or is_lettered) and not is_a_year and (is_sort_code or not figures.touch(span)):
            found.append(span)
    # Beyond what was asked for, a short number is more likely an amount.
    for rank, span in enumerate(sorted(found, key=lambda span: span.start - span.end)):
        if rank < len(asked) or span.end - span.start > 6:
            yield span


def _within(value: regex.Match[str], others: list[regex.Match[str]]) -> bool:
    return any(other.start() <= value.start() and value.end() <= other.end() for other in others)


def _secrets(question: str, reply: str) -> Iterator[Span]:
    is_password = bool(_PASSWORD.search(question))
    if not (is_password or _KEY.search(question)):
        return
    words = list(regex.finditer(r"\S*[^\s.,]", reply))
    is_whole_reply = is_password and len(words) == 1 and len(reply) > 3 and _WHAT_IS.search(question)
    for word in words:
        is_key = len(word[0]) >= 8 and looks_like_a_key(word[0])
        if (
            is_key
            or (is_password and looks_like_a_password(word[0]))
            or (is_whole_reply and not _NO_ANSWER.fullmatch(word[0]))
        ):
            yield Span(word.start(), word.end(), Kind.SECRET)


def _recased(label: str, said: str) -> str:
    """A chat drops the capitals by which a postcode is known, and a name that is a word too."""

    def recase(match: regex.Match[str]) -> str:
        recased = match[0].upper() if label == "postcode" else match[0].title()
        is_fitting = label == "postcode" or all(map(is_known_name, match[0].split()))
        return str(recased if is_fitting and len(recased) == len(match[0]) else match[0])

    return str(_UNCAPITALISED[label].sub(recase, said)) if label in _UNCAPITALISED else said


def _words(question: str, reply: str, fields: Fields) -> Iterator[Span]:
    start = _LEAD_IN.match(reply).end()
    if _ADDRESS.search(question) and (address := _DWELLING.match(reply, start)) and not amounts_and_dates(reply):
        yield Span(start, address.end(), Kind.ADDRESS)
    for label, asked in _ASKED.items():
        for span in (
            fields.in_value(label, _recased(label, reply[start : start + 100])) if asked.search(question) else ()
        ):
            if span.kind is not Kind.HANDLE or " " not in reply[start:].strip():
                yield span._replace(start=start + span.start, end=start + span.end)
