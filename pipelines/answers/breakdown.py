"""Sortable tables with a row for each value of a field or a label."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from pipelines.answers import cells
from pipelines.answers.cells import (
    ROWS_UNFOLDED,
    bar_cell,
    figure_cell,
    name_cell,
    share_cell,
    spend_cell,
)
from pipelines.answers.links import NO_LINKS, Links
from pipelines.answers.widgets import Card, Cell, Table
from pipelines.core.wording import coverage_note, dollars, duration, number, percent
from pipelines.report.breakdown import BreakdownRow
from pipelines.report.run_list import Order
from pipelines.report.shapes.report import Report
from pipelines.report.system import RunFeatures

COLUMNS = {
    "Runs": "runs",
    "Succeeded": "succeeded",
    "Success": "success",
    "Warm": "warm",
    "Total time": "time",
    "Median": "median",
    "95th": "p95",
    "Cache hits": "cacheHits",
    "Cost": "cost",
    "For a success": "costPerSuccess",
    "Input": "input",
    "Output": "output",
    "Cache read": "cacheRead",
    "Cache write": "cacheWrite",
}
SORTS = ("name", *COLUMNS.values())
# Each table's title and extra columns. Models have no cost, since a run can use more than one.
_RANKINGS = {
    "repository": ("Repositories", ("Success", "Warm", "Cost")),
    "model": ("Main models", ("Success", "Warm")),
    "surface": ("Surfaces", ("Succeeded", "Median", "95th", "Cost")),
    "requester": ("Requesters", ("Succeeded", "Total time", "Median", "95th", "Cost")),
}
_Entry = Mapping[str, Any]


def _total_time(entry: _Entry, links: Links) -> Cell:
    note = coverage_note(entry["runs"] - entry["runsWithoutDuration"], entry["runs"], "runs")
    return figure_cell(entry["wallMs"], duration, links.runs(), note)


def _quantile(key: str, entry: _Entry, links: Links) -> Cell:
    note = coverage_note(entry["durationRuns"], entry["succeeded"], "successes")
    return figure_cell(entry[key], duration, links.runs(outcome="success"), note)


# Each column's cell, from an entry and the links to its runs.
_CELLS: dict[str, Callable[[_Entry, Links], Cell]] = {
    "Succeeded": lambda e, links: figure_cell(
        e["succeeded"], number, links.runs(outcome="success")
    ),
    "Success": lambda e, links: share_cell(
        e["runSuccessRate"], links.runs(ending="any"), e["runs"]
    ),
    "Warm": lambda e, links: share_cell(e["warmStartShare"], links.runs(start="any"), e["runs"]),
    "Total time": _total_time,
    "Median": lambda e, links: _quantile("p50Ms", e, links),
    "95th": lambda e, links: _quantile("p95Ms", e, links),
    "Cache hits": lambda e, links: figure_cell(e["cacheHitRate"], percent, links.runs()),
    "Cost": lambda e, links: spend_cell(e["cost"], links.runs(sort="-cost")),
}


def breakdown_card(report: Report, links: Links) -> Card:
    by, entries = report["by"], report["breakdown"]
    max_runs = max((entry["runs"] for entry in entries), default=0)
    cached = cells.cache_header(entries)

    def row(entry: BreakdownRow) -> list[Cell]:
        if "otherValues" in entry:
            name, narrowed, spent = Cell(f"The other {entry['otherValues']:,}"), NO_LINKS, NO_LINKS
        else:
            narrowed = links.narrowed(by, entry["value"])
            spent = links.spent_on(by, entry["value"])
            is_filter = by not in ("model", "producer")
            name = name_cell(
                entry["value"], entry, narrowed.to("/metrics") if is_filter else spent.runs()
            )
        figures = {**entry, "succeeded": entry["runSuccessRate"]["good"]}
        priced = coverage_note(entry["whollyPricedRuns"], entry["runs"], "runs")
        return [
            name,
            bar_cell(entry["runs"], max_runs, "volume", narrowed.runs()),
            *(_CELLS[header](figures, narrowed) for header in ("Success", "Median", "95th")),
            spend_cell(entry, spent.runs(sort="-cost")),
            figure_cell(entry["dollarsPerSuccess"], dollars, narrowed.runs(sort="-cost"), priced),
            *(_CELLS[header](entry, spent) for header in cached),
        ]

    first = by.capitalize() + " label" * (by.capitalize() in COLUMNS)
    headers = [first, "Runs", "Success", "Median", "95th", "Cost", "For a success", *cached]
    subtitle = (
        "Durations cover successful runs. The cost for a success includes what failed runs cost,"
        " and omits runs that are not fully priced."
    )
    if by == "model":
        subtitle += " A run counts under its main model, and cost under the model that spent it."
    table = Table(headers, list(map(row, entries)), fold_after=ROWS_UNFOLDED, stacks=True)
    key, title = ("by-agent", "Agents") if by == "agent" else ("breakdown", f"By {by}")
    return Card(key, title, subtitle, [table], True)


def ranking_card(
    dimension: str, entries: Mapping[str, Any], features: RunFeatures, links: Links
) -> Card:
    """Build the table of one dimension. ``entries`` maps each value to its figures."""
    title, all_headers = _RANKINGS[dimension]
    headers = [header for header in all_headers if header != "Warm" or features["workspaces"]]
    headers += cells.cache_header(entries.values())
    max_runs = max((entry["runs"] for entry in entries.values()), default=0)
    is_surfaces, is_timed = dimension == "surface", "Median" in headers
    rows = [
        [
            name_cell(value, entry, narrowed.runs()),
            bar_cell(
                entry["runs"],
                max_runs,
                cells.colour_class(value) if is_surfaces else "volume",
                narrowed.runs(),
            ),
            *(_CELLS[header](entry, narrowed) for header in headers),
        ]
        for value, entry in entries.items()
        for narrowed in [links.with_params({dimension: value})]
    ]
    folds = None if is_surfaces else ROWS_UNFOLDED
    table = Table([dimension.title(), "Runs", *headers], rows, fold_after=folds, stacks=is_timed)
    warm = " Warm is the share of starts in a ready workspace." * features["workspaces"]
    subtitle = "Durations cover successful runs." if is_timed else f"Run success rate.{warm}"
    return Card(f"by-{dimension}", title, subtitle, [table], is_wide=dimension == "requester")


def sorted_card(card: Card, order: Order | None, default_order: Order, links: Links) -> Card:
    """Sort the card's table by ``order``, if it has that column, and link its headers."""
    table, *notes = card.contents
    assert isinstance(table, Table)
    columns = {**COLUMNS, table.headers[0]: "name"}
    indexes = {columns[header]: index for index, header in enumerate(table.headers)}
    if order and order.column in indexes:
        pairs = [(getattr(row[indexes[order.column]], "rank", None), row) for row in table.rows]
        ranked = [(rank, row) for rank, row in pairs if rank is not None]
        ranked.sort(key=lambda pair: pair[0], reverse=order.is_descending)
        unranked = [row for rank, row in pairs if rank is None]  # They come last either way.
        table = replace(table, rows=[*(row for _, row in ranked), *unranked])
    else:
        order = default_order

    def href(other: Order) -> str:
        return f"{links.to('/metrics', sort=other)}#{card.key}"

    if not links.is_offline:
        table = cells.with_sorting(replace(table, anchor=card.key), columns, order, href)
    return replace(card, contents=[table, *notes])
