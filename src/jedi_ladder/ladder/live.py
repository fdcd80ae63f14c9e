"""One live request's calls: which rungs are passed, what is streamed, and when time or money ends."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Sequence
from functools import partial
from typing import TypeVar

from jedi_ladder.errors import InputError, JediError, LimitError, RungError, VerifierError, first_line
from jedi_ladder.ladder.capability import cut_prompt, unable
from jedi_ladder.ladder.climb import Caller, attempted
from jedi_ladder.ladder.connect import LiveRung
from jedi_ladder.ladder.limits import AMPLE_CAP, Limits
from jedi_ladder.ladder.policy import Score, Setting, Verifier, assess, cut_at_client_cap
from jedi_ladder.ladder.reading import LoopError, Reading
from jedi_ladder.ladder.rung import Listener, Rung
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.ladder.trace import Attempt

Result = TypeVar("Result")

VERIFIER_TIMEOUT = 60
# A request with nowhere else to go waits out a Retry-After that is this short.
_SHORT_PAUSE = 1.0

logger = logging.getLogger(__name__)


class LiveCaller(Caller):
    """One request's caller. The arguments are those of `AsyncJedi.run`."""

    def __init__(
        self, rungs: Sequence[LiveRung], verifier: Verifier, limits: Limits, show: Listener | None
    ) -> None:
        if limits.max_cost is not None:
            for rung in rungs:
                if not rung.prices:
                    raise InputError(f"max_cost needs prices, and rung {rung.name!r} has none; set them")
        self._rungs, self._limits, self._show = rungs, limits, show
        self._verifier = verifier
        self._due = None if limits.deadline is None else asyncio.get_running_loop().time() + limits.deadline
        self.unsettled: Attempt | None = None
        """The latest call, which a cancelled climb has paid for but not reported."""

    async def ask(self, task: Task, rung: Rung, before: Sequence[Attempt], final: bool) -> Attempt:
        assert isinstance(rung, LiveRung)
        self.unsettled, start = None, time.perf_counter()
        above = self._rungs[[r.name for r in self._rungs].index(rung.name) + 1 :]
        above = [r for r in above if not unable(r.config, task)]
        in_hand = any(a.answer and a.answer.shown for a in before)
        try:
            if reason := unable(rung.config, task):
                raise reason
            asked = self._limits.affordable(task, rung.prices, before)
            if rung.health.resting():
                last_hope = not in_hand and all(r.health.resting() for r in above)
                await self._in_time(self._wait_out_rest(rung, last_hope))
            self._check_time()
        except (RungError, LimitError) as error:
            return attempted(rung, start, None, error)

        # If a limit might cut this answer, the one in hand could yet be the better.
        ample = (asked.token_cap or AMPLE_CAP) >= AMPLE_CAP
        may_be_cut = self._due is not None or (asked is not task and not ample)
        sure = (final and not (in_hand and may_be_cut)) or not (in_hand or above)
        anticipate = None if final else partial(self._anticipate, task)
        if anticipate:
            anticipate()
        reading = self._show and Reading(asked, self._show if sure else None, anticipate, bool(above))
        attempt = await self._call(asked, rung, reading, start, asked is not task)
        if asked is not task and ample and _past_own_limit(attempt):
            # A server refuses a token cap above its model's own, and that one then keeps to the cost cap.
            attempt = await self._call(task, rung, reading, start, False)
        if reading and reading.shown and final:
            broke = attempt.error and not reading.draft.finished
            self.ending = attempt.limit or ("interrupted" if broke else "top_rung")
        return attempt

    async def _wait_out_rest(self, rung: LiveRung, last_hope: bool) -> None:
        if last_hope and (wait := rung.health.asked_wait()) <= _SHORT_PAUSE:
            await asyncio.sleep(wait)
        elif reason := rung.health.resting(last_hope):
            raise reason

    async def _call(
        self, task: Task, rung: LiveRung, reading: Reading | None, start: float, capped: bool
    ) -> Attempt:
        answer, model = None, rung.config.model_id
        error: JediError | None = None
        rung.health.calling()
        try:
            if reading:
                await self._in_time(rung.model.stream(task, reading.hear))
            else:
                answer = await self._in_time(rung.model.ask(task))
        except (RungError, LimitError) as raised:
            # What goes wrong after the finish reason takes nothing from the answer.
            error = None if reading and reading.draft.finished else raised
        except asyncio.CancelledError:
            cancelled = JediError("the request was cancelled")
            self.unsettled = attempted(rung, start, reading.answer(model) if reading else None, cancelled)
            raise
        if reading and not (answer := reading.answer(model)):
            error = error or RungError("its stream held no answer; check base_url and model")
        if error is None or isinstance(error, RungError):
            rung.health.heard(None if isinstance(error, LoopError) else error)
        if answer and not error:
            error = cut_prompt(rung.config, task, answer)
            if capped and cut_at_client_cap(task, answer):
                error = self._limits.past_cap("its answer was cut at")
        self.unsettled = attempted(rung, start, answer, error)
        return self.unsettled

    async def assess(self, verifier: Verifier, task: Task, answer: Answer, setting: Setting) -> Score:
        """Whatever goes wrong in a verifier costs one escalation, and not the request."""
        try:
            async with asyncio.timeout(VERIFIER_TIMEOUT):
                score = await self._in_time(assess(verifier, task, answer, setting))
        except (VerifierError, LimitError):
            raise
        except TimeoutError:
            raise VerifierError(f"the verifier took over {VERIFIER_TIMEOUT} s; use a lighter one") from None
        except Exception as error:
            logger.exception("the verifier failed")
            raise VerifierError(f"the verifier failed: {first_line(error)}") from error
        if not 0 <= score.p_correct <= 1:
            raise VerifierError(f"the verifier gave {score.p_correct}, which is no probability")
        return score

    def _anticipate(self, task: Task, *written: str) -> None:
        try:
            if anticipate := getattr(self._verifier, "anticipate", None):
                anticipate(task, *written)
        except Exception:
            logger.exception("the verifier failed to get ready")

    def _check_time(self) -> None:
        if self._due is not None and asyncio.get_running_loop().time() >= self._due:
            raise self._limits.past_deadline()

    async def _in_time(self, work: Awaitable[Result]) -> Result:
        if self._due is None:
            return await work
        try:
            async with asyncio.timeout_at(self._due):
                return await work
        except TimeoutError:
            raise self._limits.past_deadline() from None


def _past_own_limit(attempt: Attempt) -> bool:
    error = attempt.error
    return (
        not attempt.answer and isinstance(error, RungError) and error.blames_request and error.doubt is None
    )
