"""One connection to the log. SQLite and PostgreSQL run the same SQL, and differ only in how they open.

The drivers are used directly: an ORM would double the gateway's start-up time for a dozen statements.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

from jedi_ladder.errors import JediError, first_line
from jedi_ladder.ladder.log_config import URL_VARIABLE, Address
from jedi_ladder.log.tables import MIGRATIONS, TABLES, LogRow

POSTGRES_REMEDY = 'PostgreSQL needs its driver; run pip install "jedi-ladder[postgres]"'
# So that a server which has vanished is noticed in seconds. The URL may set others.
_POSTGRES_DEFAULTS: dict[str, Any] = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "application_name": "jedi",
    "client_encoding": "utf8",
}


class LogError(JediError):
    """The request log cannot be read or written just now."""


@dataclass(frozen=True)
class _Driver:
    connection: Any
    error: type[Exception]
    placeholder: str
    exclusive: Sequence[str]
    """Statements that begin a transaction which no other process can be in."""


class Database:
    """Opening brings the tables up to date. Each statement is a transaction of its own.

    Without `create`, a database that holds no log is left untouched.
    """

    def __init__(self, address: Address, create: bool = True) -> None:
        self._address = address
        self._driver = _postgres(address) if address.postgres_url else _sqlite(address, create)
        try:
            self._migrate(create)
        except LogError:
            self.close()
            raise

    def run(self, sql: str, *values: object) -> list[dict[str, Any]]:
        driver = self._driver
        with _reported(self._address, driver.error):
            cursor = driver.connection.execute(sql.replace("?", driver.placeholder), values)
            names = [column[0] for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()] if names else []

    def add(self, rows: Sequence[LogRow]) -> None:
        """A row that is there already is left alone, so a batch of unknown fate can be sent again."""
        for kind, table in TABLES.items():
            if batch := [row for row in rows if type(row) is kind]:
                # One statement, since `executemany` waits for the interpreter's lock after every row.
                marks = ", ".join([f"({', '.join('?' * len(kind._fields))})"] * len(batch))
                sql = f"INSERT INTO {table} ({', '.join(kind._fields)}) VALUES {marks} ON CONFLICT DO NOTHING"
                self.run(sql, *chain.from_iterable(batch))

    def forget(self, before: float, limit: int) -> bool:
        """Delete up to `limit` older rows from each table, and say whether any went."""
        sql = "DELETE FROM {0} WHERE at < ? AND id IN (SELECT id FROM {0} WHERE at < ? LIMIT ?) RETURNING id"
        return sum(len(self.run(sql.format(table), before, before, limit)) for table in TABLES.values()) > 0

    def close(self) -> None:
        self._driver.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _format(self) -> int:
        return int(self.run("SELECT COALESCE(MAX(version), 0) AS version FROM jedi_format")[0]["version"])

    def _migrate(self, create: bool) -> None:
        try:
            if self._format() == len(MIGRATIONS):
                return
        except LogError:  # a new database has no such table
            if not create:
                raise
        for sql in (*self._driver.exclusive, "CREATE TABLE IF NOT EXISTS jedi_format (version INTEGER)"):
            self.run(sql)
        if (found := self._format()) > len(MIGRATIONS):
            raise LogError(
                f"the log at {self._address.shown} is in format {found}, "
                f"and this Jedi knows format {len(MIGRATIONS)}; upgrade Jedi"
            )
        for version, step in enumerate(MIGRATIONS[found:], found + 1):
            for sql in step:
                self.run(sql)
            self.run("INSERT INTO jedi_format VALUES (?)", version)
        self.run("COMMIT")


@contextmanager
def _reported(address: Address, *kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        raise LogError(
            f"cannot use the log at {address.shown} ({first_line(error)}); "
            f"check that it is there and running, at the url of [log] or {URL_VARIABLE}"
        ) from error


def _sqlite(address: Address, create: bool) -> _Driver:
    with _reported(address, sqlite3.Error, OSError):
        path = Path(address.shown)
        if create and not path.exists():
            path.touch(0o600)  # private, as it may come to hold prompts
        # No statement cache, which would keep a large program for every size of batch.
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode=rw",
            uri=True,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=0,
        )
        # This fails at once if another worker is doing the same, and the file then has it anyway.
        with suppress(sqlite3.OperationalError):
            if create:
                connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
    return _Driver(connection, sqlite3.Error, "?", ["BEGIN IMMEDIATE"])


def _postgres(address: Address) -> _Driver:
    try:
        import psycopg
    except ImportError as error:
        raise LogError(POSTGRES_REMEDY) from error
    try:
        settings: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(address.postgres_url or "")
    except (psycopg.Error, UnicodeError):
        # The driver's own message would quote the URL.
        raise LogError(f"the URL of {address.shown} is malformed; percent-encode its password") from None
    with _reported(address, psycopg.Error, UnicodeError):
        connection = psycopg.connect(autocommit=True, prepare_threshold=None, **_POSTGRES_DEFAULTS | settings)
    return _Driver(
        connection, psycopg.Error, "%s", ["BEGIN", "SELECT pg_advisory_xact_lock(hashtext('jedi_format'))"]
    )
