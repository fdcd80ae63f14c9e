"""A bounded queue that a thread of its own drains in batches, so that a slow sink holds up no request."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

GATHER_SECONDS = 0.2
LONGEST_RETRY_SECONDS = 3.0


class Spool(Generic[T]):
    """`deliver` says whether it took a batch. One that it did not take is offered again, until it does."""

    def __init__(self, deliver: Callable[[list[T]], bool], limit_bytes: int, batch_bytes: int) -> None:
        self._deliver, self._limit, self._batch_bytes = deliver, limit_bytes, batch_bytes
        self._items: deque[tuple[T, int]] = deque()
        self._bytes = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._give_up_at = float("inf")
        # A daemon, so that a sink which hangs cannot keep the process alive.
        self._thread = threading.Thread(target=self._drain, name="jedi-spool", daemon=True)

    def __len__(self) -> int:
        return len(self._items)

    @property
    def room(self) -> int:
        return self._limit - self._bytes

    def start(self) -> None:
        self._thread.start()

    def put(self, item: T, size: int) -> bool:
        with self._lock:
            if size > self.room:
                return False
            self._items.append((item, size))
            self._bytes += size
            return True

    def close(self, seconds: float) -> bool:
        """Deliver what is left, for this long at most, and say whether the thread has ended."""
        self._give_up_at = time.monotonic() + seconds
        self._closing.set()
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def _drain(self) -> None:
        pause = GATHER_SECONDS
        # The first offer is made at once and may be empty, so that a sink's fault shows at the start.
        while True:
            closing = self._closing.is_set()
            delivered = self._flush()
            if closing and (delivered or not self._items or time.monotonic() > self._give_up_at):
                return
            pause = GATHER_SECONDS if delivered else min(pause * 2, LONGEST_RETRY_SECONDS)
            if closing:
                time.sleep(GATHER_SECONDS)
            self._closing.wait(pause)

    def _flush(self) -> bool:
        while True:
            batch, size, more = self._oldest()
            if not self._deliver(batch):
                return False
            with self._lock:
                for _ in batch:
                    self._items.popleft()
                self._bytes -= size
            if not more:
                return True

    def _oldest(self) -> tuple[list[T], int, bool]:
        """A batch, its size, and whether it left any item behind."""
        batch: list[T] = []
        total = 0
        with self._lock:
            for item, size in self._items:
                if batch and total + size > self._batch_bytes:
                    return batch, total, True
                batch.append(item)
                total += size
        return batch, total, False
