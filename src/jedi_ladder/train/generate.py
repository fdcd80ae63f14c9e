"""Ask the models, and save each answer as it arrives. A second run asks only for what is missing."""

import asyncio
import signal
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from tqdm import tqdm

from jedi_ladder.errors import InputError, RungError
from jedi_ladder.ladder.connect import connect
from jedi_ladder.ladder.patient import Patient
from jedi_ladder.ladder.task import Answer
from jedi_ladder.store.journal import appending_rows
from jedi_ladder.store.rows import Fields
from jedi_ladder.store.schema import validated
from jedi_ladder.train.plan import Call, request_key

Append = Callable[[Mapping[str, Any]], None]


class _Stored(BaseModel):
    task_id: str
    rung: str
    sample: int
    extra: bool
    request: str
    cost: float | None


@dataclass
class Progress:
    """`spent` counts every run into the file. `rejected` counts the `missing` that were bad requests."""

    missing: int = 0
    rejected: int = 0
    spent: float = 0.0
    capped: bool = False
    interrupted: bool = False
    failures: Counter[str] = field(default_factory=Counter)


def generate(
    calls: Sequence[Call],
    out: Path,
    concurrency: int,
    max_cost: float,
    approve: Callable[[Sequence[Call], float], bool],
) -> Progress:
    """`approve` is shown the calls that are left and the dollars spent so far, before any call is made."""
    wanted = {call.slot: call for call in calls}
    progress = Progress()

    def recall(fields: Fields) -> None:
        row = validated(_Stored, fields, "`jedi generate` did not write this, so give another --out")
        progress.spent += row.cost or 0
        call = wanted.pop((row.task_id, row.rung, row.sample, row.extra), None)
        if call and request_key(call.record, call.rung) != row.request:
            raise InputError("the task or the rung's model has changed since this answer; give another --out")

    with appending_rows(out, recall) as append:
        left = list(wanted.values())
        progress.missing = len(left)
        if approve(left, progress.spent) and left:
            with _finishing_calls_on_signal(progress):
                asyncio.run(_call_all(left, concurrency, max_cost, append, progress))
    return progress


@contextmanager
def _finishing_calls_on_signal(progress: Progress) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM lets the calls under way finish, because they are paid for."""
    earlier = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in earlier.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        progress.interrupted = True
        restore()

    for number in earlier:
        signal.signal(number, stop)
    try:
        yield
    finally:
        restore()


async def _call_all(
    calls: Sequence[Call], concurrency: int, max_cost: float, append: Append, progress: Progress
) -> None:
    rungs = {call.rung.name: call.rung for call in calls}
    models = {name: Patient(connect(rung).model) for name, rung in rungs.items()}
    # Each call under way, with the most that it could cost.
    running: dict[asyncio.Task[None], float] = {}
    bar = tqdm(desc="generate", total=len(calls), unit=" answers", disable=None)

    async def make(call: Call) -> None:
        try:
            answer, seconds = await models[call.rung.name].ask_timed(call.task)
        except RungError as error:
            progress.failures[f"{call.rung.name}: {error}"] += 1
            progress.rejected += error.blames_request
            progress.spent += call.worst_cost if error.status == 408 else 0
        else:
            append(_row(call, answer, seconds))
            progress.spent += call.cost(answer.usage)
            progress.missing -= 1
        bar.set_postfix_str(f"${progress.spent:.4f}", refresh=False)
        bar.update()

    async def one_finishes() -> None:
        for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
            del running[task]
            task.result()

    def fits(cost: float) -> bool:
        return not cost or progress.spent + sum(running.values()) + cost <= max_cost

    try:
        for call in calls:
            if models[call.rung.name].given_up:
                continue
            worst = call.worst_cost
            while running and (len(running) >= concurrency or not fits(worst)):
                await one_finishes()
            progress.capped = not fits(worst)
            if progress.capped or progress.interrupted:
                break
            running[asyncio.create_task(make(call))] = worst
        while running:
            await one_finishes()
    finally:
        bar.close()
        for model in models.values():
            await model.aclose()


def _row(call: Call, answer: Answer, seconds: float) -> Fields:
    return {
        "task_id": call.record.id,
        "model": call.rung.model_id,
        "text": answer.shown,
        "style": "text",
        "finish_reason": answer.finish,
        "usage": asdict(answer.usage),
        "seconds": round(seconds, 3),
        "cost": call.cost(answer.usage) if call.rung.prices else None,
        "rung": call.rung.name,
        "sample": call.sample,
        "extra": call.extra,
        **asdict(call.sampling),
        "request": request_key(call.record, call.rung),
    }
