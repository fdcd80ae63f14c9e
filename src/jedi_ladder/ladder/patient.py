"""Retries for offline work. The ladder itself never retries: it passes a failing rung at once."""

import asyncio
import random
import time

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.rung import Model
from jedi_ladder.ladder.task import Answer, Task

_TRIES = 6
_LONGEST_WAIT = 900
_FAILURES_IN_A_ROW = 5
_ABOUT_THE_RUNG = {401, 402, 403, 404}


class Patient:
    """A model that waits out passing faults, and gives up for good on those that will not pass."""

    def __init__(self, model: Model, first_wait: float = 0.5) -> None:
        self._model, self._first_wait = model, first_wait
        self._resume_at = 0.0
        self._failures = 0
        self.given_up: RungError | None = None

    async def ask(self, task: Task) -> Answer:
        return (await self.ask_timed(task))[0]

    async def ask_timed(self, task: Task) -> tuple[Answer, float]:
        """The answer, and the seconds of the one call that gave it."""
        tries = 0
        while True:
            # One caller's Retry-After holds back all of them.
            while (wait := self._resume_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            if self.given_up:
                raise self.given_up
            start = time.perf_counter()
            try:
                answer = await self._model.ask(task)
            except RungError as error:
                tries += 1
                if not self._worth_retrying(error, tries):
                    raise
                self._resume_at = max(self._resume_at, time.monotonic() + (error.retry_after or 0))
                if error.retry_after is None:
                    await asyncio.sleep(self._first_wait * 2 ** (tries - 1) * random.uniform(0.5, 1))
            else:
                self._failures = 0
                return answer, time.perf_counter() - start

    async def aclose(self) -> None:
        await self._model.aclose()

    def _worth_retrying(self, error: RungError, tries: int) -> bool:
        if error.blames_request:
            return False
        lasting = error.status in _ABOUT_THE_RUNG or (error.retry_after or 0) > _LONGEST_WAIT
        # A call that timed out may still be billed, so it is not made again.
        if not lasting and error.status != 408 and tries < _TRIES:
            return True
        self._failures += 1
        if lasting or self._failures >= _FAILURES_IN_A_ROW:
            self.given_up = error
        return False
