"""The server's own log: one JSON object to a line on standard error, written by a thread."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import orjson

from jedi_ladder.log.spool import Spool

_BACKLOG_BYTES = 2**20
# A pipe takes this much whole, so the lines of several workers are never mixed.
_BATCH_BYTES = 4096
_CLOSE_SECONDS = 1.0
_STANDARD_ERROR = 2


class Events(logging.Handler):
    """If nothing reads standard error, lines are dropped, and no request waits."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._spool = Spool(_write, _BACKLOG_BYTES, _BATCH_BYTES)

    def say(self, level: str, event: str, **fields: object) -> None:
        line = {"time": datetime.now(UTC), "level": level, "event": event, **fields}
        text = orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE).decode()
        self._spool.put(text, len(text))

    def emit(self, record: logging.LogRecord) -> None:
        message = self.format(record).encode(errors="replace").decode()
        self.say(record.levelname.lower(), "message", logger=record.name, message=message)

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Take every library's warnings too, so that each line of the stream is JSON."""
        root, server = logging.getLogger(), logging.getLogger("uvicorn")
        before = server.handlers, server.propagate
        server.handlers, server.propagate = [], True
        root.addHandler(self)
        self._spool.start()
        try:
            yield
        finally:
            root.removeHandler(self)
            server.handlers, server.propagate = before
            self._spool.close(_CLOSE_SECONDS)


def _write(lines: list[str]) -> bool:
    # Not sys.stderr, whose lock a blocked thread would hold against the rest of the process.
    data = "".join(lines).encode()
    with suppress(OSError):
        while data:
            data = data[os.write(_STANDARD_ERROR, data) :]
    return True
