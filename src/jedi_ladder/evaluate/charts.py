"""The cost-accuracy curve and the reliability diagram, as SVG that needs no script or font."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

from jedi_ladder.evaluate.report import Row

_COLOURS = ("#0b6bcb", "#d9730d", "#2e9166", "#8a56c2", "#8b949e")
_INK, _GRID = "#57606a", "#e4e8ec"
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 16, 30, 44
_LETTER = 6.4
_DASHED, _HALO = 'stroke-dasharray="4 4"', 'stroke="#fff" stroke-width="4" paint-order="stroke"'
_SVG = "http://www.w3.org/2000/svg"


@dataclass(frozen=True)
class Frame:
    """A plot's size in pixels, and the ranges that it shows. The x axis starts at 0."""

    width: int
    height: int
    x_high: float
    y_low: float
    y_high: float

    def place(self, x: float, y: float) -> tuple[float, float]:
        across = x / self.x_high * (self.width - _LEFT - _RIGHT)
        up = (y - self.y_low) / (self.y_high - self.y_low) * (self.height - _TOP - _BOTTOM)
        return round(_LEFT + across, 1), round(self.height - _BOTTOM - up, 1)

    def line(self, points: Sequence[tuple[float, float]], colour: str, style: str = "") -> str:
        path = " ".join("{},{}".format(*self.place(*point)) for point in points)
        return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-linejoin="round" {style}/>'

    def dot(self, x: float, y: float, colour: str, radius: float, style: str = "") -> str:
        across, down = self.place(x, y)
        return f'<circle cx="{across}" cy="{down}" r="{radius:.1f}" fill="{colour}" {style}/>'

    def clipped(self, marks: Sequence[str]) -> str:
        """An inner picture hides what runs past the axes."""
        box = _LEFT, _TOP, self.width - _LEFT - _RIGHT, self.height - _TOP - _BOTTOM
        size = 'x="{0}" y="{1}" width="{2}" height="{3}" viewBox="{0} {1} {2} {3}"'.format(*box)
        return f'<svg {size} aria-hidden="true">{"".join(marks)}</svg>'

    def around(self, marks: Sequence[str], x_name: str, y_name: str) -> str:
        axes = []
        for x in _ticks(0, self.x_high):
            axes.append(self.line([(x, self.y_low), (x, self.y_high)], _GRID))
            axes.append(_text(self.place(x, 0)[0], self.height - _BOTTOM + 16, f"{x:g}", "middle"))
        for y in _ticks(self.y_low, self.y_high):
            axes.append(self.line([(0, y), (self.x_high, y)], _GRID))
            axes.append(_text(_LEFT - 6, self.place(0, y)[1] + 4, f"{y * 100:g}%", "end"))
        axes.append(_text((self.width + _LEFT) / 2, self.height - 8, x_name, "middle"))
        axes.append(f'<g transform="rotate(-90)">{_text(-self.height / 2, 13, y_name, "middle")}</g>')
        return (
            f'<svg xmlns="{_SVG}" viewBox="0 0 {self.width} {self.height}" role="img" '
            f'width="{self.width}" height="{self.height}" font-family="sans-serif" font-size="12" '
            f'aria-label="{escape(y_name)} against {escape(x_name)}">'
            f'<rect width="100%" height="100%" fill="#fff"/>{"".join([*axes, *marks])}</svg>'
        )


def _text(x: float, y: float, words: str, anchor: str = "start", colour: str = _INK) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def _ticks(low: float, high: float) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / 7))
    step = next(size * power for size in (1, 2, 5, 10) if (high - low) / (size * power) <= 7)
    return [round(n * step, 9) for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def curve_frame(rows: Sequence[Row], measure: str, width: int = 760, height: int = 420) -> Frame:
    low, high = min(row[measure] for row in rows), max(row[measure] for row in rows)
    margin = max((high - low) * 0.08, 0.005)
    return Frame(width, height, max(row["cost"] for row in rows) * 1.04, low - margin, high + margin)


def curve_chart(
    frame: Frame, curves: Sequence[Row], points: Sequence[Row], measure: str, name: str = ""
) -> str:
    """A line for each policy of `curves`, and a dot for each of `points`: ours first, the top rung last."""
    lines: list[str] = []
    legend, legend_at = [], float(_LEFT)
    for number, policy in enumerate(dict.fromkeys(row["policy"] for row in curves)):
        colour = _COLOURS[-1 if policy == "random" else number % len(_COLOURS)]
        line = [(row["cost"], row[measure]) for row in curves if row["policy"] == policy]
        # Neighbouring dials often give the same point.
        line = [point for point, _ in groupby(line)]
        lines.insert(0, frame.line(line, colour, f'stroke-width="{1.5 if number else 2.5}"'))
        legend.append(_text(legend_at, 18, f"— {policy}", colour=colour))
        legend_at += (len(policy) + 4) * _LETTER
    ours = frame.dot(points[0]["cost"], points[0][measure], _COLOURS[0], 6, 'class="here" stroke="#fff"')
    top = frame.line([(x, points[-1][measure]) for x in (0, frame.x_high)], _COLOURS[-1], _DASHED)
    marks = [top, frame.clipped(lines), *legend, *_named_dots(frame, points[1:], measure), ours]
    return frame.around(marks, "cost, as a share of the top rung's bill", f"{measure} {name}".strip())


def side_by_side(charts: Sequence[str], width: int, height: int) -> str:
    placed = (f'<g transform="translate({n * width})">{chart}</g>' for n, chart in enumerate(charts))
    return f'<svg xmlns="{_SVG}" viewBox="0 0 {len(charts) * width} {height}">{"".join(placed)}</svg>'


def _named_dots(frame: Frame, points: Sequence[Row], measure: str) -> Iterator[str]:
    taken: list[tuple[float, float, float]] = []
    for row in sorted(points, key=lambda row: -row[measure]):
        x, y = frame.place(row["cost"], row[measure])
        name = row["policy"][:40]
        width = len(name) * _LETTER
        left, y = (x + 8, y + 16) if x + 8 + width < frame.width else (x - width, y + 20)
        while any(left < end and start < left + width and abs(y - at) < 13 for start, end, at in taken):
            y += 3
        taken.append((left, left + width, y))
        yield frame.dot(row["cost"], row[measure], _INK, 3.5) + f"<g {_HALO}>{_text(left, y, name)}</g>"


def reliability_chart(bins: Sequence[Row]) -> str:
    frame, most = Frame(380, 360, 1, 0, 1), max(row["answers"] for row in bins)
    points = [(row["p_correct"], row["right"]) for row in bins]
    marks = [frame.line([(0, 0), (1, 1)], _INK, _DASHED), frame.line(points, _COLOURS[0])]
    for point, row in zip(points, bins, strict=True):
        marks.append(frame.dot(*point, _COLOURS[0], 2 + 7 * math.sqrt(row["answers"] / most)))
    return frame.around(marks, "P given", "answers that were right")
