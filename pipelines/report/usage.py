"""The report's ``usage``: how much the agents are used, by whom, and what comes of it."""

import math
from datetime import timedelta
from typing import Annotated, Any, NotRequired, TypedDict

from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.vocabulary import REVIEW_VERDICTS, SEVERITIES
from pipelines.core.zones import local_iso
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import WHOLE, Aggregates
from pipelines.report.cost import (
    REVIEWS_BY_AGENT,
    Cost,
    CostWithBases,
    ModelSpend,
    Spend,
    cost,
    dollars,
    dollars_by_basis,
    review_totals,
    spend,
    spend_by_model,
)
from pipelines.report.figures import (
    SUCCESS_RATE,
    Day,
    Hour,
    Named,
    Quantiles,
    Rows,
    Share,
    describe,
    display_name,
    group_and_rank,
    group_rows,
    quantiles,
    row_as,
    runs_by,
    stated_total,
    total,
    warm_start_share,
)

WallMs = Annotated[int | None, describe("The durations of all its runs, added up.")]
ONE_HOUR = timedelta(hours=1)

# There can be a million pull requests, so they are counted where they are.
_BY_REVIEW_COUNT = """
    select reviews, count(*) as pull_requests from model
    where pull_request is not null
    group by reviews
    order by reviews
"""
# Days times requesters is too many rows to fetch.
_BY_DAY = """
    select day, surface, outcome, sum(runs) as runs, sum(wall_ms) as wall_ms,
        max(max_weight) as max_weight
    from model
    group by day, surface, outcome
"""
# The dimensions that have an aggregate of their durations. The others have a warm-start share.
_TIMED = ("requester", "surface")
# What `usage` asks of each model, the slowest first.
QUERIES = {
    **dict.fromkeys(("spend_by_model", "totals_by_dimension", "queue_time"), WHOLE),
    "reviews_by_pull_request": _BY_REVIEW_COUNT,
    "runs_by_day": _BY_DAY,
    **dict.fromkeys(("duration_overall", "duration_by_requester", "duration_by_surface"), WHOLE),
    "cost_by_agent": WHOLE,
    "scoped_reviews": REVIEWS_BY_AGENT,
    "duration_histogram": "select minute, runs from model order by minute",
}


class Duration(Quantiles):
    runs: Annotated[int, describe("The successes that have a duration.")]


class _Counts(TypedDict):
    runs: int
    succeeded: int
    wallMs: WallMs
    duration: Duration
    pullRequests: Annotated[int, describe("Those that had a review.")]
    verdicts: Annotated[dict[str, int], describe("Reviews by verdict.", keys=REVIEW_VERDICTS)]
    findings: Annotated[dict[str, int], describe("By severity.", keys=("total", *SEVERITIES))]


class UsageTotals(_Counts):
    cost: Cost


class _Period(TypedDict):
    runs: int
    bySurface: Annotated[dict[str, int], describe("Runs by surface.")]


class UsageDay(_Period):
    day: Day


class UsageHour(_Period):
    at: Hour
    dollars: float | None


class Stage(TypedDict):
    p50Ms: int | None
    p95Ms: int | None


class Queue(TypedDict):
    """Of the runs that say when they were asked for, whatever their outcome."""

    runs: int
    queued: Annotated[Stage, describe("From the request to the start.")]
    worked: Annotated[Stage, describe("From the start to the finish.")]


class Times(Named, Quantiles):
    runs: int
    succeeded: int
    wallMs: WallMs
    runsWithoutDuration: Annotated[int, describe("Of any outcome. `wallMs` leaves them out.")]
    durationRuns: Annotated[int, describe("The successes that have a duration.")]
    cost: Spend


class RequesterUsage(Times):
    requester: str


class SurfaceUsage(Times):
    surface: str


class Rates(Named):
    runs: int
    runSuccessRate: Share
    warmStartShare: Share
    cost: Spend


class RepositoryUsage(Rates):
    repository: str


class ModelUsage(Rates):
    model: Annotated[str, describe("The main model, under which a run counts wholly.")]


class HistogramBar(TypedDict):
    minute: Annotated[int, describe("A duration in whole minutes; 30 holds anything longer.")]
    runs: int


class ReviewCount(TypedDict):
    reviews: int
    pullRequests: Annotated[int, describe("Those that had this many reviews.")]


class _Hours(TypedDict):
    byHour: NotRequired[Annotated[list[UsageHour], describe("With `interval=hour`.")]]


class Usage(_Counts, _Hours):
    cost: CostWithBases
    spendByModel: list[ModelSpend]
    byDay: list[UsageDay]
    queue: Queue
    byRequester: list[RequesterUsage]
    bySurface: list[SurfaceUsage]
    byRepository: list[RepositoryUsage]
    byModel: list[ModelUsage]
    histogram: list[HistogramBar]
    reviewsPerPullRequest: Annotated[list[ReviewCount] | None, describe("Null with sampled rows.")]


def totals_by(aggregates: Aggregates, dimension: str) -> Rows:
    """The runs and spend of each value, with the spend that has no run. An agent's are by day."""
    rows = [row for row in aggregates.rows("totals_by_dimension") if row[dimension] is not None]
    # Runs count under their main model, and spend with no run has none.
    return rows if dimension == "model" else rows + aggregates.without_run


def daily_runs(aggregates: Aggregates) -> Rows:
    """Runs by day, surface and outcome."""
    return aggregates.rows("runs_by_day", _BY_DAY)


def hourly_runs(aggregates: Aggregates) -> dict[str, Rows]:
    """For every hour of the range, by its local start."""
    scope, hours = aggregates.scope, group_rows(aggregates.rows("runs_by_hour"), "hour_number")
    numbers = range(math.ceil((scope.until_at - scope.from_at) / ONE_HOUR))
    return {local_iso(scope.from_at + n * ONE_HOUR, scope.time_zone): hours[n] for n in numbers}


def max_sample_interval(aggregates: Aggregates) -> int:
    rows = daily_runs(aggregates) + review_totals(aggregates)
    return max((row["max_weight"] for row in rows), default=1)


def usage_totals(aggregates: Aggregates) -> UsageTotals:
    runs, reviews = daily_runs(aggregates), review_totals(aggregates)
    durations = aggregates.rows("duration_overall")
    counts = aggregates.rows("reviews_by_pull_request", _BY_REVIEW_COUNT)
    return {
        "runs": total(runs),
        "succeeded": SUCCESS_RATE.of(runs)["good"],
        "wallMs": _wall_ms(runs),
        "duration": {"runs": total(durations), **quantiles(durations)},
        "pullRequests": total(counts, "pull_requests"),
        "verdicts": {
            word: count
            for word in REVIEW_VERDICTS
            if (count := total(reviews, word)) or word != "commented"
        },
        "cost": cost(aggregates),
        "findings": {
            "total": total(reviews, "findings"),
            **{word: total(reviews, f"{word}_findings") for word in SEVERITIES},
        },
    }


def usage(aggregates: Aggregates, settings: Settings) -> Usage:
    totals, days = usage_totals(aggregates), group_rows(daily_runs(aggregates), "day")
    stages = group_rows(aggregates.rows("queue_time"), "stage")
    histogram = aggregates.rows("duration_histogram", QUERIES["duration_histogram"])
    counts = aggregates.rows("reviews_by_pull_request", _BY_REVIEW_COUNT)
    is_sampled = max_sample_interval(aggregates) > 1
    return {
        **totals,
        "cost": {**totals["cost"], "byBasis": dollars_by_basis(aggregates)},
        "spendByModel": spend_by_model(aggregates, settings),
        "byDay": [{"day": str(day), **_period(days[day])} for day in aggregates.scope.days],
        **_hours(aggregates),
        "queue": {
            "runs": total(stages["queued"]),
            "queued": quantiles(stages["queued"]),
            "worked": quantiles(stages["worked"]),
        },
        "byRequester": _entries("requester", aggregates, settings),
        "bySurface": _entries("surface", aggregates, settings),
        "byRepository": _entries("repository", aggregates, settings),
        "byModel": _entries("model", aggregates, settings),
        "histogram": [row_as(HistogramBar, row) for row in histogram],
        "reviewsPerPullRequest": None if is_sampled else [row_as(ReviewCount, r) for r in counts],
    }


def _hours(aggregates: Aggregates) -> _Hours:
    if not aggregates.scope.is_hourly:
        return {}
    hour = f"{macro_sql('scope', 'hour_number')} as hour_number"
    no_run = group_rows(aggregates.without_run_by(grain=hour), "hour_number")
    hours: list[UsageHour] = [
        {"at": at, **_period(rows), "dollars": dollars(rows + no_run[number])}
        for number, (at, rows) in enumerate(hourly_runs(aggregates).items())
    ]
    return {"byHour": hours}


def _period(rows: Rows) -> _Period:
    return {"runs": total(rows), "bySurface": runs_by(rows, "surface")}


def _entries(dimension: str, aggregates: Aggregates, settings: Settings) -> list[Any]:
    """An entry for each value of the dimension, ranked by runs."""
    rows, is_timed = totals_by(aggregates, dimension), dimension in _TIMED
    durations = group_rows(
        aggregates.rows(f"duration_by_{dimension}") if is_timed else [], dimension
    )

    def times(value: str, own: Rows) -> Json:
        return {
            "succeeded": SUCCESS_RATE.of(own)["good"],
            "wallMs": _wall_ms(own),
            "runsWithoutDuration": total(own, "runs_without_duration"),
            "durationRuns": total(durations[value]),
            **quantiles(durations[value]),
        }

    def rates(own: Rows) -> Json:
        warm = warm_start_share(settings.report)
        return {"runSuccessRate": SUCCESS_RATE.of(own), "warmStartShare": warm.of(own)}

    return [
        {
            dimension: value,
            **display_name(value, settings),
            "runs": total(own),
            **(times(value, own) if is_timed else rates(own)),
            "cost": spend(own),
        }
        for value, own in group_and_rank(rows, dimension).items()
    ]


def _wall_ms(rows: Rows) -> int | None:
    return stated_total(rows, "wall_ms") if rows else 0
