"""A report as text for a terminal, and as files: JSON, CSV and one HTML page."""

import csv
import textwrap
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from jedi_ladder.evaluate.page import render_page
from jedi_ladder.evaluate.report import Report, Table, known
from jedi_ladder.store.files import file_hash, replacing, write_json
from jedi_ladder.store.rows import writing_rows

_CURVE_ROWS = 11
_WIDTH = 110
_PAGE_ONLY = ("reliability", "failures")


def as_text(report: Report) -> str:
    blocks = []
    for table in report.tables:
        if table.name == "curve":
            table = _thinned(table)
        if table.rows and table.name not in _PAGE_ONLY:
            blocks.append(_aligned(table))
    words = (report.notes, report.findings)
    blocks += ["\n".join(textwrap.fill(line, _WIDTH) for line in lines) for lines in words if lines]
    return "".join(char if char.isprintable() or char == "\n" else " " for char in "\n\n".join(blocks))


def _thinned(curve: Table) -> Table:
    """A few dials of the first policy, spread evenly over its costs."""
    rows = [row for row in curve.rows if row["policy"] == curve.rows[0]["policy"]]
    costs = np.array([row["cost"] for row in rows])
    places = {
        int(np.abs(costs - cost).argmin()) for cost in np.linspace(costs.min(), costs.max(), _CURVE_ROWS)
    }
    return replace(curve, rows=[rows[place] for place in sorted(places)])


def _aligned(table: Table) -> str:
    headings, rows = table.shown()
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = (
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in (headings, *rows)
    )
    return "\n".join([textwrap.fill(table.title, _WIDTH), *(f"  {line}" for line in lines)])


def write_report(report: Report, folder: Path) -> Path:
    """Write COMMAND.json, .html, .answers.jsonl and a CSV for each table, and return the first."""
    answers = folder / f"{report.command}.answers.jsonl"
    with writing_rows(answers) as write:
        for row in report.answers:
            write(row)
    made_from = {"jedi": version("jedi-ladder"), **report.made_from, answers.name: file_hash(answers)}
    report = replace(report, made_from=made_from)
    for table in report.tables:
        _write_csv(table, folder / f"{report.command}.{table.name}.csv")
    with replacing(folder / f"{report.command}.html") as scratch:
        scratch.write_text(render_page(report), encoding="utf-8")
    path = folder / f"{report.command}.json"
    words = {"findings": report.findings, "notes": report.notes, "dial": report.dial}
    write_json(path, words | {"made_from": made_from} | {table.name: table.rows for table in report.tables})
    return path


def _write_csv(table: Table, path: Path) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        columns = table.columns()
        rows = ([_inert(row.get(key)) for key in columns] for row in table.rows)
        csv.writer(file).writerows([columns, *rows])


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value if known(value) else ""
