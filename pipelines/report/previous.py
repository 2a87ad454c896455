"""The report's ``previous``: the tiles of the period before, and how they have changed."""

from typing import Annotated, Literal, TypedDict

from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.report.aggregates import Aggregates
from pipelines.report.figures import (
    WITHOUT_COST,
    WITHOUT_OUTCOME,
    WITHOUT_SETUP,
    Day,
    Instant,
    Ratio,
    Span,
    describe,
    difference,
)
from pipelines.report.scope import ONE_DAY
from pipelines.report.system import TILE_TITLES, TileKey, Tiles, tiles
from pipelines.report.usage import Usage, UsageTotals, usage_totals

Figure = Literal[
    "runs",
    "succeeded",
    "wallMs",
    "pullRequests",
    "p50Ms",
    "p95Ms",
    "dollars",
    "dollarsPerReview",
    "dollarsPerRun",
    TileKey,
]
WhyWithheld = Literal["beforeHistory", "outcomesMissing", "setupsMissing", "costsMissing"]
_OF_SUCCESSES: tuple[Figure, ...] = ("succeeded", "p50Ms", "p95Ms", "runSuccessRate")
# What a run may lack: the model that counts such runs, their share, how far that share may differ
# between the periods, and the figures that rest on it.
_MAY_BE_MISSING: dict[WhyWithheld, tuple[str, Ratio, float, tuple[Figure, ...]]] = {
    "outcomesMissing": ("cost_by_agent", WITHOUT_OUTCOME, 0.1, _OF_SUCCESSES),
    "setupsMissing": ("setup_by_day", WITHOUT_SETUP, 0.1, ("lostAtSetup",)),
    # A run that never reached a model has no cost either, so this share moves by itself.
    "costsMissing": ("cost_by_agent", WITHOUT_COST, 1 / 3, ("dollars",)),
}


class PreviousRange(Span):
    days: int
    until: Annotated[Instant, describe("The period's end. With `isCutShort`, it is earlier.")]


class PreviousSystem(TypedDict):
    tiles: Tiles


class Previous(TypedDict):
    """The period of the same length just before the range, or the month before a `month`."""

    range: PreviousRange
    isCutShort: Annotated[bool, describe("Shortened to match the elapsed part of the range.")]
    historyFrom: Annotated[Day | None, describe("The day of the chosen agents' first run.")]
    usage: UsageTotals
    system: PreviousSystem
    change: Annotated[
        dict[Figure, float | None],
        describe("The difference for a share, else the relative change."),
    ]
    withheld: Annotated[dict[Figure, WhyWithheld], describe("The changes that are null, and why.")]


def previous_period(current: Aggregates, settings: Settings, used: Usage, shown: Tiles) -> Previous:
    """Compare the headline figures and tiles with those of the period before."""
    scope = current.scope
    before = current.of(scope.period_before(current.clock))
    usage, shares = usage_totals(before), tiles(before, settings.report)
    now, then = headline_figures(used), headline_figures(usage)
    change = {key: _relative_change(now[key], then[key]) for key in now}
    change |= {key: difference(shown[key]["ratio"], shares[key]["ratio"]) for key in TILE_TITLES}
    starts = [scope.day_of(agent["first_finished_at"]) for agent in current.chosen_agents]
    history_from, first_day = min(starts, default=None), scope.day_of(before.scope.from_at)
    withheld: dict[Figure, WhyWithheld]
    if history_from and history_from > first_day:
        withheld = dict.fromkeys(change, "beforeHistory")
    else:
        withheld = _incomparable_figures(current, before)
    return {
        "range": {
            "from": str(first_day),
            "to": str(scope.days[0] - ONE_DAY),
            "days": (scope.days[0] - first_day).days,
            "until": iso(before.scope.until_at),
        },
        "isCutShort": before.scope.until_at < scope.from_at,
        "historyFrom": str(history_from) if history_from else None,
        "usage": usage,
        "system": {"tiles": shares},
        "change": {**change, **dict.fromkeys(withheld)},
        "withheld": withheld,
    }


def _incomparable_figures(current: Aggregates, before: Aggregates) -> dict[Figure, WhyWithheld]:
    """Find the figures whose change would only reflect a change in what was recorded."""
    withheld: dict[Figure, WhyWithheld] = {}
    for reason, (model, lacking, tolerance, figures) in _MAY_BE_MISSING.items():
        now, then = (lacking.of(period.rows(model))["ratio"] for period in (current, before))
        if abs(difference(now, then) or 0) > tolerance:
            withheld |= dict.fromkeys(figures, reason)
    return withheld


def headline_figures(usage: Usage | UsageTotals) -> dict[Figure, float | None]:
    """Return the figures that have a tile on the Usage tab."""
    return {
        **{key: usage[key] for key in ("runs", "succeeded", "wallMs", "pullRequests")},
        **{key: usage["duration"][key] for key in ("p50Ms", "p95Ms")},
        **{key: usage["cost"][key] for key in ("dollars", "dollarsPerReview", "dollarsPerRun")},
    }


def _relative_change(now: float | None, then: float | None) -> float | None:
    return None if now is None or not then else now / then - 1
