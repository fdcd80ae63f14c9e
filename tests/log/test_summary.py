import pytest
from log.databases import request_row

from jedi_ladder.log.database import Database
from jedi_ladder.log.summary import Period, summarise, wilson
from jedi_ladder.log.tables import AuditRow, FeedbackRow


def figures_of(log, *period):
    with Database(log.address) as database:
        return summarise(database, Period(*period))


def test_the_figures_match_those_worked_out_by_hand(log):
    top = {"rung": "large", "place": 1, "cost": 5.0}
    log.add(
        request_row("a", at=100.1, seconds=0.1),
        request_row("b", at=101.9, seconds=0.2),
        request_row("c", at=147.9, seconds=0.3, cost=None),
        request_row("d", at=110.6, seconds=2.0, **top),
        request_row("e", at=120, seconds=9.0, status=502, rung=None, place=None, cost=0.5, top_cost=0.0),
        request_row("early", at=99),
        request_row("elsewhere", at=120, ladder="other"),
        AuditRow("a", 200, "agreed", 3.0),
        AuditRow("b", 200, "disagreed", 4.0),
        AuditRow("c", 200, "incomparable", None),
        FeedbackRow("a", 1, "correct"),
        FeedbackRow("a", 2, "wrong"),
        FeedbackRow("unknown", 2, "wrong"),
    )
    figures = figures_of(log, 100, 148, "jedi")
    assert [figures[name] for name in ("requests", "failed", "priced", "cost", "top_cost")] == [
        5,
        1,
        4,
        7.5,
        12,
    ]
    assert figures["latency"] == {"p50": 0.2, "p95": 2.0, "p99": 2.0}
    small, large = figures["rungs"]
    assert (small["name"], small["answers"], small["cost"], small["latency"]["p95"]) == ("small", 3, 2, 0.3)
    assert [[step for step, n in enumerate(r["steps"]) if n] for r in (small, large)] == [[0, 1, 47], [10]]
    audits = figures["audits"]
    assert (audits["disagreement"]["rate"], audits["cost"], audits["outcomes"]["incomparable"]) == (0.5, 7, 1)
    assert figures["feedback"] == {"wrong": 1}
    assert [row["id"] for row in figures["recent"]] == list("cedba")
    assert (figures["recent"][-1]["audit"], figures["recent"][-1]["grade"]) == ("agreed", "wrong")
    assert figures_of(log, 100, 148)["ladders"] == ["jedi", "other"]


def test_an_empty_period_has_no_rates(log):
    figures = figures_of(log, 0, 1)
    assert (figures["requests"], figures["latency"], figures["audits"]["disagreement"]) == (0, None, None)


@pytest.mark.parametrize(("disagreed", "drift"), [(8, False), (30, True)])
def test_drift_is_a_change_beyond_chance(sqlite_log, disagreed, drift):
    for at, count in ((5, 5), (15, disagreed)):
        names = [f"{at}-{n}" for n in range(100)]
        sqlite_log.add(*(request_row(name, at=at) for name in names))
        sqlite_log.add(
            *(AuditRow(x, at, "disagreed" if n < count else "agreed", 0) for n, x in enumerate(names))
        )
    audits = figures_of(sqlite_log, 10, 20)["audits"]
    assert (audits["before"]["rate"], audits["drift"]) == (0.05, drift)


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (3, 20), (7, 7), (81, 263)])
def test_the_interval_matches_scipys(hits, trials):
    expected = pytest.importorskip("scipy.stats").binomtest(hits, trials).proportion_ci(method="wilson")
    rate = wilson(hits, trials)
    assert (rate["low"], rate["high"]) == pytest.approx(tuple(expected), abs=1e-6)
