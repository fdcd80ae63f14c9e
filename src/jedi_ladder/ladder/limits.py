"""A request's own deadline and cost cap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jedi_ladder.errors import InputError, LimitError
from jedi_ladder.ladder.rung import Prices
from jedi_ladder.ladder.task import CAP_FIELDS, Task, Usage
from jedi_ladder.ladder.trace import Attempt

_SHORTEST_ANSWER = 16
_LONGEST_ANSWER = 400_000
# Few answers are longer than this, and few models have a lower cap of their own.
AMPLE_CAP = 4096


@dataclass(frozen=True)
class Limits:
    """Seconds and dollars for a whole climb."""

    deadline: float | None = None
    max_cost: float | None = None

    def __post_init__(self) -> None:
        for name, unit in (("deadline", "seconds"), ("max_cost", "dollars")):
            value = getattr(self, name)
            if value is not None and (type(value) not in (int, float) or not 0 <= value < 1e9):
                raise InputError(f"{name} is {value!r}; give a number of {unit}, 0 or more")

    def past_deadline(self) -> LimitError:
        return LimitError(f"the deadline of {self.deadline:g} s ran out; allow more time", "deadline")

    def past_cap(self, what: str) -> LimitError:
        return LimitError(f"{what} the cost cap of ${self.max_cost:g}; raise max_cost", "cost_cap")

    def affordable(self, task: Task, prices: Prices | None, before: Sequence[Attempt]) -> Task:
        """The task, with its token cap lowered if what is left of the money would not cover it."""
        if self.max_cost is None or not prices:
            return task
        known = [attempt.answer.usage for attempt in before if attempt.answer]
        # An answer is likely to be about as long as the shortest that a lower rung finished.
        whole = [a.answer.usage.output_tokens for a in before if a.answer and not a.answer.cut_off]
        needed = min(whole, default=_SHORTEST_ANSWER * task.choices_wanted)
        prompt = max([task.prompt_tokens, *(usage.input_tokens for usage in known)])
        left = self.max_cost - sum(attempt.cost or 0 for attempt in before) - prices.of(Usage(prompt))
        if left < prices.of(Usage(0, min(needed, (task.token_cap or needed) * task.choices_wanted))):
            raise self.past_cap("skipped: its answer would pass")
        room = left * 1e6 / prices.output / task.choices_wanted if prices.output else float("inf")
        if room >= (task.token_cap or _LONGEST_ANSWER):
            return task
        fields = [name for name in CAP_FIELDS if task.params.get(name)] or ["max_tokens"]
        return replace(task, params={**task.params, **dict.fromkeys(fields, max(int(room), 1))})


UNLIMITED = Limits()
