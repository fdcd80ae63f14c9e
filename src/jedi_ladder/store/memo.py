"""Results that outlive a kill, so that a stage that is run again does no work twice."""

import sqlite3
import threading
from pathlib import Path
from typing import Any

import orjson

from jedi_ladder.errors import InputError
from jedi_ladder.store.files import FORMAT, FORMAT_KEY, check_format


class Memo:
    """JSON values by key, in SQLite. Safe to share between threads, and held by one process at a time."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        try:
            self._db = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
            self._db.executescript(
                "pragma locking_mode = exclusive; pragma journal_mode = wal; pragma synchronous = normal;"
                "create table if not exists memo (key text primary key, value blob) without rowid"
            )
        except sqlite3.Error as error:
            raise InputError(
                f"cannot use {path} ({error}); wait for any other run, or delete the file"
            ) from error
        check_format({FORMAT_KEY: self.get(FORMAT_KEY) or FORMAT})
        self.put(FORMAT_KEY, FORMAT)

    def get(self, key: str) -> Any:
        with self._lock:
            row = self._db.execute("select value from memo where key = ?", (key,)).fetchone()
        return orjson.loads(row[0]) if row else None

    def put(self, key: str, value: object) -> None:
        with self._lock:
            self._db.execute("replace into memo values (?, ?)", (key, orjson.dumps(value)))

    def close(self) -> None:
        self._db.close()
