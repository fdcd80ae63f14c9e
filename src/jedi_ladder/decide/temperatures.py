"""One temperature for each model, type of question and set of readings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from jedi_ladder.decide.questions import Question
from jedi_ladder.decide.readings import Way, softmax, ways_for
from jedi_ladder.errors import ConfigError
from jedi_ladder.store.files import digest, read_json, write_json
from jedi_ladder.store.schema import validated
from jedi_ladder.verify.letters import letter_query, pair_query, quoted
from jedi_ladder.verify.model import Array

Temperatures = dict[str, dict[str, Annotated[float, Field(ge=0.01, le=1000)]]]
"""By model, and then by `slot`."""

_TRIED = np.geomspace(0.05, 50, 181)
_LEAST = 1e-30


class _Stored(BaseModel):
    prompts: str
    temperatures: Temperatures


def slot(question: Question, wanted: Sequence[Way]) -> str:
    return f"{question.type} {'+'.join(ways_for(question, wanted))}"


def tempered(chances: Array, temperature: float) -> Array:
    return softmax(np.log(chances + _LEAST) / temperature)


def fit_temperature(examples: Sequence[tuple[Array, int]]) -> float:
    """The least log loss, given each right option. Soft targets keep a small set from giving 0 and 1."""
    doubt, losses = 1 / (len(examples) + 2), np.zeros(len(_TRIED))
    for chances, right in examples:
        logits = np.log(chances + _LEAST) / _TRIED[:, None]
        logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        losses -= (1 - doubt) * logs[:, right] + doubt * logs.mean(1)
    return float(_TRIED[losses.argmin()])


def _prompts() -> str:
    return digest(letter_query(quoted("state"), "question", "ab"), pair_query("state", "question", "a"))


def save_temperatures(path: Path, temperatures: Temperatures) -> None:
    write_json(path, _Stored(prompts=_prompts(), temperatures=temperatures).model_dump())


def load_temperatures(path: Path) -> Temperatures:
    stored = validated(_Stored, read_json(path), str(path), ConfigError)
    if stored.prompts != _prompts():
        raise ConfigError(f"{path} was fitted for other prompts; run `jedi decide --calibrate` again")
    return stored.temperatures
