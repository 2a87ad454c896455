"""The Usage tab's tables of repositories, models, surfaces and requesters, and their order."""

from collections.abc import Mapping
from dataclasses import replace

from pipelines.core.wording import duration, number
from pipelines.report.order import Order
from pipelines.report.shapes.report import Has
from pipelines.report.shapes.usage import Rates, RequesterUsage, SurfaceUsage, Usage
from pipelines.report.wording import part_of
from pipelines.web.links import Links
from pipelines.web.pages.common import (
    ROWS_UNFOLDED,
    bar,
    figure,
    named,
    share_cell,
    tone,
    without_columns,
)
from pipelines.web.pages.sorting import sorted_by, with_sorting
from pipelines.web.pages.spend import spend_cell
from pipelines.web.widgets import Card, Cell, Rows, Table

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


def rates_card(entries: Mapping[str, Rates], key: str, title: str, has: Has, links: Links) -> Card:
    most = [max((entry["runs"] for entry in entries.values()), default=0)]
    rows: Rows = [
        [
            named(value, entry, own.runs()),
            bar(entry["runs"], most, "volume", own.runs()),
            share_cell(entry["runSuccessRate"], own.runs(ending="any"), entry["runs"]),
            share_cell(entry["warmStartShare"], own.runs(start="any"), entry["runs"]),
            spend_cell(entry["cost"], own.runs(sort="-cost")),
        ]
        for value, entry in entries.items()
        for own in [links.carrying({key: value})]
    ]
    table = Table([key.title(), "Runs", "Success", "Warm", "Cost"], rows, fold_after=ROWS_UNFOLDED)
    has_workspaces = has["workspaces"]
    # A run's cost is not all its main model's.
    unused = [None if has_workspaces else "Warm", "Cost" if key == "model" else None]
    subtitle = f"Run success rate{' and warm-start share' * has_workspaces}."
    return Card(f"by-{key}", title, subtitle, [without_columns(table, *unused)])


def _durations(entry: SurfaceUsage | RequesterUsage, links: Links) -> list[Cell]:
    href = links.runs(outcome="success")
    note = part_of(entry["durationRuns"], entry["succeeded"], "successes")
    return [figure(entry[key], duration, href, note) for key in ("p50Ms", "p95Ms")]


def surfaces_card(usage: Usage, links: Links) -> Card:
    entries = usage["bySurface"]
    rows: Rows = [
        [
            named(entry["surface"], {}, own.runs()),
            bar(entry["runs"], [entries[0]["runs"]], tone(entry["surface"]), own.runs()),
            figure(entry["succeeded"], number, own.runs(outcome="success")),
            *_durations(entry, own),
            spend_cell(entry["cost"], own.runs(sort="-cost")),
        ]
        for entry in entries
        for own in [links.carrying({"surface": entry["surface"]})]
    ]
    table = Table(["Surface", "Runs", "Succeeded", "Median", "95th", "Cost"], rows, stacks=True)
    return Card("by-surface", "Surfaces", "Durations are those of successes.", [table])


def requesters_card(usage: Usage, links: Links) -> Card:
    entries = usage["byRequester"]
    rows: Rows = [
        [
            named(entry["requester"], entry, own.runs()),
            bar(entry["runs"], [entries[0]["runs"]], "volume", own.runs()),
            figure(entry["succeeded"], number, own.runs(outcome="success")),
            figure(
                entry["wallMs"],
                duration,
                own.runs(),
                part_of(entry["runs"] - entry["runsWithoutDuration"], entry["runs"], "runs"),
            ),
            *_durations(entry, own),
            spend_cell(entry["cost"], own.runs(sort="-cost")),
        ]
        for entry in entries
        for own in [links.carrying({"requester": entry["requester"]})]
    ]
    headers = ["Requester", "Runs", "Succeeded", "Total time", "Median", "95th", "Cost"]
    table = Table(headers, rows, fold_after=ROWS_UNFOLDED, stacks=True)
    return Card("by-requester", "Requesters", "Durations are those of successes.", [table], True)
