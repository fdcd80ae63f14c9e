"""The climb. The command line, the gateway and the Python API all run this loop."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from jedi_ladder.errors import RungError, VerifierError
from jedi_ladder.ladder.policy import Verifier, accepts, assess, cut_at_client_cap, hard_failure
from jedi_ladder.ladder.rung import Rung
from jedi_ladder.ladder.task import Task
from jedi_ladder.ladder.trace import Attempt, LadderError, StopReason, Trace

Observer = Callable[[Attempt], None]


async def climb(
    task: Task, rungs: Sequence[Rung], verifier: Verifier, threshold: float, observe: Observer | None = None
) -> Trace:
    """Ask each rung in turn until an answer is accepted. `observe` hears each verdict as it falls."""
    attempts: list[Attempt] = []
    for rung, above in zip(rungs, [*rungs[1:], None], strict=True):
        attempt = await _ask(rung, task)
        # The client's own limit cut two answers in a row, and would cut every dearer one too.
        capped = bool(attempts) and all(cut_at_client_cap(task, a.answer) for a in (attempts[-1], attempt))
        above = None if capped else above
        stop = _stop_unchecked(attempt, "token_cap" if capped else None if above else "top_rung")
        if attempt.answer and not stop:
            try:
                score = await assess(verifier, task, attempt.answer)
                attempt = replace(attempt, score=score)
                stop = "accepted" if accepts(score, threshold) else None
            except VerifierError as error:
                attempt = replace(attempt, error=error)
        attempt = replace(
            attempt, accepted=bool(stop), escalate_to=above.name if above and not stop else None
        )
        attempts.append(attempt)
        if observe:
            observe(attempt)
        if stop and attempt.answer:
            return Trace(attempt.answer, rung.name, attempt.confidence, stop, verifier.name, attempts)
        if capped:
            break
    return _fallback(attempts, verifier.name)


async def _ask(rung: Rung, task: Task) -> Attempt:
    start = time.perf_counter()
    try:
        answer = await rung.model.ask(task)
    except RungError as error:
        return Attempt(rung.name, time.perf_counter() - start, error=error)
    attempt = Attempt(rung.name, time.perf_counter() - start, answer, rung.cost(answer.usage))
    if answer.shown or answer.finish == "content_filter":
        return attempt
    remedy = "raise the token limit" if answer.cut_off else "check the model and its chat template"
    return replace(attempt, error=RungError(f"its answer was empty; {remedy}"))


def _stop_unchecked(attempt: Attempt, last_rung: StopReason | None) -> StopReason | None:
    """The reason, if any, to return this answer whatever a verifier would say of it."""
    if attempt.answer and attempt.answer.finish == "content_filter":
        return "content_filter"
    return None if attempt.error else last_rung


def _fallback(attempts: Sequence[Attempt], verifier: str) -> Trace:
    """The best-scored answer. A whole one beats one that is cut off, and a tie goes to the higher rung."""
    usable = [(a.answer, a) for a in reversed(attempts) if a.answer and a.answer.shown]
    if not usable:
        raise LadderError(attempts)
    answer, best = max(usable, key=lambda pair: (not hard_failure(pair[0]), pair[1].confidence or 0))
    return Trace(answer, best.rung, best.confidence, "fallback", verifier, attempts)
