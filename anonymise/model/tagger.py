"""Running the name model over text of any length."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import regex
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Encoding, Tokenizer

from anonymise.folding import script_of
from anonymise.model.cache import converted, first_line
from heldout.errors import BadInput, HeldoutError

HEAD = Path(__file__).with_name("head.safetensors")  # fitting.py writes it
HEAD_LABELS = ("O", "PER", "ORG", "LOC")

_WINDOW = 192  # tokens; attention's cost grows with the square of this
_PASS = 256  # tokens
_MARGIN = 12  # tokens at a window's edge, which the next window sees with more context
_PIECES_IN_A_KNOWN_SCRIPT = 500
_LABELS = (("PER", "PERS", "PERSON"), ("ORG", "ORGANIZATION", "ORGANISATION"), ("LOC", "LOCATION", "GPE"))
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")

Rows = NDArray[np.floating[Any]]  # one for each token or word
Bounds = list[tuple[int, int]]


class Tagged(NamedTuple):
    """A word, and the model's probability that it is part of each kind of name."""

    start: int
    end: int
    person: float
    organisation: float
    place: float

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Encoder:
    """A converted model, run on one thread."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._opening, self._closing = self._tokenizer.encode("").ids
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx",
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # the fused operator is several times slower than its parts
        )
        self.cased = self._pieces("Word") != self._pieces("word")
        self.knows = lru_cache(maxsize=100_000)(self._knows)

    def _pieces(self, word: str) -> list[str]:
        return list(self._tokenizer.encode(f" {word}", add_special_tokens=False).tokens)

    def _knows(self, word: str) -> bool:
        """Whether the word, spelt just so, was frequent enough to earn a place in the model's vocabulary."""
        pieces = self._pieces(word)
        return len(pieces) == 1 and pieces[0] not in ("[UNK]", "<unk>")

    def reads(self, word: str) -> bool:
        """Whether the vocabulary has more than single letters of the word's script."""
        return script_of(word) in self._scripts

    @cached_property
    def _scripts(self) -> set[str]:
        pieces = (piece.lstrip("#▁Ġ") for piece in self._tokenizer.get_vocab())
        scripts = Counter("Latin" if piece.isascii() else script_of(piece) for piece in pieces if piece.isalpha())
        return {script for script, size in scripts.items() if size >= _PIECES_IN_A_KNOWN_SCRIPT}

    def logits(self, windows: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        """One pass over several runs of token ids, all of one length. None has any bearing on another.

        A pass costs about as much for five tokens as for thirty, and forms are made of short lines.
        """
        ids = np.array([(self._opening, *window, self._closing) for window in windows], dtype=np.int64)
        feed = {"ids": ids, "positions": np.arange(ids.shape[1], dtype=np.int64)}
        return np.asarray(self._session.run(None, feed)[0][:, 1:-1])

    def by_word(self, passages: Sequence[str], per_token: Callable[[Rows], Rows]) -> list[tuple[Bounds, Rows]]:
        """Each passage's words, and for each word the mean of what `per_token` makes of its tokens' logits."""
        encodings = [self._tokenizer.encode(passage, add_special_tokens=False) for passage in passages]
        read: list[dict[int, Rows]] = [{} for _ in passages]
        for pack in _passes(encoding.ids for encoding in encodings):
            for window, logits in zip(pack, self.logits([window.ids for window in pack]), strict=True):
                first = _MARGIN if window.start else 0
                last = -_MARGIN if window.start + _WINDOW < len(encodings[window.passage]) else None
                read[window.passage][window.start] = per_token(logits[first:last])
        tokens = (np.vstack([windows[start] for start in sorted(windows)]) for windows in read)
        return list(map(_means, passages, encodings, tokens))


class NameModel(Encoder):
    """A token classifier, or the multilingual encoder under the last layer that we fitted for it."""

    def __init__(self, folder: Path) -> None:
        labels = json.loads((folder / "config.json").read_bytes()).get("id2label")
        self._head = None if labels else load_file(HEAD)
        names = [labels[str(index)] for index in range(len(labels))] if labels else HEAD_LABELS
        kinds = [regex.sub(r"^[BIESLU][-_]", "", name.upper()) for name in names]
        self._label_kinds = np.array([[kind in names for names in _LABELS] for kind in kinds], dtype=np.float32)
        if not self._label_kinds[:, 0].any():
            raise LookupError("it has no label for people, such as B-PER")
        super().__init__(folder)

    def tag(self, passages: Sequence[str]) -> list[list[Tagged]]:
        """The words of each passage, with the probability that each is part of a name."""
        distinct = list(dict.fromkeys(passages))
        if head := self._head:  # it was fitted to whole words
            scored = self.by_word(distinct, lambda hidden: hidden @ head["weight"] + head["bias"])
            read = [(words, self._chances(scores)) for words, scores in scored]
        else:
            read = self.by_word(distinct, self._chances)
        tagged = {
            passage: [Tagged(*word, *it) for word, it in zip(words, chances.tolist(), strict=True)]
            for passage, (words, chances) in zip(distinct, read, strict=True)
        }
        return [tagged[passage] for passage in passages]

    def _chances(self, logits: Rows) -> Rows:
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray((odds / odds.sum(axis=1, keepdims=True)) @ self._label_kinds)


class _Window(NamedTuple):
    passage: int
    start: int
    ids: list[int]


def _passes(passages: Iterable[list[int]]) -> Iterator[list[_Window]]:
    """Long passages are cut into overlapping windows, and short ones of one length share a pass."""
    by_length: dict[int, list[_Window]] = {}
    for passage, ids in enumerate(passages):
        for start in range(0, max(len(ids) - 2 * _MARGIN, 1), _WINDOW - 2 * _MARGIN):
            window = _Window(passage, start, ids[start : start + _WINDOW])
            by_length.setdefault(len(window.ids), []).append(window)
    for length, windows in by_length.items():
        rows = _PASS // (length + 2)
        yield from (windows[first : first + rows] for first in range(0, len(windows), rows))


def _means(text: str, encoding: Encoding, tokens: Rows) -> tuple[Bounds, Rows]:
    words = [word.span() for word in _WORD.finditer(text)]
    starts, ends = np.array(encoding.offsets).reshape(-1, 2).T
    firsts = np.searchsorted(ends, [start for start, _ in words], side="right")
    lasts = np.searchsorted(starts, [end for _, end in words], side="left")
    totals = np.vstack([np.zeros(tokens.shape[1]), tokens.cumsum(axis=0, dtype=np.float64)])
    return words, (totals[lasts] - totals[firsts]) / np.maximum(lasts - firsts, 1)[:, None]


@cache
def load_name_model(name: str, setting: str = "name_model") -> NameModel:
    """Loads a name model once per process, fetching and converting it if need be."""
    try:
        return NameModel(converted(name))
    except HeldoutError:
        raise
    except Exception as error:  # the hub, safetensors, tokenizers and onnxruntime share no narrower base
        raise BadInput(
            f"The name model {name!r} could not be loaded, so nothing was anonymised ({first_line(error)}). "
            f"Check the connection to Hugging Face, or set `anonymise.{setting}` to a folder that holds the model."
        ) from None
