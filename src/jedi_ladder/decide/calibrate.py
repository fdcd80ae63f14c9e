"""Fit the temperatures of a ladder on requests whose right answers are known."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Self

from pydantic import Field, model_validator

from jedi_ladder.decide.decider import Decider
from jedi_ladder.decide.questions import as_text
from jedi_ladder.decide.request import DecisionRequest
from jedi_ladder.decide.temperatures import Temperatures, fit_temperature, slot
from jedi_ladder.errors import InputError, JediError, RungError
from jedi_ladder.verify.letters import quoted
from jedi_ladder.verify.model import Array

FEWEST_LABELS = 20


class LabelledRequest(DecisionRequest):
    labels: dict[str, Any] = Field(default_factory=dict)
    """By question: true or false, an option's name, or a level's number."""

    @model_validator(mode="after")
    def _labels_fit(self) -> Self:
        for name, label in self.labels.items():
            if name not in self.questions:
                raise ValueError(f"labels has {name[:40]!r}, which is no question; fix or remove it")
            if label not in (labels := self.questions[name].labels):
                raise ValueError(
                    f"labels has {label!r:.40} for {name[:40]!r}; give one of {as_text(list(labels)):.200}"
                )
        return self


async def fit_temperatures(decider: Decider, requests: Iterable[LabelledRequest]) -> Temperatures:
    """Every rung of a request's ladder reads its labelled questions. A slot with few labels is left out."""
    seen = defaultdict[tuple[str, str], list[tuple[Array, int]]](list)
    for request in requests:
        questions, ways = {name: request.questions[name] for name in request.labels}, request.jedi.readings
        for rung in decider.route(request.model)[0]:
            turn = await rung.take_turn(quoted(as_text(request.state)), questions, ways)
            error = turn.attempt.error
            # A state that is too long for a rung would pass it when served, too.
            if isinstance(error, RungError) and not error.blames_request:
                raise JediError(f"{rung.config.name}: {error}")
            for name, rows in turn.found.items():
                right = questions[name].labels.index(request.labels[name])
                seen[rung.config.model_id, slot(questions[name], ways)].append((rows.mean(0), right))
    fitted: Temperatures = {}
    for (model, name), examples in seen.items():
        if len(examples) >= FEWEST_LABELS:
            fitted.setdefault(model, {})[name] = fit_temperature(examples)
    if not fitted:
        raise InputError(
            f"no rung could read {FEWEST_LABELS} labelled questions of one type; add `labels` to more"
        )
    return fitted
