"""The surface baseline: what can be guessed of an answer without reading it."""

import math
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from jedi_ladder.evaluate.inference import folds
from jedi_ladder.evaluate.metrics import Codes, Floats, Labels
from jedi_ladder.records.samples import Sample

_FOLDS = 5


def lacks_final_answer(sample: Sample) -> bool:
    return sample.reading.kind not in ("code", "open") and sample.reading.final is None


def _features(sample: Sample) -> dict[str, float | str]:
    return {
        "length": math.log1p(len(sample.answer.shown)),
        "cut off": float(sample.answer.cut_off),
        "no final answer": float(lacks_final_answer(sample)),
        "model": sample.answer.model or "",
        "source": sample.record.source,
    }


def surface_scores(samples: Sequence[Sample], tasks: Codes, fit_on: Labels | None = None) -> Floats:
    """P(correct) by a logistic regression, fitted on the rows `fit_on`, or else out of fold."""
    rows = DictVectorizer().fit_transform(map(_features, samples))
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    correct = np.array([sample.correct for sample in samples], dtype=bool)

    def fitted(known: Labels) -> Floats:
        if len(set(correct[known])) < 2:
            return np.full(len(samples), (correct[known].sum() + 1) / (known.sum() + 2))
        model = LogisticRegression(solver="newton-cg").fit(rows[known], correct[known])
        return np.asarray(model.predict_proba(rows)[:, 1])

    if fit_on is not None:
        return fitted(fit_on)
    fold = folds(tasks, _FOLDS)
    scores: Floats = np.choose(fold, [fitted(fold != each) for each in range(_FOLDS)])
    return scores
