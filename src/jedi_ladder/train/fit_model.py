"""Fit the evidence verifier's model of an answer's text."""

import numpy as np

from jedi_ladder.evaluate.metrics import codes
from jedi_ladder.train.committee import fit_committee
from jedi_ladder.train.findings import Findings
from jedi_ladder.train.fit_grams import fit_grams
from jedi_ladder.train.logistic import fit_logistic
from jedi_ladder.verify.grams import FIELDS
from jedi_ladder.verify.model import SOUND_PARTS, Array, Weighing, joined, squashed

# These count one way on any task. Fitting decides how much, and may not turn them round.
_AGAINST = [
    "slips", "slip_share", "slip_size", "slip_is_final", "last_step_slips", "no_final", "final_unsupported",
    "final_not_last", "several_options", "count_not_whole", "unused_givens", "hedges", "mismatches",
    "second_thoughts", "impasses", "late_doubt", "turns", "assumptions", "refuses", "refusal_is_all",
    "filler", "loops", "commonest_sentence", "unrelated", "code_absent", "code_unparsed", "code_stub",
    "code_undefined", "code_unused_parameter", "code_function_missing", "code_no_return", "code_arity",
    "code_hard_coded",
    "gibberish", "unlikely_pairs", "odd_spelling_said", "placeholder_share", "apologises",
]  # fmt: skip
_FOR = [
    "asked_sum_right", "option_at_end_lead", "amount_reached_lead", "near_context", "near_context_mean",
    "near_asked", "word_order", "word_order_in_all",
]  # fmt: skip
_SKILL = 3 * FIELDS.index("model")

# Both were chosen on validation: the first by leaving each source out, the second by the flawed twins.
PLAIN_SHARE, FLAW_PRIORS = 0.2, (-3.3, -1.55)
_FEWEST_TWINS = 30


def _signs(names: list[str], width: int) -> Array:
    signs = np.zeros(width, int)
    signs[: len(names)] = [(name in _FOR) - (name in _AGAINST) for name in names]
    signs[len(names) + _SKILL] = 1
    return signs


def _fit_plain(found: Findings, rows: Array, signs: Array) -> dict[str, Array]:
    """A line through the signed features and the length, with one slope within every source and model."""
    signs = signs.copy()
    signs[: len(found.names)] -= np.array(found.names) == "long"
    groups = codes(list(zip(found.sources, found.models, strict=True)))
    used, values = np.flatnonzero(signs), squashed(rows).astype(float)
    kinds = np.flatnonzero([name.startswith("kind_") for name in found.names])
    weights, sources = np.zeros(rows.shape[1]), np.eye(groups.max() + 1)[groups]
    centred = values[:, used] - values[:, used].mean(0)
    sides = np.concatenate([signs[used], np.zeros(sources.shape[1], int)])
    slopes = fit_logistic(np.hstack([centred, sources]), found.target, 1.0, weight=found.weights, signs=sides)
    weights[used] = slopes[: len(used)]
    # A live request names no source, so its kind and the model's skill have to set the level.
    kinds = np.append(kinds, len(found.names) + _SKILL)
    weights[kinds] = 0
    columns = np.column_stack([values[:, kinds], np.full(len(rows), 10)])
    levels = fit_logistic(columns, found.target, 1.0, offset=values @ weights)
    weights[kinds] = levels[:-1]
    return {"plain": weights.astype(np.float32), "plain_bias": 10 * levels[-1]}


def _named(name: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {f"{name}/{key}": array for key, array in arrays.items()}


def fit_weighing(found: Findings, rows: Array) -> dict[str, Array]:
    """The arrays that turn rows of inputs into logits."""
    signs, judged = _signs(found.names, rows.shape[1]), found.only(found.judged)
    free_text = np.zeros(rows.shape[1], np.float32)
    free_text[: len(found.names)] = np.array(found.names) == "kind_open"
    arrays = {
        "plain_share": np.array(PLAIN_SHARE),
        "flaw_priors": np.array(FLAW_PRIORS),
        "free_text": free_text,
        **_fit_plain(judged, rows[found.judged], signs),
        **_named("right", fit_committee(rows[found.judged], judged.target, judged.weights, signs)),
    }
    for free, name in SOUND_PARTS.items():
        its = found.contrasted & ((rows @ free_text > 0) == free)
        sound = found.target[its] > 0
        if min(sound.sum(), (~sound).sum()) >= _FEWEST_TWINS:
            # Good and flawed answers weigh the same in all, so that the prior is the same for any records.
            balanced = 0.5 / np.where(sound, sound.mean(), 1 - sound.mean())
            arrays |= _named(name, fit_committee(rows[its], sound * 1.0, balanced, signs, clear=free))
    return arrays


def fit_model(found: Findings) -> tuple[dict[str, Array], Array]:
    """The model's arrays, and the rows of inputs that it was fitted on."""
    table, columns = fit_grams(found)
    buckets, rows = np.flatnonzero(table.any(1)).astype(np.int32), np.hstack([found.features, columns])
    return fit_weighing(found, rows) | {"buckets": buckets, "bucket_weights": table[buckets]}, rows


def unseen_logits(found: Findings, rows: Array, arrays: dict[str, Array]) -> Array:
    """Each example's logit by a model that was fitted on the other half of the tasks."""
    logits = np.zeros(len(rows))
    for half in (found.tasks % 2 == 0, found.tasks % 2 == 1):
        rest = found.only(~half)
        enough = len(set(rest.target[rest.real])) > 1
        weighing = Weighing(fit_weighing(rest, rows[~half]) if enough else arrays)
        logits[half] = joined(*weighing.parts(rows[half]))
    return logits
