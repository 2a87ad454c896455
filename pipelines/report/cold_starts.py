"""What a cold start costs, against the warm starts of the range or else the latest ones."""

from typing import Literal

from pipelines.core.json import Json
from pipelines.core.vocabulary import COLD_START_WORKSPACES
from pipelines.report.aggregates import Aggregates
from pipelines.report.figures import ranked, total
from pipelines.report.scope import ONE_DAY
from pipelines.report.shapes.system import (
    ColdStartCost,
    ColdStarts,
    Timing,
    WarmStarts,
    WorkspaceTiming,
)

WARM_DAYS = 7
FEWEST_STARTS = 20  # The median of fewer is mostly chance.
_WARM_BY_DAY = """
    select finished_on as day, sum(weight)::bigint as runs from model
    where workspace = 'resident' and wall_ms is not null group by finished_on order by 1
"""


def timings(aggregates: Aggregates) -> list[WorkspaceTiming]:
    """The report's ``byWorkspace``."""
    workspaces = ranked(aggregates.rows("timing_by_workspace"), "workspace")
    return [{"workspace": workspace, **_timing(row)} for workspace, (row,) in workspaces.items()]


def cold_start_cost(aggregates: Aggregates, by_workspace: list[WorkspaceTiming]) -> ColdStarts:
    """The report's ``coldStartCost`` and ``coldStartBaseline``."""
    colds = [entry for entry in by_workspace if entry["workspace"] in COLD_START_WORKSPACES]
    warm = _baseline(aggregates) if colds else None

    def extra(cold: Timing, key: Literal["p50Ms", "p50ReadyMs"]) -> int | None:
        slow, usual = cold[key], warm[key] if warm else None
        return None if slow is None or usual is None else slow - usual

    costs: list[ColdStartCost] = [
        {
            "workspace": cold["workspace"],
            "runs": cold["runs"],
            "extraMs": (each := extra(cold, "p50Ms")),
            "extraReadyMs": extra(cold, "p50ReadyMs"),
            "totalExtraMs": each and each * cold["runs"],
        }
        for cold in colds
    ]
    return {"coldStartCost": costs, "coldStartBaseline": warm}


def _baseline(aggregates: Aggregates) -> WarmStarts | None:
    own = _warm_starts(aggregates, is_in_range=True)
    if own and own["runs"] >= FEWEST_STARTS:
        return own
    # When little starts warm, the cost of a cold start matters most.
    scope = aggregates.scope
    rows = aggregates.of(scope.history_until(aggregates.clock)).rows("scoped_runs", _WARM_BY_DAY)
    if not (days := [row["day"] for row in rows]):
        return own
    last = max((day for day in days if day <= scope.days[-1]), default=days[-1])
    first = min(day for day in days if day > last - WARM_DAYS * ONE_DAY)
    for earlier in (day for day in reversed(days) if day <= first):
        if total([row for row in rows if earlier <= row["day"] <= last]) >= FEWEST_STARTS:
            first, own = earlier, None
            break
    return own or _warm_starts(aggregates.of(scope.over(first, last)), is_in_range=False)


def _warm_starts(aggregates: Aggregates, *, is_in_range: bool) -> WarmStarts | None:
    for row in aggregates.rows("timing_by_workspace"):
        if row["workspace"] == "resident":
            return {**aggregates.scope.span, **_timing(row), "isInRange": is_in_range}
    return None


def _timing(row: Json) -> Timing:
    return {"runs": row["runs"], "p50Ms": row["p50_ms"], "p50ReadyMs": row["p50_ready_ms"]}
