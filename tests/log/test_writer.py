import threading
import time
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from log.databases import eventually, request_row

from jedi_ladder.ladder.log_config import LogConfig
from jedi_ladder.log import spool, writer
from jedi_ladder.log.spool import Spool
from jedi_ladder.log.writer import Writer


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(spool, "GATHER_SECONDS", 0.001)


def started(log, **settings):
    fates = Counter()
    made = Writer(LogConfig(url=log.url, **settings), lambda fate, rows: fates.update({fate: rows}))
    made.start()
    return made, fates


@settings(max_examples=40)
@given(sizes=st.lists(st.integers(1, 30)), faults=st.lists(st.booleans(), max_size=6))
def test_a_spool_delivers_what_it_took_once_and_in_order(sizes, faults):
    delivered = []

    def deliver(batch):
        if faults and faults.pop():
            return False
        delivered.append(batch)
        return True

    queue = Spool(deliver, limit_bytes=100, batch_bytes=25)
    taken = [place for place, size in enumerate(sizes) if queue.put(place, size)]
    assert sum(sizes[place] for place in taken) == 100 - queue.room <= 100
    queue.start()
    assert queue.close(10)
    assert ([place for batch in delivered for place in batch], queue.room) == (taken, 100)
    assert all(len(batch) == 1 or sum(sizes[place] for place in batch) <= 25 for batch in delivered)


def test_a_sink_that_hangs_blocks_neither_putting_nor_closing():
    release = threading.Event()
    queue = Spool(lambda batch: release.wait(30), limit_bytes=2, batch_bytes=1)
    queue.start()
    assert [queue.put(item, 1) for item in "abc"] == [True, True, False]
    assert not queue.close(0.01)
    release.set()


def test_rows_wait_through_an_outage_and_are_written_once(log):
    made, fates = started(log)
    made.add(request_row("before"))
    eventually(lambda: fates["written"])
    with log.down():
        assert all(made.add(request_row(f"{n:04}")) for n in range(1500))
        time.sleep(0.1)
        assert fates["written"] == 1
    made.close()
    assert log.ids() == [*(f"{n:04}" for n in range(1500)), "before"]
    assert fates == {"queued": 1501, "written": 1501}


def test_a_long_outage_costs_text_first_and_then_rows_and_says_so_once(postgres_log, monkeypatch, caplog):
    monkeypatch.setattr(writer, "BACKLOG_BYTES", 20_000)
    with postgres_log.down():
        made, fates = started(postgres_log)
        taken = [made.add(request_row(f"{n:02}", text="x" * 3000)) for n in range(60)]
        eventually(lambda: "wait in memory" in caplog.text)
    made.close()
    rows = postgres_log.run("SELECT text FROM jedi_requests ORDER BY id")
    assert 20 < len(rows) == sum(taken) == 60 - fates["dropped"] < 40
    assert [place for place, row in enumerate(rows) if row["text"]] == [0, 1]
    for words in ("wait in memory", "backlog is full", "written again"):
        assert caplog.text.count(words) == 1


def test_stopping_in_an_outage_says_what_is_lost(postgres_log, monkeypatch, caplog):
    monkeypatch.setattr(writer, "CLOSE_SECONDS", 0.05)
    with postgres_log.down():
        made, _ = started(postgres_log)
        made.add(request_row("a"))
        made.close()
    assert "stopping with 1 rows not written" in caplog.text


@pytest.mark.parametrize(("settings", "kept"), [({}, ["new", "old"]), ({"keep_days": 7}, ["new"])])
def test_rows_are_kept_for_ever_unless_asked(sqlite_log, settings, kept):
    day = 86_400
    sqlite_log.add(request_row("old", at=time.time() - 8 * day), request_row("new", at=time.time() - 6 * day))
    started(sqlite_log, **settings)[0].close()
    assert sqlite_log.ids() == kept
