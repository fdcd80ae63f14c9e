"""Vectors for common English words, so that "vinegar" is seen to bear on "sushi"."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from jedi_ladder.verify.model import Array

LEXICON = Path(__file__).parent / "weights" / "lexicon.npz"


@cache
def _lexicon() -> tuple[dict[bytes, int], Array]:
    with np.load(LEXICON, allow_pickle=False) as stored:
        words = stored["words"].tobytes().split()
        return dict(zip(words, range(len(words)), strict=True)), stored["vectors"]


def vectors_of(words: Iterable[bytes]) -> Array:
    """A unit row for each word that is known as it is, or without its last letter or two."""
    places, vectors = _lexicon()
    found = (places.get(w) or (len(w) > 4 and (places.get(w[:-1]) or places.get(w[:-2]))) for w in words)
    rows: Array = vectors[sorted(filter(None, found))] * np.float32(1 / 127)
    return rows
