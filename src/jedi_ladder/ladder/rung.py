"""A rung: a name, a price and something that answers."""

from dataclasses import dataclass
from typing import Protocol

from jedi_ladder.ladder.task import Answer, Task, Usage


class Model(Protocol):
    async def ask(self, task: Task) -> Answer:
        """Answer once, with no retry, or raise `RungError`."""

    async def aclose(self) -> None: ...


@dataclass(frozen=True)
class Prices:
    """Dollars per million tokens."""

    input: float
    output: float

    def of(self, usage: Usage) -> float:
        return (usage.input_tokens * self.input + usage.output_tokens * self.output) / 1e6


@dataclass(frozen=True)
class Rung:
    name: str
    model: Model
    prices: Prices | None = None

    def cost(self, usage: Usage) -> float | None:
        return self.prices.of(usage) if self.prices else None
