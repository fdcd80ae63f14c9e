"""Compare formulas with Math-Verify, in worker processes, because algebra can hang inside one C call."""

import json
import signal
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from queue import LifoQueue
from typing import Self

from jedi_ladder.grading.grade import Grade

# How a worker ends when its time is up: see `latex_worker._set_deadline`.
if sys.platform == "win32":
    _TIMED_OUT = 1
else:
    _TIMED_OUT = -signal.SIGPROF


class _WorkerError(Exception):
    """The worker failed. This is raised, not returned, so that the cache does not keep it."""


class _Worker:
    """One process, started on first use and again after it ends."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def _exchange(self, request: bytes) -> bytes:
        assert self._process and self._process.stdin and self._process.stdout
        self._process.stdin.write(request)
        self._process.stdin.flush()
        return self._process.stdout.readline()

    def ask(self, gold: str, answer: str, cpu_seconds: float) -> Grade:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            # A plain subprocess, since multiprocessing would import the caller's __main__ again.
            command = [sys.executable, "-P", "-m", "jedi_ladder.grading.latex_worker"]
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            if not self._exchange(b""):
                raise _WorkerError("it did not start; install jedi-ladder[train]")
        if line := self._exchange(json.dumps([gold, answer, cpu_seconds]).encode() + b"\n"):
            label, reason = json.loads(line)
            return Grade(label, answer, reason)
        if (status := self._process.wait()) != _TIMED_OUT:
            raise _WorkerError(f"its process ended with status {status}")
        return Grade("wrong", answer, f"timed out: not shown equal to gold in {cpu_seconds:g} s of CPU time")

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def stop(self) -> None:
        if process := self._process:
            with suppress(BrokenPipeError), process:
                process.kill()
            process.wait()
            self._process = None


class LatexComparer:
    """Up to `workers` Math-Verify processes, shared by any number of threads.

    The limit is on CPU time, so a loaded host makes a comparison slower but does not change its verdict.
    """

    def __init__(self, workers: int, cpu_seconds: float = 5.0) -> None:
        self._cpu_seconds = cpu_seconds
        self._workers = [_Worker() for _ in range(max(1, workers))]
        # Last in, first out: a second process starts only while the first is busy.
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._closed = False
        self._cached = lru_cache(maxsize=4096)(self._ask)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        for worker in self._workers:
            worker.kill()  # wakes any thread that waits on it, which then hands it back
        for worker in [self._idle.get() for _ in self._workers]:
            worker.stop()
            self._idle.put(worker)

    def _ask(self, gold: str, answer: str) -> Grade:
        worker = self._idle.get()
        try:
            if self._closed:
                raise _WorkerError("the comparer is closed")
            return worker.ask(gold, answer, self._cpu_seconds)
        except BaseException:
            worker.stop()  # or its late reply would be read as the next comparison's
            raise
        finally:
            self._idle.put(worker)

    def compare(self, gold: str, answer: str) -> Grade:
        """Grade one formula against another. Both are LaTeX without delimiters."""
        try:
            return self._cached(gold, answer)
        except (_WorkerError, OSError) as error:
            return Grade("ungraded", answer, f"Math-Verify failed: {error}")
