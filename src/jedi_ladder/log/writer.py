"""Writes the log off the request path. In an outage rows wait in memory, up to a limit."""

import logging
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Literal

from jedi_ladder.errors import ConfigError
from jedi_ladder.ladder.log_config import LogConfig
from jedi_ladder.log.database import POSTGRES_REMEDY, Database, LogError
from jedi_ladder.log.spool import Spool
from jedi_ladder.log.tables import LogRow, RequestRow

Fate = Literal["queued", "written", "text_dropped", "dropped"]

BACKLOG_BYTES = 32 * 2**20
CLOSE_SECONDS = 3.0
# A row's tuple, numbers and id. It also holds a batch to 512 rows, far below either database's limits.
_ROW_BYTES = 512
_BATCH_BYTES = 512 * _ROW_BYTES
_FORGET_EVERY_SECONDS = 600
_FORGET_ROWS = 2000

logger = logging.getLogger(__name__)


class Writer:
    """`count` hears how many rows met each fate."""

    def __init__(self, config: LogConfig, count: Callable[[Fate, int], object]) -> None:
        self._address, self._keep_days, self._count = config.address, config.keep_days, count
        if self._address.postgres_url and not find_spec("psycopg"):
            raise ConfigError(POSTGRES_REMEDY)
        self._spool = Spool(self._write, BACKLOG_BYTES, _BATCH_BYTES)
        self._database: Database | None = None
        self._failing = self._dropping = False
        self._forget_at = 0.0

    def start(self) -> None:
        self._spool.start()

    def add(self, row: LogRow) -> bool:
        """Queue a row, if there is room. Text may fill only half of the backlog: receipts matter more."""
        if row.text and _size(row) > self._spool.room - BACKLOG_BYTES // 2:
            row = row._replace(text=None)
            self._count("text_dropped", 1)
        taken = self._spool.put(row, _size(row))
        self._count("queued" if taken else "dropped", 1)
        if not (taken or self._dropping):
            self._dropping = True
            logger.error("the log's backlog is full, so new rows are dropped; restore the database")
        return taken

    def close(self) -> None:
        if self._spool.close(CLOSE_SECONDS):
            self._disconnect()
        if len(self._spool):
            logger.error("stopping with %d rows not written to %s", len(self._spool), self._address.shown)

    def _write(self, rows: list[LogRow]) -> bool:
        try:
            self._database = self._database or Database(self._address)
            self._database.add(rows)
            self._forget(self._database)
        except LogError as error:
            self._disconnect()
            if not self._failing:
                logger.warning("%s. Requests are still served, and their rows wait in memory", error)
            self._failing = True
            return False
        if rows:
            if self._failing:
                logger.warning("the log at %s is being written again", self._address.shown)
            self._failing = self._dropping = False
            self._count("written", len(rows))
        return True

    def _forget(self, database: Database) -> None:
        """Old rows go a few at a time, between batches, so that new ones never wait long."""
        now = time.time()
        if not self._keep_days or now < self._forget_at:
            return
        if not database.forget(now - self._keep_days * 86_400, _FORGET_ROWS):
            self._forget_at = now + _FORGET_EVERY_SECONDS

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None


def _size(row: LogRow) -> int:
    return _ROW_BYTES + sys.getsizeof(row.text) + (len(row.receipt) if isinstance(row, RequestRow) else 0)
