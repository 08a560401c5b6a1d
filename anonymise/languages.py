"""Which languages a case is written in. That chooses its detectors and its surrogates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import regex
from babel import Locale
from py3langid.langid import MODEL_FILE, LanguageIdentifier
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from anonymise.dictionaries import is_common_word, lemma
from anonymise.folding import key, script_of
from anonymise.word_lists import country_words, everyday_words, is_known_name, listed

ENGLISH = "en"
EUROPEAN = ("de", "fr", "es", "nl")
BY_SCRIPT = {"Arabic": "fa", "Cyrillic": "ru"}
MEASURED = (ENGLISH, *EUROPEAN, *BY_SCRIPT.values())

# Dialects and small neighbours, for which short texts of the big languages are often mistaken.
_LOOK_ALIKES = frozenset({"af", "an", "ext", "fy", "la", "lb", "oc", "pcm", "sdh", "uzs", "wa", "zxx"})
_LINE = regex.compile(r"[^\n]{1,1000}(?:\n+|\s|\Z)|[^\n]{1,1000}|\n+")
# Not the parts of an address online, a path or a name in code.
_LATIN_WORD = regex.compile(
    r"(?<![\w@/\\=]|\w\.)\p{Latin}[\p{Ll}&&\p{Latin}]+(?![\w@/\\=(]|\.\w|:/|-\d)"
    r"|\b\p{Lu}{4,}\b(?<=\p{Latin})",
    regex.V1,
)
# Maaike van de Velde and Vila de Gràcia do not make an English letter Dutch or Spanish.
_PARTICLES = regex.compile(r" (?<=\b\p{Lu}\p{Ll}{1,20} )(?:v[ao]n(?: de[rn]?)?|de(?:l| la)?)(?= \p{Lu})")
_OTHER_WORD = regex.compile(r"(?:[^\P{L}\p{Latin}\p{Common}]\p{M}*){2,}")
_AMOUNT = regex.compile(r"\d[.,]\d\d\b")
_SAMPLE = 2000  # characters; more adds nothing to the identifier's certainty
_LEAST_WORDS = 3


class Passage(NamedTuple):
    """Neighbouring lines whose Latin letters are in one language."""

    start: int
    end: int
    language: str


class Languages(NamedTuple):
    """The languages of one case, as ISO 639 codes."""

    main: str
    unmeasured: frozenset[str]  # those for which no detector has been measured


def languages_of(texts: Sequence[str], originals: Sequence[str]) -> Languages:
    """The languages of a case's folded texts. Arabic is told from Persian by letters that only the originals keep."""
    whole = "\n".join(texts)
    default = _latin_language(whole[:_SAMPLE]) or ENGLISH
    sizes: Counter[str] = Counter()
    for text in texts:
        for start, end, language in passages(text, default):
            sizes[language] += sum(map(len, _LATIN_WORD.findall(text, start, end)))
    by_script: dict[str, list[str]] = {}
    for word in (word for text in originals if not text.isascii() for word in _OTHER_WORD.findall(text)):
        by_script.setdefault(script_of(word), []).append(word)
    for script, words in by_script.items():
        if written_in := _language_in(script, " ".join(words)[:_SAMPLE]):
            sizes[written_in] += sum(map(len, words))
    main = max(+sizes, key=sizes.__getitem__, default=ENGLISH)
    return Languages(main, frozenset(+sizes).difference(MEASURED))


def passages(text: str, main: str) -> Iterator[Passage]:
    """Cuts a text where its language changes. A line too short to tell is in the case's main language."""
    default = ENGLISH if main in BY_SCRIPT.values() else main
    start, current = 0, default
    for line in _LINE.finditer(text):
        language = _latin_language(line[0], default) or default
        if language != current and line.start() > start:
            yield Passage(start, line.start(), current)
            start = line.start()
        current = language
    yield Passage(start, len(text), current)


def language_name(code: str) -> str:
    """A language's name in English."""
    return str(Locale(ENGLISH).languages.get(code, code))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _chances(text: str) -> dict[str, float]:
    return {language: chance for language, chance in _identifier().rank(text) if language not in _LOOK_ALIKES}


@lru_cache(maxsize=100_000)
def _is_english(word: str) -> bool:
    lists = (everyday_words(), listed("grammar", "roles"), country_words())
    return any(key(word) in words for words in lists) or is_common_word(word, ENGLISH)


@lru_cache(maxsize=4096)
def _latin_language(text: str, default: str = ENGLISH) -> str | None:
    """The language of a text's Latin words, if they show it.

    The identifier alone takes lists of names, addresses and code for any language, so dictionaries must bear it out.
    """
    text = _PARTICLES.sub("", text) if default == ENGLISH else text
    found = [word for word in _LATIN_WORD.finditer(text) if word[0].islower() or not is_known_name(word[0])]
    words = [word[0] for word in found]
    lower = [word.lower() for word in words]
    grammar = {it: sum(map(listed(f"{it} grammar").__contains__, lower)) for it in (ENGLISH, *EUROPEAN)}
    strange = {word for word in words if not _is_english(word) and not is_known_name(word)}
    if grammar[ENGLISH] > max(grammar[it] for it in EUROPEAN) and grammar[ENGLISH] >= len(words) / 8:
        return ENGLISH if grammar[ENGLISH] > 1 else None
    if not strange and max(grammar[it] for it in EUROPEAN) < 2:
        return None
    # Rare names are capitalised too, so only a label or a word in lower case speaks for a language by itself.
    telling = {it[0] for it in found if it[0] in strange and (it[0].islower() or text.startswith(":", it.end()))}
    if not telling and max(grammar[it] for it in EUROPEAN) < 1:
        return _language_of_labels(strange) if not grammar[ENGLISH] and _AMOUNT.search(text) else None
    chances = _chances(" ".join(words))
    best = max(chances, key=chances.__getitem__)
    nearest = max(EUROPEAN, key=lambda it: chances[it] * 3 ** min(grammar[it], 3) * (3 if it == default else 1))
    if chances[nearest] < chances[ENGLISH] and best == ENGLISH:
        return None
    is_unmeasured = (
        best not in MEASURED
        and len(telling) >= max(_LEAST_WORDS, len(set(words)) / 4)
        and chances[best] > max(0.3, 8 * max(map(chances.__getitem__, MEASURED)))
    )
    is_in_the_running = (
        chances[nearest] > chances[ENGLISH]
        and (grammar[nearest] or nearest == default or chances[nearest] > chances[best] / 8)
        and (len(words) > 1 or ":" in text)
    )
    if not (is_unmeasured or is_in_the_running):  # a dictionary takes up to half a second to open
        return None
    known = {word for word in strange if lemma(word, nearest) or is_common_word(word, nearest)}
    if is_unmeasured and len(telling - known) >= 2:
        return best
    signs = len(known) + grammar[nearest]
    is_borne_out = signs >= 2 or (len(words) <= 4 and any(len(word) > 4 for word in known & telling))
    return nearest if is_in_the_running and is_borne_out and signs >= len(set(words)) / 5 else None


def _language_of_labels(words: set[str]) -> str | None:
    """The language of a pay slip or the like, which has no sentence, if its dictionary knows most of the words."""
    if len(words) < _LEAST_WORDS:
        return None
    chances = _chances(" ".join(sorted(words)).lower())
    best = max(chances, key=chances.__getitem__)
    if best == ENGLISH or chances[best] < 0.5 or best not in SUPPORTED_LANGUAGES:
        return None
    return best if sum(is_common_word(word, best) for word in words) >= max(_LEAST_WORDS, len(words) / 2) else None


def _language_in(script: str, text: str) -> str | None:
    usual = BY_SCRIPT.get(script)
    if usual and len(text.split()) < _LEAST_WORDS:
        return usual
    if script == "Greek" and not regex.search(r"\p{L}{4}", text):  # symbols, as in μΩ
        return None
    chances = _chances(text)
    best = max(chances, key=chances.__getitem__)
    if usual and chances[best] < max(0.3, 20 * chances[usual]):
        return usual
    return {"ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh", "grc": "el", "hbo": "he"}.get(
        best, best if usual or best not in MEASURED else "und"
    )
