"""Hashed words and pairs of words, in several fields. A linear model gives each field its own score."""

import re
import zlib

import numpy as np
from numpy.typing import NDArray

from jedi_ladder.verify.reading import FUNCTION_WORDS, Reading, words_in

FIELDS = ("task", "words", "pairs", "final", "grammar", "model")
FIELD_BITS = 18
BUCKETS = len(FIELDS) << FIELD_BITS

_FIELD_OF_PART = np.array([0, 0, 1, 2, 3, 4, 4, 5, 5]) << FIELD_BITS
_RUNS = [(re.compile(r"\d+"), "0"), (re.compile(r"[^\W\d]+"), "a")]
_WORD_OR_STOP = re.compile(rb"[a-z\x80-\xff]+|[.,?!:]")
_ENDINGS = {ending: b"_" + ending for ending in b"ng ed ly es ts ns rs on er al".split()}
_NAME_PART = re.compile(rb"[a-z]+|\d[\d.]*[a-z]?")


def _hashed(words: list[bytes]) -> NDArray[np.int64]:
    return np.fromiter(map(zlib.crc32, words), np.int64, len(words))


def _paired(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    return codes[:-1] * 1_000_003 + (codes[1:] >> 7)


def _final_terms(reading: Reading) -> list[bytes]:
    """The chosen option's words, or the final value's outline beside each word that asks for it."""
    if not (final := reading.final):
        return []
    outline = reading.options.get(final, final)[:40]
    for run, sign in _RUNS:
        outline = run.sub(sign, outline)
    shape = outline[:8].encode(errors="replace")
    if final in reading.options:
        return [shape, *words_in(reading.options[final])]
    return [shape, *(shape + word for word in reading.asked_words[-16:])]


def _word_forms(reading: Reading) -> list[bytes]:
    """Free text as its function words, punctuation and endings, whose order shows whether it is language."""
    if reading.kind != "open":
        return []
    words = _WORD_OR_STOP.findall(reading.prose[:1000].lower().encode(errors="replace"))
    return [
        b"^",
        *(w if w in FUNCTION_WORDS or len(w) == 1 else _ENDINGS.get(w[-2:], b"_") for w in words),
        b"$",
    ]


def grams(reading: Reading) -> NDArray[np.int32]:
    """The buckets that the reading hits, in order. A bucket's high bits are its field."""
    name = (reading.answer.model or "")[-80:].rpartition("/")[2].lower().encode(errors="replace")
    asked, said, named = map(_hashed, (reading.asked_words, reading.words, _NAME_PART.findall(name)))
    forms = _paired(_hashed(_word_forms(reading)))
    parts = [asked, _paired(asked), said, _paired(said), _hashed(_final_terms(reading))]
    parts += [forms, _paired(forms), named, _paired(named)]
    fields = _FIELD_OF_PART.repeat([len(part) for part in parts])
    buckets = np.sort((np.concatenate(parts) & ((1 << FIELD_BITS) - 1) | fields).astype(np.int32))
    return np.concatenate([buckets[:1], buckets[1:][buckets[1:] != buckets[:-1]]])
