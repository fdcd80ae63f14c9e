"""A reader whose model runs in this process, on a thread of its own."""

import asyncio
import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from jedi_ladder.errors import VerifierError, first_line
from jedi_ladder.ladder.capability import overflow
from jedi_ladder.ladder.task import Usage
from jedi_ladder.verify.encoder import Encoder
from jedi_ladder.verify.prompt import Prompt
from jedi_ladder.verify.reader import Logits, Query

MOST_WAITING = 128
# A pass over fewer tokens is mostly overhead, and one over more would hold up a query that arrives meanwhile.
_LEAST_AHEAD, _MOST_AHEAD = 16, 96
_MOST_OPENINGS = 8


class LocalReader:
    """`system` is the system prompt that queries are expected to have. It is encoded once."""

    def __init__(self, model: Any, tokenizer: Any, system: str, *, int8: bool = False) -> None:
        self.prompt = Prompt(tokenizer)
        self.encoder = Encoder(model, self.prompt.frame(system)[0], int8=int8)
        self.context: int = model.config.max_position_embeddings
        self.waiting = 0
        # One pass already uses every core, so queries wait their turn.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="reader")
        self._openings: dict[object, Callable[[], Query]] = {}
        self._lock = threading.Lock()

    def rows(self, query: Query) -> list[list[int]]:
        """Each option's rows of the head."""
        return [sorted(set(map(self.prompt.first_token, option))) for option in query.options]

    def read_now(self, query: Query) -> Logits:
        """This blocks."""
        tokens, rows = self.prompt.tokens(query), self.rows(query)
        if len(tokens) > self.context:
            raise overflow(self.context)
        try:
            logits = self.encoder.logits(tokens, [row for option in rows for row in option])
        except RuntimeError as error:
            raise VerifierError(f"the model failed: {first_line(error)}") from error
        values = [float(option.logsumexp(0)) for option in logits.split([len(option) for option in rows])]
        if not all(map(math.isfinite, values)):
            raise VerifierError("the model's logits are not numbers; train it again, or get a whole copy")
        return Logits(values, Usage(len(tokens), 1))

    async def read(self, query: Query) -> Logits:
        if self.waiting >= MOST_WAITING:
            raise VerifierError(
                f"{MOST_WAITING} readings are waiting already; use a lighter model or a server"
            )
        self.waiting += 1
        try:
            return await asyncio.wrap_future(self._worker.submit(self.read_now, query))
        finally:
            self.waiting -= 1

    def anticipate(self, key: object, opening: Callable[[], Query]) -> None:
        with self._lock:
            new = key not in self._openings
            if self.waiting or (new and len(self._openings) >= _MOST_OPENINGS):
                return
            self._openings[key] = opening
        if new:
            self._worker.submit(self._read_ahead, key)

    def _read_ahead(self, key: object) -> None:
        """It gives way to any query that is waiting."""
        with self._lock:
            opening = self._openings.pop(key)
        tokens = [] if self.waiting else self.prompt.opening(opening())[: self.context]
        while not self.waiting and self.encoder.read_ahead(tokens, _LEAST_AHEAD, _MOST_AHEAD):
            pass
