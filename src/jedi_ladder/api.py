"""The Python API: a configured ladder, asked with `await` or without."""

import asyncio
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from anyio.from_thread import start_blocking_portal

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.climb import Observer, climb
from jedi_ladder.ladder.config import LADDER_MODEL, Config, load_config
from jedi_ladder.ladder.connect import LiveRung, connect
from jedi_ladder.ladder.failures import check_request
from jedi_ladder.ladder.limits import UNLIMITED, Limits
from jedi_ladder.ladder.live import LiveCaller
from jedi_ladder.ladder.policy import Score, Verifier, assess, check_threshold
from jedi_ladder.ladder.rule import Rule
from jedi_ladder.ladder.rung import Listener
from jedi_ladder.ladder.task import Json, Kind, Task
from jedi_ladder.ladder.trace import Trace
from jedi_ladder.store.schema import validated
from jedi_ladder.verify.load import LazyVerifier
from jedi_ladder.verify.pairs import Pair

Question = str | Sequence[Json]


@dataclass(frozen=True)
class Route:
    """What a model's name means: a ladder, and the one rung of it to ask if the name is a rung's."""

    ladder: str
    jedi: "AsyncJedi"
    rung: str | None = None


@dataclass(frozen=True)
class _Shared:
    """What the ladders of one file have in common, so that each is connected or loaded once."""

    rungs: dict[str, LiveRung] = field(default_factory=dict)
    verifiers: dict[tuple[str, bool], Verifier] = field(default_factory=dict)


class AsyncJedi:
    """`config` is a `Config`, a TOML file, or None for the same search that the command line makes.

    `verifier` and `threshold` take the place of those of every ladder and profile in it.
    """

    def __init__(
        self,
        config: Config | str | Path | None = None,
        *,
        verifier: Verifier | None = None,
        threshold: float | None = None,
        _shared: _Shared | None = None,
    ) -> None:
        written = config if isinstance(config, Config) else load_config(config)
        self.config, self.rule = with_profile(written)
        if threshold is not None:
            self.rule = Rule(check_threshold(threshold))
        self._shared = shared = _shared or _Shared()
        self.verifier = shared.verifiers.setdefault(
            (self.config.verifier, self.config.run_code), verifier or LazyVerifier(self.config)
        )
        shared.rungs.update({r.name: connect(r) for r in written.rungs if r.name not in shared.rungs})
        self._rungs = [shared.rungs[rung.name] for rung in written.rungs]
        self._loaded = False
        self.routes = {LADDER_MODEL: Route(LADDER_MODEL, self)}
        for name in written.ladders:
            ladder = AsyncJedi(written.ladder(name), verifier=verifier, threshold=threshold, _shared=shared)
            self.routes[name] = Route(name, ladder)
        for route in list(self.routes.values()):
            for rung in route.jedi.config.rungs:
                self.routes.setdefault(rung.name, replace(route, rung=rung.name))
        self.routes |= {alias: self.routes[target] for alias, target in written.aliases.items()}

    def route(self, model: str) -> Route:
        if model not in self.routes:
            raise InputError(f"no model is named {model[:100]!r}; use one of {', '.join(self.routes)}")
        return self.routes[model]

    async def load(self) -> None:
        """Load every ladder's verifier now, so that no request waits for one."""
        for route in self.routes.values():
            await route.jedi._load_verifier()

    async def _load_verifier(self) -> None:
        if not self._loaded and isinstance(self.verifier, LazyVerifier):
            await self.verifier.load()
        self._loaded = True

    async def ask(
        self,
        question: Question,
        *,
        model: str = LADDER_MODEL,
        threshold: float | None = None,
        kind: Kind | None = None,
        rung: str | None = None,
        deadline: float | None = None,
        max_cost: float | None = None,
        observe: Observer | None = None,
        **params: Any,
    ) -> Trace:
        """Climb a ladder, or ask `rung` alone. `params` are request fields, such as `temperature`."""
        if params.pop("stream", None):
            raise InputError("ask returns a whole answer; leave out stream, or use `jedi serve`")
        route, task = self.route(model), Task.of(question, kind, params)
        check_request(task)
        return await route.jedi.run(task, threshold, rung or route.rung, observe, Limits(deadline, max_cost))

    async def run(
        self,
        task: Task,
        threshold: float | None = None,
        rung: str | None = None,
        observe: Observer | None = None,
        limits: Limits = UNLIMITED,
        show: Listener | None = None,
    ) -> Trace:
        """With `show`, rungs are streamed, and it gets the chunks of an answer that is sure to stand."""
        rule = self.rule if threshold is None else Rule(check_threshold(threshold))
        rungs = self._rungs
        if rung:
            rungs, rule = [self._shared.rungs[self.config.rung(rung).name]], Rule(1)
        if len(rungs) > 1:
            # A verifier that cannot load is found before any rung is paid.
            await self._load_verifier()
        caller = LiveCaller(rungs, self.verifier, limits, show)
        try:
            trace = await climb(task, rungs, self.verifier, rule, observe, caller)
        except asyncio.CancelledError:
            if observe and caller.unsettled:
                observe(caller.unsettled)
            raise
        return replace(trace, stop_reason="pinned") if rung and trace.stop_reason == "top_rung" else trace

    async def verify(self, task: Question, answer: str, **facts: str | None) -> Score:
        """Score an answer from anywhere. `facts` may give its `model`, `kind` and `finish_reason`."""
        return await assess(
            self.verifier, *validated(Pair, {"task": task, "answer": answer, **facts}).opened()
        )

    async def aclose(self) -> None:
        for rung in self._shared.rungs.values():
            await rung.model.aclose()
        for verifier in {id(verifier): verifier for verifier in self._shared.verifiers.values()}.values():
            if close := getattr(verifier, "aclose", None):
                await close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def with_profile(config: Config) -> tuple[Config, Rule]:
    """The settings with the verifier that their profile selects, and the rule to climb by."""
    if not config.profile:
        return config, Rule(config.threshold)
    from jedi_ladder.profile import load_profile

    profile = load_profile(Path(config.profile), config.rungs)
    # Trust that was given to one verifier by name does not pass to another.
    trusted = "verifier" not in config.model_fields_set or same_verifier(config.verifier, profile.verifier)
    chosen = {
        "verifier": profile.verifier,
        "run_code": profile.run_code or config.run_code,
        "trust_verifier_code": config.trust_verifier_code and trusted,
    }
    return config.model_copy(update=chosen), profile.rule


def same_verifier(one: str, other: str) -> bool:
    return Path(one).resolve() == Path(other).resolve()


class Jedi:
    """`AsyncJedi` on a loop of its own, so that it works from any thread, and inside a notebook's loop."""

    def __init__(self, config: Config | str | Path | None = None, **options: Any) -> None:
        self._jedi = AsyncJedi(config, **options)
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
