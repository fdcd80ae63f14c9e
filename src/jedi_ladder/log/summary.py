"""What the log says of a period: spend, share by rung, latency, audits, feedback and the latest receipts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any, get_args

import numpy as np
import orjson

from jedi_ladder.ladder.task import content_text
from jedi_ladder.log.database import Database
from jedi_ladder.log.tables import AuditOutcome
from jedi_ladder.log.text import opened

Figures = dict[str, Any]

STEPS = 48
RECENT_ROWS = 25
EXCERPT_CHARACTERS = 600
_LONGEST_TEXT = 200_000  # a request with images is too large to fetch at every refresh
_Z_95 = 1.959964

_WITHIN = "WHERE r.at > ? AND r.at <= ? AND r.ladder = COALESCE(?, r.ladder)"
# ROUND, as SQLite may lack FLOOR and the two databases cast differently.
_TRAFFIC = f"""
    SELECT ROUND((r.at - ?) / ? - 0.5) AS step, ladder, rung, MIN(place) AS place, COUNT(*) AS requests,
        COUNT(CASE WHEN status >= 500 THEN 1 END) AS failed, COUNT(cost + top_cost) AS priced,
        SUM(CASE WHEN top_cost IS NOT NULL THEN cost END) AS cost,
        SUM(CASE WHEN cost IS NOT NULL THEN top_cost END) AS top_cost
    FROM jedi_requests r {_WITHIN} GROUP BY 1, 2, 3"""
_LATENCY = f"""
    SELECT rung, ROUND(seconds * 1000) AS ms, COUNT(*) AS requests
    FROM jedi_requests r {_WITHIN} AND rung IS NOT NULL GROUP BY 1, 2"""
_AUDITS = f"""
    SELECT outcome, COUNT(*) AS audits, SUM(a.cost) AS cost
    FROM jedi_audits a JOIN jedi_requests r ON r.id = a.id {_WITHIN} GROUP BY 1"""
_FEEDBACK = f"""
    SELECT grade, COUNT(*) AS labels
    FROM jedi_labels l JOIN jedi_requests r ON r.id = l.id {_WITHIN} GROUP BY 1"""
_RECENT = f"""
    SELECT r.id, r.at, ladder, status, seconds, receipt,
        CASE WHEN LENGTH(r.text) <= {_LONGEST_TEXT} THEN r.text END AS text,
        (SELECT outcome FROM jedi_audits a WHERE a.id = r.id) AS audit,
        (SELECT grade FROM jedi_labels l WHERE l.id = r.id) AS grade
    FROM jedi_requests r {_WITHIN} ORDER BY r.at DESC, r.id DESC LIMIT {RECENT_ROWS}"""


@dataclass(frozen=True)
class Period:
    start: float
    end: float
    ladder: str | None = None

    @property
    def previous(self) -> "Period":
        return Period(2 * self.start - self.end, self.start, self.ladder)

    def ask(self, database: Database, sql: str, *first: object) -> list[Figures]:
        return database.run(sql, *first, self.start, self.end, self.ladder)


def summarise(database: Database, period: Period) -> Figures:
    traffic = period.ask(database, _TRAFFIC, period.start, (period.end - period.start) / STEPS)
    latency = period.ask(database, _LATENCY)
    rungs = sorted({(row["place"] or 0, row["rung"]) for row in traffic if row["rung"]})
    audits, before = _audits(database, period), _audits(database, period.previous)
    return {
        "start": period.start,
        "end": period.end,
        "ladders": sorted({row["ladder"] for row in traffic}),
        **{name: _total(traffic, name) for name in ("requests", "failed", "priced", "cost", "top_cost")},
        "latency": _percentiles(latency),
        "rungs": [_rung(name, traffic, latency) for name in dict.fromkeys(name for _, name in rungs)],
        "audits": audits | {"before": before["disagreement"], "drift": _apart(audits, before)},
        "feedback": {row["grade"]: row["labels"] for row in period.ask(database, _FEEDBACK)},
        "recent": [_recent(row) for row in period.ask(database, _RECENT)],
    }


def wilson(hits: int, trials: int) -> Figures | None:
    """A rate with its 95% Wilson interval."""
    if not trials:
        return None
    centre, scale = hits + _Z_95**2 / 2, trials + _Z_95**2
    spread = _Z_95 * sqrt(hits * (trials - hits) / trials + _Z_95**2 / 4)
    return {"rate": hits / trials, "low": (centre - spread) / scale, "high": (centre + spread) / scale}


def _total(rows: Sequence[Figures], name: str) -> Any:
    return sum(row[name] or 0 for row in rows)


def _percentiles(rows: Sequence[Figures]) -> Figures | None:
    if not rows:
        return None
    ms, counts = ([row[name] for row in rows] for name in ("ms", "requests"))
    values = np.percentile(ms, [50, 95, 99], weights=counts, method="inverted_cdf")
    return dict(zip(("p50", "p95", "p99"), (values / 1000).tolist(), strict=True))


def _rung(name: str, traffic: Sequence[Figures], latency: Sequence[Figures]) -> Figures:
    rows = [row for row in traffic if row["rung"] == name]
    steps = [0] * STEPS
    for row in rows:
        steps[min(max(int(row["step"]), 0), STEPS - 1)] += row["requests"]
    times = _percentiles([row for row in latency if row["rung"] == name])
    return {
        "name": name,
        "answers": sum(steps),
        "cost": _total(rows, "cost"),
        "latency": times,
        "steps": steps,
    }


def _audits(database: Database, period: Period) -> Figures:
    rows = period.ask(database, _AUDITS)
    counts = Counter({row["outcome"]: row["audits"] for row in rows})
    return {
        "outcomes": {outcome: counts[outcome] for outcome in get_args(AuditOutcome)},
        "cost": _total(rows, "cost"),
        "disagreement": wilson(counts["disagreed"], counts["agreed"] + counts["disagreed"]),
    }


def _apart(audits: Figures, before: Figures) -> bool:
    now, then = audits["disagreement"], before["disagreement"]
    return bool(now and then and (now["low"] > then["high"] or now["high"] < then["low"]))


def _recent(row: Figures) -> Figures:
    receipt, text = orjson.loads(row.pop("receipt")), opened(row.pop("text"))
    if text:
        for attempt, reasons in zip(receipt["attempts"], text["reasons"], strict=True):
            attempt["reasons"] = reasons
        answer = next((a["text"] for a in text["answers"] if a["rung"] == receipt.get("rung")), "")
        question = content_text(text["messages"][-1].get("content"))
        row |= {"question": question[:EXCERPT_CHARACTERS], "answer": answer[:EXCERPT_CHARACTERS]}
    return row | {"receipt": receipt}
