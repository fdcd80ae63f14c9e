"""A report: findings in plain words, and tables of flat rows. It holds no time, so a rerun equals it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]

_PERCENT, _POINTS, _RATIO = "{:.1%}", "{:+.1%}", "{:.3f}"
_FORMATS = {
    **dict.fromkeys(("accuracy", "agreement", "silent_failures", "right", "returned", "asked"), _PERCENT),
    **dict.fromkeys(("false_accepts", "false_escalates", "coverage_at_95", "cpt_50", "cpt_80"), _PERCENT),
    **dict.fromkeys(("accuracy_gain", "agreement_gain", "loss"), _POINTS),
    **dict.fromkeys(("cost_gain", "auroc_gain", "change"), "{:+.3f}"),
    "dollars_per_1000": "${:.4f}",
    "added_seconds": "{:+.2f}",
    "calls": "{:.2f}",
}
_LABELS = {
    "cost": "cost / top",
    "cost_gain": "cost saved",
    "dollars_per_1000": "per 1,000",
    "coverage_at_95": "coverage at 95%",
    "cpt_50": "CPT(50%)",
    "cpt_80": "CPT(80%)",
    "p_correct": "P",
    "apgr": "APGR",
    "ece": "ECE",
    "brier": "Brier",
}


@dataclass(frozen=True)
class Table:
    """A figure `x` may have the bounds `x_low` and `x_high`, of a 95% interval. NaN means not known."""

    name: str
    title: str
    rows: Sequence[Row]

    def columns(self) -> list[str]:
        return list(dict.fromkeys(key for row in self.rows for key in row))

    def shown(self) -> tuple[list[str], list[list[str]]]:
        """The headings and cells for a person. An interval joins its figure, and empty columns go."""
        keys = [key for key in self.columns() if not key.endswith(("_low", "_high"))]
        cells = {key: [cell(row, key) for row in self.rows] for key in keys}
        filled = {label(key): column for key, column in cells.items() if any(column)}
        return list(filled), [list(row) for row in zip(*filled.values(), strict=True)]


@dataclass(frozen=True)
class Report:
    """`dial` is where the first policy of the table `curve` stands. `answers` are the scored rows."""

    command: str
    findings: Sequence[str]
    tables: Sequence[Table]
    notes: Sequence[str] = ()
    dial: float | None = None
    answers: Sequence[Row] = ()
    made_from: Mapping[str, Any] = field(default_factory=dict)

    def rows(self, table: str) -> Sequence[Row]:
        return next((each.rows for each in self.tables if each.name == table), ())


def known(value: object) -> bool:
    return value is not None and not (isinstance(value, float) and math.isnan(value))


def with_interval(name: str, value: float, bounds: Sequence[float]) -> Row:
    return {name: float(value), f"{name}_low": float(bounds[0]), f"{name}_high": float(bounds[1])}


def label(key: str) -> str:
    return _LABELS.get(key) or key.replace("_", " ").replace("auroc", "AUROC")


def cell(row: Row, key: str) -> str:
    value = row.get(key)
    if not known(value):
        return ""
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    write = _FORMATS.get(key, _RATIO).format
    if not known(row.get(f"{key}_low")):
        return write(value)
    low, high = (write(row[f"{key}_{end}"]).rstrip("%") for end in ("low", "high"))
    return f"{write(value)} [{low}, {high}]"
