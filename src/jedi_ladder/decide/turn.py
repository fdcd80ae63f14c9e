"""One rung's turn at a request: every reading of the questions that have reached it."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from jedi_ladder.decide.questions import Question
from jedi_ladder.decide.readings import Way, distribution, queries, ways_for
from jedi_ladder.errors import JediError, RungError, VerifierError
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.health import Health
from jedi_ladder.ladder.task import Answer
from jedi_ladder.ladder.trace import Attempt
from jedi_ladder.verify.model import Array
from jedi_ladder.verify.model_reader import ModelReader
from jedi_ladder.verify.reader import Logits, Query, spent

_MOST_CALLS = 64


@dataclass(frozen=True)
class Turn:
    """`found` has a row for each reading of each question that could be read."""

    attempt: Attempt
    found: dict[str, Array]


class ReadingRung:
    def __init__(self, config: RungConfig, reader: ModelReader) -> None:
        self.config, self.reader, self._health = config, reader, Health()
        # First come, first served, so that in process a state's readings follow one another and share it.
        self._slots = asyncio.Semaphore(1 if config.in_process else _MOST_CALLS)

    async def take_turn(
        self, state: str, questions: Mapping[str, Question], ways: Sequence[Way], last_hope: bool = True
    ) -> Turn:
        start, readings = time.perf_counter(), list[Logits]()
        if resting := self._health.resting(last_hope):
            return Turn(Attempt(self.config.name, 0, error=resting), {})
        self._health.calling()
        broken: RungError | None = None
        unread: JediError | None = None

        async def one(query: Callable[[], Query]) -> Sequence[float] | None:
            nonlocal broken, unread
            async with self._slots:
                try:
                    if not broken:
                        readings.append(logits := await self.reader.read(query()))
                        return logits.values
                except RungError as error:
                    broken = error
                except VerifierError as error:
                    unread = error
            return None

        async def read(question: Question, way: Way) -> Array | None:
            rows = await asyncio.gather(*map(one, queries(way, state, question)))
            return None if None in rows else distribution(way, np.array(rows))

        async def rows_of(question: Question) -> Array | None:
            rows = await asyncio.gather(*(read(question, way) for way in ways_for(question, ways)))
            return None if any(row is None for row in rows) else np.array(rows)

        results = zip(questions, await asyncio.gather(*map(rows_of, questions.values())), strict=True)
        self._health.heard(broken)
        usage, prices = spent(readings)[0], self.config.prices
        cost = prices.of(usage) if prices else None if readings else 0.0
        seconds, used = time.perf_counter() - start, Answer("", usage=usage)
        attempt = Attempt(self.config.name, seconds, used, cost, error=broken or unread)
        return Turn(attempt, {name: rows for name, rows in results if rows is not None})
