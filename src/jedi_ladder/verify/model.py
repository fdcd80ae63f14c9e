"""The evidence verifier's fitted model: plain arrays, scored with numpy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jedi_ladder.verify.grams import BUCKETS, FIELD_BITS, FIELDS

Array = NDArray[Any]
Arrays = Mapping[str, Array]

# Keeps a field with a word or two from counting as much as one with many.
_DAMPING = 10
# The last field's columns, which are the model's, where there is no name.
_NAMELESS = (0, 0, 0.5)
SOUND_PARTS = {False: "sound_working", True: "sound_free_text"}


def within(arrays: Arrays, prefix: str) -> dict[str, Array]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def gram_scales(buckets: Array) -> Array:
    """What each bucket's weight is multiplied by."""
    fields = buckets >> FIELD_BITS
    scales: Array = (np.bincount(fields)[fields] + _DAMPING) ** -0.5
    return scales


def gram_columns(buckets: Array, table: Array) -> Array:
    """For each field: its scores for being right and for being sound, and the share that is familiar."""
    member = (buckets >> FIELD_BITS) == np.arange(len(FIELDS))[:, None]
    counts = member.sum(1)[:, None]
    sums: Array = member @ table[buckets].astype(np.float32)
    sums[:, :2] *= (counts + _DAMPING) ** -0.5
    sums[:, 2:] = (sums[:, 2:] + 0.5) / (counts + 1)
    return sums.ravel()


def squashed(rows: Array) -> Array:
    """Counts have long tails, which a linear layer should not follow."""
    values: Array = np.copysign(np.log1p(np.abs(rows)), rows)
    return values


def standardised(tamed: Array, centre: Array, scale: Array) -> Array:
    values: Array = np.minimum(np.maximum((tamed - centre) * scale, -4), 4)
    return values


class Committee:
    """Boosted trees and a small network, which err differently. Its logit is the mean of theirs."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self._column, self._next = arrays["column"].astype(np.intp), arrays["next"].astype(np.intp).ravel()

    def trees(self, rows: Array) -> Array:
        """All the trees descend together. A leaf leads to itself."""
        a = self._arrays
        nodes, starts = a["roots"], np.arange(len(rows))[:, None] * rows.shape[1]
        for _ in range(int(a["depth"])):
            nodes = self._next[2 * nodes + (rows.take(self._column[nodes] + starts) > a["split"][nodes])]
        logits: Array = a["leaf"][nodes].sum(-1) + a["base"]
        return logits

    def network(self, tamed: Array) -> Array:
        a = self._arrays
        inputs = standardised(tamed, a["centre"], a["scale"])
        logits: Array = np.maximum(inputs @ a["hidden"] + a["hidden_bias"], 0) @ a["out"] + a["out_bias"]
        return logits

    def logits(self, rows: Array, tamed: Array) -> Array:
        logits: Array = (self.trees(rows) + self.network(tamed)) / 2
        return logits


class Weighing:
    """An answer can be wrong as real answers are, or be flawed as the training twins are. The odds add up.

    A plain linear model over checks that mean the same on any task keeps the first part steady on new ones.
    """

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self.right = Committee(within(arrays, "right/"))
        # Free text has other flaws than a worked answer has. Records with no such flaws leave a part out.
        parts = {free: within(arrays, f"{name}/") for free, name in SOUND_PARTS.items()}
        self.sound = {free: Committee(part) for free, part in parts.items() if part}

    def parts(self, rows: Array) -> tuple[Array, Array]:
        """The logits of being right, and the log-odds of a flaw."""
        a, tamed = self._arrays, squashed(rows)
        plain = tamed @ a["plain"] + a["plain_bias"]
        logits: Array = (1 - a["plain_share"]) * self.right.logits(rows, tamed) + a["plain_share"] * plain
        is_free, flawed = rows @ a["free_text"] > 0, np.full(len(rows), -np.inf)
        for free, committee in self.sound.items():
            if (its := is_free == free).any():
                shown = rows[its]
                if free:
                    # The written flaws have no model, so a name would pass for a sign of soundness.
                    shown[:, -len(_NAMELESS) :] = _NAMELESS
                flawed[its] = a["flaw_priors"][int(free)] - committee.logits(shown, squashed(shown))
        return logits, flawed


def joined(right: Array, flawed: Array) -> Array:
    logits: Array = -np.logaddexp(-right, flawed)
    return logits


class Model:
    def __init__(self, features: Sequence[str], arrays: Arrays) -> None:
        self._places = {name: place for place, name in enumerate(features)}
        self._weighing = Weighing(arrays)
        self._table = np.zeros((BUCKETS, 3), np.float16)
        self._table[arrays["buckets"]] = arrays["bucket_weights"]

    def logits(self, features: Mapping[str, float], buckets: Array) -> tuple[float, float]:
        """The logit of being right, and the log-odds of a flaw, which are a part of it."""
        columns = [feature_columns(features, self._places), gram_columns(buckets, self._table)]
        right, flawed = self._weighing.parts(np.concatenate(columns, dtype=np.float32)[None])
        return float(joined(right, flawed)[0]), float(flawed[0])


def feature_columns(features: Mapping[str, float], places: Mapping[str, int]) -> Array:
    values = [0.0] * len(places)
    for name, value in features.items():
        if name in places:
            values[places[name]] = value
    columns: Array = np.fmin(np.fmax(values, -1e6), 1e6)
    return columns
