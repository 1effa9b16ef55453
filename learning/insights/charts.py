"""The geometry of the charts. Positions are percentages, so a chart stretches and its text does not."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_GRID_LINES = 4
_AXIS_LABELS = 5


@dataclass(frozen=True)
class Part:
    series: str
    count: int
    y: float
    height: float


@dataclass(frozen=True)
class Column:
    label: str
    total: int
    parts: list[Part]
    x: float
    width: float
    labelled: bool

    @property
    def middle(self) -> float:
        return round(self.x + self.width / 2, 2)


@dataclass(frozen=True)
class Chart:
    totals: dict[str, int]  # for each series, bottom first
    columns: list[Column]
    grid: list[tuple[int, float]]  # a count, and how far down its line is

    @property
    def total(self) -> int:
        return sum(self.totals.values())


def _round_step(highest: int) -> int:
    """The least of 1, 2, 5, 10, 20, ... with which the grid reaches `highest`."""
    rough = max(highest / _GRID_LINES, 1)
    magnitude: int = 10 ** math.floor(math.log10(rough))
    return next(step * magnitude for step in (1, 2, 5, 10) if step * magnitude >= rough)


def stacked_columns(series: Sequence[str], rows: Sequence[tuple[str, Mapping[str, int]]]) -> Chart:
    """One column for each row of (label, count by series)."""
    totals = [sum(counts.get(name, 0) for name in series) for _, counts in rows]
    step = _round_step(max(totals))
    top = step * max(math.ceil(max(totals) / step), 1)
    slot = 100 / len(rows)
    every = 1 if len(rows) <= _AXIS_LABELS + 1 else math.ceil(len(rows) / _AXIS_LABELS)
    columns = []
    for index, ((label, counts), total) in enumerate(zip(rows, totals, strict=True)):
        parts, below = [], 0
        for name in series:
            count = counts.get(name, 0)
            below += count
            parts.append(Part(name, count, round(100 - 100 * below / top, 2), round(100 * count / top, 2)))
        x, width = round(slot * (index + 0.15), 2), round(slot * 0.7, 2)
        columns.append(Column(label, total, parts, x, width, labelled=index % every == every // 2))
    return Chart(
        totals={name: sum(counts.get(name, 0) for _, counts in rows) for name in series},
        columns=columns,
        grid=[(count, round(100 - 100 * count / top, 2)) for count in range(0, top + 1, step)],
    )
