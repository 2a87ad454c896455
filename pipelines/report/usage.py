"""The report's ``usage``: how much the agents are used, by whom, and what comes of it."""

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import REVIEW_VERDICTS, SEVERITIES
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import WHOLE, Aggregates, Rows
from pipelines.report.cost import cost, dollars_by_basis, spend, spend_by_model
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
    Rates,
    RequesterUsage,
    ReviewCount,
    SurfaceUsage,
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
# Straight from the rows: to add these up for each pull request first takes most of the time.
_REVIEW_SUMS = f"select {macro_sql('usage', 'review_sums')} from model having count(*) > 0"
# Days times requesters is too many rows to fetch, and no figure needs both at once.
_ROLLED_UP = """
    select
        day, surface, requester, outcome,
        sum(runs) as runs, sum(wall_ms) as wall_ms, max(max_weight) as max_weight
    from model
    group by grouping sets ((day, surface, outcome), (requester, outcome))
"""
_BY_MINUTE = "select minute, runs from model order by minute"
_SPEND = f"""
    select
        requester, surface, agent, day, sum(cost_usd) as cost_usd, sum(tokens) as unpriced_tokens,
        sum(no_cost) as runs_without_cost, sum(no_duration) as runs_without_duration
    from (
        select
            requester, surface, agent, finished_on as day, {macro_sql("usage", "weighted_spend")},
            {macro_sql("missing", "runs_without", "cost_usd")},
            {macro_sql("missing", "runs_without", "wall_ms")}
        from model group by all
    ) as spent(requester, surface, agent, day, cost_usd, tokens, no_cost, no_duration)
    group by grouping sets ((requester, surface), (agent, day))
"""
_WITHOUT_COST = """
    select repository, sum(weight)::bigint as runs from model
    where cost_usd is null group by repository
"""

# What `usage` asks of each model, the slowest first.
QUERIES = {
    "spend_by_model": WHOLE,
    "reviews_by_pull_request": _BY_REVIEW_COUNT,
    "runs_by_day": _ROLLED_UP,
    "queue_time": WHOLE,
    **dict.fromkeys(("duration_overall", "duration_by_requester", "duration_by_surface"), WHOLE),
    **dict.fromkeys(
        ("runs_by_repository", "runs_by_model", "cost_by_agent", "reviews_by_agent"), WHOLE
    ),
    "scoped_runs": _SPEND,
    "scoped_reviews": _REVIEW_SUMS,
    "duration_histogram": _BY_MINUTE,
}


def daily_runs(aggregates: Aggregates) -> Rows:
    """Runs by day, surface and outcome."""
    return _runs(aggregates, by_requester=False)


def _runs(aggregates: Aggregates, *, by_requester: bool) -> Rows:
    rows = aggregates.rows("runs_by_day", _ROLLED_UP)
    return [row for row in rows if (row["day"] is None) == by_requester]


def spend_by_agent_and_day(aggregates: Aggregates) -> Rows:
    of_runs = [row for row in aggregates.rows("scoped_runs", _SPEND) if row["day"] is not None]
    return of_runs + spend_without_run(aggregates)


def review_totals(aggregates: Aggregates) -> Rows:
    return aggregates.rows("scoped_reviews", _REVIEW_SUMS)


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
    spent = [row for row in aggregates.rows("scoped_runs", _SPEND) if row["day"] is None]
    repositories = _rates_by(_of_repositories(aggregates), "repository", settings)
    models = _rates_by(aggregates.rows("runs_by_model"), "model", settings)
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
        "byRequester": _by_requester(aggregates, spent, settings),
        "bySurface": _by_surface(aggregates, spent),
        "byRepository": [{"repository": name, **rates} for name, rates in repositories.items()],
        "byModel": [{"model": name, **rates} for name, rates in models.items()],
        "histogram": [shaped(HistogramBar, row) for row in histogram],
        "reviewsPerPullRequest": _reviews_per_pull_request(aggregates),
    }


def _by_requester(aggregates: Aggregates, spent: Rows, settings: Settings) -> list[RequesterUsage]:
    durations = grouped(aggregates.rows("duration_by_requester"), "requester")
    no_run = spend_without_run(aggregates)
    of_runs, of_no_run = grouped(spent, "requester"), grouped(no_run, "requester")
    requesters = ranked(_runs(aggregates, by_requester=True) + no_run, "requester")
    return [
        {
            "requester": requester,
            **named(requester, settings),
            "runs": total(rows),
            "succeeded": SUCCESS_RATE.of(rows)["good"],
            "wallMs": _wall_ms(rows),
            "runsWithoutDuration": total(of_runs[requester], "runs_without_duration"),
            "durationRuns": total(durations[requester]),
            **quantiles(durations[requester]),
            "cost": spend(of_runs[requester] + of_no_run[requester]),
        }
        for requester, rows in requesters.items()
    ]


def _by_surface(aggregates: Aggregates, spent: Rows) -> list[SurfaceUsage]:
    durations = grouped(aggregates.rows("duration_by_surface"), "surface")
    no_run = spend_without_run(aggregates)
    spent_on = grouped(spent + no_run, "surface")
    return [
        {
            "surface": surface,
            "runs": total(rows),
            "succeeded": SUCCESS_RATE.of(rows)["good"],
            "durationRuns": total(durations[surface]),
            **quantiles(durations[surface]),
            "cost": spend(spent_on[surface]),
        }
        for surface, rows in ranked(daily_runs(aggregates) + no_run, "surface").items()
    ]


def _of_repositories(aggregates: Aggregates) -> Rows:
    rows = aggregates.rows("runs_by_repository")
    empty = dict.fromkeys(rows[0] if rows else ())
    without_cost = [
        empty | {"repository": row["repository"], "runs_without_cost": row["runs"]}
        for row in aggregates.rows("scoped_runs", _WITHOUT_COST)
    ]
    return rows + without_cost + spend_without_run(aggregates)


def _rates_by(rows: Rows, dimension: str, settings: Settings) -> dict[str, Rates]:
    return {
        value: {
            **named(value, settings),
            "runs": total(own),
            "runSuccessRate": SUCCESS_RATE.of(own),
            "warmStartShare": warm_start_share(settings.report).of(own),
            "cost": spend(own),
        }
        for value, own in ranked(rows, dimension).items()
    }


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
