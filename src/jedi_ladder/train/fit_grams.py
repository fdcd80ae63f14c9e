"""Fit the weights of the hashed words, and score each training row by weights that never saw its task."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from jedi_ladder.evaluate.metrics import codes
from jedi_ladder.train.findings import Findings
from jedi_ladder.train.logistic import fit_logistic
from jedi_ladder.verify.grams import BUCKETS, FIELD_BITS, FIELDS
from jedi_ladder.verify.model import Array, gram_columns

_FOLDS, _FAMILIAR_TASKS = 4, 3
_RIGHT_PENALTY, _SOUND_PENALTY, _SKILL_PENALTY = 40.0, 3.0, 0.3
_MODEL_START = FIELDS.index("model") << FIELD_BITS
# Residuals are shares, which this puts on about the scale of a logit.
_TO_LOGIT = 5


def _one_hot(groups: Array) -> csr_array:
    return csr_array((np.ones(len(groups), np.float32), (np.arange(len(groups)), groups)))


def _familiar(found: Findings) -> Array:
    good = found.only(found.judged)
    tasks_with = np.bincount((_one_hot(good.tasks).T @ good.grams).tocsr().indices, minlength=BUCKETS)
    familiar: Array = tasks_with >= _FAMILIAR_TASKS
    return familiar


def _ridge(found: Findings, wanted: Array, groups: Array, penalty: float) -> Array:
    """Weights for what sets an answer apart from the others of its group."""
    weights = np.zeros(BUCKETS)
    if len(wanted):
        used = np.flatnonzero(np.bincount(found.grams.indices)[:_MODEL_START] >= _FAMILIAR_TASKS)
        residual = wanted - (np.bincount(groups, wanted) / np.bincount(groups))[groups]
        solved = lsqr(found.grams[:, used], residual.astype(np.float32), penalty**0.5, atol=2e-3, btol=2e-3)
        weights[used] = solved[0] * _TO_LOGIT
    return weights


def _skills(found: Findings) -> tuple[Array, Array]:
    """Weights for the parts of a model's name, which add up to its skill. A nameless model is average."""
    named = found.only(found.real & (found.models != ""))
    used = np.unique(named.grams.indices[named.grams.indices >= _MODEL_START])
    if not len(used):
        return used, np.zeros(0)
    kinds = named.features[:, [name.startswith("kind_") for name in named.names]]
    level = kinds @ fit_logistic(kinds, named.target, _SKILL_PENALTY)
    return used, fit_logistic(named.grams[:, used], named.target, _SKILL_PENALTY, offset=level)


def _table(found: Findings) -> Array:
    judged, contrasted = found.only(found.judged), found.only(found.contrasted)
    familiar = _familiar(found)
    groups = codes(list(zip(judged.sources, judged.models, strict=True)))
    right = _ridge(judged, judged.target, groups, _RIGHT_PENALTY) * familiar
    sound = _ridge(
        contrasted, (contrasted.target > 0) * 1.0, codes(contrasted.sources.tolist()), _SOUND_PENALTY
    )
    familiar[_MODEL_START:] = False
    return np.column_stack([right, sound, familiar]).astype(np.float16)


def columns_by(table: Array, grams: csr_array) -> Array:
    return np.array([gram_columns(hits, table) for hits in np.split(grams.indices, grams.indptr[1:-1])])


def fit_grams(found: Findings) -> tuple[Array, Array]:
    """The table of weights by bucket, and the columns that it gives each row, out of fold."""
    named, skills = _skills(found)

    def table_of(part: Findings) -> Array:
        table = _table(part)
        table[named, 0] = skills
        return table

    columns = np.zeros((len(found.target), 3 * len(FIELDS)), np.float32)
    for fold in np.unique(folds := found.tasks % _FOLDS):
        rest = found.only(folds != fold) if (folds != fold).any() else found
        columns[folds == fold] = columns_by(table_of(rest), found.grams[folds == fold])
    return table_of(found), columns
