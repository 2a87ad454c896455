"""The report's ``objectives``: whether each target is met, and how fast its error budget burns."""

from datetime import timedelta
from decimal import Decimal
from typing import Annotated, NamedTuple, TypedDict

from pipelines.core.goals import UNDER_MINUTES, Objective
from pipelines.core.settings import Settings
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.alerts.causes import breakdown_query, share_causes
from pipelines.report.alerts.findings import BASELINE_DAYS, Cause
from pipelines.report.alerts.shares import Baseline, DayCount
from pipelines.report.figures import (
    SUCCESS_RATE,
    Rows,
    Share,
    describe,
    group_rows,
    share,
    total,
    warm_start_share,
)
from pipelines.report.goals.burn import WATCHED_HOURS, Count, is_burning
from pipelines.report.goals.matching import ReportedGoal, scope_of, why_no_runs
from pipelines.report.scope import ONE_DAY

SHOWN_HOURS = (*WATCHED_HOURS, 72)


class _LastHours(TypedDict):
    hours: int
    bad: int
    total: int


class BurnRate(_LastHours):
    rate: Annotated[
        float | None, describe("Its share of bad runs, over the share that is allowed.")
    ]


class Burn(_LastHours):
    """Far more bad runs in the last hours than usual."""

    usualShare: Annotated[float, describe("The share of bad runs before those hours.")]
    causes: list[Cause]


class ReportedObjective(ReportedGoal):
    metric: Annotated[str, describe("`runSuccessRate`, `warmStartShare` or `under_minutes`.")]
    underMinutes: float | None
    target: float
    attained: Share
    isMet: bool | None
    budgetLeft: Annotated[float | None, describe("The unspent share of the error budget.")]
    burnRates: list[BurnRate]
    alert: Burn | None


class Measure(NamedTuple):
    """SQL conditions on ``model``: the runs that count, and the bad runs among them."""

    population: str
    bad: str
    cause_column: str


def _measure_of(objective: Objective, settings: Settings) -> Measure:
    if objective.under_minutes is not None:
        timed = "(model.outcome = 'success' and model.wall_ms is not null)"
        return Measure(timed, f"(model.wall_ms > {objective.under_minutes * 60_000:.0f})", "model")
    ratio, cause = SUCCESS_RATE, "error_type"
    if objective.metric == "warmStartShare":
        ratio, cause = warm_start_share(settings.report), "setup_reason"
    return Measure(ratio.population_sql(), ratio.bad_sql(), cause)


def evaluate_objective(
    aggregates: Aggregates, objective: Objective, settings: Settings
) -> ReportedObjective:
    """Report an objective's attainment, error budget and burn rates."""
    scope = scope_of(objective, settings, aggregates.clock)
    today, measure = scope.days[-1], _measure_of(objective, settings)
    window = scope.over(today - (objective.days - 1) * ONE_DAY, today)
    matched = aggregates.of(scope.over(today - max(objective.days, BASELINE_DAYS) * ONE_DAY, today))
    ages = " ".join(f"when finished_at > $since_{h} then {h}" for h in SHOWN_HOURS)
    rows = matched.ask(
        f"""
        select
            finished_at >= $start as is_in_window, case {ages} end as hours,
            {measure.bad} as is_bad, sum(weight)::bigint as runs, count(*) as seen
        from scoped_runs as model where {measure.population} group by all
        """,
        start=window.from_at,
        **{f"since_{hours}": matched.clock - timedelta(hours=hours) for hours in SHOWN_HOURS},
    )
    bad, runs = _count_bad([row for row in rows if row["is_in_window"]])
    # In decimals, so that 95 of 100 meets 0.95 and leaves exactly nothing.
    allowed = 1 - Decimal(str(objective.target))
    return {
        "name": objective.name,
        "range": window.span,
        "problem": None if rows else why_no_runs(objective, matched, settings),
        "metric": objective.metric or UNDER_MINUTES,
        "underMinutes": objective.under_minutes,
        "target": objective.target,
        "attained": share(runs - bad, runs),
        "isMet": bad <= allowed * runs if runs else None,
        "budgetLeft": float(1 - bad / (allowed * runs)) if allowed * runs else None,
        "burnRates": [_burn_rate(_split_recent(rows, h)[0], h, allowed) for h in SHOWN_HOURS],
        "alert": _detect_burn(rows, matched, measure, objective.target),
    }


def _count_bad(rows: Rows, measure: str = "runs") -> Count:
    return Count(total([row for row in rows if row["is_bad"]], measure), total(rows, measure))


def _split_recent(rows: Rows, hours: int) -> tuple[Rows, Rows]:
    """Split the rows into those of the last ``hours`` and the earlier ones."""
    recent = [row for row in rows if row["hours"] and row["hours"] <= hours]
    return recent, [row for row in rows if row not in recent]


def _burn_rate(rows: Rows, hours: int, allowed: Decimal) -> BurnRate:
    bad, runs = _count_bad(rows)
    rate = float(bad / (allowed * runs)) if allowed * runs else None
    return {"hours": hours, "bad": bad, "total": runs, "rate": rate}


def _detect_burn(rows: Rows, matched: Aggregates, measure: Measure, target: float) -> Burn | None:
    for hours in WATCHED_HOURS:
        recent, before = _split_recent(rows, hours)
        # A sampled row is one observation, whatever its weight.
        if is_burning(_count_bad(recent, "seen"), _count_bad(before, "seen"), target):
            return _explain_burn(matched, measure, hours, _count_bad(recent), _count_bad(before))
    return None


def _explain_burn(
    matched: Aggregates, measure: Measure, hours: int, now: Count, usual: Count
) -> Burn:
    """Describe a burn and its causes, treating the two periods as a bad day and its baseline."""
    today, before = matched.today, matched.today - ONE_DAY
    query = f"""
        with model as (
            select
                '' as agent, if(finished_at > $since, $today, $before) as day, model, repository,
                outcome, error_type, setup_reason, start_kind, wall_ms,
                {macro_sql("usage", "sampled_counts")}
            from scoped_runs group by all
        )
        {breakdown_query(measure.population, measure.bad, [measure.cause_column])}
    """
    rows = matched.ask(
        query, since=matched.clock - timedelta(hours=hours), today=today, before=before
    )
    baseline = Baseline([DayCount(before, *usual, size=usual.total)])
    causes = share_causes(
        group_rows(rows, "day"), [DayCount(today, *now, size=now.total)], baseline
    )
    last: _LastHours = {"hours": hours, "bad": now.bad, "total": now.total}
    return {**last, "usualShare": usual.share, "causes": causes}
