"""People in German, French, Spanish, Dutch and Russian: the model's chances, weighed with dictionaries and grammar."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import regex

from anonymise import russian
from anonymise.dictionaries import is_common_word
from anonymise.folding import key
from anonymise.model.tagger import Tagged
from anonymise.recognisers.cues import EUROPEAN_TITLE, is_company
from anonymise.spans import REPLACE_FROM, Kind, Ranges, Span
from anonymise.vocabulary import is_never_a_name, is_particle, is_title
from anonymise.word_lists import any_of, country_words, is_given_name, is_known_name, listed

_WORDS = {"ru": regex.compile(r"\p{Cyrillic}+"), "": regex.compile(r"\p{Latin}[\p{Latin}\p{M}]*")}
_WITHIN_A_NAME = regex.compile(r" ?['-] ?| |(?<=\b\p{L}|\bSt)\.[ -]?")
_SENTENCE_START = regex.compile(r"(?<=(?:\A|[.?!:] |\n)\W{0,4})")
_ROLE_BEFORE = regex.compile(rf"(?r)\b(?i:{any_of('european roles')}) (?:am \p{{Lu}}\p{{L}}+ |kraft Auftrags )?")
_ARTICLE_BEFORE = regex.compile(
    r"(?r)\b(?i:der|die|das|de[mns]|eine?[mnrs]?|[ia]m|vom|zu[mr]|beim|het|een|les?|los|las) "
)
_PLACE_BEFORE = regex.compile(r"(?r)\b(?i:in|nach|aus|en|dans|naar|uit|te|в|во|из|под|около|город\w*|г\.|сел\w+) ")
_TITLE_BEFORE = regex.compile(rf"(?r)\b(?:{EUROPEAN_TITLE}|Dr|Prof)\.? ")
_ABBREVIATED = regex.compile(r"\p{L}{2,6}\.(?:[,;)]| \d| \p{Ll})")
_JOINED_ON = regex.compile(r"(?:-\p{Ll}{2,4}\b)?")  # as in Ban Ki-moon
_FIRM_BEFORE = regex.compile(
    r"(?r)\b(?:[ОЗП]?АО|[ОТ]ОО|(?i:компани|банк|фирм|сервис|приложени)\w{0,2}"
    r"|(?i:firma|marke|société|marque|empresa|marca|bedrijf|merk)) \W?(?:\p{Lu}{2,} )*"
)
_ACRONYM = regex.compile(r"\p{Lu}{2}\p{L}*\p{Ll}\p{L}*|\p{L}*\p{Ll}\p{Lu}+")  # as in BVerwG and GmbH
# German lawyers cite books and reports by their authors: "Staudinger/Emmerich, BGB, 2. Aufl.", "Medicus, NJW 2004, 65".
_AUTHOR = r"\p{Lu}\p{Ll}[\p{L}-]{1,30}"
_CITED = regex.compile(
    rf"(?<=(?:[(;]|\b(?i:vgl|siehe|s|so|auch|etwa|nur|a\. ?A|ebenso)\.?) ?)"
    rf"{_AUTHOR}(?:(?: ?/ ?|,? in:? ){_AUTHOR}){{0,6}}"
    r"(?=,? (?:[^;()]{0,60}?\b(?:Aufl\.|Rn\b|Rdnr?\b|Rz\b|a\.? ?a\.? ?O)|(?:\p{Lu}\p{Ll}{0,4}){2,6} \d{4}, \d))"
    rf"|\b{_AUTHOR}(?= \d{{3}}(?:\.\d+)? (?:§|Art\.))"
)
_NUMERAL = regex.compile(r"[IVX]{1,5}")
_PARTICLES = ("d", "zu", "фон", "де", "ван", "дер", "ибн", "аль")  # besides those that all languages share
# The model's chance that a word is part of a name.
_POSSIBLE, _LIKELY, _SURE = 0.12, 0.35, 0.8
_DOUBTFUL = REPLACE_FROM / 2


class _Word(NamedTuple):
    start: int
    end: int
    spelling: str
    person: float  # the model's chance that it names a person
    other: float  # and an organisation or a place
    is_common: bool
    is_given: bool
    is_known: bool

    @property
    def is_full(self) -> bool:
        return len(self.spelling) > 1 and not _is_joining(self.spelling) and not _NUMERAL.fullmatch(self.spelling)


Word = TypeVar("Word", _Word, Tagged)


def find_people(text: str, language: str, tagged: Sequence[Tagged]) -> Iterator[Span]:
    """Finds the people in a passage, given what the model made of it. An author who is cited is only doubtful."""
    cited = Ranges(it.span() for it in _CITED.finditer(text) if language == "de")
    for run in _runs(text, _words(text, language, tagged)):
        for span in _person(text, run, language):
            yield span._replace(score=_DOUBTFUL) if cited.cover(span) else span


def find_organisations(text: str, language: str, tagged: Sequence[Tagged]) -> Iterator[Span]:
    """Finds organisations, except those named only in common words, which identify nobody."""
    named = (word for word in tagged if word.organisation >= REPLACE_FROM and not word.of(text).islower())
    for run in _runs(text, named):
        if not all(is_common_word(word.of(text), language) for word in run):
            yield Span(run[0].start, run[-1].end, Kind.ORGANISATION, max(word.organisation for word in run))


def _runs(text: str, words: Iterable[Word]) -> list[list[Word]]:
    """Gathers the neighbours that could make up one name."""
    runs: list[list[Word]] = []
    for word in words:
        if not (runs and _WITHIN_A_NAME.fullmatch(text, runs[-1][-1].end, word.start)):
            runs.append([])
        runs[-1].append(word)
    return runs


def _is_joining(spelling: str) -> bool:
    return is_particle(spelling) or spelling in _PARTICLES


def _words(text: str, language: str, tagged: Sequence[Tagged]) -> Iterator[_Word]:
    """The words that could be part of a name."""
    chances = {it.start: (it.person, it.organisation + it.place) for it in tagged}
    name_ends_at = -2
    for match in _WORDS.get(language, _WORDS[""]).finditer(text):
        spelling, (person, other) = match[0], chances.get(match.start(), (0, 0))
        if (spelling.islower() and person < _LIKELY and not _is_joining(spelling)) or _ACRONYM.fullmatch(spelling):
            continue
        if len(spelling) > 1 and is_never_a_name(spelling) and not _is_joining(spelling):
            # Richter is a judge, except in Peter Richter and Frau Richter.
            is_surname = match.start() == name_ends_at + 1 and person > _SURE
            is_surname |= person > _LIKELY and bool(_TITLE_BEFORE.match(text, 0, match.start()))
            if not (is_surname and spelling.istitle() and not is_title(spelling)):
                continue
        form = russian.declined(spelling) if language == "ru" else None
        is_given = is_given_name(spelling) or bool(form and form.kind.startswith(("given", "patronymic")))
        is_known = is_given or is_known_name(spelling) or bool(form and is_known_name(form.stem))
        is_common = is_common_word(spelling, language)
        signs = (person > _SURE) + is_known + (is_given or not is_common)
        if spelling.islower() and not _is_joining(spelling) and (len(spelling) < 3 or signs < 2):
            continue  # a chat writes names in lower case too, but one sign is too few
        if person > _SURE:
            name_ends_at = match.end()
        yield _Word(match.start(), match.end(), spelling, person, other, is_common, is_given, is_known)


def _person(text: str, run: list[_Word], language: str) -> Iterator[Span]:
    """The name within a run of capitalised words. "Anna von Berg" is one, and "Anna von Siemens AG" is not."""
    for index, word in enumerate(run[1:-1], 1):
        if not _joins(run[index - 1], word, run[index + 1]):
            yield from _person(text, run[:index], language)
            yield from _person(text, run[index + 1 :], language)
            return
    while run and not _opens(text, run):
        run = run[1:]
    while run and not _closes(run):
        run = run[:-1]
    if any(word.is_full for word in run) and (score := _score(text, run, language)) >= _DOUBTFUL:
        is_question = language == "fr" and regex.match(
            r"-(?:ci|là|même|il|elle)\b", text[run[-1].end : run[-1].end + 6]
        )
        has_a_title = (language, run[0].spelling) in (("fr", "M"), ("es", "D"))  # Monsieur and Don, not initials
        end = _JOINED_ON.match(text, run[-1].end).end() if len(run) > 1 and not is_question else run[-1].end
        yield Span(run[has_a_title].start, end, Kind.PERSON, min(score, 0.95))


def _joins(before: _Word, word: _Word, after: _Word) -> bool:
    if word.spelling.islower() and not word.is_full:
        is_dutch = before.is_given and not before.is_common and word.spelling in ("van", "der")
        is_within = not before.is_full and before.spelling.istitle() and after.person > _POSSIBLE  # De la Fuente
        return word.person > _LIKELY or is_within or (is_dutch and after.other < _LIKELY)
    return word.person > _POSSIBLE or not word.is_full or not word.is_common or word.is_known or before.is_given


def _opens(text: str, run: list[_Word]) -> bool:
    word = run[0]
    if len(word.spelling) == 1:
        return word.spelling.isupper() and text[word.end : word.end + 1] in (".", "'")
    if not word.is_full:
        return not word.spelling.islower() and word.person > _LIKELY
    if len(run) == 1 or (word.is_given and (word.person > _POSSIBLE or not word.is_common)):
        return True
    if not word.is_common:
        return word.person > (_LIKELY if word.spelling.isupper() else _POSSIBLE)
    return word.person > (_SURE if run[1].is_given and not word.is_known else _LIKELY)


def _closes(run: list[_Word]) -> bool:
    word = run[-1]
    follows_given = len(run) > 1 and run[-2].is_given and run[-2].is_full
    if not word.is_full:
        is_regnal = follows_given and bool(_NUMERAL.fullmatch(word.spelling))
        is_a_surname = follows_given and key(word.spelling) in listed("particle surnames")
        return not word.spelling.islower() and (
            is_regnal or is_a_surname or word.person > _LIKELY or len(word.spelling) == 1
        )
    if len(run) == 1 or word.person > _LIKELY:
        return True
    if follows_given and key(word.spelling) not in listed("calendar"):
        return word.is_known or not word.is_common or word.person > _POSSIBLE
    return not word.is_common and word.person > _POSSIBLE


def _score(text: str, run: list[_Word], language: str) -> float:
    """The model's chance for the likeliest word, moved a little by the lists, the grammar and the words before."""
    words = [word for word in run if word.is_full]
    first, before = words[0], (text, max(0, run[0].start - 50), run[0].start)
    has_initial = any(len(word.spelling) == 1 and text[word.end : word.end + 1] == "." for word in run)
    is_full_name = len(words) > 1 and first.is_given
    are_common = all(word.is_common and not (word.is_given and language == "de") for word in words)
    chance = max(word.person for word in words)
    score = 0.9 * chance - 0.1 * min(word.other for word in words)
    score += 0.25 * is_full_name + 0.1 * has_initial + 0.1 * all(word.is_known for word in words)
    # Outside German, a capital within a sentence marks some kind of name.
    is_proper = not are_common or not (language == "de" or _SENTENCE_START.match(text, run[0].start))
    score += 0.15 * (is_proper and first.spelling.istitle() and first.other < chance)
    if language == "ru":
        score += _russian_signs(text, words)
    has_a_lead = _ROLE_BEFORE.match(*before) or _TITLE_BEFORE.match(*before)
    if has_a_lead and (first.is_known or not first.is_common or chance > _POSSIBLE):
        score += 0.45 if first.spelling.istitle() and first.other < _SURE else 0
    elif len(words) == 1 and not has_initial:
        score -= 0.2 * bool(_ARTICLE_BEFORE.match(*before)) + 0.15 * bool(_PLACE_BEFORE.match(*before))
        score -= 0.4 * (bool(_ABBREVIATED.match(text, first.start)) and not first.is_known)
        score -= 0.3 * (first.is_common and text[first.end + 1 : first.end + 2].isdecimal())
        score -= 0.4 * (key(first.spelling) in country_words() or (first.spelling.isupper() and not first.is_known))
    if are_common and not is_full_name:
        score -= 0.1 * (not first.is_known) + (0 if is_proper else 0.1 if first.is_known else 0.2)
    is_a_firm = is_company(text, run[-1].end) or key(run[-1].spelling) in listed("company forms")
    is_a_firm |= bool(_FIRM_BEFORE.match(*before)) and not has_initial
    return min(score, _DOUBTFUL) if is_a_firm and not is_full_name else score


def _russian_signs(text: str, words: list[_Word]) -> float:
    """Russian names show in their endings, and firms in their quotation marks."""
    kinds = [form.kind for word in words if (form := russian.declined(word.spelling)) and not word.is_common]
    is_quoted = text[words[0].start - 1 : words[0].start] in ('"', "«")
    return (
        0.1 * ("surname" in kinds)
        + 0.4 * ("patronymic" in kinds and len(words) > 1)
        + 0.2 * (words[0].is_given and not words[0].is_common)
        - 0.2 * is_quoted
    )
