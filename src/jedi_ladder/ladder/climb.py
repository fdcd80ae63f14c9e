"""The climb. The command line, the gateway and the Python API all run this loop."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from jedi_ladder.errors import RungError, VerifierError
from jedi_ladder.ladder.failures import hard_failures
from jedi_ladder.ladder.policy import Score, Setting, Verifier, assess, cut_at_client_cap
from jedi_ladder.ladder.rule import Rule
from jedi_ladder.ladder.rung import Rung
from jedi_ladder.ladder.task import Task
from jedi_ladder.ladder.trace import Attempt, LadderError, StopReason, Trace

Observer = Callable[[Attempt], None]


async def climb(
    task: Task, rungs: Sequence[Rung], verifier: Verifier, rule: Rule, observe: Observer | None = None
) -> Trace:
    """Ask the rungs that the rule picks until it stops. `observe` hears each verdict as it falls."""
    names = [rung.name for rung in rungs]
    attempts: list[Attempt] = []
    name = rule.next_rung(task, attempts, names)
    while name:
        place = names.index(name)
        attempt = await _ask(rungs[place], task)
        # The client's own limit cut two answers in a row, and would cut every dearer one too.
        capped = bool(attempts) and all(cut_at_client_cap(task, a.answer) for a in (attempts[-1], attempt))
        ahead = [] if capped else names[place + 1 :]
        final = not ahead and not rule.checks_top(task, attempts)
        stop = _stop_unchecked(attempt, "token_cap" if capped else "top_rung" if final else None)
        if not stop:
            attempt = await _scored(task, attempts, attempt, ahead, verifier, rule)
        name = rule.next_rung(task, [*attempts, attempt], ahead) if ahead and not stop else None
        chosen = attempt
        if not (stop or name) and (ahead or (attempt.score and not attempt.error)):
            chosen = rule.choose(task, [*attempts, attempt])
            stop = "earlier_answer" if chosen is not attempt else "accepted" if ahead else "top_rung"
        attempts.append(replace(attempt, accepted=bool(stop) and chosen is attempt, escalate_to=name))
        if observe:
            observe(attempts[-1])
        if stop and chosen.answer:
            return Trace(chosen.answer, chosen.rung, chosen.confidence, stop, verifier.name, attempts)
    return _fallback(task, attempts, verifier.name)


async def _scored(
    task: Task,
    before: Sequence[Attempt],
    attempt: Attempt,
    ahead: Sequence[str],
    verifier: Verifier,
    rule: Rule,
) -> Attempt:
    if not attempt.answer:
        return attempt

    def given(score: Score) -> Attempt:
        return replace(attempt, score=rule.rescore(task, [*before, attempt], score))

    def decision(p_correct: float) -> object:
        attempts = [*before, given(Score(p_correct))]
        return (ahead and rule.next_rung(task, attempts, ahead)) or [rule.choose(task, attempts).rung]

    earlier = [a.answer for a in before if a.answer and not (a.score and a.score.hard_failure)]
    try:
        return given(await assess(verifier, task, attempt.answer, Setting(earlier, decision)))
    except VerifierError as error:
        return replace(attempt, error=error)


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


def _fallback(task: Task, attempts: Sequence[Attempt], verifier: str) -> Trace:
    """The best-scored answer. A whole one beats one that is cut off, and a tie goes to the higher rung."""
    usable = [(a.answer, a) for a in reversed(attempts) if a.answer and a.answer.shown]
    if not usable:
        raise LadderError(attempts)
    answer, best = max(usable, key=lambda pair: (not hard_failures(task, pair[0]), pair[1].confidence or 0))
    return Trace(answer, best.rung, best.confidence, "fallback", verifier, attempts)
