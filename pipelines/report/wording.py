"""The report in words, the same in the terminal and on the pages."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from pipelines.core.settings import ReasonClass
from pipelines.core.text import counted
from pipelines.core.times import from_ms, parse_ms
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED

# A release had the general wording here too.
from pipelines.core.wording import NO_DATA as NO_DATA
from pipelines.core.wording import VERDICT_TITLES as VERDICT_TITLES
from pipelines.core.wording import dollars as dollars
from pipelines.core.wording import duration as duration
from pipelines.core.wording import label as label
from pipelines.core.wording import moment as moment
from pipelines.core.wording import number as number
from pipelines.core.wording import percent as percent
from pipelines.report.scope import FILTERS
from pipelines.report.shapes.breakdown import BreakdownRow
from pipelines.report.shapes.common import Share
from pipelines.report.shapes.quality import Quality
from pipelines.report.shapes.report import (
    FilterName,
    Filters,
    Has,
    LabelFilter,
    PullRequests,
    Report,
)
from pipelines.report.shapes.system import System, TileKey
from pipelines.report.shapes.usage import CostWithBases, TokenKey
from pipelines.warehouse.snapshots import STALE_AFTER

TILE_TITLES: dict[TileKey, str] = {
    "runSuccessRate": "Run success rate",
    "warmStartShare": "Warm-start share",
    "lostAtSetup": "Lost at setup",
    "reviewsWithVerdict": "Reviews with a verdict",
}
CLASS_TITLES: dict[ReasonClass, str] = {
    "defect": "Defect",
    "failure": "Failure",
    "design": "By design",
}
TOKEN_TITLES: dict[TokenKey, str] = {
    "inputTokens": "Input",
    "outputTokens": "Output",
    "cacheReadTokens": "Cache read",
    "cacheWriteTokens": "Cache write",
}
REVERTS_NOTE = (
    "A revert is a rare and partial sign of a miss: most faults are mended by a later change,"
    " and some reverts are no fault of the review."
)
FAILED_WRITES_NOTE = "A row that is dropped after the store accepted it cannot be seen."


def has_figures(report: Report) -> bool:
    """A review can outlive its run's point, so a range without runs may still have verdicts."""
    return bool(report["usage"]["runs"] or any(report["usage"]["verdicts"].values()))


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


def row_name(row: BreakdownRow) -> str:
    if others := row.get("otherValues"):
        return f"The other {others:,}"
    return row.get("name", row["value"])


def cold_start_notice(system: System) -> str | None:
    """Says so when a cold start is not measured against the range's own warm starts."""
    warm = system["coldStartBaseline"]
    if not system["coldStartCost"] or (warm and warm["isInRange"]):
        return None
    if not warm:
        return "No run with these filters ever had a warm start to measure against."
    days = (
        f"on {warm['to']}" if warm["from"] == warm["to"] else f"from {warm['from']} to {warm['to']}"
    )
    return (
        "This range has no warm start, so cold starts are measured against the latest ones:"
        f" {counted(warm['runs'], 'warm start')} {days}."
    )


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


def cost_notice(cost: CostWithBases) -> str | None:
    """Where the dollars come from."""
    sources = {
        "stated": "stated by the agents",
        "setting": "from your prices",
        "list": "from the bundled price list",
    }
    parts = [f"{dollars(v)} {sources[key]}" for key, v in cost["byBasis"].items() if v is not None]
    if not parts:
        return None
    return f"Of the cost: {', '.join(parts)}. It is no bill: Claude Code too states list prices."


def left_out(count: int, noun: str) -> str:
    return f"leaves out {counted(count, noun)} with no cost" if count else ""


def pull_request_counts(counts: PullRequests) -> str:
    return (
        f"{counts['opened']:,} opened, {counts['merged']:,} merged and {counts['closedUnmerged']:,}"
        f" closed unmerged in this range, of {counts['loaded']:,} loaded"
        f" ({counts['loadedMerged']:,} merged)."
    )


def quality_tiles(quality: Quality) -> list[tuple[str, Share]]:
    return [
        ("Reviewed before the merge", quality["coverage"]),
        ("Reviewed at the merged commit", quality["reviewedAtMergedHead"]),
        ("Merged against the verdict", quality["overridden"]),
    ]


def reverts_by_verdict(quality: Quality) -> list[tuple[str, str, Share]]:
    """Each verdict, its title and its tile. Few reviewers only comment."""
    tiles = quality["revertedAfter"]
    rows = [
        ("approved", "Approved", tiles["approved"]),
        ("changes_requested", "Changes requested", tiles["changes_requested"]),
        ("commented", "Commented", tiles["commented"]),
        ("unreviewed", "Not reviewed", tiles["unreviewed"]),
    ]
    return [row for row in rows if row[0] != "commented" or row[2]["total"]]
