"""The climb. The command line, the gateway, the Python API and every replay run this loop."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from jedi_ladder.errors import JediError, LimitError, RungError, VerifierError
from jedi_ladder.ladder.failures import hard_failures
from jedi_ladder.ladder.policy import Score, Setting, Verifier, assess, cut_at_client_cap
from jedi_ladder.ladder.rule import Rule
from jedi_ladder.ladder.rung import Rung
from jedi_ladder.ladder.task import Answer, Task, Usage
from jedi_ladder.ladder.trace import Attempt, LadderError, StopReason, Trace, total_cost

Observer = Callable[[Attempt], None]


class Caller:
    """How a climb reaches its rungs and its verifier. This one only calls them, and needs no event loop."""

    ending: StopReason | None = None
    """Set once the client has seen the latest answer, which must then be the last."""

    async def ask(self, task: Task, rung: Rung, before: Sequence[Attempt], final: bool) -> Attempt:
        """`final` says that the rule would return this rung's answer unchecked."""
        start = time.perf_counter()
        try:
            return attempted(rung, start, await rung.model.ask(task))
        except RungError as error:
            return attempted(rung, start, None, error)

    async def assess(self, verifier: Verifier, task: Task, answer: Answer, setting: Setting) -> Score:
        return await assess(verifier, task, answer, setting)


PLAIN = Caller()


def attempted(rung: Rung, start: float, answer: Answer | None, error: JediError | None = None) -> Attempt:
    if answer and not (error or answer.shown or answer.finish == "content_filter"):
        remedy = "raise the token limit" if answer.cut_off else "check the model and its chat template"
        error = RungError(f"its answer was empty; {remedy}")
    cost = rung.cost(answer.usage) if answer else 0.0
    return Attempt(rung.name, time.perf_counter() - start, answer, cost, error=error)


async def climb(
    task: Task,
    rungs: Sequence[Rung],
    verifier: Verifier,
    rule: Rule,
    observe: Observer | None = None,
    caller: Caller = PLAIN,
) -> Trace:
    """Ask the rungs that the rule picks until it stops. `observe` hears each verdict as it falls."""
    names = [rung.name for rung in rungs]
    attempts: list[Attempt] = []
    name = rule.next_rung(task, attempts, names)
    while name:
        place = names.index(name)
        ahead = names[place + 1 :]
        final = not ahead and not rule.checks_top(task, attempts)
        attempt = await caller.ask(task, rungs[place], attempts, final)
        # The client's own limit cut two answers in a row, and would cut every dearer one too.
        capped = bool(attempts) and all(cut_at_client_cap(task, a.answer) for a in (attempts[-1], attempt))
        ahead = [] if capped else ahead
        last: StopReason | None = "token_cap" if capped else "top_rung" if final else None
        stop = _stop_unchecked(attempt, last) or caller.ending
        if not stop:
            attempt = await _scored(task, attempts, attempt, ahead, verifier, rule, caller)
        if attempt.error and _hopeless([*attempts, attempt]):
            ahead = []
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
    return _fallback(attempts, verifier.name)


async def _scored(
    task: Task,
    before: Sequence[Attempt],
    attempt: Attempt,
    ahead: Sequence[str],
    verifier: Verifier,
    rule: Rule,
    caller: Caller,
) -> Attempt:
    answer = attempt.answer
    if not answer:
        return attempt

    def given(score: Score) -> Attempt:
        return replace(attempt, score=rule.rescore(task, [*before, attempt], score))

    def decision(p_correct: float) -> object:
        attempts = [*before, given(Score(p_correct))]
        return (ahead and rule.next_rung(task, attempts, ahead)) or [rule.choose(task, attempts).rung]

    if attempt.error:
        return given(Score(0.0, hard_failures(task, answer), hard_failure=True))
    if len(answer.others) + 1 < task.choices_wanted:
        return given(Score(0.0, ("it gave fewer choices than were asked for",), hard_failure=True))
    earlier = [a.answer for a in before if a.answer and not (a.score and a.score.hard_failure)]
    setting = Setting(earlier, decision)
    try:
        scores = [await caller.assess(verifier, task, one, setting) for one in (answer, *answer.others)]
    except (VerifierError, LimitError) as error:
        return replace(attempt, error=error)
    # The client gets every choice, so the worst one speaks for them all.
    attempt = given(min(scores, key=lambda score: (not score.hard_failure, score.p_correct)))
    return _with_fees(attempt, scores)


def _with_fees(attempt: Attempt, scores: Sequence[Score]) -> Attempt:
    """Add what a remote verifier used for its checks."""
    used = [score.usage for score in scores if score.usage]
    if not (used and attempt.score):
        return attempt
    read, written = sum(usage.input_tokens for usage in used), sum(usage.output_tokens for usage in used)
    usage = Usage(read, written, any(usage.estimated for usage in used))
    score = replace(attempt.score, usage=usage, cost=total_cost(score.cost for score in scores))
    return replace(attempt, score=score, cost=total_cost([attempt.cost, score.cost]))


def _stop_unchecked(attempt: Attempt, last_rung: StopReason | None) -> StopReason | None:
    """The reason, if any, to return this answer whatever a verifier would say of it."""
    answer = attempt.answer
    if answer and all(choice.finish == "content_filter" for choice in (answer, *answer.others)):
        return "content_filter"
    return None if attempt.error else last_rung


def _hopeless(attempts: Sequence[Attempt]) -> bool:
    """Whether time is up, or the request is so plainly wrong that no higher rung would take it."""
    if attempts[-1].limit == "deadline":
        return True
    doubts = [a.error.doubt for a in attempts if isinstance(a.error, RungError) and a.error.doubt is not None]
    return bool(doubts) and len(doubts) > min(doubts) and not any(a.answer for a in attempts)


def _fallback(attempts: Sequence[Attempt], verifier: str) -> Trace:
    """The best-scored answer. A whole one beats one that is cut off, and a tie goes to the higher rung."""

    def merit(pair: tuple[Answer, Attempt]) -> tuple[bool, bool, float]:
        answer, attempt = pair
        return not (attempt.score and attempt.score.hard_failure), not answer.cut_off, attempt.confidence or 0

    usable = [(a.answer, a) for a in reversed(attempts) if a.answer and a.answer.shown]
    if not usable:
        raise LadderError(attempts)
    answer, best = max(usable, key=merit)
    limit = next((a.limit for a in reversed(attempts) if a.limit), None)
    return Trace(answer, best.rung, best.confidence, limit or "fallback", verifier, attempts)
