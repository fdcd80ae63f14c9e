"""The Python API: a configured ladder, asked with `await` or without."""

import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from anyio.from_thread import start_blocking_portal

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.climb import Observer, climb
from jedi_ladder.ladder.config import Config, load_config
from jedi_ladder.ladder.connect import connect
from jedi_ladder.ladder.policy import Score, Verifier, assess, check_threshold
from jedi_ladder.ladder.rule import Rule
from jedi_ladder.ladder.task import Json, Kind, Task
from jedi_ladder.ladder.trace import Trace
from jedi_ladder.store.schema import validated
from jedi_ladder.verify.load import LazyVerifier
from jedi_ladder.verify.pairs import Pair

Question = str | Sequence[Json]


class AsyncJedi:
    """`config` is a `Config`, a TOML file, or None for the same search that the command line makes."""

    def __init__(
        self, config: Config | str | Path | None = None, *, verifier: Verifier | None = None
    ) -> None:
        self.config = config if isinstance(config, Config) else load_config(config)
        self.verifier = verifier or LazyVerifier(self.config)
        self._rungs = {rung.name: connect(rung) for rung in self.config.rungs}

    async def load(self) -> None:
        """Load the verifier now, so that no request waits for it."""
        if isinstance(self.verifier, LazyVerifier):
            await self.verifier.load()

    async def ask(
        self,
        question: Question,
        *,
        threshold: float | None = None,
        kind: Kind | None = None,
        rung: str | None = None,
        observe: Observer | None = None,
        **params: Any,
    ) -> Trace:
        """Climb the ladder, or ask `rung` alone. `params` are request fields, such as `temperature`."""
        if params.pop("stream", None):
            raise InputError("ask returns a whole answer; leave out stream, or use `jedi serve`")
        return await self.run(Task.of(question, kind, params), threshold, rung, observe)

    async def run(
        self,
        task: Task,
        threshold: float | None = None,
        rung: str | None = None,
        observe: Observer | None = None,
    ) -> Trace:
        dial = self.config.threshold if threshold is None else check_threshold(threshold)
        rungs = [self._rungs[self.config.rung(rung).name]] if rung else list(self._rungs.values())
        if len(rungs) > 1:
            # A verifier that cannot load is found before any rung is paid.
            await self.load()
        trace = await climb(task, rungs, self.verifier, Rule(dial), observe)
        return replace(trace, stop_reason="pinned") if rung and trace.stop_reason == "top_rung" else trace

    async def verify(self, task: Question, answer: str, **facts: str | None) -> Score:
        """Score an answer from anywhere. `facts` may give its `model`, `kind` and `finish_reason`."""
        return await assess(
            self.verifier, *validated(Pair, {"task": task, "answer": answer, **facts}).opened()
        )

    async def aclose(self) -> None:
        for rung in self._rungs.values():
            await rung.model.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class Jedi:
    """`AsyncJedi` on a loop of its own, so that it works from any thread, and inside a notebook's loop."""

    def __init__(
        self, config: Config | str | Path | None = None, *, verifier: Verifier | None = None
    ) -> None:
        self._jedi = AsyncJedi(config, verifier=verifier)
        stack = ExitStack()
        self._portal = stack.enter_context(start_blocking_portal())
        stack.enter_context(self._portal.wrap_async_context_manager(self._jedi))
        self._close = weakref.finalize(self, stack.close)

    def ask(self, question: Question, **options: Any) -> Trace:
        """Takes what `AsyncJedi.ask` takes."""
        future = self._portal.start_task_soon(partial(self._jedi.ask, question, **options))
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C, no further rung is paid for

    def verify(self, task: Question, answer: str, **facts: str | None) -> Score:
        return self._portal.call(partial(self._jedi.verify, task, answer, **facts))

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
