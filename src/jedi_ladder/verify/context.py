"""Evidence from beyond the text: earlier rungs' answers, the rung's own logprobs, and a run of its code.

Each kind is there only at times, so each shifts the text's logit by weights of its own.
"""

import math
from collections.abc import Callable, Mapping, Sequence

from jedi_ladder.ladder.task import Answer
from jedi_ladder.verify.agreement import same_final
from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading

Weights = Mapping[str, float]

MOST_EARLIER = 2
_TWO_WAY = frozenset({"true", "false", "yes", "no"})
_LEAST_LOGPROB = -10.0


def check_agreement(
    reading: Reading, earlier: Sequence[Reading], logit_of: Callable[[Reading], float]
) -> Finding:
    """An earlier answer's own logit counts too: to differ from a poor answer says little."""
    found = Finding()
    # Agreement by chance is likelier among a few options than among all numbers.
    form = "option" if reading.options or (reading.final or "").lower() in _TWO_WAY else "value"
    verdicts = [(same_final(reading, other), other) for other in earlier]
    for name, wanted in (("agrees", True), ("differs", False)):
        if matching := [(other, logit_of(other)) for same, other in verdicts if same is wanted]:
            other, logit = max(matching, key=lambda pair: pair[1])
            said = (
                "agrees with an earlier answer"
                if wanted
                else f"differs from an earlier answer, {other.final}"
            )
            found.note(f"{name}_{form}", 1, f"it {said}"[:80])
            found.note(f"{name}_{form}_twice", len(matching) > 1)
            found.note(f"{name}_{form}_strength", math.tanh(logit / 2))
    return found


def token_logprobs(answer: Answer) -> list[float]:
    match answer.completion:
        case {"choices": [{"logprobs": {"content": list(tokens)}}, *_]}:
            values = (token.get("logprob") for token in tokens if isinstance(token, dict))
            return [min(max(v, _LEAST_LOGPROB), 0) for v in values if isinstance(v, int | float)]
    return []


def check_logprobs(answer: Answer) -> Finding:
    found = Finding()
    if values := token_logprobs(answer):
        mean, least = sum(values) / len(values), min(values)
        found.note("logprobs", 1, f"the model gave its own tokens {math.exp(mean):.0%} on average")
        found.note("logprob_mean", max(mean, -2))
        found.note("logprob_least", math.exp(least))
    return found


def kind_of(name: str) -> str:
    """Which of the three kinds of evidence a weight belongs to."""
    return next((kind for kind in ("run", "logprob") if name.startswith(kind)), "agreement")


def terms(features: Mapping[str, float], logit: float) -> dict[str, float]:
    """Each feature, and its product with the text's logit, since strong evidence leaves less to the text."""
    return {
        **features,
        **{f"{name}*logit": value * max(min(logit, 4), -4) / 4 for name, value in features.items()},
    }


def shift(weights: Weights, features: Mapping[str, float], logit: float) -> float:
    return sum(weights.get(name, 0) * value for name, value in terms(features, logit).items())
