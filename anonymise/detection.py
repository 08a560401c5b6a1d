"""Finding the identifiers in a text: patterns through Presidio, and names through the models."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import regex
from presidio_analyzer import AnalyzerEngine, RecognizerRegistry, RecognizerResult
from presidio_analyzer import predefined_recognizers as stock
from presidio_analyzer.context_aware_enhancers import ContextAwareEnhancer
from presidio_analyzer.nlp_engine import NoOpNlpEngine
from presidio_analyzer.pattern_recognizer import REGEX_TIMEOUT_SECONDS

from anonymise.recognisers.addresses import Addresses, find_postcodes
from anonymise.recognisers.cues import Cues
from anonymise.recognisers.fields import Fields
from anonymise.recognisers.numbers import find_birth_dates, find_broken_numbers, find_numbers
from anonymise.recognisers.people import find_names
from anonymise.recognisers.persian import find_persian, find_persian_companies
from anonymise.recognisers.replies import in_transcript
from anonymise.recognisers.rules import Finder, Recogniser, together
from anonymise.recognisers.secrets import find_secrets
from anonymise.spans import Kind, Span
from anonymise.vocabulary import Vocabulary, vocabulary_of
from heldout.config.suite import Anonymising

_CHUNK = 10_000  # characters; it keeps every pattern's worst case, and memory, small
_BATCH = 40_000  # characters that the models read together
_OVERLAP = 400  # longer than any identifier with its label
_LAST_SPACE = regex.compile(r"(?r)\s")
# Not "rule", nor any word before a slash: firewalls and Java's logs put real addresses there.
_NUMBERED_THING = regex.compile(
    r"(?r)\b(?:(?i:clause|section|para(?:graph)?|article|version|build)s?\W{1,4}|(?:Chrome|Edg|Firefox|OPR|Safari)/)"
)
_STOCK_MINIMUM = 0.5

# Presidio's date, bank-number and licence recognisers eat amounts and clause labels. Its e-mail recogniser fetches a
# list from the internet and passes over private domains, and its card recogniser misses the 2-series.
_STOCK = (
    (stock.IbanRecognizer, Kind.IBAN),
    (stock.IpRecognizer, Kind.IP),
    (stock.UkNinoRecognizer, Kind.NATIONAL_ID),
    (stock.EsNifRecognizer, Kind.NATIONAL_ID),
    (stock.EsNieRecognizer, Kind.NATIONAL_ID),
    (stock.ItFiscalCodeRecognizer, Kind.NATIONAL_ID),
    (stock.FiPersonalIdentityCodeRecognizer, Kind.NATIONAL_ID),
    (stock.SgFinRecognizer, Kind.NATIONAL_ID),
)


class TooSlow(Exception):
    """The search of one text ran out of time. `source` is that text's index."""

    def __init__(self, source: int) -> None:
        self.source = source


class _Chunk(NamedTuple):
    source: int  # which text it is from
    start: int
    text: str
    owned: range  # a span that starts elsewhere is left to the chunk that shows more of its surroundings


class _NoEnhancer(ContextAwareEnhancer):
    """Presidio's own needs spaCy's lemmas. Our patterns read their context themselves."""

    def __init__(self) -> None:
        super().__init__(0, 0, 0, 0)

    def enhance_using_context(self, text: str, raw_results: list[RecognizerResult], *_: Any, **__: Any) -> Any:
        return raw_results


class Found(NamedTuple):
    """The spans in one text, which may overlap."""

    cued: list[Span]  # by their shape, or the words beside them
    guessed: list[Span]  # by the name models


def detect(
    texts: Sequence[tuple[str, str]], settings: Anonymising, on_progress: Callable[[int, int], None]
) -> list[Found]:
    """Searches folded texts, each with its case's main language. Raises TooSlow rather than skip part of one."""
    found = [Found([], []) for _ in texts]
    done, total = 0, sum(len(text) for text, _ in texts)
    for batch in _batches([text for text, _ in texts]):
        names = find_names([(chunk.text, texts[chunk.source][1]) for chunk in batch], settings)
        for chunk, guessed in zip(batch, names, strict=True):
            text, language = texts[chunk.source]
            patterns = patterns_for(language, settings)
            try:
                found[chunk.source].cued.extend(_owned(chunk, patterns.in_chunk(chunk.text)))
                found[chunk.source].cued.extend(() if chunk.start else patterns.in_whole(text))
            except TimeoutError:
                raise TooSlow(chunk.source) from None
            found[chunk.source].guessed.extend(_owned(chunk, guessed))
            done += len(chunk.owned)
        on_progress(min(done, total), total)
    return found


def _owned(chunk: _Chunk, spans: Iterable[Span]) -> Iterator[Span]:
    for span in spans:
        if chunk.start + span.start in chunk.owned:
            yield span._replace(start=chunk.start + span.start, end=chunk.start + span.end)


def patterns_for(language: str, settings: Anonymising) -> "Patterns":
    """The patterns that a suite's settings call for, built once for each language."""
    return _patterns(vocabulary_of(language, settings.name_model), settings.organisations, settings.birth_dates)


class Patterns:
    """Runs every recogniser that needs no model, and never reaches the network through Presidio."""

    def __init__(self, vocabulary: Vocabulary, organisations: bool, birth_dates: bool) -> None:
        finders: dict[str, Finder] = {
            "cues": Cues(vocabulary),
            "numbers": find_numbers,
            "addresses": Addresses(vocabulary),
            "postcodes": find_postcodes,
            "Persian": find_persian,
        }
        if organisations:
            finders["Persian companies"] = find_persian_companies
        if birth_dates:
            finders["birth dates"] = find_birth_dates
        self.fields = Fields(together(*finders.values(), find_secrets))
        finders["broken numbers"] = find_broken_numbers
        borrowed = [(recogniser(supported_language="en"), kind) for recogniser, kind in _STOCK]
        self._stock_kinds = {recogniser.id: kind for recogniser, kind in borrowed}
        own = [Recogniser(name, finder) for name, finder in finders.items()]
        self._engine = AnalyzerEngine(
            registry=RecognizerRegistry([*own, *(recogniser for recogniser, _ in borrowed)]),
            nlp_engine=NoOpNlpEngine([{"lang_code": "en", "model_name": "none"}]),
            context_aware_enhancer=_NoEnhancer(),
        )

    def in_whole(self, text: str) -> Iterator[Span]:
        """The identifiers in tables, keys and dialogues, which can outrun a chunk."""
        yield from self.fields.in_tables(text)
        yield from find_secrets(text)
        yield from in_transcript(text, self.fields)

    def in_chunk(self, text: str) -> Iterator[Span]:
        """The other identifiers. Raises TimeoutError if a pattern ran out of time."""
        began = time.monotonic()
        results = self._engine.analyze(text, language="en")
        if time.monotonic() - began >= REGEX_TIMEOUT_SECONDS:  # Presidio only logs a pattern that timed out
            raise TimeoutError
        for result in results:
            stock_kind = self._stock_kinds.get(result.recognition_metadata[result.RECOGNIZER_IDENTIFIER_KEY])
            if not stock_kind:
                yield Span(result.start, result.end, Kind(result.entity_type), result.score)
            elif result.score >= _STOCK_MINIMUM and not _is_clause_number(text, result.start, result.end):
                yield Span(result.start, result.end, stock_kind)


_patterns = cache(Patterns)


def _is_clause_number(text: str, start: int, end: int) -> bool:
    """Clause 4.2.1.3, version 1.10.2.1 and the slice [::2] have the shape of an IP address."""
    found = text[start:end]
    if "." in found and _NUMBERED_THING.match(text, max(0, start - 20), start):
        return True
    return bool(regex.fullmatch(r"[12]?\d(?:\.[12]?\d){3}|\w{0,4}::\w{0,4}", found)) and not found.startswith("10.0.")


def _batches(texts: Sequence[str]) -> Iterator[list[_Chunk]]:
    batch: list[_Chunk] = []
    size = 0
    for source, text in enumerate(texts):
        for chunk in _chunks(source, text):
            batch.append(chunk)
            size += len(chunk.text)
            if size >= _BATCH:
                yield batch
                batch, size = [], 0
    yield batch


def _chunks(source: int, text: str) -> Iterator[_Chunk]:
    start, owned_from = 0, 0
    while len(text) - start > _CHUNK:
        space = _LAST_SPACE.search(text, start + _CHUNK // 2, start + _CHUNK)
        end = space.end() if space else start + _CHUNK
        yield _Chunk(source, start, text[start:end], range(owned_from, end - _OVERLAP // 2))
        start = end - _OVERLAP
        owned_from = start + _OVERLAP // 4
    yield _Chunk(source, start, text[start:], range(owned_from, len(text)))
