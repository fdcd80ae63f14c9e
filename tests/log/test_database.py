import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from log.databases import PASSWORD, request_row

from jedi_ladder.errors import JediError
from jedi_ladder.ladder.log_config import Address, LogConfig
from jedi_ladder.log import database
from jedi_ladder.log.database import Database, LogError
from jedi_ladder.log.tables import MIGRATIONS, AuditRow, FeedbackRow


def test_a_row_comes_back_as_it_went_and_a_batch_sent_twice_counts_once(log):
    row = request_row("'); DROP TABLE jedi_requests; -- ? %s", at=1_800_000_000.123456, text='"naïve 日本"')
    log.add(row, request_row("b", cost=None, rung=None))
    log.add(row, request_row("c"))
    assert log.run("SELECT * FROM jedi_requests WHERE id = ?", row.id) == [row._asdict()]
    assert log.ids() == [row.id, "b", "c"]


def test_the_latest_label_wins_in_whatever_order_they_are_written(log):
    log.add(FeedbackRow("a", 2.0, "wrong"), FeedbackRow("a", 1.0, "correct"))
    assert log.run("SELECT id, grade FROM jedi_labels") == [{"id": "a", "grade": "wrong"}]


def test_an_older_log_is_migrated_with_its_rows_and_a_newer_one_is_refused(log, monkeypatch):
    log.add(request_row("a"))
    with monkeypatch.context() as later:
        later.setattr(database, "MIGRATIONS", (*MIGRATIONS, ("ALTER TABLE jedi_requests ADD team TEXT",)))
        assert log.run("SELECT id, team FROM jedi_requests") == [{"id": "a", "team": None}]
    with pytest.raises(LogError, match=r"format 2.*upgrade Jedi"):
        log.ids()


def test_a_migration_that_fails_changes_nothing(log, monkeypatch):
    log.add(request_row("a"))
    with monkeypatch.context() as later, pytest.raises(LogError):
        later.setattr(database, "MIGRATIONS", (*MIGRATIONS, ("DELETE FROM jedi_requests", "NOT SQL")))
        log.ids()
    assert log.ids() == ["a"]


def test_replicas_that_start_together_migrate_once(log):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: log.add(request_row(name)), "abcdef"))
    assert (log.ids(), log.run("SELECT version FROM jedi_format")) == (list("abcdef"), [{"version": 1}])


def test_only_old_rows_are_forgotten(log):
    log.add(*(request_row(str(at), at=at) for at in range(6)), AuditRow("0", 0, "agreed", None))
    log.add(FeedbackRow("5", 1, "wrong"), FeedbackRow("5", 9, "correct"))
    with Database(log.address) as opened:
        assert [opened.forget(4, limit=3) for _ in range(3)] == [True, True, False]
    assert (log.ids(), log.ids("jedi_audits"), log.ids("jedi_feedback")) == (["4", "5"], [], ["5"])


def test_the_file_is_private(sqlite_log):
    with Database(sqlite_log.address):
        assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob("jedi-log.*")} == {0o600}


def test_a_file_that_is_no_database_is_left_alone(sqlite_log):
    Path(sqlite_log.url).write_text("my notes\n" * 100)
    with pytest.raises(LogError, match="not a database"):
        sqlite_log.ids()
    assert Path(sqlite_log.url).read_text() == "my notes\n" * 100


def test_another_programs_tables_are_left_alone(sqlite_log):
    with closing(sqlite3.connect(sqlite_log.url)) as other:
        other.executescript("CREATE TABLE requests (id); INSERT INTO requests VALUES (7)")
    assert (sqlite_log.ids(), sqlite_log.ids("requests")) == ([], [7])


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://jedi:{password}@127.0.0.1:{port}/logs",
        "postgres://jedi@127.0.0.1:{port}/logs?password={password}",
        "postgresql+psycopg://jedi:a?b#{password}@127.0.0.1:{port}/logs",
        "postgresql://jedi:a@{password}@127.0.0.1:{port}/logs",
        "postgresql://jedi:{password}/a@127.0.0.1:{port}/logs",
        "postgresql://jedi:%zz{password}@127.0.0.1:{port}/logs",
        "postgresql://jedi:%ff{password}@127.0.0.1:{port}/logs",
        "postgresql://jedi:{password}@127.0.0.1:{port}/logs?nonsense",
        "postgresql://jedi:{password}/logs",
        "postgresql:/jedi:{password}@127.0.0.1:{port}/logs",
        "mysql://jedi:{password}@127.0.0.1:{port}/logs",
        "host=127.0.0.1 port={port} password={password}",
    ],
)
def test_no_fault_shows_the_password(url, dead_url):
    pytest.importorskip("psycopg")
    shown = ""
    with pytest.raises(JediError) as fault:
        config = LogConfig(url=url.format(password=PASSWORD, port=dead_url.split(":")[2][:-3]))
        shown = f"{config!r} {config.model_dump_json()} {config.address!r}"
        Database(config.address)
    assert "hunter2" not in f"{shown} {fault.value}"
    assert "\n" not in str(fault.value)


def test_the_environment_names_the_database_before_the_file_does(monkeypatch, tmp_path):
    assert LogConfig(url="sqlite:///a.db").address == Address(str(tmp_path / "a.db"))
    monkeypatch.setenv("JEDI_LOG_URL", "postgres://u:p@[::1]:5433,other/logs?sslmode=require\n")
    assert LogConfig(url="a.db").address.shown == "postgresql://[::1]:5433,other/logs"
