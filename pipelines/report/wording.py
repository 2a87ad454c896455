"""The report in words, the same in the terminal and on the pages."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from pipelines.core.text import counted
from pipelines.core.times import from_ms, parse_ms
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED
from pipelines.core.wording import dollars
from pipelines.core.wording import left_out as left_out
from pipelines.core.wording import part_of as part_of
from pipelines.core.wording import spend_caveat as spend_caveat
from pipelines.core.wording import state_counts as state_counts
from pipelines.report.scope import FILTERS
from pipelines.report.shapes.report import (
    FilterName,
    Filters,
    Has,
    LabelFilter,
    Report,
    UnknownFilter,
)
from pipelines.report.shapes.system import TileKey
from pipelines.report.shapes.usage import Cost, Spend, TokenKey
from pipelines.warehouse.snapshots import STALE_AFTER

TILE_TITLES: dict[TileKey, str] = {
    "runSuccessRate": "Run success rate",
    "warmStartShare": "Warm-start share",
    "lostAtSetup": "Lost at setup",
    "reviewsWithVerdict": "Reviews with a verdict",
}
TOKEN_TITLES: dict[TokenKey, str] = {
    "inputTokens": "Input",
    "outputTokens": "Output",
    "cacheReadTokens": "Cache read",
    "cacheWriteTokens": "Cache write",
}


def has_figures(report: Report) -> bool:
    """A review can outlive its run's point, so a range without runs may still have verdicts."""
    usage = report["usage"]
    return bool(usage["runs"] or any(usage["verdicts"].values()) or "withoutRun" in usage["cost"])


def runs_outside_notice(report: Report) -> str | None:
    """So that a week's figures do not pass for everything that was loaded."""
    agent, *others = report["filters"].values()
    if any(others) or report["labels"] or report["allTime"]["from"] >= report["range"]["from"]:
        return None
    ever = sum(one["runs"] for one in report["available"] if agent in (EVERY_AGENT, one["agent"]))
    outside = ever - report["usage"]["runs"]
    return f"This range leaves out {outside:,} of {counted(ever, 'run')}." if outside else None


def unknown_filter_notices(unknown: Iterable[UnknownFilter]) -> list[str]:
    return [
        f"No run has the {one['name']} {one['value']}."
        + f" Did you mean {' or '.join(one['suggestions'])}?" * bool(one["suggestions"])
        for one in unknown
    ]


def sampling_notice(report: Report) -> str | None:
    if report["maxSampleInterval"] == 1:
        return None
    return (
        f"Some rows are sampled, standing for up to {report['maxSampleInterval']:,} runs each,"
        " so these figures are estimates."
    )


def stale_notices(freshness: Mapping[str, Any], now: datetime) -> dict[str, str]:
    """By the key of each time that is too long ago. Old data must not look like good health."""
    return {
        key: f"The {what} is over {STALE_AFTER // timedelta(hours=1)} hours old."
        for key, what in (("refreshedAt", "last refresh"), ("newestRunAt", "newest run"))
        if freshness[key] and now - from_ms(parse_ms(freshness[key])) > STALE_AFTER
    }


def chosen_filters(report: Report) -> str:
    return filters_in_words(report["filters"], report["names"], labels=report["labels"])


def filters_in_words(
    filters: Filters,
    names: Mapping[str, str],
    keys: Iterable[FilterName] = FILTERS,
    labels: Iterable[LabelFilter] = (),
) -> str:
    words = [
        "all agents"
        if (key, value) == ("agent", EVERY_AGENT)
        else f"{key} {f'{names[value]} ({value})' if value in names else value}"
        for key in keys
        if (value := filters[key])
    ]
    either: dict[str, list[str]] = {}
    for one in labels:
        either.setdefault(one["name"], []).append(one["value"])
    return ", ".join([*words, *(f"{name} {' or '.join(v)}" for name, v in either.items())])


def other_agents(report: Report) -> str | None:
    """So that one agent's figures do not pass for the whole team's."""
    span, chosen = report["range"], report["filters"]["agent"]
    others = [
        entry
        for entry in report["available"]
        if chosen not in (EVERY_AGENT, entry["agent"])
        and entry["from"] <= span["to"]
        and entry["to"] >= span["from"]
    ]
    return f"This leaves out {counted(len(others), 'other agent')}." if others else None


def tiles_of(report: Report) -> list[TileKey]:
    return tiles_that_apply(report["has"])


def tiles_that_apply(has: Has) -> list[TileKey]:
    applies: dict[TileKey, bool] = {
        "warmStartShare": has["workspaces"],
        "lostAtSetup": has["workspaces"],
        "reviewsWithVerdict": has["verdicts"],
    }
    return [key for key in TILE_TITLES if applies.get(key, True)]


def is_recorded(values: Iterable[str]) -> bool:
    return any(value != NOT_RECORDED for value in values)


def total_caveat(cost: Cost) -> str:
    return spend_caveat(cost["unpricedTokens"], cost["unpricedRuns"], cost.get("withoutRun"))


def without_run_notice(spend: Spend) -> str | None:
    if not (no_run := spend.get("withoutRun")):
        return None
    cost = "unpriced" if no_run["dollars"] is None else dollars(no_run["dollars"])
    return (
        f"Spend with no run: {counted(no_run['tokens'], 'token')}, {cost}."
        " It is in the spend totals, and in no figure for each run."
    )
