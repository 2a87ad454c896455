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
    Cached,
    Cost,
    CostWithBases,
    ModelSpend,
    Spend,
    cache_hit_rate,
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

WallMs = Annotated[int | None, describe("The sum of the runs' durations.")]
ONE_HOUR = timedelta(hours=1)

# There can be a million pull requests, so they are counted in SQL.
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
# The query that `usage` runs on each model, slowest first.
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
    pullRequests: Annotated[int, describe("Pull requests that had a review.")]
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
    """Queue and work times of the runs that record a request time, with any outcome."""

    runs: int
    queued: Annotated[Stage, describe("From the request to the start.")]
    worked: Annotated[Stage, describe("From the start to the finish.")]


class Times(Named, Quantiles, Cached):
    runs: int
    succeeded: int
    wallMs: WallMs
    runsWithoutDuration: Annotated[int, describe("Runs of any outcome that `wallMs` omits.")]
    durationRuns: Annotated[int, describe("The successes that have a duration.")]
    cost: Spend


class RequesterUsage(Times):
    requester: str


class SurfaceUsage(Times):
    surface: str


class Rates(Named, Cached):
    runs: int
    runSuccessRate: Share
    warmStartShare: Share
    cost: Spend


class RepositoryUsage(Rates):
    repository: str


class ModelUsage(Rates):
    model: Annotated[str, describe("The main model, to which a whole run is attributed.")]


class HistogramBar(TypedDict):
    minute: Annotated[int, describe("A duration in whole minutes; 30 holds anything longer.")]
    runs: int


class ReviewCount(TypedDict):
    reviews: int
    pullRequests: Annotated[int, describe("Pull requests with this many reviews.")]


class _Hours(TypedDict):
    byHour: NotRequired[Annotated[list[UsageHour], describe("With `interval=hour`.")]]


class Usage(_Counts, _Hours, Cached):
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
    """Return runs and spend for each value, plus spend with no run. Agents' rows are per day."""
    rows = [row for row in aggregates.rows("totals_by_dimension") if row[dimension] is not None]
    # Runs count under their main model, and spend with no run has none.
    return rows if dimension == "model" else rows + aggregates.without_run


def daily_runs(aggregates: Aggregates) -> Rows:
    """Return the runs by day, surface and outcome."""
    return aggregates.rows("runs_by_day", _BY_DAY)


def hourly_runs(aggregates: Aggregates) -> dict[str, Rows]:
    """Return the rows of every hour of the range, keyed by the hour's local start."""
    scope, hours = aggregates.scope, group_rows(aggregates.rows("runs_by_hour"), "hour_number")
    numbers = range(math.ceil((scope.until_at - scope.from_at) / ONE_HOUR))
    return {local_iso(scope.from_at + n * ONE_HOUR, scope.time_zone): hours[n] for n in numbers}


def max_sample_interval(aggregates: Aggregates) -> int:
    """Return the greatest weight of any row in the scope. Above 1, the rows are sampled."""
    rows = daily_runs(aggregates) + review_totals(aggregates)
    return max((row["max_weight"] for row in rows), default=1)


def usage_totals(aggregates: Aggregates) -> UsageTotals:
    runs, reviews = daily_runs(aggregates), review_totals(aggregates)
    durations = aggregates.rows("duration_overall")
    counts = aggregates.rows("reviews_by_pull_request", _BY_REVIEW_COUNT)
    return {
        "runs": total(runs),
        "succeeded": SUCCESS_RATE.of(runs)["good"],
        "wallMs": _total_wall_ms(runs),
        "duration": {"runs": total(durations), **quantiles(durations)},
        "pullRequests": total(counts, "pull_requests"),
        "verdicts": {
            verdict: count
            for verdict in REVIEW_VERDICTS
            if (count := total(reviews, verdict)) or verdict != "commented"
        },
        "cost": cost(aggregates),
        "findings": {
            "total": total(reviews, "findings"),
            **{level: total(reviews, f"{level}_findings") for level in SEVERITIES},
        },
    }


def usage(aggregates: Aggregates, settings: Settings) -> Usage:
    """Build the report's ``usage`` section."""
    totals, days = usage_totals(aggregates), group_rows(daily_runs(aggregates), "day")
    stages = group_rows(aggregates.rows("queue_time"), "stage")
    histogram = aggregates.rows("duration_histogram", QUERIES["duration_histogram"])
    counts = aggregates.rows("reviews_by_pull_request", _BY_REVIEW_COUNT)
    is_sampled = max_sample_interval(aggregates) > 1
    return {
        **totals,
        "cost": {**totals["cost"], "byBasis": dollars_by_basis(aggregates)},
        "cacheHitRate": cache_hit_rate(totals_by(aggregates, "agent")),
        "spendByModel": spend_by_model(aggregates, settings),
        "byDay": [{"day": str(day), **_period_counts(days[day])} for day in aggregates.scope.days],
        **_usage_by_hour(aggregates),
        "queue": {
            "runs": total(stages["queued"]),
            "queued": quantiles(stages["queued"]),
            "worked": quantiles(stages["worked"]),
        },
        "byRequester": _usage_by("requester", aggregates, settings),
        "bySurface": _usage_by("surface", aggregates, settings),
        "byRepository": _usage_by("repository", aggregates, settings),
        "byModel": _usage_by("model", aggregates, settings),
        "histogram": [row_as(HistogramBar, row) for row in histogram],
        "reviewsPerPullRequest": None if is_sampled else [row_as(ReviewCount, r) for r in counts],
    }


def _usage_by_hour(aggregates: Aggregates) -> _Hours:
    if not aggregates.scope.is_hourly:
        return {}
    hour = f"{macro_sql('scope', 'hour_number')} as hour_number"
    no_run = group_rows(aggregates.without_run_by(grain=hour), "hour_number")
    hours: list[UsageHour] = [
        {"at": at, **_period_counts(rows), "dollars": dollars(rows + no_run[number])}
        for number, (at, rows) in enumerate(hourly_runs(aggregates).items())
    ]
    return {"byHour": hours}


def _period_counts(rows: Rows) -> _Period:
    return {"runs": total(rows), "bySurface": runs_by(rows, "surface")}


def _usage_by(dimension: str, aggregates: Aggregates, settings: Settings) -> list[Any]:
    """Return an entry for each value of the dimension, ranked by runs."""
    rows, is_timed = totals_by(aggregates, dimension), dimension in _TIMED
    durations = group_rows(
        aggregates.rows(f"duration_by_{dimension}") if is_timed else [], dimension
    )

    def times(value: str, group: Rows) -> Json:
        return {
            "succeeded": SUCCESS_RATE.of(group)["good"],
            "wallMs": _total_wall_ms(group),
            "runsWithoutDuration": total(group, "runs_without_duration"),
            "durationRuns": total(durations[value]),
            **quantiles(durations[value]),
        }

    def rates(group: Rows) -> Json:
        warm = warm_start_share(settings.report)
        return {"runSuccessRate": SUCCESS_RATE.of(group), "warmStartShare": warm.of(group)}

    return [
        {
            dimension: value,
            **display_name(value, settings),
            "runs": total(group),
            **(times(value, group) if is_timed else rates(group)),
            "cost": spend(group),
            "cacheHitRate": cache_hit_rate(group),
        }
        for value, group in group_and_rank(rows, dimension).items()
    ]


def _total_wall_ms(rows: Rows) -> int | None:
    return stated_total(rows, "wall_ms") if rows else 0
