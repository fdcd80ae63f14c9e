"""What the log, metrics and log lines cost a request, the writing threads included.

python benchmarks/request_log.py [URL of an empty PostgreSQL database] 2>/dev/null
"""

import asyncio
import os
import sys
import tempfile
import time
import uuid

from jedi_ladder.api import AsyncJedi
from jedi_ladder.gateway.watch import Served, Watch
from jedi_ladder.ladder.config import Config
from jedi_ladder.ladder.policy import Score
from jedi_ladder.ladder.task import Answer, Task, Usage
from jedi_ladder.ladder.trace import Attempt, Trace
from jedi_ladder.log.database import Database
from jedi_ladder.log.summary import Period, summarise

REQUESTS, BURST, PER_SECOND = 10_000, 20, 2000
RUNGS = [
    {"name": name, "base_url": "http://unused.invalid", "input_price": 1.0, "output_price": 2.0}
    for name in ("small", "large")
]


async def measure(url: str, text: bool) -> None:
    config = Config(verifier="evidence", rungs=RUNGS, log={"url": url, "text": text})
    task, answer = Task.of("word " * 100), Answer("word " * 200, "model", usage=Usage(100, 200))
    attempts = [
        Attempt("small", 0.4, answer, 0.0005, Score(0.4, ("a reason of the usual length, about this long",))),
        Attempt("large", 0.9, answer, 0.0005, accepted=True),
    ]
    trace = Trace(answer, "large", None, "top_rung", "evidence", attempts)
    async with AsyncJedi(config) as jedi, Watch(config) as watch:
        await asyncio.sleep(1)  # the database is opened at the start, and not for a request
        start = time.process_time()
        for _ in range(REQUESTS // BURST):
            for _ in range(BURST):
                watch.record(Served(uuid.uuid4().hex, "chat", "jedi", jedi, task, trace, attempts, 200, 1.3))
            await asyncio.sleep(BURST / PER_SECOND)
    each = (time.process_time() - start) / REQUESTS
    with Database(config.log.address) as database:
        start = time.perf_counter()
        rows = summarise(database, Period(0, time.time()))["requests"]
    reading = time.perf_counter() - start
    print(
        f"text {text}: {each * 1000:.3f} ms of CPU a request; the dashboard reads {rows} in {reading:.2f} s"
    )


if __name__ == "__main__":
    os.environ.pop("JEDI_LOG_URL", None)  # never a real log
    with tempfile.TemporaryDirectory() as folder:
        for text in (False, True):
            asyncio.run(measure(sys.argv[1] if sys.argv[1:] else f"{folder}/log.sqlite", text))
