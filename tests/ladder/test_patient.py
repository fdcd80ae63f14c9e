import asyncio
from types import SimpleNamespace

import pytest
from fakes import Scripted

from jedi_ladder.errors import RungError
from jedi_ladder.ladder import patient
from jedi_ladder.ladder.patient import Patient
from jedi_ladder.ladder.task import Answer, Task


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    async def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(patient, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(
        patient, "time", SimpleNamespace(monotonic=lambda: clock.now, perf_counter=lambda: clock.now)
    )
    return clock


def test_retry_after_is_waited_out_and_not_counted_as_the_calls_time(clock):
    asked_at = []

    class Limited:
        async def ask(self, task):
            asked_at.append(clock.now)
            if len(asked_at) < 3:
                raise RungError("slow down", 429, retry_after=30)
            return Answer("hi")

    assert asyncio.run(Patient(Limited()).ask_timed(Task.of("q"))) == (Answer("hi"), 0)
    assert asked_at == [0, 30, 60]


@pytest.mark.parametrize(
    ("error", "calls"),
    [
        (RungError("bad key", 401), 1),
        (RungError("come back tomorrow", 429, 86400), 1),
        (RungError("too long", 400), 10),
        (RungError("timed out", 408), 5),
        (RungError("down"), 30),
    ],
)
def test_how_often_ten_tasks_reach_a_failing_model(error, calls):
    model = Scripted(error)
    waiting = Patient(model)
    for _ in range(10):
        with pytest.raises(RungError):
            asyncio.run(waiting.ask(Task.of("q")))
    assert model.calls == calls
