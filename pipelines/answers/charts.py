"""Lays figures out as a chart, and as the table behind it.

Charts are HTML and CSS. So they need no script, follow the theme, and each bar is a real link.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from pipelines.answers.widgets import Cell, Chart, Mark, Rows, Series, Slot, Table
from pipelines.core.wording import NO_DATA, number

MOST_TICKS = 7
GRID_STEPS = 4


@dataclass(frozen=True)
class Datum:
    """One position on the horizontal axis, with a value for each series."""

    label: str
    tick: str
    values: Sequence[float | None]
    href: str | None = None
    hrefs: Sequence[str | None] = ()
    detail: str = ""
    is_partial: bool = False
    alert: str | None = None
    note: str = ""  # What its figures include or leave out.


def chart(
    form: Literal["columns", "line"],
    heading: str,
    series: Sequence[Series],
    data: Sequence[Datum],
    *,
    show: Callable[[float | None], str] = number,
    show_axis: Callable[[float], str] = lambda value: f"{value:,.10g}",
    top: float | None = None,
    detail_heading: str | None = None,
) -> Chart:
    """Columns stack their series; lines do not. ``top`` is the least height of the axis."""
    combine = sum if form == "columns" else max
    tallest = max((combine([0.0, *(v or 0 for v in d.values)]) for d in data), default=0)
    ceiling = top if top and tallest <= top else _round_up(tallest, is_whole=show is number)
    every = math.ceil(len(data) / MOST_TICKS) or 1

    def slot(index: int, datum: Datum) -> Slot:
        marks = [
            Mark(one, show(value), 100 * value / ceiling, href or datum.href)
            for one, value, href in _entries(series, datum)
            if value is not None and (value or form == "line")
        ]
        tick = datum.tick if index % every == 0 else None
        summary = datum.detail or ("" if marks else show(datum.values[0] if series else None))
        summary = "; ".join(filter(None, [summary, datum.note]))
        return Slot(datum.label, tick, marks, summary, datum.href, datum.is_partial, datum.alert)

    slots = [slot(index, datum) for index, datum in enumerate(data)]
    rows: Rows = [
        [
            Cell(datum.label, datum.href, note=_remark(datum)),
            *(
                Cell(show(value), (href or datum.href) if value else None)
                for _, value, href in _entries(series, datum)
            ),
            *([_detail(datum)] if detail_heading else []),
        ]
        for datum in data
    ]
    headers = [heading, *(one.label for one in series), *filter(None, [detail_heading])]
    return Chart(
        form,
        series,
        slots,
        axis=[show_axis(ceiling * step / GRID_STEPS) for step in range(GRID_STEPS, -1, -1)],
        paths=[(one, _path(one, slots)) for one in series] if form == "line" else [],
        table=Table(headers, rows),
    )


def _entries(
    series: Sequence[Series], datum: Datum
) -> list[tuple[Series, float | None, str | None]]:
    return list(zip(series, datum.values, datum.hrefs or [None] * len(series), strict=True))


def _detail(datum: Datum) -> Cell:
    return Cell(datum.detail, datum.href) if datum.detail else Cell(NO_DATA)


def _remark(datum: Datum) -> str | None:
    return "; ".join(filter(None, ["partial" * datum.is_partial, datum.alert, datum.note])) or None


def _round_up(value: float, *, is_whole: bool) -> float:
    """The lowest ceiling whose grid lines fall on round numbers."""
    step = max(value / GRID_STEPS, 1 if is_whole else 0.01)
    unit = 10.0 ** math.floor(math.log10(step))
    steps = (m * unit for m in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10))
    return GRID_STEPS * next(s for s in steps if s >= step and (not is_whole or s == int(s)))


def _path(series: Series, slots: Sequence[Slot]) -> str:
    """An SVG path in a 100 by 100 box. It breaks where there is no data, and never draws a 0."""
    heights = [next((m.height for m in slot.marks if m.series is series), None) for slot in slots]
    points = [
        None if height is None else f"{100 * (index + 0.5) / len(slots):.2f} {100 - height:.2f}"
        for index, height in enumerate(heights)
    ]
    stretches = (list(filter(None, group)) for _, group in groupby(points, key=bool))
    return " ".join("M" + " L".join(stretch) for stretch in stretches if stretch)
