"""A report as one HTML page that loads nothing. All text from the records is escaped."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template

from jedi_ladder.evaluate.charts import curve_chart, curve_frame, reliability_chart
from jedi_ladder.evaluate.report import Report, Row, Table, cell, label

_HERE = Path(__file__).parent


def render_page(report: Report) -> str:
    script = (_HERE / "page.js").read_text(encoding="utf-8")
    sections = {"curve": lambda table: _curve(report), "reliability": _reliability, "failures": _failures}
    body = (
        f"<section><h2>{escape(table.title)}</h2>{sections.get(table.name, _table)(table)}</section>"
        for table in report.tables
        if table.rows
    )
    return Template((_HERE / "page.html").read_text(encoding="utf-8")).substitute(
        command=escape(report.command),
        findings=_each("p", report.findings),
        body="\n".join(body),
        notes=_each("p", report.notes),
        made_from=_terms((name, str(value)) for name, value in report.made_from.items()),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _terms(pairs: Iterable[tuple[str, str]]) -> str:
    return "".join(f"<div><dt>{escape(term)}</dt><dd>{escape(text)}</dd></div>" for term, text in pairs)


def _table(table: Table) -> str:
    headings, rows = table.shown()
    body = "".join(f"<tr>{_each('td', row)}</tr>" for row in rows)
    return f'<div class="wide"><table><tr>{_each("th", headings)}</tr>{body}</table></div>'


def _curve(report: Report) -> str:
    curves = report.rows("curve")
    measure = "accuracy" if "accuracy" in curves[0] else "agreement"
    ours = [row for row in curves if row["policy"] == curves[0]["policy"]]
    here = next(place for place, row in enumerate(ours) if row["dial"] == report.dial)
    drawn = {row["policy"] for row in curves}
    points = [ours[here], *(row for row in report.rows("policies") if row["policy"] not in drawn)]
    frame = curve_frame([*curves, *points], measure)
    keys = [key for key in ours[0] if key != "policy" and cell(ours[0], key)]
    stops = [[frame.place(row["cost"], row[measure]), [cell(row, key) for key in keys]] for row in ours]
    return (
        f"{curve_chart(frame, curves, points, measure)}"
        f'<label class="dial">thrifty <input type="range" max="{len(ours) - 1}" value="{here}" '
        f'aria-label="the dial" data-stops="{escape(json.dumps(stops))}"> careful</label>'
        f'<dl class="readout">{_terms((label(key), cell(ours[here], key)) for key in keys)}</dl>'
    )


def _reliability(table: Table) -> str:
    return f'<div class="beside">{reliability_chart(table.rows)}{_table(table)}</div>'


def _failures(table: Table) -> str:
    def details(row: Row, parts: Sequence[str] = ("task", "answer", "gold", "reasons")) -> str:
        summary = f"P {cell(row, 'p_correct')} · {row['model']} · {row['task_id']}"
        terms = _terms((part, row[part]) for part in parts if row[part])
        opened = " open" if row is table.rows[0] else ""
        return f"<details{opened}>{_each('summary', [summary])}<dl>{terms}</dl></details>"

    return "".join(map(details, table.rows))
