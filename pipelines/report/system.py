"""The report's ``system``: whether the platform is healthy, and why not."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.core.settings import ReasonClass, ReportSettings, Settings
from pipelines.core.text import normalise_name
from pipelines.core.vocabulary import (
    BY_DESIGN_REASONS,
    COLD_START_WORKSPACES,
    EVERY_AGENT,
    LOST_REASONS,
    NOT_RECORDED,
)
from pipelines.report.aggregates import Aggregates
from pipelines.report.cost import review_totals
from pipelines.report.data_quality import FailedWrites, failed_writes
from pipelines.report.figures import (
    LOST_AT_SETUP,
    SUCCESS_RATE,
    Day,
    Hour,
    Rows,
    Share,
    Span,
    describe,
    difference,
    group_and_rank,
    group_rows,
    row_as,
    runs_by,
    share,
    total,
    warm_start_share,
)
from pipelines.report.scope import ONE_DAY
from pipelines.report.usage import daily_runs, hourly_runs

TileKey = Literal["runSuccessRate", "warmStartShare", "lostAtSetup", "reviewsWithVerdict"]

TILE_TITLES: dict[TileKey, str] = {
    "runSuccessRate": "Run success rate",
    "warmStartShare": "Warm-start share",
    "lostAtSetup": "Lost at setup",
    "reviewsWithVerdict": "Reviews with a verdict",
}
WARM_DAYS = 7
MIN_WARM_STARTS = 20  # The median of fewer is mostly chance.
_WARM_BY_DAY = """
    select finished_on as day, sum(weight)::bigint as runs from model
    where workspace = 'resident' and wall_ms is not null group by finished_on order by 1
"""


class RunFeatures(TypedDict):
    """Whether the selected agents have workspaces and verdicts, over their whole history."""

    workspaces: bool
    verdicts: bool


class Tiles(TypedDict):
    runSuccessRate: Annotated[
        Share, describe("Successes over runs with an outcome, except `cancellation`.")
    ]
    warmStartShare: Annotated[Share, describe("Warm starts over warm and cold starts.")]
    lostAtSetup: Annotated[Share, describe("Runs that got no workspace, of all runs.")]
    reviewsWithVerdict: Annotated[Share, describe("Reviews over runs. It can exceed 1.")]


class Health(TypedDict):
    byWorkspace: Annotated[dict[str, int], describe("Runs by workspace.")]
    warmStartShare: Share
    runSuccessRate: Share


class SystemDay(Health):
    day: Day


class SystemHour(Health):
    at: Hour


SetupReason = TypedDict("SetupReason", {"reason": str, "class": ReasonClass, "runs": int})


class ErrorType(TypedDict):
    errorType: str
    runs: int


class Timing(TypedDict):
    runs: int
    p50Ms: Annotated[int | None, describe("The median duration, over all outcomes.")]
    p50ReadyMs: Annotated[int | None, describe("The median time to get ready.")]


class WorkspaceTiming(Timing):
    workspace: str


class ColdStartCost(TypedDict):
    """A cold start's two medians, minus those of `coldStartBaseline`."""

    workspace: str
    runs: int
    extraMs: int | None
    extraReadyMs: int | None
    totalExtraMs: Annotated[int | None, describe("`extraMs` times `runs`.")]


class WarmStarts(Span, Timing):
    """The warm starts of the range or, when it has under 20, the latest ones."""

    isInRange: bool


class System(TypedDict):
    tiles: Tiles
    unclassified: Annotated[int, describe("Errors of unknown cause.")]
    outcomeNotRecorded: int
    firstFullyRecordedDay: Annotated[
        Day | None, describe("From then on, every run has an outcome.")
    ]
    outcomes: Annotated[dict[str, int], describe("Runs by outcome.")]
    byDay: list[SystemDay]
    byHour: NotRequired[Annotated[list[SystemHour], describe("With `interval=hour`.")]]
    setupReasons: Annotated[
        list[SetupReason], describe("Why runs got a cold start, or no workspace.")
    ]
    errorTypes: list[ErrorType]
    byWorkspace: list[WorkspaceTiming]
    coldStartCost: list[ColdStartCost]
    coldStartBaseline: WarmStarts | None
    failedWrites: FailedWrites | None


def run_features(aggregates: Aggregates, settings: Settings) -> RunFeatures:
    """Find the selected agents' features over all history, so that a quiet week hides nothing."""
    chosen, reviewers = (
        aggregates.chosen_agents,
        set(map(normalise_name, settings.runs.review_agents)),
    )
    may_review = any(
        a["has_reviews"] or (a["has_workspaces"] and a["agent"] in reviewers) for a in chosen
    )
    return {
        "workspaces": any(agent["has_workspaces"] for agent in chosen),
        "verdicts": may_review or bool(review_totals(aggregates)),
    }


def tiles_that_apply(has: RunFeatures) -> list[TileKey]:
    """List the tiles that make sense for runs with these features."""
    needs = dict.fromkeys(("warmStartShare", "lostAtSetup"), has["workspaces"])
    needs["reviewsWithVerdict"] = has["verdicts"]
    return [key for key in TILE_TITLES if needs.get(key, True)]


def tiles(aggregates: Aggregates, report_settings: ReportSettings) -> Tiles:
    """Compute the four headline shares of the System tab."""
    setups, reviewable = aggregates.rows("setup_by_day"), aggregates.rows("cost_by_agent")
    if aggregates.scope.agent == EVERY_AGENT:  # Agents that never give a verdict are left out.
        reviewers = {agent["agent"] for agent in aggregates.agents if agent["has_reviews"]}
        reviewable = [row for row in reviewable if row["agent"] in reviewers]
    return {
        "runSuccessRate": SUCCESS_RATE.of(daily_runs(aggregates)),
        "warmStartShare": warm_start_share(report_settings).of(setups),
        "lostAtSetup": LOST_AT_SETUP.of(setups),
        "reviewsWithVerdict": share(total(review_totals(aggregates), "reviews"), total(reviewable)),
    }


def system(aggregates: Aggregates, report_settings: ReportSettings) -> System:
    """Build the report's ``system`` section."""
    runs, setups = daily_runs(aggregates), aggregates.rows("setup_by_day")
    runs_of_day, setups_of_day = group_rows(runs, "day"), group_rows(setups, "day")
    outcomes, days = runs_by(runs, "outcome"), aggregates.scope.days
    error_types = runs_by([row for row in setups if row["error_type"]], "error_type")
    reasons = runs_by([row for row in setups if row["setup_reason"]], "setup_reason")
    after_gaps = [row["day"] + ONE_DAY for row in runs if row["outcome"] is None]
    recorded_from = max(after_gaps, default=days[0])
    timings = _timings_by_workspace(aggregates)
    colds = [workspace for workspace in timings if workspace in COLD_START_WORKSPACES]
    warm = _warm_baseline(aggregates) if colds else None

    def health(runs: Rows, setups: Rows) -> Health:
        return {
            "byWorkspace": runs_by(setups, "workspace"),
            "warmStartShare": warm_start_share(report_settings).of(setups),
            "runSuccessRate": SUCCESS_RATE.of(runs),
        }

    section: System = {
        "tiles": tiles(aggregates, report_settings),
        "unclassified": error_types.get("unclassified", 0),
        "outcomeNotRecorded": outcomes.get(NOT_RECORDED, 0),
        "firstFullyRecordedDay": str(recorded_from) if recorded_from in days else None,
        "outcomes": outcomes,
        "byDay": [{"day": str(d), **health(runs_of_day[d], setups_of_day[d])} for d in days],
        "setupReasons": [
            {"reason": reason, "class": _reason_class(reason, report_settings), "runs": count}
            for reason, count in reasons.items()
        ],
        "errorTypes": [{"errorType": name, "runs": count} for name, count in error_types.items()],
        "byWorkspace": [{"workspace": name, **timing} for name, timing in timings.items()],
        "coldStartCost": [_cold_start_cost(name, timings[name], warm) for name in colds],
        "coldStartBaseline": warm,
        "failedWrites": failed_writes(aggregates.snapshot),
    }
    if aggregates.scope.is_hourly:
        hours = hourly_runs(aggregates)
        section["byHour"] = [{"at": at, **health(rows, rows)} for at, rows in hours.items()]
    return section


def _reason_class(reason: str, report_settings: ReportSettings) -> ReasonClass:
    """Classify a setup reason as design, defect or failure. The settings can override it."""
    usual: ReasonClass = "design" if reason in BY_DESIGN_REASONS else "defect"
    return report_settings.reason_class.get(reason, "failure" if reason in LOST_REASONS else usual)


def _timings_by_workspace(aggregates: Aggregates) -> dict[str, Timing]:
    workspaces = group_and_rank(aggregates.rows("timing_by_workspace"), "workspace").items()
    return {n: row_as(Timing, row, "runs", "p50_ms", "p50_ready_ms") for n, (row,) in workspaces}


def _cold_start_cost(workspace: str, cold: Timing, warm: Timing | None) -> ColdStartCost:
    extra = difference(cold["p50Ms"], warm["p50Ms"]) if warm else None
    return {
        "workspace": workspace,
        "runs": cold["runs"],
        "extraMs": extra,
        "extraReadyMs": difference(cold["p50ReadyMs"], warm["p50ReadyMs"]) if warm else None,
        "totalExtraMs": extra and extra * cold["runs"],
    }


def _warm_baseline(aggregates: Aggregates) -> WarmStarts | None:
    """Time the range's warm starts or, if it has too few, the latest warm starts in history."""
    in_range = _warm_starts(aggregates, is_in_range=True)
    if in_range and in_range["runs"] >= MIN_WARM_STARTS:
        return in_range
    # When few runs start warm, the cost of a cold start matters most.
    scope = aggregates.scope
    rows = aggregates.all_time().rows("scoped_runs", _WARM_BY_DAY)
    if not (days := [row["day"] for row in rows]):
        return in_range
    last = max((day for day in days if day <= scope.days[-1]), default=days[-1])
    first = min(day for day in days if day > last - WARM_DAYS * ONE_DAY)
    for earlier in (day for day in reversed(days) if day <= first):
        if total([row for row in rows if earlier <= row["day"] <= last]) >= MIN_WARM_STARTS:
            first, in_range = earlier, None
            break
    return in_range or _warm_starts(aggregates.of(scope.over(first, last)), is_in_range=False)


def _warm_starts(aggregates: Aggregates, *, is_in_range: bool) -> WarmStarts | None:
    warm = _timings_by_workspace(aggregates).get("resident")
    return {**aggregates.scope.span, **warm, "isInRange": is_in_range} if warm else None
