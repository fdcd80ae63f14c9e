"""A reader shows a model a text, and reads the logits of some options at the first output position."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from jedi_ladder.ladder.task import Usage
from jedi_ladder.ladder.trace import total_cost

Spellings = Sequence[str | int]


@dataclass(frozen=True)
class Query:
    """An option is its spellings, pooled. A spelling is a token's id, or a word, whose first token counts."""

    system: str
    text: str
    options: Sequence[Spellings] = ()
    most_tokens: int | None = None
    """In process, the middle of a longer prompt is dropped. Without this, one that is too long is refused."""


@dataclass(frozen=True)
class Logits:
    """One for each option. Only their differences mean anything."""

    values: Sequence[float]
    usage: Usage
    cost: float | None = 0.0
    remote: bool = False
    """Whether a server was asked, so that a receipt should count the tokens."""


class Reader(Protocol):
    async def read(self, query: Query) -> Logits:
        """Read without blocking the event loop, or raise a `JediError`."""

    def anticipate(self, key: object, opening: Callable[[], Query]) -> None:
        """Hear how a query is going to begin. A later opening with the same key takes this one's place."""


def spent(readings: Sequence[Logits]) -> tuple[Usage, float | None]:
    """The tokens and the cost of several readings together."""
    usages = [reading.usage for reading in readings]
    usage = Usage(
        sum(usage.input_tokens for usage in usages),
        sum(usage.output_tokens for usage in usages),
        any(usage.estimated for usage in usages),
        sum(usage.cached_tokens for usage in usages),
    )
    return usage, total_cost(reading.cost for reading in readings)
