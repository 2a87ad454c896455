"""What the spend bought: each run's dollars by what became of its pull request."""

from collections.abc import Iterable
from dataclasses import replace
from math import fsum
from typing import Annotated, TypedDict, TypeVar

from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.models.sql_files import model_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.figures import (
    Day,
    Instant,
    Named,
    Rows,
    describe,
    display_name,
    group_rows,
    total,
)
from pipelines.report.placing import FATES, UNKNOWN_REASONS, with_placing
from pipelines.report.scope import ReportedScope, Scope
from pipelines.report.spending.cents import split_cents
from pipelines.warehouse.connection import Readable, scalar

K = TypeVar("K")

LISTED = 10
MIN_PLACED_SHARE = 0.5  # With less, the cost of a change would say little about the spend.
_MERGED = f"""
    select count(*) from ({model_sql("spend", "pull_request_fates")}) as pulls
    where merged_at >= $start and merged_at < $until and not is_revert
        and repository = coalesce($repository, repository)
"""

ByFate = Annotated[dict[str, float], describe("Dollars, to the cent.", keys=FATES)]


class Unpriced(TypedDict):
    """What the dollars beside these keys leave out."""

    runsWithoutCost: int
    unpricedTokens: int


class MergedCost(Unpriced):
    """The pull requests merged in the range, without reverts. Runs of any day count."""

    withRuns: int
    priced: Annotated[int, describe("Those with a priced run, which the median and mean are of.")]
    dollars: float | None
    median: float | None
    mean: float | None


class LastingCost(Unpriced):
    """The range's placed spend, over the changes that lasted."""

    changes: Annotated[int, describe("Merged, not reverted, and with a priced run in the range.")]
    placedDollars: Annotated[float, describe("The spend of every fate but `unknown`.")]
    dollarsEach: float | None


class WorkCosts(TypedDict):
    mergedPullRequest: MergedCost
    lastingChange: LastingCost


class WorkGroup(WorkCosts, Named):
    value: str


class FatesOfDay(TypedDict):
    day: Day
    byFate: ByFate


class Costly(Unpriced):
    dollars: Annotated[float, describe("Spent in the range.")]
    runs: int


class CostlyPullRequest(Costly):
    repository: str
    number: int
    fate: str


class CostlyBranch(Costly):
    repository: str | None
    branch: str


class CostlySession(Costly):
    session: str


class Work(ReportedScope, WorkCosts, Unpriced):
    """What the spend bought. With under half of it placed, the costs of a change are null."""

    fromAt: Annotated[Instant, describe("The range's start.")]
    untilAt: Annotated[Instant, describe("The range's end, exclusive.")]
    dollars: Annotated[float, describe("The report's spend. `byFate` adds up to it.")]
    byFate: ByFate
    runsByFate: Annotated[dict[str, int], describe("Runs.", keys=FATES)]
    unpricedByFate: Annotated[
        dict[str, Unpriced],
        describe("Also for each reason of `unknown`.", keys=(*FATES, *UNKNOWN_REASONS)),
    ]
    byDay: list[FatesOfDay]
    placedShare: Annotated[float | None, describe("The share of the spend with a known fate.")]
    unknownBecause: Annotated[
        dict[str, float], describe("The dollars of `unknown`, by reason.", keys=UNKNOWN_REASONS)
    ]
    repositoriesToLoad: Annotated[
        list[str], describe("Those with the most spend that lacks its pull requests.")
    ]
    merged: Annotated[int, describe("Pull requests merged in the range, with or without runs.")]
    byTeam: list[WorkGroup]
    byRepository: list[WorkGroup]
    byModel: Annotated[list[WorkGroup], describe("By each run's main model.")]
    costliestPullRequests: list[CostlyPullRequest]
    costliestBranches: list[CostlyBranch]
    costliestSessions: list[CostlySession]


def work(snapshot: Readable, settings: Settings, scope: Scope) -> Work:
    """Split the scope's spend by fate, and work out what a merged and a lasting change cost."""
    in_range = Aggregates(snapshot, scope)
    history = scope.history_until(in_range.clock)
    history = replace(history, until_at=max(history.until_at, scope.until_at))
    query = with_placing(model_sql("analyses", "work", listed=LISTED))
    bounds = {"range_from": scope.from_at, "range_until": scope.until_at}
    rows = group_rows(Aggregates(snapshot, history).ask(query, "team", **bounds), "kind")
    no_run: Json = {"fate": "unknown", "name": "noRun", "runs_without_cost": 0}
    spent = rows["day"] + [r | no_run for r in in_range.without_run_by(grain="finished_on as day")]

    dollars = round(_sum(spent), 2)
    fates = group_rows(spent, "fate")
    reasons = group_rows(fates["unknown"], "name")
    known = [row for row in spent if row["fate"] != "unknown"]
    halves = {"placed": _sum(known), "unknown": _sum(fates["unknown"])}
    placed, unknown = split_cents(_sum(spent), halves).values()
    by_fate = _split(placed, known, "fate", FATES) | {"unknown": unknown}
    by_day = {fate: _split(by_fate[fate], fates[fate], "day", scope.days) for fate in FATES}
    dimensions = group_rows(rows["group"], "dimension")
    is_known = placed >= MIN_PLACED_SHARE * dollars

    def groups(dimension: str) -> list[WorkGroup]:
        values = group_rows(dimensions[dimension], "name")
        lasting = [row for row in dimensions[dimension] if row["figure"] == "lasting"]
        cents = _split(placed, lasting, "name", sorted(values))
        return [
            {
                "value": value,
                **display_name(value, settings),
                **_costs(values[value], cents[value], is_known),
            }
            for value in sorted(cents, key=lambda value: -cents[value])
        ]

    merged_in = {"start": scope.from_at, "until": scope.until_at, "repository": scope.repository}
    sessions = in_range.ask(model_sql("analyses", "costliest_sessions", listed=LISTED))
    return {
        **scope.as_json(),
        **_costs(dimensions["all"], placed, is_known),
        "fromAt": iso(scope.from_at),
        "untilAt": iso(scope.until_at),
        "dollars": dollars,
        **_unpriced(spent),
        "byFate": by_fate,
        "runsByFate": {fate: total(fates[fate]) for fate in FATES},
        "unpricedByFate": {fate: _unpriced(fates[fate]) for fate in FATES}
        | {reason: _unpriced(reasons[reason]) for reason in UNKNOWN_REASONS},
        "byDay": [
            {"day": str(day), "byFate": {fate: by_day[fate][day] for fate in FATES}}
            for day in scope.days
        ],
        "placedShare": placed / dollars if dollars else None,
        "unknownBecause": _split(unknown, fates["unknown"], "name", UNKNOWN_REASONS),
        "repositoriesToLoad": [r["repository"] for r in _costliest_first(rows["missing"])[:LISTED]],
        "merged": scalar(snapshot, _MERGED, merged_in),
        "byTeam": groups("team"),
        "byRepository": groups("repository"),
        "byModel": groups("model"),
        "costliestPullRequests": [
            {"repository": r["repository"], "number": r["number"], "fate": r["fate"], **_costly(r)}
            for r in _costliest_first(rows["pull"])
        ],
        "costliestBranches": [
            {"repository": row["repository"], "branch": row["name"], **_costly(row)}
            for row in _costliest_first(rows["branch"])
        ],
        "costliestSessions": [
            {"session": row["conversation_id"], **_costly(row)} for row in sessions
        ],
    }


def _sum(rows: Rows) -> float:
    return fsum(float(row["cost_usd"] or 0) for row in rows)


def _split(dollars: float, rows: Rows, column: str, keys: Iterable[K]) -> dict[K, float]:
    """Split ``dollars``, the rows' rounded sum, by a column. Each of ``keys`` has an entry."""
    groups = group_rows(rows, column)
    return split_cents(dollars, {key: _sum(groups[key]) for key in keys})


def _costliest_first(rows: Rows) -> Rows:
    """Sort by cost and then by name, since the rows of a union come in any order."""
    names = ("repository", "name", "number")
    return sorted(rows, key=lambda row: (-_sum([row]), *(row[name] or "" for name in names)))


def _costly(row: Json) -> Costly:
    return {"dollars": round(_sum([row]), 2), "runs": row["runs"], **_unpriced([row])}


def _unpriced(rows: Rows) -> Unpriced:
    tokens = int(total(rows, "unpriced_tokens"))
    return {"runsWithoutCost": total(rows, "runs_without_cost"), "unpricedTokens": tokens}


def _costs(rows: Rows, placed: float, is_known: bool) -> WorkCosts:
    """Read one group's two figures from its rows, of which either may be missing."""
    merged, lasting = (group_rows(rows, "figure")[name] for name in ("merged", "lasting"))
    priced, changes = total(merged, "priced_pulls"), total(lasting, "priced_pulls")
    return {
        "mergedPullRequest": {
            "withRuns": total(merged, "pulls"),
            "priced": priced,
            "dollars": round(_sum(merged), 2) if priced else None,
            "median": round(merged[0]["median_usd"], 6) if priced and is_known else None,
            "mean": round(_sum(merged) / priced, 6) if priced and is_known else None,
            **_unpriced(merged),
        },
        "lastingChange": {
            "changes": changes,
            "placedDollars": placed,
            "dollarsEach": round(_sum(lasting) / changes, 6) if changes and is_known else None,
            **_unpriced(lasting),
        },
    }
