"""What a cold start costs, against the warm starts of the range or else the latest ones."""

from dataclasses import replace
from datetime import datetime, time

from pipelines.core.json import Json
from pipelines.core.vocabulary import COLD_START_WORKSPACES
from pipelines.report.aggregates import Aggregates
from pipelines.report.scope import ONE_DAY

WARM_DAYS = 7
_DAYS_WITH_ONE = """
    select distinct finished_on from scoped_runs where workspace = 'resident' order by finished_on
"""


def cold_start_cost(aggregates: Aggregates, by_workspace: list[Json]) -> Json:
    """The report's ``coldStartCost`` and ``coldStartBaseline``."""
    colds = [entry for entry in by_workspace if entry["workspace"] in COLD_START_WORKSPACES]
    warm = _baseline(aggregates) if colds else None

    def extra(cold: Json, key: str) -> int | None:
        if warm is None or warm[key] is None or cold[key] is None:
            return None
        return int(cold[key] - warm[key])

    costs = [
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


def _baseline(aggregates: Aggregates) -> Json | None:
    if own := _warm_starts(aggregates):
        return {**own, "isInRange": True}
    # When nothing starts warm, the cost of a cold start matters most.
    scope = aggregates.scope
    ever = aggregates.of(scope.history_until(aggregates.clock))
    days = [row["finished_on"] for row in ever.from_runs(_DAYS_WITH_ONE)]
    if not days:
        return None
    last = max((day for day in days if day < scope.days[0]), default=days[-1])
    first = min(day for day in days if day > last - WARM_DAYS * ONE_DAY)
    start, until = (datetime.combine(day, time()) for day in (first, last + ONE_DAY))
    latest = _warm_starts(aggregates.of(replace(scope, from_at=start, until_at=until)))
    return latest and {**latest, "isInRange": False}


def _warm_starts(aggregates: Aggregates) -> Json | None:
    days = aggregates.scope.days
    for row in aggregates.rows("timing_by_workspace"):
        if row["workspace"] == "resident":
            return {
                "from": str(days[0]),
                "to": str(days[-1]),
                "runs": row["runs"],
                "p50Ms": row["p50_ms"],
                "p50ReadyMs": row["p50_ready_ms"],
            }
    return None
