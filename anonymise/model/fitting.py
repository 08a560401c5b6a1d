"""Fits the multilingual name model's last layer, and writes it to head.safetensors.

    python -m anonymise.model.fitting

It is a multinomial logistic regression on the frozen encoder's output. It learns only from the model-written sentences
in sentences/, and never from text that it is measured on. There, a name is [in brackets] or is drawn afresh for a slot:
{F} a full name, {G} a given name, {S} a surname, {P} any of those, {I} an initial, {L} a place, {O} an organisation
and {T} a product or a work. {M} and {K} are a surname and a place that take Russian's masculine endings.
Fit it again after changing the sentences or graph.py.
"""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
import regex
from faker import Faker
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import log_softmax

from anonymise.folding import fold
from anonymise.model.cache import converted
from anonymise.model.tagger import HEAD, HEAD_LABELS, Encoder, Rows
from anonymise.word_lists import Role, listed_as_written, names_of
from heldout.config.suite import Anonymising

_SENTENCES = Path(__file__).with_name("sentences")
_ROUNDS = {"fa_IR": 7, "ru_RU": 10, "de_DE": 10, "fr_FR": 10, "es_ES": 10, "nl_NL": 10, "en_US": 10}
_ABROAD = ("en_US", "en_GB", "it_IT", "pl_PL", "tr_TR", "sv_SE", "pt_BR", "en", "de_DE", "fr_FR", "es_ES", "nl_NL")
_PERSIAN_ENDINGS = (" زاده", " پور", " نژاد", " نیا", " فر", "زاده", "پور")
_LABEL_OF_SLOT = {**dict.fromkeys("FGSPIM", 1), "O": 2, "L": 3, "K": 3, "T": 0}
_PENALTY = 0.03  # on the weights' size; the sentences are few, and a freer fit learns them by heart

Labelled = tuple[str, list[int]]  # a text, and each character's label


class _Writer:
    """Fills the slots of one language's sentences."""

    def __init__(self, locale: str) -> None:
        self._locale, self._random, self._faker = locale, Random(locale), Faker(locale)
        self._faker.seed_instance(0)
        self._is_latin = locale not in ("fa_IR", "ru_RU")
        text = "".join((_SENTENCES / f"{it}.txt").read_text("utf-8") for it in ["latin"] * self._is_latin + [locale])
        _, *parts = regex.split(r"(?m)^\[(\w+)\]$", fold(text))
        self._sections = dict(zip(parts[::2], parts[1::2], strict=True))

    def texts(self) -> Iterator[Labelled]:
        lines = self._sections["sentences"].strip().splitlines() * _ROUNDS[self._locale]
        self._random.shuffle(lines)
        while lines:
            text, labels = "", list[int]()
            joined = " ".join(lines.pop() for _ in range(min(len(lines), self._random.randint(1, 3))))
            for part in regex.split(r"(\{\w\}|\[.+?\])", joined):
                is_slot = part.startswith("{")
                written = fold(self._fill(part[1])) if is_slot else part.strip("[]")
                text += written
                labels += [_LABEL_OF_SLOT[part[1]] if is_slot else int(part.startswith("["))] * len(written)
            is_chat = self._random.random() < 0.06 and len(text.lower()) == len(text)
            yield text.lower() if is_chat else text, labels

    def _listed(self, section: str) -> str:
        return str(self._random.choice(self._sections[section].split())).replace("_", " ")

    def _name(self, role: Role) -> str:
        is_from_abroad = self._is_latin and self._random.random() < 0.4
        locale = self._random.choice(_ABROAD) if is_from_abroad else self._locale
        return self._random.choice(names_of(locale, role) or names_of(self._locale, role))

    def _fill(self, slot: str) -> str:
        chance, is_persian = self._random.random(), self._locale == "fa_IR"
        match slot:
            case "P":
                return self._fill(self._random.choice("FFSSG"))
            case "F":
                return " ".join(map(self._fill, "GS" if chance < 0.9 else self._random.choice(("GGS", "GSS"))))
            case "M" | "K":
                while (word := self._fill("S" if slot == "M" else "L"))[-1] not in "бвгдзклмнпрстфш":
                    pass
                return word
            case "I":
                return f"{self._fill('G')[0]}."
            case "G" if chance < 0.3 and is_persian:
                return self._random.choice(listed_as_written("persian other given"))
            case "G" if chance < 0.3 and not self._is_latin:
                return self._listed("foreign")
            case "G":
                return self._name(self._random.choice(("male", "female")))
            case "S" if chance < 0.3:
                return self._listed("famous")
            case "S" if is_persian and chance < 0.4:
                return self._name("male") + self._random.choice(_PERSIAN_ENDINGS)
            case "S" if is_persian and chance < 0.7:
                return self._random.choice(listed_as_written("persian other family"))
            case "S":
                return self._name("family")
            case "L" if self._is_latin and chance < 0.6:
                return str(self._faker.city() if chance < 0.4 else self._faker.country())
            case _:
                return self._listed(slot)


def sentences(locale: str) -> Iterator[Labelled]:
    """A language's sentences with their slots filled, the same every time."""
    return _Writer(locale).texts()


def examples(encoder: Encoder, locale: str) -> tuple[Rows, NDArray[np.int64]]:
    """What the encoder makes of each word of a language's sentences, and the word's label."""
    texts = list(sentences(locale))
    read = encoder.by_word([text for text, _ in texts], lambda hidden: hidden)
    labels = [labels[start] for (_, labels), (words, _) in zip(texts, read, strict=True) for start, _ in words]
    return np.vstack([rows for _, rows in read]).astype(np.float32), np.array(labels)


def fit(rows: Rows, labels: NDArray[np.int64]) -> dict[str, Rows]:
    """The weight and the bias that best tell the labels from the rows."""
    mean, spread = rows.mean(axis=0), rows.std(axis=0)
    scaled, wanted = (rows - mean) / spread, np.eye(len(HEAD_LABELS), dtype=np.float32)[labels]

    def loss_and_slope(flat: Rows) -> tuple[float, Rows]:
        weight, bias = np.split(flat.reshape(-1, len(HEAD_LABELS)).astype(np.float32), [-1])
        logs = log_softmax(scaled @ weight + bias, axis=1)
        errors = (np.exp(logs) - wanted) / len(rows)
        loss = _PENALTY / 2 * np.square(weight).sum() - (logs * wanted).sum() / len(rows)
        return float(loss), np.vstack([scaled.T @ errors + _PENALTY * weight, errors.sum(axis=0)]).ravel().astype(float)

    start = np.zeros((rows.shape[1] + 1) * len(HEAD_LABELS))
    best = minimize(loss_and_slope, start, jac=True, method="L-BFGS-B").x.reshape(-1, len(HEAD_LABELS))
    weight = best[:-1] / spread[:, None]
    return {"weight": weight.astype(np.float32), "bias": (best[-1] - mean @ weight).astype(np.float32)}


def main() -> None:
    encoder = Encoder(converted(Anonymising().multilingual_model))
    rows, labels = zip(*(examples(encoder, locale) for locale in _ROUNDS), strict=True)
    save_file(fit(np.vstack(rows), np.concatenate(labels)), HEAD)


if __name__ == "__main__":
    main()
