"""The report's ``budgets``: what a month has cost, and where it is heading."""

from calendar import monthrange
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from statistics import fmean

from pipelines.core.goals import Budget
from pipelines.core.settings import Settings
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.cost import dollars, spend
from pipelines.report.figures import grouped
from pipelines.report.goals.matching import scope_of, why_no_runs
from pipelines.report.scope import ONE_DAY, Scope
from pipelines.report.scoped_sql import like
from pipelines.report.shapes.goals import BudgetAlert, BudgetDay, ReportedBudget
from pipelines.report.without_run import spend_without_run

PATTERN_DAYS = 28
FEWEST_DAYS = 7
MARGIN = 1.1


def budget_in(
    aggregates: Aggregates,
    budget: Budget,
    settings: Settings,
    labels: Sequence[str],
    clock: datetime | None = None,
) -> ReportedBudget:
    """``clock`` is for a month that has ended; by default it is the snapshot's."""
    clock = clock or aggregates.clock
    scope = scope_of(budget, settings, clock)
    today = scope.days[-1]
    month = scope.over(
        today.replace(day=1), today.replace(day=monthrange(today.year, today.month)[1])
    )
    rows = _daily_spend(aggregates, scope.history_until(clock))
    this_month = [row for row in rows if row["day"] >= month.days[0]]
    cost = spend(this_month)
    spent = cost["dollars"] or 0.0
    running: list[BudgetDay] = [
        {"day": str(day), "spent": dollars([r for r in this_month if r["day"] <= day]) or 0.0}
        for day in month.days
        if day <= today
    ]
    daily = {day: dollars(own) or 0.0 for day, own in grouped(rows, "day").items()}
    ahead = _ahead(daily, month, clock)
    projected = None if ahead is None else spent + ahead
    reported: ReportedBudget = {
        "name": budget.name,
        "range": month.span,
        "problem": None if rows else why_no_runs(budget, aggregates.of(scope), labels),
        "dollarsAMonth": budget.dollars_a_month,
        "spent": spent,
        "projected": projected,
        "unpricedTokens": cost["unpricedTokens"],
        "unpricedRuns": cost.get("runsWithoutCost", 0),
        "overSince": next((d["day"] for d in running if d["spent"] > budget.dollars_a_month), None),
        "byDay": running,
        "alert": _alert(spent, projected, budget.dollars_a_month),
    }
    if "withoutRun" in cost:
        reported["withoutRun"] = cost["withoutRun"]
    return reported


def _daily_spend(aggregates: Aggregates, scope: Scope) -> Rows:
    """With a model in the match, that model's own dollars, in whichever run they were spent."""
    others = dict(scope.match)
    source, values = "scoped_runs", {}
    if model := others.pop("model", None):
        condition, values["pattern"] = like("used.model", model, "$pattern")
        source = f"""(
            select finished_on, weight, used.cost_usd, used.unpriced_tokens
            from run_usage as used inner join scoped_runs using (run_id) where {condition}
        )"""
    query = f"""
        select
            finished_on as day, {macro_sql("usage", "weighted_spend")},
            {macro_sql("missing", "runs_without", "cost_usd")} as runs_without_cost
        from {source} group by finished_on
    """
    own = aggregates.of(replace(scope, match=tuple(others.items())))
    return own.ask(query, **values) + spend_without_run(aggregates.of(scope))


def _ahead(daily: Mapping[date, float], month: Scope, clock: datetime) -> float | None:
    """Each day to come costs what its weekday did in the last four weeks."""
    today = month.day_of(clock)
    known = min((today - min(daily, default=today)).days, PATTERN_DAYS)
    if known < FEWEST_DAYS:
        return None
    past = [today - ago * ONE_DAY for ago in range(1, known + 1)]
    usual = [fmean(daily.get(d, 0) for d in past if d.weekday() == weekday) for weekday in range(7)]
    day = month.over(today, today)
    rest_of_today = (day.until_at - clock) / (day.until_at - day.from_at) * usual[today.weekday()]
    return rest_of_today + sum(usual[later.weekday()] for later in month.days if later > today)


def _alert(spent: float, projected: float | None, limit: float) -> BudgetAlert | None:
    if spent > limit:
        return "passed"
    return "projected" if round((projected or 0) / limit, 9) >= MARGIN else None
