"""Score recorded answers once. Scores are kept on disk, so a stopped run goes on from where it was."""

import asyncio
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from jedi_ladder.evaluate.recording import Case, Recording
from jedi_ladder.ladder.config import Config
from jedi_ladder.ladder.policy import Score, Setting, Verifier, assess
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.store.files import digest
from jedi_ladder.store.memo import Memo
from jedi_ladder.verify.load import LazyVerifier, verifier_fingerprint

_AT_ONCE = 4

Job = tuple[Task, Sequence[Answer]]
"""A task, its sound earlier answers, and last the answer to score."""


@dataclass(frozen=True)
class Scorer:
    verifier: Verifier
    fingerprint: str
    run_code: bool
    memo: Memo
    runner: asyncio.Runner

    def scores(self, jobs: Sequence[Job]) -> list[Score]:
        scorer = self.verifier.name, self.fingerprint, self.run_code
        keys = [digest(scorer, task.messages, [(a.text, a.model, a.finish) for a in at]) for task, at in jobs]
        known = {key: self.memo.get(key) for key in keys}
        left = {key: job for key, job in zip(keys, jobs, strict=True) if known[key] is None}
        waiting = iter(left.items())

        async def work() -> None:
            for key, (task, answers) in waiting:
                score = await assess(self.verifier, task, answers[-1], Setting(answers[:-1]))
                known[key] = [score.p_correct, score.reasons, score.hard_failure, score.cost]
                self.memo.put(key, known[key])
                bar.update()
                # A verifier that never waits would otherwise keep Ctrl-C out until the end.
                await asyncio.sleep(0)

        async def all_work() -> None:
            # Code that waits for a core may time out, but a server is best kept busy.
            workers = (os.cpu_count() or 1) if self.run_code else _AT_ONCE
            await asyncio.gather(*(work() for _ in range(workers)))

        if left:
            with tqdm(desc=f"score with {self.verifier.name}", total=len(left), disable=None) as bar:
                self.runner.run(all_work())
        found = map(known.__getitem__, keys)
        return [Score(p, tuple(reasons), hard, cost=cost) for p, reasons, hard, cost in found]


@contextmanager
def open_scorer(config: Config, cache: Path) -> Iterator[Scorer]:
    fingerprint, verifier = verifier_fingerprint(config.verifier), LazyVerifier(config)
    with closing(Memo(cache)) as memo, asyncio.Runner() as runner:
        try:
            yield Scorer(verifier, fingerprint, config.run_code, memo, runner)
        finally:
            runner.run(verifier.aclose())


def identity(*parts: Task | Answer) -> tuple[int, ...]:
    """A key for recorded tasks and answers, which a climb hands on as the very same objects."""
    return tuple(map(id, parts))


class LadderScores:
    """The verifier's scores of a recording. An answer has one for each set of answers that came before it."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._known: dict[tuple[int, ...], Score] = {}
        # Answers are known by their identity, so they must not be freed.
        self._held: list[Job] = []

    def cover(self, recording: Recording, routes: Iterable[Sequence[int]]) -> None:
        """Score what a climb would that asked the rungs at these places, in this order."""
        steps = sorted({(route[end], *route[:end]) for route in routes for end in range(len(route))})
        wanted: dict[tuple[int, ...], Job] = {}
        for case, sound in zip(recording.cases, recording.sound.tolist(), strict=True):
            for last, *earlier in steps:
                answers = [*(case[place].answer for place in earlier if sound[place]), case[last].answer]
                if (key := identity(*answers)) not in self._known:
                    wanted[key] = case[last].task, answers
        self._held += wanted.values()
        self._known.update(zip(wanted, self.scorer.scores(list(wanted.values())), strict=True))

    def of(self, answers: Sequence[Answer]) -> Score:
        """The score of the last answer, given the others."""
        return self._known[identity(*answers)]

    def along(self, case: Case, route: Sequence[int]) -> list[Score]:
        earlier: list[Answer] = []
        scores = []
        for place in route:
            scores.append(self.of([*earlier, case[place].answer]))
            if not scores[-1].hard_failure:
                earlier.append(case[place].answer)
        return scores
