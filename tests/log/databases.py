"""An empty log of each kind, and a way to take it down."""

import os
import sqlite3
import time
import uuid
from contextlib import closing, contextmanager

import pytest

from jedi_ladder.ladder.log_config import Address
from jedi_ladder.log.database import Database
from jedi_ladder.log.tables import RequestRow

PASSWORD = "hunter2-hunter2"


def need(found, remedy):
    if not found:
        (pytest.fail if os.environ.get("JEDI_TEST_REQUIRE_SERVICES") else pytest.skip)(remedy)
    return found


def eventually(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def request_row(name, **fields):
    usual = {"at": 50.0, "ladder": "jedi", "endpoint": "chat", "status": 200, "seconds": 0.1}
    answer = {"rung": "small", "place": 0, "stop_reason": "accepted", "confidence": 0.9}
    return RequestRow(name, **usual | answer | {"cost": 1.0, "top_cost": 4.0, "receipt": "{}"} | fields)


class Log:
    def __init__(self, url):
        self.url, self.address = url, Address.of(url)

    def run(self, sql, *values):
        with Database(self.address) as database:
            return database.run(sql, *values)

    def add(self, *rows):
        with Database(self.address) as database:
            database.add(rows)

    def ids(self, table="jedi_requests"):
        return sorted(row["id"] for row in self.run(f"SELECT id FROM {table}"))


class SqliteLog(Log):
    @contextmanager
    def down(self):
        """Another program holds the file's write lock."""
        with closing(sqlite3.connect(self.url, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield


class PostgresLog(Log):
    def __init__(self, admin):
        self.admin, self.name = admin, f"jedi_{uuid.uuid4().hex}"
        admin.execute(f"CREATE DATABASE {self.name}")
        info = admin.info
        login = f"{info.user}:{info.password or PASSWORD}"
        super().__init__(f"postgresql://{login}@/{self.name}?host={info.host}&port={info.port}")

    @contextmanager
    def down(self):
        """Every connection is cut, and new ones are refused."""
        self.admin.execute(f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS false")
        self.admin.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [self.name]
        )
        yield
        self.admin.execute(f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS true")


@pytest.fixture
def sqlite_log(tmp_path, monkeypatch):
    monkeypatch.delenv("JEDI_LOG_URL", raising=False)
    return SqliteLog(str(tmp_path / "jedi-log.sqlite"))


@pytest.fixture
def postgres_log(monkeypatch):
    monkeypatch.delenv("JEDI_LOG_URL", raising=False)
    url = need(
        os.environ.get("JEDI_TEST_POSTGRES"), "set JEDI_TEST_POSTGRES to a server's URL, as .ci/run does"
    )
    import psycopg

    with psycopg.connect(url, autocommit=True) as admin:
        log = PostgresLog(admin)
        yield log
        admin.execute(f"DROP DATABASE {log.name} WITH (FORCE)")


@pytest.fixture(params=["sqlite_log", "postgres_log"])
def log(request):
    return request.getfixturevalue(request.param)
