"""Fit a committee with scikit-learn, and keep only its arrays."""

import warnings
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from jedi_ladder.verify.model import Array, squashed, standardised

_DEPTH, _NETWORKS, _UNITS, _UPDATES = 6, 3, 48, 2000


def fit_committee(
    rows: Array, target: Array, weight: Array, signs: Array, clear: bool = False
) -> dict[str, Array]:
    """`signs` holds the trees to rise (1) or fall (-1) with a column. `clear` labels allow smaller leaves."""
    # A soft target is a right answer and a wrong one, which share the row's weight.
    shares = np.concatenate([weight * target, weight * (1 - target)])
    kept = np.flatnonzero(shares)
    rows, right, weight = rows[kept % len(rows)], kept < len(rows), shares[kept]
    forest = HistGradientBoostingClassifier(
        learning_rate=0.08,
        max_iter=int(np.clip(len(rows) ** 0.6, 20, 350)),
        max_leaf_nodes=14,
        max_depth=_DEPTH,
        min_samples_leaf=int(np.clip(len(rows) // 100, 2, 5 if clear else 40)),
        l2_regularization=2 if clear else 20,
        max_features=0.3,
        max_bins=31,
        monotonic_cst=signs,
        early_stopping=False,
        random_state=0,
    ).fit(rows, right, sample_weight=weight)
    return forest_arrays(forest) | _fit_networks(rows, right, weight)


def forest_arrays(forest: Any) -> dict[str, Array]:
    trees = [predictor.nodes for (predictor,) in forest._predictors]
    sizes = [len(tree) for tree in trees]
    roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate(trees)
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    return {
        "roots": roots,
        "depth": np.array(nodes["depth"].max()),
        "column": nodes["feature_idx"].astype(np.int16),
        "split": nodes["num_threshold"],
        "next": np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children).astype(
            np.int32
        ),
        "leaf": nodes["value"].astype(np.float32),
        "base": forest._baseline_prediction.ravel()[0],
    }


def _fit_networks(rows: Array, right: Array, weight: Array) -> dict[str, Array]:
    """Several small networks, stored side by side as one."""
    values = squashed(rows)
    centre = values.mean(0)
    # Spread is taken over the rows where a feature fires, so that a rare one is not blown up.
    spread = np.sqrt(((values - centre) ** 2).sum(0) / np.maximum((values != 0).sum(0), 1))
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-4)
    inputs = standardised(values, centre, scale)
    batch = min(256, len(rows))
    passes = int(np.clip(_UPDATES * batch // len(rows), 8, 60))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        networks = [
            MLPClassifier((_UNITS,), alpha=0.1, batch_size=batch, max_iter=passes, random_state=seed).fit(
                inputs, right, sample_weight=weight.astype(np.float32)
            )
            for seed in range(_NETWORKS)
        ]
    return {
        "centre": centre,
        "scale": scale,
        "hidden": np.hstack([network.coefs_[0] for network in networks]),
        "hidden_bias": np.concatenate([network.intercepts_[0] for network in networks]),
        "out": np.concatenate([network.coefs_[1].ravel() for network in networks]) / _NETWORKS,
        "out_bias": np.mean([network.intercepts_[1][0] for network in networks]),
    }
