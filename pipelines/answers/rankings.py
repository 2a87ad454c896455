"""The Usage tab's tables of repositories, models, surfaces and requesters, and their order."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from pipelines.answers.common import (
    ROWS_UNFOLDED,
    bar,
    figure,
    named,
    share_cell,
    tone,
)
from pipelines.answers.links import Links
from pipelines.answers.sorting import sorted_by, with_sorting
from pipelines.answers.spend import spend_cell
from pipelines.answers.widgets import Card, Cell, Rows, Table
from pipelines.core.wording import duration, number
from pipelines.report.order import Order
from pipelines.report.shapes.report import Has
from pipelines.report.shapes.usage import Times
from pipelines.report.wording import part_of

COLUMNS = {
    "Runs": "runs",
    "Succeeded": "succeeded",
    "Success": "success",
    "Warm": "warm",
    "Total time": "time",
    "Median": "median",
    "95th": "p95",
    "Cost": "cost",
    "For a success": "costPerSuccess",
    "Input": "input",
    "Output": "output",
    "Cache read": "cacheRead",
    "Cache write": "cacheWrite",
}
SORTS = ("name", *COLUMNS.values())
# Each dimension's title, and its columns after the runs. A run's cost is not all its main model's.
_RANKINGS = {
    "repository": ("Repositories", ("Success", "Warm", "Cost")),
    "model": ("Main models", ("Success", "Warm")),
    "surface": ("Surfaces", ("Succeeded", "Median", "95th", "Cost")),
    "requester": ("Requesters", ("Succeeded", "Total time", "Median", "95th", "Cost")),
}


def _total_time(entry: Times, links: Links) -> Cell:
    note = part_of(entry["runs"] - entry["runsWithoutDuration"], entry["runs"], "runs")
    return figure(entry["wallMs"], duration, links.runs(), note)


def _quantile(key: Literal["p50Ms", "p95Ms"], entry: Times, links: Links) -> Cell:
    note = part_of(entry["durationRuns"], entry["succeeded"], "successes")
    return figure(entry[key], duration, links.runs(outcome="success"), note)


# Each column's cell, from an entry and the links to its runs.
_CELLS: dict[str, Callable[[Any, Links], Cell]] = {
    "Succeeded": lambda e, links: figure(e["succeeded"], number, links.runs(outcome="success")),
    "Success": lambda e, links: share_cell(
        e["runSuccessRate"], links.runs(ending="any"), e["runs"]
    ),
    "Warm": lambda e, links: share_cell(e["warmStartShare"], links.runs(start="any"), e["runs"]),
    "Total time": _total_time,
    "Median": partial(_quantile, "p50Ms"),
    "95th": partial(_quantile, "p95Ms"),
    "Cost": lambda e, links: spend_cell(e["cost"], links.runs(sort="-cost")),
}


def in_order(card: Card, order: Order | None, own: Order, links: Links) -> Card:
    """Sort the card's table, where it has that column. ``own`` is the order of the report."""
    table, *notes = card.contents
    if not isinstance(table, Table):
        return card
    columns = {**COLUMNS, table.headers[0]: "name"}
    headers = {columns[header]: header for header in table.headers}
    if order and order.column in headers:
        table = sorted_by(table, headers[order.column], is_descending=order.is_descending)
    else:
        order = own
    if not links.is_offline:
        table = with_sorting(
            replace(table, anchor=card.key),
            columns,
            order,
            lambda other: f"{links.to('/metrics', sort=other)}#{card.key}",
        )
    return replace(card, contents=[table, *notes])


def ranking_card(dimension: str, entries: Mapping[str, Any], has: Has, links: Links) -> Card:
    """``entries`` is the report's list for the dimension, by value."""
    title, all_headers = _RANKINGS[dimension]
    headers = [header for header in all_headers if header != "Warm" or has["workspaces"]]
    most = [max((entry["runs"] for entry in entries.values()), default=0)]
    is_surfaces, is_timed = dimension == "surface", "Median" in headers
    rows: Rows = [
        [
            named(value, entry, own.runs()),
            bar(entry["runs"], most, tone(value) if is_surfaces else "volume", own.runs()),
            *(_CELLS[header](entry, own) for header in headers),
        ]
        for value, entry in entries.items()
        for own in [links.carrying({dimension: value})]
    ]
    folds = None if is_surfaces else ROWS_UNFOLDED
    table = Table([dimension.title(), "Runs", *headers], rows, fold_after=folds, stacks=is_timed)
    rates = f"Run success rate{' and warm-start share' * has['workspaces']}."
    subtitle = "Durations are those of successes." if is_timed else rates
    return Card(f"by-{dimension}", title, subtitle, [table], is_wide=dimension == "requester")
