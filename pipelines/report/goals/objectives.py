"""The report's ``objectives``: is a promise kept, and is its allowance burning fast?"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from pipelines.core.goals import UNDER_MINUTES, Objective
from pipelines.core.settings import Settings
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.alerts.causes import Breakdown, breakdown_query
from pipelines.report.alerts.shares import BASELINE_DAYS, Baseline, DayCount
from pipelines.report.figures import tile, total
from pipelines.report.goals.burn import WATCHED_HOURS, Count, is_burning
from pipelines.report.goals.matching import scope_of, why_no_runs
from pipelines.report.ratios import SUCCESS_RATE, warm_start_share
from pipelines.report.scope import ONE_DAY
from pipelines.report.shapes.goals import Burn, BurnRate, ReportedObjective

SHOWN_HOURS = (*WATCHED_HOURS, 72)


@dataclass(frozen=True)
class Measure:
    """As SQL on a table of runs: those that count, and the bad ones among them."""

    population: str
    bad: str
    cause_column: str


def measure_of(objective: Objective, settings: Settings, table: str = "model") -> Measure:
    if objective.under_minutes is not None:
        timed = f"({table}.outcome = 'success' and {table}.wall_ms is not null)"
        return Measure(
            timed, f"({table}.wall_ms > {objective.under_minutes * 60_000:.0f})", "model"
        )
    is_warmth = objective.metric == "warmStartShare"
    ratio = warm_start_share(settings.report) if is_warmth else SUCCESS_RATE
    cause = "setup_reason" if is_warmth else "error_type"
    return Measure(ratio.population_sql(table), ratio.bad_sql(table), cause)


def objective_in(
    aggregates: Aggregates, objective: Objective, settings: Settings, labels: Sequence[str]
) -> ReportedObjective:
    scope = scope_of(objective, settings, aggregates.clock)
    today, measure = scope.days[-1], measure_of(objective, settings)
    window = scope.over(today - (objective.days - 1) * ONE_DAY, today)
    own = aggregates.of(scope.over(today - max(objective.days, BASELINE_DAYS) * ONE_DAY, today))
    ages = " ".join(f"when finished_at > $since_{h} then {h}" for h in SHOWN_HOURS)
    rows = own.ask(
        f"""
        select
            finished_at >= $start as is_in_window, case {ages} end as hours,
            {measure.bad} as is_bad, sum(weight)::bigint as runs, count(*) as seen
        from scoped_runs as model where {measure.population} group by all
        """,
        start=window.from_at,
        **{f"since_{hours}": own.clock - timedelta(hours=hours) for hours in SHOWN_HOURS},
    )
    bad, runs = _count([row for row in rows if row["is_in_window"]])
    # In decimals, so that 95 of 100 meets 0.95 and leaves exactly nothing.
    allowed = 1 - Decimal(str(objective.target))
    return {
        "name": objective.name,
        "range": window.span,
        "problem": None if rows else why_no_runs(objective, own, labels),
        "metric": objective.metric or UNDER_MINUTES,
        "underMinutes": objective.under_minutes,
        "target": objective.target,
        "attained": tile(runs - bad, runs),
        "isMet": bad <= allowed * runs if runs else None,
        "budgetLeft": float(1 - bad / (allowed * runs)) if allowed * runs else None,
        "burnRates": [_burn_rate(_split(rows, h)[0], h, allowed) for h in SHOWN_HOURS],
        "alert": _burn(rows, own, measure, objective.target),
    }


def _count(rows: Rows, measure: str = "runs") -> Count:
    return Count(total([row for row in rows if row["is_bad"]], measure), total(rows, measure))


def _split(rows: Rows, hours: int) -> tuple[Rows, Rows]:
    """The last hours, and the time before."""
    recent = [row for row in rows if row["hours"] and row["hours"] <= hours]
    return recent, [row for row in rows if row not in recent]


def _burn_rate(rows: Rows, hours: int, allowed: Decimal) -> BurnRate:
    bad, runs = _count(rows)
    rate = float(bad / (allowed * runs)) if allowed * runs else None
    return {"hours": hours, "bad": bad, "total": runs, "rate": rate}


def _burn(rows: Rows, own: Aggregates, measure: Measure, target: float) -> Burn | None:
    for hours in WATCHED_HOURS:
        recent, before = _split(rows, hours)
        # A sampled row is one observation, however many runs it stands for.
        if is_burning(_count(recent, "seen"), _count(before, "seen"), target):
            return _explained(own, measure, hours, _count(recent), _count(before))
    return None


def _explained(own: Aggregates, measure: Measure, hours: int, now: Count, usual: Count) -> Burn:
    """The causes are found as for a bad day, with the two periods standing in for days."""
    today, before = own.today, own.today - ONE_DAY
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
    rows = own.ask(query, since=own.clock - timedelta(hours=hours), today=today, before=before)
    baseline = Baseline([DayCount(before, *usual, size=usual.total)])
    return {
        "hours": hours,
        "bad": now.bad,
        "total": now.total,
        "usualShare": usual.share,
        "causes": Breakdown(rows).causes([DayCount(today, *now, size=now.total)], baseline),
    }
