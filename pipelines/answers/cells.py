"""The cells, tiles and layouts that several pages share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

from pipelines.answers.charts import Formatter
from pipelines.answers.widgets import Card, Cell, Change, Choices, Table, Tile
from pipelines.core.vocabulary import NOT_RECORDED, OUTCOMES, SURFACES, WORKSPACES
from pipelines.core.wording import coverage_note, dollars, duration, number, percent, spend_caveat
from pipelines.report.cost import Spend, TokenKey
from pipelines.report.figures import Named, Share
from pipelines.report.previous import Figure, WhyWithheld, headline_figures
from pipelines.report.run_list import Order
from pipelines.report.shapes.report import Report

ROWS_UNFOLDED = 8
SERIES_COLOURS = 12
_COLOURED = {*OUTCOMES, *SURFACES, *WORKSPACES}
_NOT_COMPARED: dict[WhyWithheld, str] = {
    "beforeHistory": "too little history",
    "outcomesMissing": "outcomes are missing in one period",
    "setupsMissing": "setups are missing in one period",
    "costsMissing": "costs are missing in one period",
}
# Each headline figure's title, its format, and what a rise means.
_HEADLINES: dict[Figure, tuple[str, Formatter, str]] = {
    "runs": ("Runs", number, "neutral"),
    "succeeded": ("Succeeded", number, "neutral"),
    "p50Ms": ("Median duration", duration, "worse"),
    "p95Ms": ("95th percentile", duration, "worse"),
    "pullRequests": ("Pull requests", number, "neutral"),
    "wallMs": ("Total time", duration, "neutral"),
    "dollars": ("Cost", dollars, "neutral"),
    "dollarsPerReview": ("Cost of a review", dollars, "worse"),
    "dollarsPerRun": ("Cost of a run", dollars, "worse"),
}
TOKEN_TITLES: dict[TokenKey, str] = {
    "inputTokens": "Input",
    "outputTokens": "Output",
    "cacheReadTokens": "Cache read",
    "cacheWriteTokens": "Cache write",
}


def colour_class(value: str | None) -> str:
    """Return the CSS colour name for an outcome, a surface or a workspace."""
    if value in (None, NOT_RECORDED):
        return "unknown"
    return value if value in _COLOURED else "volume"  # A custom value has no colour.


def series_tone(index: int) -> str:
    return f"series-{index % SERIES_COLOURS + 1}"


def dimension_entries(report: Report) -> dict[str, Mapping[str, Any]]:
    """Map each dimension that the report lists to its entries, by value."""
    usage = report["usage"]
    return {
        "repository": {entry["repository"]: entry for entry in usage["byRepository"]},
        "model": {entry["model"]: entry for entry in usage["byModel"]},
        "surface": {entry["surface"]: entry for entry in usage["bySurface"]},
        "requester": {entry["requester"]: entry for entry in usage["byRequester"]},
    }


def is_recorded(values: Iterable[str]) -> bool:
    return any(value != NOT_RECORDED for value in values)


def cache_header(entries: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the header of the cache hit rate, or nothing if no entry has a rate."""
    return ["Cache hits"] * any(entry["cacheHitRate"] is not None for entry in entries)


def out_of(share: Share) -> str:
    return f"{number(share['good'])} of {number(share['total'])}"


def figure_cell(
    value: float | None, show: Formatter, href: str | None = None, note: str = ""
) -> Cell:
    """Build a sortable cell for a number. ``note`` says if it covers only part of the data."""
    return Cell(show(value), href if value else None, None if value is None else note, rank=value)


def share_cell(share: Share, href: str | None, runs: int) -> Cell:
    return figure_cell(share["ratio"], percent, href, coverage_note(share["total"], runs, "runs"))


def spend_cell(entry: Spend, href: str | None = None) -> Cell:
    spent, unpriced_runs = entry["dollars"], entry.get("runsWithoutCost", 0)
    caveat = spend_caveat(entry["unpricedTokens"], unpriced_runs, entry.get("withoutRun"))
    return Cell(dollars(spent), href if spent else None, caveat, rank=spent)


def name_cell(value: str, entry: Named, href: str | None) -> Cell:
    text = entry.get("name") or value
    return Cell(text, href, note=value if "name" in entry else None, rank=text.lower())


def bar_cell(value: float, max_value: float, colour: str, href: str | None = None) -> Cell:
    share, room = value / (max_value or 1), len(number(max_value))
    return replace(figure_cell(value, number, href), tone=colour, share=share, room=room)


def bars_table(
    headers: list[str], counts: list[tuple[Cell, int, str]], max_value: int = 0, **options: Any
) -> Table:
    """Build a table with a bar for each (name, count, colour). A bar has its name's link."""
    max_value = max([max_value, *(count for _, count, _ in counts)])
    rows = [[name, bar_cell(count, max_value, colour, name.href)] for name, count, colour in counts]
    return Table(headers, rows, **options)


def headline_tile(report: Report, key: Figure, detail: str, href: str | None) -> Tile:
    title, show, rise_means = _HEADLINES[key]
    value = show(headline_figures(report["usage"])[key])
    return Tile(
        key,
        title,
        value,
        detail,
        href,
        change_since_previous(report, key, rise_means, is_share=False),
    )


def change_since_previous(
    report: Report, key: Figure, rise_means: str, *, is_share: bool
) -> Change:
    """Describe the change from the previous period: in points for a share, else in percent."""
    if reason := report["previous"]["withheld"].get(key):
        return Change(f"not compared: {_NOT_COMPARED[reason]}")
    amount = report["previous"]["change"][key]
    if amount is None:
        return Change("nothing to compare with")
    size = f"{abs(amount) * 100:,.1f}"
    if size == "0.0":
        return Change("no change")
    text = f"{size} points" if is_share else f"{size}%"
    direction: Literal["up", "down"] = "up" if amount > 0 else "down"
    if rise_means == "neutral":
        return Change(text, direction)
    return Change(
        text, direction, "better" if (amount > 0) == (rise_means == "better") else "worse"
    )


def with_sorting(
    table: Table, columns: Mapping[str, str], order: Order, href: Callable[[Order], str | None]
) -> Table:
    """Make the headers in ``columns`` sort. Text first sorts ascending, numbers descending."""
    sorting = {}
    for index, header in enumerate(table.headers):
        if (column := columns.get(header)) == order.column:
            direction = "descending" if order.is_descending else "ascending"
            sorting[header] = (href(Order(order.column, not order.is_descending)), direction)
        elif column:
            sorting[header] = (href(Order(column, index >= table.text_columns)), "")
    return replace(table, sorting=sorting)


def page_choices(
    page: int,
    pages: int,
    href: Callable[[int], str | None],
    previous: str = "Newer",
    following: str = "Older",
) -> list[Choices]:
    options = [
        (f"← {previous}", href(page - 1) if page > 1 else None, False),
        (f"Page {page:,} of {pages:,}", None, True),
        (f"{following} →", href(page + 1) if page < pages else None, False),
    ]
    return [Choices("Pages", options)] if pages > 1 else []


def truncation_caption(shown: int, total: int, which: str = "first") -> str | None:
    """The caption of a table that is cut short."""
    return f"The {which} {shown:,} of {total:,}." if total > shown else None


def fill_card_rows(cards: list[Card]) -> list[Card]:
    """Widen the last narrow card if it has no partner, since narrow cards come in pairs."""
    narrow = [card for card in cards if not card.is_wide]
    odd = narrow[-1] if len(narrow) % 2 else None
    return [replace(card, is_wide=True) if card is odd else card for card in cards]
