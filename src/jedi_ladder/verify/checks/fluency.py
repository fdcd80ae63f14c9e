"""Do the words come in an order that English has, and are they spelt as words are?"""

import re
from functools import cache
from pathlib import Path

import numpy as np

from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.model import Array
from jedi_ladder.verify.reading import Reading

FLUENCY = Path(__file__).parents[1] / "weights" / "fluency.npz"
STEPS_PER_NAT = 16
_TOKEN = re.compile(rb"[a-z\x80-\xff]+|[0-9]|[.,?!:]")
_DIGITS = re.compile(r"\d+")
_WINDOW, _UNLIKELY = 800, -1.5


def tokens_of(text: str) -> list[bytes]:
    """Words and stops, after the stop that a text may be taken to follow. Every number reads 0."""
    return [b".", *_TOKEN.findall(_DIGITS.sub("0", text[:_WINDOW].lower()).encode(errors="replace"))]


def ending(word: bytes) -> bytes:
    """What stands for a word that is not a common one."""
    return b"_" + word[-2:]


def letter_triples(words: list[bytes]) -> Array:
    """Each run of three letters as a number, where a word's edges count as letters."""
    letters = np.frombuffer(b" ".join([b"", *words, b""]), np.uint8).astype(np.intp) & 31
    triples: Array = (letters[:-2] << 10 | letters[1:-1] << 5 | letters[2:])[letters[1:-1] > 0]
    return triples


@cache
def _tables() -> tuple[dict[bytes, int], Array, Array]:
    """The forms' places, how much likelier than chance each follows each, and the triples that words have."""
    with np.load(FLUENCY, allow_pickle=False) as stored:
        forms = stored["forms"].tobytes().split()
        return dict(zip(forms, range(len(forms)), strict=True)), stored["follows"], stored["triples"]


def check_fluency(reading: Reading, found: Finding) -> None:
    if reading.kind != "open":
        return
    places, follows, seen = _tables()
    forms = [places.get(token) or places.get(ending(token), 0) for token in tokens_of(reading.prose)]
    links = follows[forms[:-1], forms[1:]] / STEPS_PER_NAT
    found.note("word_order", links.sum() / (len(links) + 3))
    found.note("word_order_in_all", min(max(links.sum() / 10, -2), 2))
    found.note("unlikely_pairs", (links < _UNLIKELY).sum() / (len(links) + 3))
    asked = set(reading.asked_words)
    for name, words in (("asked", asked), ("said", set(reading.words[:200]) - asked)):
        triples = letter_triples([word for word in words if len(word) > 2 and word.isascii()])
        found.note(f"odd_spelling_{name}", 5 * (~seen[triples]).sum() / (len(triples) + 4))
    odd = found.features.get("odd_spelling_said", 0) - 2 * found.features.get("odd_spelling_asked", 0)
    found.note("gibberish", max(odd, 0), "its words are not spelt as words are" if odd > 1.5 else None)
