"""The report's ``previous``: the tiles of the period before, and how they have changed."""

from dataclasses import dataclass

from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.report.aggregates import Aggregates
from pipelines.report.ratios import WITHOUT_COST, WITHOUT_OUTCOME, WITHOUT_SETUP, Ratio
from pipelines.report.scope import ONE_DAY
from pipelines.report.shapes.previous import Figure, Previous, WhyWithheld
from pipelines.report.shapes.system import Tiles
from pipelines.report.shapes.usage import Usage, UsageTotals
from pipelines.report.system import tiles
from pipelines.report.usage import usage_totals
from pipelines.report.wording import TILE_TITLES


@dataclass(frozen=True)
class _Record:
    """Something that a run may lack, and the figures that rest on it."""

    reason: WhyWithheld
    model: str
    lacking: Ratio
    figures: tuple[Figure, ...]
    tolerance: float = 0.1  # How far the two periods' shares of runs that lack it may differ.

    def share_lacking(self, aggregates: Aggregates) -> float | None:
        return self.lacking.of(aggregates.rows(self.model))["ratio"]


_RECORDS = (
    _Record(
        "outcomesMissing",
        "cost_by_agent",
        WITHOUT_OUTCOME,
        ("succeeded", "p50Ms", "p95Ms", "runSuccessRate"),
    ),
    _Record("setupsMissing", "setup_by_day", WITHOUT_SETUP, ("lostAtSetup",)),
    # A run that never reached a model has no cost either, so this share moves by itself.
    _Record("costsMissing", "cost_by_agent", WITHOUT_COST, ("dollars",), tolerance=1 / 3),
)


def previous_period(current: Aggregates, settings: Settings, used: Usage, shown: Tiles) -> Previous:
    scope = current.scope
    before = current.of(scope.period_before(current.clock))
    usage, shares = usage_totals(before), tiles(before, settings.report)
    now, then = headline_figures(used), headline_figures(usage)
    change = {key: _growth(now[key], then[key]) for key in now}
    change |= {key: _difference(shown[key]["ratio"], shares[key]["ratio"]) for key in TILE_TITLES}
    starts = [scope.day_of(agent["first_finished_at"]) for agent in current.chosen_agents]
    history_from, first_day = min(starts, default=None), scope.day_of(before.scope.from_at)
    withheld: dict[Figure, WhyWithheld]
    if history_from and history_from > first_day:
        withheld = dict.fromkeys(change, "beforeHistory")
    else:
        withheld = _recorded_unevenly(current, before)
    return {
        "range": {
            "from": str(first_day),
            "to": str(scope.days[0] - ONE_DAY),
            "days": len(scope.days),
            "until": iso(before.scope.until_at),
        },
        "isCutShort": before.scope.until_at < scope.from_at,
        "historyFrom": str(history_from) if history_from else None,
        "usage": usage,
        "system": {"tiles": shares},
        "change": {**change, **dict.fromkeys(withheld)},
        "withheld": withheld,
    }


def _recorded_unevenly(current: Aggregates, before: Aggregates) -> dict[Figure, WhyWithheld]:
    """The figures whose change would be one of what was recorded, not of what happened."""
    return {
        figure: record.reason
        for record in _RECORDS
        if abs(_difference(*map(record.share_lacking, (current, before))) or 0) > record.tolerance
        for figure in record.figures
    }


def headline_figures(usage: Usage | UsageTotals) -> dict[Figure, float | None]:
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
