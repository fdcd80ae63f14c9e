"""Questions climb a ladder, each as far as it needs to."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jedi_ladder.decide.questions import as_text
from jedi_ladder.decide.request import DecisionRequest
from jedi_ladder.decide.temperatures import load_temperatures, slot, tempered
from jedi_ladder.decide.turn import ReadingRung
from jedi_ladder.errors import InputError
from jedi_ladder.ladder.config import LADDER_MODEL, Config, RungConfig
from jedi_ladder.ladder.policy import Score, accepts
from jedi_ladder.ladder.trace import Attempt, LadderError, total_cost
from jedi_ladder.verify.letters import quoted
from jedi_ladder.verify.model import Array
from jedi_ladder.verify.model_reader import ModelReader, open_reader

# What the vendor's client asks for unless it is told otherwise.
_VENDOR_MODEL = "jev-latest"
_OF_A_TURN = ("rung", "tokens", "cost", "seconds", "error")


@dataclass(frozen=True)
class _Opinion:
    rung: str
    chances: Array
    calibrated: bool
    split: bool

    def stands(self, threshold: float) -> bool:
        return not self.split and accepts(Score(self.chances.max()), threshold)


def _fused(opinions: Sequence[_Opinion]) -> _Opinion:
    last, likeliest = opinions[-1], {opinion.chances.argmax() for opinion in opinions}
    chances = np.mean([opinion.chances for opinion in opinions], axis=0)
    # A mean of calibrated distributions is not itself known to be calibrated.
    return _Opinion(
        last.rung, chances, last.calibrated and len(opinions) == 1, last.split or len(likeliest) > 1
    )


class Decider:
    """Decides on every ladder of a configuration. `threshold` takes the place of theirs."""

    def __init__(
        self,
        config: Config,
        threshold: float | None = None,
        reader_of: Callable[[RungConfig], ModelReader] = open_reader,
    ) -> None:
        self._threshold = threshold
        self.temperatures = load_temperatures(Path(config.decisions)) if config.decisions else {}
        ladders = {LADDER_MODEL: config} | {name: config.ladder(name) for name in config.ladders}
        rungs = {rung.name: rung for ladder in ladders.values() for rung in ladder.rungs}
        self._rungs = {name: ReadingRung(rung, reader_of(rung)) for name, rung in rungs.items()}
        self._routes = {
            name: ([self._rungs[rung.name] for rung in ladder.rungs], ladder.threshold)
            for name, ladder in ladders.items()
        } | {name: ([rung], config.threshold) for name, rung in self._rungs.items()}
        self._routes |= {alias: self._routes[target] for alias, target in config.aliases.items()}
        self._routes.setdefault(_VENDOR_MODEL, self._routes[LADDER_MODEL])

    def route(self, model: str) -> tuple[list[ReadingRung], float]:
        """The rungs that a model's name stands for, and their threshold."""
        if model not in self._routes:
            raise InputError(f"no model is named {model[:100]!r}; use one of {', '.join(self._routes)}")
        rungs, threshold = self._routes[model]
        return rungs, threshold if self._threshold is None else self._threshold

    async def decide(self, request: DecisionRequest) -> dict[str, Any]:
        """The reply, with its receipt as `jedi`. Raises `LadderError` if no rung could read some question."""
        rungs, threshold = self.route(request.model)
        options, state = request.jedi, quoted(as_text(request.state))
        threshold = threshold if options.threshold is None else options.threshold
        opinions = defaultdict[str, list[_Opinion]](list)
        attempts: list[tuple[Attempt, list[str]]] = []
        waiting = dict(request.questions)
        for rung in rungs:
            if not waiting:
                break
            last_hope = rung is rungs[-1] and not waiting.keys() <= opinions.keys()
            turn = await rung.take_turn(state, waiting, options.readings, last_hope)
            attempts.append((turn.attempt, list(waiting)))
            fitted = self.temperatures.get(rung.config.model_id, {})
            for name, rows in turn.found.items():
                temperature = fitted.get(slot(waiting[name], options.readings))
                chances, split = tempered(rows.mean(0), temperature or 1), len(set(rows.argmax(1))) > 1
                opinions[name].append(_Opinion(rung.config.name, chances, bool(temperature), split))
                if opinions[name][-1].stands(threshold):
                    del waiting[name]
        if len(opinions) < len(request.questions):
            raise LadderError([attempt for attempt, _ in attempts])

        answers, receipts = {}, {}
        for name, question in request.questions.items():
            final = _fused(opinions[name] if options.fuse else opinions[name][-1:])
            stop = "top_rung" if final.rung == rungs[-1].config.name else "fallback"
            abstains = options.abstain and final.split
            answers[name] = {"type": "abstain"} if abstains else question.answer(final.chances.tolist())
            receipts[name] = {
                "rung": final.rung,
                "p_top": float(final.chances.max()),
                "calibrated": final.calibrated,
                "split": final.split,
                "stop_reason": stop if name in waiting else "accepted",
            }
        return {"model": request.model, "answers": answers, **_bill(attempts, receipts)}

    async def aclose(self) -> None:
        for rung in self._rungs.values():
            await rung.reader.aclose()


def _bill(attempts: Sequence[tuple[Attempt, list[str]]], answers: dict[str, Any]) -> dict[str, Any]:
    turns: list[dict[str, Any]] = [
        {key: value for key, value in attempt.receipt().items() if key in _OF_A_TURN} | {"questions": names}
        for attempt, names in attempts
    ]
    usage = {f"{side}_tokens": sum(turn["tokens"][side] for turn in turns) for side in ("input", "output")}
    cost = total_cost(turn["cost"] for turn in turns)
    return {"usage": usage, "jedi": {"cost": cost, "answers": answers, "attempts": turns}}
