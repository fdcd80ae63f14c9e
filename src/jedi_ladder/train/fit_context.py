"""Fit what agreement, logprobs and a run of the code add to the logit of an answer's text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from tqdm import tqdm

from jedi_ladder.sandbox import Sandbox
from jedi_ladder.train.examples import Example
from jedi_ladder.train.logistic import fit_logistic
from jedi_ladder.verify.code import run_examples
from jedi_ladder.verify.context import MOST_EARLIER, check_agreement, check_logprobs, terms
from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading

Scored = tuple[Example, float]
Seen = tuple[Scored, Finding]

_FEWEST_ROWS, _MOST_RUNS, _PENALTY = 100, 4000, 1.0


def _agreements(scored: Sequence[Scored]) -> Iterator[Seen]:
    """Each answer beside one or two from models that are right no more often, as lower rungs would be."""
    by_task: dict[object, list[Scored]] = defaultdict(list)
    records: dict[object, list[bool]] = defaultdict(list)
    for example, logit in scored:
        by_task[example.task_key].append((example, logit))
        records[example.source, example.model].append(example.correct)
    accuracy = {key: np.mean(record) for key, record in records.items()}
    for answers in tqdm(by_task.values(), "agree", unit=" tasks", disable=None):
        readings = [Reading(*example.opened()) for example, _ in answers]
        logits = {reading: logit for reading, (_, logit) in zip(readings, answers, strict=True)}
        for (example, logit), reading in zip(answers, readings, strict=True):
            lower = [
                its_reading
                for (other, _), its_reading in zip(answers, readings, strict=True)
                if other.model != example.model
                and accuracy[other.source, other.model] <= accuracy[example.source, example.model]
            ]
            chance = example.chance("earlier")
            earlier = chance.sample(lower, min(len(lower), chance.randint(1, MOST_EARLIER)))
            yield (example, logit), check_agreement(reading, earlier, logits.__getitem__)


def _runs(scored: Sequence[Scored], sandbox: Sandbox) -> list[Seen]:
    code = [pair for pair in scored if Reading(*pair[0].opened()).kind == "code"][:_MOST_RUNS]
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(
            lambda opened: run_examples(opened[0], opened[1], sandbox), (x.opened() for x, _ in code)
        )
        return list(zip(code, tqdm(found, "run", len(code), unit=" answers", disable=None), strict=True))


def _fit(seen: Sequence[Seen]) -> dict[str, float]:
    rows = [(terms(found.features, logit), x.correct, logit) for (x, logit), found in seen if found.features]
    if len(rows) < _FEWEST_ROWS:
        return {}
    found, correct, logits = zip(*rows, strict=True)
    names = sorted({name for features in found for name in features})
    columns = np.array([[features.get(name, 0) for name in names] for features in found])
    weights = fit_logistic(columns, np.array(correct), _PENALTY, offset=np.array(logits))
    return dict(zip(names, weights.tolist(), strict=True))


def fit_context(scored: Sequence[Scored], sandbox: Sandbox | None) -> dict[str, float]:
    """`scored` pairs real answers with out-of-fold logits. Evidence that few of them have gets no weights."""
    return {
        **_fit(list(_agreements(scored))),
        **_fit([(pair, check_logprobs(pair[0].opened()[1])) for pair in scored if pair[0].logprobs]),
        **_fit(_runs(scored, sandbox) if sandbox else []),
    }
