"""The report's ``budgets``: what a month has cost, and where it is heading."""

from calendar import monthrange
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from statistics import fmean
from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.core.goals import Budget
from pipelines.core.settings import Settings
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates, ScopedSql
from pipelines.report.cost import WithoutRun, dollars, spend
from pipelines.report.figures import Day, Rows, describe, group_rows
from pipelines.report.goals.matching import ReportedGoal, scope_of, why_no_runs
from pipelines.report.scope import ONE_DAY, Scope
from pipelines.warehouse.connection import records

PATTERN_DAYS = 28
MIN_HISTORY_DAYS = 7
MARGIN = 1.1

BudgetAlert = Literal["projected", "passed"]


class BudgetDay(TypedDict):
    day: Day
    spent: Annotated[float, describe("From the start of the month to the end of this day.")]


class ReportedBudget(ReportedGoal):
    dollarsAMonth: float
    spent: Annotated[float, describe("The spend in this calendar month.")]
    projected: Annotated[
        float | None, describe("The month's projected spend. Null without a week of history.")
    ]
    unpricedTokens: Annotated[int, describe("This month's tokens that have no price.")]
    unpricedRuns: Annotated[int, describe("This month's runs that have no cost.")]
    withoutRun: NotRequired[WithoutRun]
    overSince: Annotated[Day | None, describe("The day on which `spent` went over the limit.")]
    byDay: list[BudgetDay]
    alert: Annotated[BudgetAlert | None, describe("`projected`: heading 10% over the limit.")]


def evaluate_budget(
    aggregates: Aggregates, budget: Budget, settings: Settings, clock: datetime | None = None
) -> ReportedBudget:
    """Report a budget for the month of ``clock``, which defaults to the snapshot's clock."""
    clock = clock or aggregates.clock
    scope = scope_of(budget, settings, clock)
    today = scope.days[-1]
    length = monthrange(today.year, today.month)[1]
    month = scope.over(today.replace(day=1), today.replace(day=length))
    rows = _daily_spend(aggregates.of(scope.history_until(clock)))
    this_month = [row for row in rows if row["day"] >= month.days[0]]
    cost = spend(this_month)
    spent = cost["dollars"] or 0.0
    running: list[BudgetDay] = [
        {"day": str(day), "spent": dollars([r for r in this_month if r["day"] <= day]) or 0.0}
        for day in month.days
        if day <= today
    ]
    daily = {day: dollars(group) or 0.0 for day, group in group_rows(rows, "day").items()}
    remaining = _project_remaining_spend(daily, month, clock)
    projected = None if remaining is None else spent + remaining
    reported: ReportedBudget = {
        "name": budget.name,
        "range": month.span,
        "problem": None if rows else why_no_runs(budget, aggregates.of(scope), settings),
        "dollarsAMonth": budget.dollars_a_month,
        "spent": spent,
        "projected": projected,
        "unpricedTokens": cost["unpricedTokens"],
        "unpricedRuns": cost.get("runsWithoutCost", 0),
        "overSince": next((d["day"] for d in running if d["spent"] > budget.dollars_a_month), None),
        "byDay": running,
        "alert": _budget_alert(spent, projected, budget.dollars_a_month),
    }
    if "withoutRun" in cost:
        reported["withoutRun"] = cost["withoutRun"]
    return reported


def _daily_spend(matched: Aggregates) -> Rows:
    """Return the spend by day. If the match names a model, only that model's dollars count."""
    others, source = dict(matched.scope.match), "scoped_runs"
    model = others.pop("model", None)
    sql = ScopedSql(replace(matched.scope, match=tuple(others.items())), engine=matched.engine)
    if model:
        source = f"""(
            select finished_on, weight, used.cost_usd, used.unpriced_tokens
            from run_usage as used inner join scoped_runs using (run_id)
            where {sql.like("used.model", model)}
        )"""
    query = f"""
        select
            finished_on as day, {macro_sql("usage", "weighted_spend")},
            {macro_sql("missing", "runs_without", "cost_usd")} as runs_without_cost
        from {source} group by finished_on
    """
    return records(matched.snapshot, sql.query(query), sql.parameters) + matched.without_run


def _project_remaining_spend(
    daily: Mapping[date, float], month: Scope, clock: datetime
) -> float | None:
    """Project the rest of the month: each day costs its weekday's mean over the last four weeks."""
    today = month.day_of(clock)
    known = min((today - min(daily, default=today)).days, PATTERN_DAYS)
    if known < MIN_HISTORY_DAYS:
        return None
    past = [today - ago * ONE_DAY for ago in range(1, known + 1)]
    usual = [fmean(daily.get(d, 0) for d in past if d.weekday() == weekday) for weekday in range(7)]
    day = month.over(today, today)
    rest_of_today = (day.until_at - clock) / (day.until_at - day.from_at) * usual[today.weekday()]
    return rest_of_today + sum(usual[later.weekday()] for later in month.days if later > today)


def _budget_alert(spent: float, projected: float | None, limit: float) -> BudgetAlert | None:
    if spent > limit:
        return "passed"
    return "projected" if round((projected or 0) / limit, 9) >= MARGIN else None
