"""The tuned rule: go on while the expected gain in P(correct) is worth the expected cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from jedi_ladder.ladder.policy import DEFAULT_THRESHOLD, Score, accepts
from jedi_ladder.ladder.rule import Rule
from jedi_ladder.ladder.task import Task
from jedi_ladder.ladder.trace import Attempt
from jedi_ladder.profile.forecast import Outlook, Seen, State

DIALS = [0.0, *(round(1 / (1 + 30 * 0.95**step), 5) for step in range(190)), 1.0]
"""At a dial d, a gain of 1/d - 1 in P is worth the top rung's mean cost. At 1, only the top is asked."""

# What a second answer is worth for telling whether the first is right, as a share of the first's P(1 - P).
_SECOND_OPINION = 0.1

Forecast = Callable[[Task, Sequence[Seen]], Outlook]


@dataclass(frozen=True)
class Plan:
    """The shape of a tuned climb.

    `route` names the rungs worth having, and ends with the top one. With a `sight`, rungs may be passed over:
    it is the share of the top rung's expected gain that goes once a lower answer looks right.
    `looks_back` scores the top rung's answer against the earlier ones.
    `recalibrates` puts the profile's P in the receipt, which suits only labels that mean correct.
    """

    route: State
    sight: float = 0.0
    looks_back: bool = False
    recalibrates: bool = True

    @cached_property
    def states(self) -> list[State]:
        """Each run of lower rungs, since a climb may start higher or find a rung down."""
        *lower, top = self.route
        runs = [tuple(lower[start:end]) for end in range(len(lower) + 1) for start in range(end)]
        return [(), *runs, *[(*lower, top)] * self.looks_back]

    def known_tail(self, seen: Sequence[Seen]) -> Sequence[Seen]:
        """As many of the last answers as make a state that was fitted."""
        names = tuple(one.rung for one in seen)
        return next(seen[start:] for start in range(len(seen) + 1) if names[start:] in self.states)


@dataclass(frozen=True, kw_only=True)
class _TunedScore(Score):
    """A score that carries what the rule worked out, so that a climb works it out once."""

    seen: Seen
    outlook: Outlook


class TunedRule(Rule):
    def __init__(self, threshold: float, plan: Plan, forecast: Forecast) -> None:
        super().__init__(threshold)
        self.plan, self.forecast = plan, forecast

    def rescore(self, task: Task, attempts: Sequence[Attempt], score: Score) -> Score:
        *before, last = attempts
        if score.hard_failure or not last.answer:
            return score
        seen = Seen(last.rung, task, last.answer, score.p_correct)
        if not (known := self.plan.known_tail([*(each.seen for each in _tuned(before)), seen])):
            return score
        outlook = self.forecast(task, known)
        if self.plan.recalibrates:
            score = replace(score, p_correct=outlook.right[last.rung])
        return _TunedScore(**vars(score), seen=seen, outlook=outlook)

    def next_rung(self, task: Task, attempts: Sequence[Attempt], ahead: Sequence[str]) -> str | None:
        last = attempts[-1] if attempts else None
        if self.threshold >= 1:
            return ahead[-1]
        # Where rungs are down and nothing is in hand, the next one stands in, under the plain rule.
        if last and not any(attempt.answer for attempt in attempts):
            return ahead[0]
        if (
            last
            and last.rung not in self.plan.route
            and last.score
            and accepts(last.score, DEFAULT_THRESHOLD)
        ):
            return None
        left = [rung for rung in self.plan.route if rung in ahead] or ahead
        tuned = _tuned(attempts)
        # An answer that failed hard, or went unscored, always escalates.
        may_stop = last and tuned and (last.score is tuned[-1] or not last.answer)
        if may_stop and self._contentment(tuned[-1].outlook, left) >= self.threshold:
            return None
        if not self.plan.sight:
            return left[0]
        outlook = self._outlook(task, tuned)
        wanted = [rung for rung in left[:-1] if self._skip_level(outlook, rung, left[-1]) >= self.threshold]
        return left[-1] if not wanted else left[0] if attempts else wanted[0]

    def checks_top(self, task: Task, attempts: Sequence[Attempt]) -> bool:
        if not self.plan.looks_back:
            return False
        return tuple(each.seen.rung for each in _tuned(attempts)) == self.plan.route[:-1]

    def choose(self, task: Task, attempts: Sequence[Attempt]) -> Attempt:
        last, tuned = attempts[-1], _tuned(attempts)
        if not tuned or (last.score and last.score is not tuned[-1] and not last.score.hard_failure):
            return last
        right = tuned[-1].outlook.right
        return max((a for a in reversed(attempts) if _tuned([a])), key=lambda a: right.get(a.rung, 0))

    def levels(self, task: Task, attempts: Sequence[Attempt]) -> Iterator[float]:
        tuned, top = _tuned(attempts), self.plan.route[-1]
        for end, attempt in enumerate(attempts, 1):
            left = self.plan.route[self.plan.route.index(attempt.rung) + 1 :]
            if left and (known := _tuned(attempts[:end])):
                yield self._contentment(known[-1].outlook, left)
        for end in range(len(tuned) + 1) if self.plan.sight else ():
            outlook = self._outlook(task, tuned[:end])
            yield from (self._skip_level(outlook, rung, top) for rung in outlook.cost if rung != top)

    def _outlook(self, task: Task, tuned: Sequence[_TunedScore]) -> Outlook:
        return tuned[-1].outlook if tuned else self.forecast(task, ())

    def _contentment(self, outlook: Outlook, left: Sequence[str]) -> float:
        """The highest dial at which no rung that is left would pay."""
        in_hand = max(p for rung, p in outlook.right.items() if rung not in outlook.cost)
        gains = {rung: outlook.right[rung] - in_hand for rung in left}
        for rung in gains.keys() - {self.plan.route[-1]}:
            gains[rung] = max(gains[rung], 0) + _SECOND_OPINION * in_hand * (1 - in_hand)
        return min(_level(gain, outlook.cost[rung]) for rung, gain in gains.items())

    def _skip_level(self, outlook: Outlook, rung: str, top: str) -> float:
        """The highest dial at which asking this rung beats going straight to the top."""
        right, cost = outlook.right[rung], outlook.cost[rung]
        gain = outlook.right[top] - right
        always_kept = _level(gain, outlook.cost[top] - cost)
        kept_if_it_looks_right = _level(
            (1 - self.plan.sight) * right * gain, right * outlook.cost[top] - cost
        )
        return max(always_kept, kept_if_it_looks_right)


def _level(gain: float, cost: float) -> float:
    """The highest dial at which this gain is not worth this cost."""
    if cost <= 0:
        return 0.0
    return cost / (cost + gain) if gain > 0 else 1.0


def _tuned(attempts: Sequence[Attempt]) -> list[_TunedScore]:
    return [attempt.score for attempt in attempts if isinstance(attempt.score, _TunedScore)]
