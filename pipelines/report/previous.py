"""The report's ``previous``: the tiles of the period before, and how they have changed."""

from datetime import datetime

from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.report.aggregates import Aggregates
from pipelines.report.scope import ONE_DAY, Scope
from pipelines.report.system import tiles
from pipelines.report.usage import usage_totals
from pipelines.warehouse.connection import Connection


def previous_period(
    snapshot: Connection, scope: Scope, clock: datetime, settings: Settings, report: Json
) -> Json:
    before = scope.period_before(clock)
    aggregates = Aggregates(snapshot, before)
    usage, shares = usage_totals(aggregates), tiles(aggregates, settings.report)
    now, then = headline_figures(report["usage"]), headline_figures(usage)
    return {
        "range": {
            "from": str(before.from_at.date()),
            "to": str(scope.from_at.date() - ONE_DAY),
            "days": len(scope.days),
            "until": iso(before.until_at),
        },
        "isCutShort": before.until_at < scope.from_at,
        "usage": usage,
        "system": {"tiles": shares},
        "change": {
            **{key: _growth(now[key], then[key]) for key in now},
            **{
                key: _difference(tile["ratio"], shares[key]["ratio"])
                for key, tile in report["system"]["tiles"].items()
            },
        },
    }


def headline_figures(usage: Json) -> Json:
    """The figures that have a tile on the Usage tab."""
    return {
        **{key: usage[key] for key in ("runs", "succeeded", "wallMs", "pullRequests")},
        **{key: usage["duration"][key] for key in ("p50Ms", "p95Ms")},
        **{key: usage["cost"][key] for key in ("dollars", "dollarsPerReview", "dollarsPerRun")},
    }


def _growth(now: float | None, then: float | None) -> float | None:
    return None if now is None or not then else now / then - 1


def _difference(now: float | None, then: float | None) -> float | None:
    return None if now is None or then is None else now - then
