"""The report's ``usage``: how much the agents are used, by whom, and what comes of it."""

from typing import Any

from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.vocabulary import REVIEW_VERDICTS, SEVERITIES
from pipelines.report.aggregates import WHOLE, Aggregates, Rows
from pipelines.report.cost import (
    REVIEWS_BY_AGENT,
    cost,
    dollars_by_basis,
    review_totals,
    spend,
    spend_by_model,
)
from pipelines.report.figures import (
    grouped,
    named,
    quantiles,
    ranked,
    runs_by,
    stated_total,
    total,
)
from pipelines.report.ratios import SUCCESS_RATE, warm_start_share
from pipelines.report.shapes.common import shaped
from pipelines.report.shapes.usage import (
    HistogramBar,
    Queue,
    ReviewCount,
    Usage,
    UsageHours,
    UsageTotals,
)
from pipelines.report.without_run import spend_without_run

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
_BY_MINUTE = "select minute, runs from model order by minute"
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
    "duration_histogram": _BY_MINUTE,
}


def totals_by(aggregates: Aggregates, dimension: str) -> Rows:
    """The runs and spend of each value, with the spend that has no run. An agent's are by day."""
    rows = [row for row in aggregates.rows("totals_by_dimension") if row[dimension] is not None]
    # Runs count under their main model, and spend with no run has none.
    return rows if dimension == "model" else rows + spend_without_run(aggregates)


def daily_runs(aggregates: Aggregates) -> Rows:
    """Runs by day, surface and outcome."""
    return aggregates.rows("runs_by_day", _BY_DAY)


def _review_counts(aggregates: Aggregates) -> Rows:
    return aggregates.rows("reviews_by_pull_request", _BY_REVIEW_COUNT)


def max_sample_interval(aggregates: Aggregates) -> int:
    rows = daily_runs(aggregates) + review_totals(aggregates)
    return max((row["max_weight"] for row in rows), default=1)


def usage_totals(aggregates: Aggregates) -> UsageTotals:
    runs, reviews = daily_runs(aggregates), review_totals(aggregates)
    durations = aggregates.rows("duration_overall")
    return {
        "runs": total(runs),
        "succeeded": SUCCESS_RATE.of(runs)["good"],
        "wallMs": _wall_ms(runs),
        "duration": {"runs": total(durations), **quantiles(durations)},
        "pullRequests": total(_review_counts(aggregates), "pull_requests"),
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


def usage(aggregates: Aggregates, settings: Settings, hours: UsageHours) -> Usage:
    days = grouped(daily_runs(aggregates), "day")
    histogram = aggregates.rows("duration_histogram", _BY_MINUTE)
    totals = usage_totals(aggregates)
    return {
        **totals,
        "cost": {**totals["cost"], "byBasis": dollars_by_basis(aggregates)},
        "spendByModel": spend_by_model(aggregates, settings),
        "byDay": [
            {"day": str(day), "runs": total(days[day]), "bySurface": runs_by(days[day], "surface")}
            for day in aggregates.scope.days
        ],
        **hours,
        "queue": _queue(aggregates),
        "byRequester": _entries("requester", aggregates, settings),
        "bySurface": _entries("surface", aggregates, settings),
        "byRepository": _entries("repository", aggregates, settings),
        "byModel": _entries("model", aggregates, settings),
        "histogram": [shaped(HistogramBar, row) for row in histogram],
        "reviewsPerPullRequest": _reviews_per_pull_request(aggregates),
    }


def _entries(dimension: str, aggregates: Aggregates, settings: Settings) -> list[Any]:
    """An entry for each value of the dimension, ranked by runs."""
    rows, is_timed = totals_by(aggregates, dimension), dimension in _TIMED
    durations = grouped(aggregates.rows(f"duration_by_{dimension}") if is_timed else [], dimension)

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
            **named(value, settings),
            "runs": total(own),
            **(times(value, own) if is_timed else rates(own)),
            "cost": spend(own),
        }
        for value, own in ranked(rows, dimension).items()
    ]


def _queue(aggregates: Aggregates) -> Queue:
    stages = grouped(aggregates.rows("queue_time"), "stage")
    return {
        "runs": total(stages["queued"]),
        "queued": quantiles(stages["queued"]),
        "worked": quantiles(stages["worked"]),
    }


def _wall_ms(rows: Rows) -> int | None:
    return stated_total(rows, "wall_ms") if rows else 0


def _reviews_per_pull_request(aggregates: Aggregates) -> list[ReviewCount] | None:
    if max_sample_interval(aggregates) > 1:  # Sampled rows cannot say.
        return None
    return [shaped(ReviewCount, row) for row in _review_counts(aggregates)]
