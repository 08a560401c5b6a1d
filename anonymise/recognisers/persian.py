"""Persian names, addresses and companies. The script has no capitals, so cues and word lists bear the model out."""

from collections.abc import Iterator, Sequence
from functools import cache

import regex
from persian_gender_detection import get_gender

from anonymise.dictionaries import is_persian_entry, is_persian_word
from anonymise.folding import Folded, fold, key
from anonymise.model.tagger import Tagged
from anonymise.recognisers.rules import Rule
from anonymise.spans import REPLACE_FROM, Kind, Span
from anonymise.vocabulary import is_never_a_name, is_particle
from anonymise.word_lists import Role, any_of, listed, names_of

_LETTER = r"[\p{Arabic}&&\p{L}]"
_WORD = regex.compile(rf"(?V1){_LETTER}+")
_NEXT_WORD = regex.compile(rf"(?V1) ({_LETTER}{{2,20}})(?!{_LETTER})(?! ?:)")
_TITLE = any_of("persian male titles", "persian female titles", "persian other titles")
_LABEL = (
    r"(?:نام(?: و نام)? ?خانوادگی|نام(?: (?:پدر|مادر|همسر|کارمند|مشتری|بیمار|کامل|صاحب حساب))?"
    r"|صاحب حساب|خواهان|خوانده|وکیل|موکل|شاکی|متهم|موجر|مستاجر|خریدار|فروشنده|گیرنده|فرستنده|کارمند|امضا(?: کننده)?"
    r"|ضامن|شاهد(?: اول| دوم)?|ذی ?نفع|(?:تنظیم|تایید|تأیید|دریافت|واریز) کننده)"
)
_AFTER_TITLE = regex.compile(rf"\b(?:(?:{_TITLE}|اینجانب|فرزند) ){{1,4}}")
_AFTER_LABEL = regex.compile(rf"\b{_LABEL}(?:\"? ?[:|][ \t\"]{{0,24}}|\t)(?:{_TITLE} ){{0,3}}|\bنام (?:پدر|خانوادگی) ")
_AFTER_PAYMENT = regex.compile(r"\b(?:(?:انتقال|واریز|حواله|پرداخت|دریافت|پایا|ساتنا) (?:به|از)|به? ?نام|در وجه) ")
_AFTER_RELATIVE = regex.compile(r"\b(?:همسر|پسر|دختر|برادر|خواهر|پدر|مادر|موکل|همکار|دوست)[مش] ")
_JOINED_ON = regex.compile(rf"(?V1)\u200c(?!(?:ها|های|ا[یمتش]|اند|ایم|اید|[متش]ان|ی)\b){_LETTER}{{2,20}}")
_JOINED_TO = regex.compile(rf"(?rV1)\b{_LETTER}{{2,20}}\u200c")
_FAMILY_ENDING = regex.compile(
    r".{3,}(?:ی|یان|زاده|پور|نژاد|نیا|وند|لو|فر|منش|خواه|دوست|مند|بخش|پناه|طلب|پرست|زاد|گر|مهر)|پور.{3,}"
)
_PLAINLY_FAMILY = regex.compile(r"(?!امام|شاه|آقا|حرام|هم).{3,}(?:زاده|پور|نژاد)|پور(?!سانت|تال|تفو).{3,}")
_WITH_AN_ENDING = regex.compile(r"\b(?!امام)\p{Arabic}{3,20} (?:زاده|پور|نژاد|نیا)\b(?! شد| پرست)")
_WORD_BEFORE = regex.compile(r"(?r)(?P<cue>\b(?:توسط|بین|علیه|نزد) )?\b(?P<word>\p{Arabic}{3,20}) ")
_IDIOM = regex.compile(
    r"(?<=بسم الله )الرحمن|(?<=الرحمن )الرحیم|"
    r"علی (?:رغم|ال|ای حال)|(?<=(?:امام|حضرت) )(?:علی|حسین|حسن|رضا|محمد|صادق|زهرا|فاطمه)\b|(?<=(?:تخت|بیت|دانشگاه) )"
)
_FIRM_BEFORE = regex.compile(rf"(?r)\b(?:{any_of('persian company words')}|سامانه|انتشارات|نشر|هتل) ")
_ENDING_AHEAD = regex.compile(r" (?:زاده|پور|نژاد)\b")  # as in حاجی زاده
_SURE, _DOUBTFUL, _BESIDE_A_NAME = 0.85, 0.3, 0.15

_STREET_WORD = r"(?:خیابان|بلوار|کوچه|میدان|بزرگراه|شهرک|بن بست|کوی|خ\.?)"
_ADDRESS_WORD = rf"(?!{any_of('persian grammar')}\b)[\p{{L}}\d]{{1,20}}\b(?! ?:)"
_ADDRESS_PART = rf"(?:{_STREET_WORD}|ساختمان|مجتمع|برج|نبش|جنب)(?: {_ADDRESS_WORD}){{1,3}}"
_DOOR = r"(?:پلاک|طبقه|واحد|بلوک|پ) ?(?:\d{1,5}|اول|دوم|سوم|چهارم|پنجم|همکف)\b"
_ADDRESS_RULES = (
    Rule(Kind.ADDRESS, rf"\b{_ADDRESS_PART}(?:[ ,-]{{1,3}}(?:{_DOOR}|{_ADDRESS_PART})){{1,8}}"),
    Rule(
        Kind.ADDRESS,
        r"(?:آدرس|نشانی)[^\n:]{0,16}: ?(?P<it>(?:(?!تلفن|کد ?پستی|شماره)[^\n:.;\"]){5,160}\b)",
        lambda address: bool(regex.search(rf"\b(?:{_STREET_WORD}|پلاک)\b", address)),
    ),
)
find_persian_companies = Rule(
    Kind.ORGANISATION,
    rf"(?<!نام )\b{any_of('persian company words')}:? (?P<it>{_ADDRESS_WORD}(?: {_ADDRESS_WORD}){{0,2}})",
)


@cache
def _names(*roles: Role) -> frozenset[str]:
    return frozenset(key(name) for role in roles for name in names_of("fa_IR", role))


def _is_given(word: str) -> bool:
    return key(word) in _names("male", "female") or key(word) in listed("persian other given")


def _may_be_given(word: str) -> bool:
    """Whether anyone in a list of 17,000 given names bears it. Many of them are everyday words."""
    return len(word) > 2 and get_gender(word) != "UNKNOWN" and not _is_no_name(word)


def _is_family(word: str) -> bool:
    if key(word) in _names("family") or key(word) in listed("persian other family") or _PLAINLY_FAMILY.fullmatch(word):
        return True
    stem = regex.sub(r"(?:ی|یی|یان|وند|لو|خانی|اللهی|آبادی)$", "", word)  # most are a given name with an ending
    return stem != word and _is_given(stem) and not (is_persian_entry(word) or _is_everyday(stem) or _is_no_name(word))


def _is_everyday(word: str) -> bool:
    return key(word) in listed("persian everyday")


def _is_no_name(word: str) -> bool:
    return is_never_a_name(word) or key(word) in listed("persian places", "persian roles")


def _is_strange(word: str) -> bool:
    """Whether no dictionary explains it, as none does most foreign names and rare surnames."""
    return len(word) > 2 and not _is_no_name(word) and not is_persian_word(word)


def _may_be_family(word: str) -> bool:
    is_derived = bool(_FAMILY_ENDING.fullmatch(word)) and not is_persian_entry(word) and not word.endswith("های")
    return not _is_no_name(word) and (_is_family(word) or _is_strange(word) or is_derived)


def find_persian(text: str) -> Iterator[Span]:
    """Finds Persian addresses, and the names that a title, a label or a payment gives away."""
    if not _WORD.search(text):
        return
    for rule in _ADDRESS_RULES:
        yield from rule(text)
    for cue, on_a_form in ((_AFTER_TITLE, False), (_AFTER_LABEL, True)):
        for match in cue.finditer(text):
            first = _WORD.match(text, match.end())
            if first and not is_never_a_name(first[0]) and (on_a_form or _looks_like_a_name(text, first)):
                yield Span(first.start(), _name_end(text, first, on_a_form, is_cued=True), Kind.PERSON, _SURE)
    for cue, is_full_name in ((_AFTER_PAYMENT, True), (_AFTER_RELATIVE, False)):
        for match in cue.finditer(text):
            if (first := _WORD.match(text, match.end())) and _starts_a_name(text, first):
                end = _name_end(text, first, on_a_form=False, is_cued=is_full_name)
                if end > first.end() or not is_full_name:
                    yield Span(first.start(), end, Kind.PERSON, _SURE)


def find_persian_people(text: str, tagged: Sequence[Tagged]) -> Iterator[Span]:
    """Finds the names that no cue gives away: the model's chance for each word, raised where the lists agree."""
    support: dict[int, float] = {}
    for name in _listed_names(text):
        words = list(_WORD.finditer(text, name.start, name.end))
        is_full = name.score == _SURE and len(words) > 1 and _may_be_family(words[-1][0])
        for index, listed_word in enumerate(words):
            is_a_guess = index and not is_full and is_persian_entry(listed_word[0]) and not _is_given(listed_word[0])
            share = REPLACE_FROM if is_full else 0 if is_a_guess else 0.25 * name.score
            support[listed_word.start()] = max(support.get(listed_word.start(), 0), share)
    run: list[Span] = []
    for word in tagged:
        spelling = word.of(text)
        is_a_title = _is_no_name(spelling) and not (word.person > _SURE and _ENDING_AHEAD.match(text, word.end))
        if is_a_title or not _WORD.fullmatch(spelling) or _IDIOM.match(text, word.start):
            continue
        score = word.person + support.get(word.start, -0.15 if is_persian_entry(spelling) else -0.05)
        if score >= _BESIDE_A_NAME:
            if run and text[run[-1].end : word.start] != " ":
                yield from _name_in(text, run)
                run = []
            run.append(Span(word.start, word.end, Kind.PERSON, score))
    yield from _name_in(text, run)


def _name_in(text: str, run: list[Span]) -> Iterator[Span]:
    scores = [word.score for word in run if len(word.of(text)) > 1 and not is_particle(word.of(text))]
    if scores and max(scores) >= _DOUBTFUL:
        is_a_firm = len(run) == 1 and _FIRM_BEFORE.match(text, 0, run[0].start)
        yield Span(run[0].start, run[-1].end, Kind.PERSON, min(max(scores), _DOUBTFUL if is_a_firm else 0.95))


def _listed_names(text: str) -> Iterator[Span]:
    for word in _WORD.finditer(text):
        if (_is_given(word[0]) or _is_family(word[0])) and not _IDIOM.match(text, word.start()):
            for name in _uncued_name(text, word):
                yield name
                yield from _given_name_before(text, name) if _is_family(word[0]) else ()
    for family in _WITH_AN_ENDING.finditer(text):
        if not is_never_a_name(family[0].split()[0]):
            yield (name := Span(family.start(), family.end(), Kind.PERSON, _SURE))
            yield from _given_name_before(text, name)


def with_joined_word(folded: Folded, span: Span) -> Span:
    """Widens a name over a half-space, since زرین‌کلاه is one word.

    Folding made that a space, so it reads the original.
    """
    if span.kind is not Kind.PERSON:
        return span
    start, end = folded.locate(span.start, span.end)
    if _JOINED_ON.match(folded.original, end) and (rest := _WORD.match(folded.text, span.end + 1)):
        span = span._replace(end=rest.end())
    if opening := _JOINED_TO.match(folded.original, max(0, start - 30), start):
        span = span._replace(start=span.start - len(fold(opening[0])))
    return span


def _starts_a_name(text: str, word: regex.Match[str]) -> bool:
    following = _NEXT_WORD.match(text, word.end())
    return not is_never_a_name(word[0]) and (_is_given(word[0]) or bool(following and _is_family(following[1])))


def _given_name_before(text: str, family: Span) -> Iterator[Span]:
    """It may be one that no list has."""
    before = _WORD_BEFORE.match(text, max(0, family.start - 30), family.start)
    if before and not is_never_a_name(before["word"]):
        is_sure = family.score == _SURE and (before["cue"] or _is_given(before["word"]))
        yield Span(before.start("word"), family.end, Kind.PERSON, _SURE if is_sure else _DOUBTFUL)


def _looks_like_a_name(text: str, word: regex.Match[str]) -> bool:
    """After آقای or خانم anything is a name. After a profession, such as مهندس, it may be a speciality."""
    if text.endswith(("آقای ", "خانم ", "اینجانب "), 0, word.start()):
        return len(word[0]) > 1
    return _is_given(word[0]) or _is_family(word[0]) or bool(_FAMILY_ENDING.fullmatch(word[0]))


def _uncued_name(text: str, word: regex.Match[str]) -> Iterator[Span]:
    end = _name_end(text, word, on_a_form=False, is_cued=False)
    following = text[word.end() : end].split()
    if not _is_everyday(word[0]) or any(_is_family(it) or is_particle(it) for it in following):
        yield Span(word.start(), end, Kind.PERSON, _SURE)
        if not following:  # the next word may be a family name that no list has
            yield Span(word.start(), _name_end(text, word, on_a_form=False, is_cued=True), Kind.PERSON, _DOUBTFUL)
    elif following:
        yield Span(word.start(), end, Kind.PERSON, _DOUBTFUL)


def _name_end(text: str, first: regex.Match[str], on_a_form: bool, is_cued: bool) -> int:
    end, previous = first.end(), first[0]
    for _ in range(4):
        following = _NEXT_WORD.match(text, end)
        if not following or is_never_a_name(word := following[1]):
            break
        follows_given = _is_given(previous) and (is_cued or _is_given(word) or _FAMILY_ENDING.fullmatch(word))
        is_rare = _is_strange(word) or (_may_be_given(previous) and _may_be_family(word))
        is_rare |= previous == first[0] and _is_given(previous) and not _is_everyday(previous) and _may_be_given(word)
        if not (on_a_form or follows_given or is_rare or _is_family(word) or is_particle(word)):
            break
        end, previous = following.end(), word
    return int(end)
