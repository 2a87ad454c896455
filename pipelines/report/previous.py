"""The report's ``previous``: the tiles of the period before, and how they have changed."""

from dataclasses import dataclass

from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.report.aggregates import Aggregates
from pipelines.report.figures import total
from pipelines.report.scope import ONE_DAY
from pipelines.report.system import tiles
from pipelines.report.usage import usage_totals


@dataclass(frozen=True)
class _Record:
    """Something that a run may lack, and the figures that rest on it."""

    reason: str
    model: str
    column: str
    lacking: str | None
    figures: tuple[str, ...]
    tolerance: float = 0.1  # How far the two periods' shares of runs that lack it may differ.

    def share_lacking(self, aggregates: Aggregates) -> float | None:
        rows = aggregates.rows(self.model)
        without = [row for row in rows if row[self.column] == self.lacking]
        return total(without) / total(rows) if rows else None


_RECORDS = (
    _Record(
        "outcomesMissing",
        "cost_by_agent",
        "outcome",
        None,
        ("succeeded", "p50Ms", "p95Ms", "runSuccessRate"),
    ),
    _Record("setupsMissing", "setup_by_day", "workspace", None, ("lostAtSetup",)),
    # A run that never reached a model has no cost either, so this share moves by itself.
    _Record("costsMissing", "cost_by_agent", "priced", "none", ("dollars",), tolerance=1 / 3),
)


def previous_period(current: Aggregates, settings: Settings, report: Json) -> Json:
    scope = current.scope
    before = current.of(scope.period_before(current.clock))
    usage, shares = usage_totals(before), tiles(before, settings.report)
    now, then = headline_figures(report["usage"]), headline_figures(usage)
    change = {
        **{key: _growth(now[key], then[key]) for key in now},
        **{
            key: _difference(tile["ratio"], shares[key]["ratio"])
            for key, tile in report["system"]["tiles"].items()
        },
    }
    starts = [agent["first_finished_at"].date() for agent in current.chosen_agents]
    history_from, first_day = min(starts, default=None), before.scope.from_at.date()
    if history_from and history_from > first_day:
        withheld = dict.fromkeys(change, "beforeHistory")
    else:
        withheld = _recorded_unevenly(current, before)
    return {
        "range": {
            "from": str(first_day),
            "to": str(scope.from_at.date() - ONE_DAY),
            "days": len(scope.days),
            "until": iso(before.scope.until_at),
        },
        "isCutShort": before.scope.until_at < scope.from_at,
        "historyFrom": history_from and str(history_from),
        "usage": usage,
        "system": {"tiles": shares},
        "change": {**change, **dict.fromkeys(withheld)},
        "withheld": withheld,
    }


def _recorded_unevenly(current: Aggregates, before: Aggregates) -> dict[str, str]:
    """The figures whose change would be one of what was recorded, not of what happened."""
    return {
        figure: record.reason
        for record in _RECORDS
        if abs(_difference(*map(record.share_lacking, (current, before))) or 0) > record.tolerance
        for figure in record.figures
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
