"""What the checks find in a set of examples, as the tables that fitting needs."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from tqdm import tqdm

from jedi_ladder.evaluate.metrics import codes
from jedi_ladder.train.examples import Example
from jedi_ladder.verify.checks import examine
from jedi_ladder.verify.grams import BUCKETS, grams
from jedi_ladder.verify.model import Array, feature_columns, gram_scales
from jedi_ladder.verify.reading import Reading


@dataclass(frozen=True)
class Findings:
    """One entry for each example. `real` answers came from a model; the others were written or planted."""

    names: list[str]
    features: Array
    grams: csr_array
    target: Array
    real: Array
    tasks: Array
    sources: Array
    models: Array

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Self:
        found, hits, facts = [], [], []
        for example in tqdm(examples, "check", unit=" answers", disable=None):
            reading = Reading(*example.opened())
            found.append(examine(reading).features)
            hits.append(grams(reading))
            facts.append(
                (example.wanted, example.real, example.task_key, example.source or "", example.model or "")
            )
        names = sorted({name for features in found for name in features})
        places = {name: place for place, name in enumerate(names)}
        starts = np.cumsum([0, *map(len, hits)], dtype=np.int32)
        scales = np.concatenate([gram_scales(buckets) for buckets in hits], dtype=np.float32)
        target, real, tasks, sources, models = zip(*facts, strict=True)
        return cls(
            names,
            np.array([feature_columns(features, places) for features in found], np.float32),
            csr_array((scales, np.concatenate(hits), starts), shape=(len(hits), BUCKETS)),
            np.array(target),
            np.array(real),
            codes(tasks),
            np.array(sources),
            np.array(models),
        )

    def only(self, rows: Array) -> Self:
        return type(self)(self.names, *(getattr(self, field.name)[rows] for field in fields(self)[1:]))

    @property
    def judged(self) -> Array:
        """The rows that teach how often an answer is right: all but the planted flaws."""
        rows: Array = self.real | (self.target > 0)
        return rows

    @property
    def contrasted(self) -> Array:
        """The rows that teach what a flaw looks like: good answers, and the planted flaws."""
        rows: Array = ~self.real | (self.target > 0)
        return rows

    @property
    def weights(self) -> Array:
        """A row of a small source counts for more, by the fourth root of the sizes' ratio, up to 4."""
        sources = codes(self.sources.tolist())
        sizes = np.bincount(sources)[sources]
        weights: Array = np.minimum((sizes.max() / sizes) ** 0.25, 4)
        weights /= weights.mean()
        return weights
