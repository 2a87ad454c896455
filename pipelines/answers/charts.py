"""Lays figures out as a chart, and as the table behind it.

Charts are HTML and CSS. So they need no script, follow the theme, and each bar is a real link.
"""

import math
from collections.abc import Callable, Sequence
from datetime import date
from itertools import groupby, zip_longest
from typing import Literal

from pipelines.answers.widgets import Cell, Chart, Datum, Mark, Series, Slot, Table
from pipelines.core.wording import NO_DATA, dollars, hours, join_present, number, percent

MAX_TICKS = 7
GRID_STEPS = 4
Formatter = Callable[[float | None], str]


def _dollar_tick(value: float) -> str:
    is_whole_cents = round(value, 9) == round(value, 2)
    return f"${value:,.2f}".removesuffix(".00") if is_whole_cents else f"${value:.3g}"


# The axis has a shorter form of each kind of figure.
_AXIS: dict[Formatter, Callable[[float], str]] = {
    number: "{:,.10g}".format,
    percent: "{:.0%}".format,
    hours: "{:,g}h".format,
    dollars: _dollar_tick,
}


def short_day(day: str) -> str:
    parsed = date.fromisoformat(day[:10])
    return f"{parsed:%b} {parsed.day}"


def chart(
    form: Literal["columns", "line"],
    heading: str,
    series: Sequence[Series],
    data: Sequence[Datum],
    show: Formatter = number,
    *,
    top: float | None = None,
    detail_heading: str | None = None,
) -> Chart:
    """Build a chart. Columns stack their series. ``top`` is the axis's minimum height."""
    combine = sum if form == "columns" else max
    tallest = max((combine([0.0, *(v or 0 for v in d.values)]) for d in data), default=0)
    ceiling = top if top and tallest <= top else _round_up(tallest, is_whole=show is number)
    tick_step = math.ceil(len(data) / MAX_TICKS) or 1
    slots, rows = [], []
    for index, datum in enumerate(data):
        remark = join_present("; ", "partial" * datum.is_partial, datum.alert, datum.note)
        marks, row = [], [Cell(datum.label, datum.href, remark)]
        for member, value, href in zip_longest(series, datum.values, datum.hrefs):
            row.append(Cell(show(value), (href or datum.href) if value else None))
            if value is not None and (value or form == "line"):
                marks.append(Mark(member, show(value), 100 * value / ceiling, href or datum.href))
        if detail_heading:
            row.append(Cell(datum.detail, datum.href) if datum.detail else Cell(NO_DATA))
        summary = datum.detail or ("" if marks else show(datum.values[0] if series else None))
        slots.append(
            Slot(datum, index % tick_step == 0, marks, join_present("; ", summary, datum.note))
        )
        rows.append(row)
    axis = [_AXIS[show](ceiling * step / GRID_STEPS) for step in range(GRID_STEPS, -1, -1)]
    paths = [(member, _line_path(member, slots)) for member in series] if form == "line" else []
    headers = [heading, *(member.label for member in series), *filter(None, [detail_heading])]
    return Chart(form, series, slots, axis, paths, Table(headers, rows))


def _round_up(value: float, *, is_whole: bool) -> float:
    """Return the lowest axis height whose grid lines fall on round numbers."""
    step = max(value / GRID_STEPS, 1 if is_whole else 0.01)
    unit = 10.0 ** math.floor(math.log10(step))
    steps = (m * unit for m in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10))
    return GRID_STEPS * next(s for s in steps if s >= step and (not is_whole or s == int(s)))


def _line_path(series: Series, slots: Sequence[Slot]) -> str:
    """Return an SVG path in a 100 by 100 box, with a gap, not a 0, where data is missing."""
    heights = [next((m.height for m in slot.marks if m.series is series), None) for slot in slots]
    points = [
        None if height is None else f"{100 * (index + 0.5) / len(slots):.2f} {100 - height:.2f}"
        for index, height in enumerate(heights)
    ]
    stretches = (list(filter(None, group)) for _, group in groupby(points, key=bool))
    return " ".join("M" + " L".join(stretch) for stretch in stretches if stretch)
