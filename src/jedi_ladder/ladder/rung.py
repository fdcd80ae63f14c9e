"""A rung: a name, a price and something that answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from jedi_ladder.ladder.task import Answer, Task, Usage

Chunk = dict[str, Any]
Listener = Callable[[list[Chunk]], None]


class Model(Protocol):
    async def ask(self, task: Task) -> Answer:
        """Answer once, with no retry, or raise `RungError`."""

    async def aclose(self) -> None: ...


class StreamingModel(Model, Protocol):
    async def stream(self, task: Task, hear: Listener) -> None:
        """Answer once, giving `hear` the chunks as they come, or raise `RungError`."""


@dataclass(frozen=True)
class Prices:
    """Dollars per million tokens."""

    input: float
    output: float
    cached_input: float | None = None

    def of(self, usage: Usage) -> float:
        saved = 0 if self.cached_input is None else usage.cached_tokens * (self.input - self.cached_input)
        return (usage.input_tokens * self.input - saved + usage.output_tokens * self.output) / 1e6


@dataclass(frozen=True)
class Rung:
    name: str
    model: Model
    prices: Prices | None = None

    def cost(self, usage: Usage) -> float | None:
        return self.prices.of(usage) if self.prices else None
