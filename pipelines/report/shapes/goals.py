"""The report's ``objectives`` and ``budgets``. They are as of the last refresh, in any view."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.report.shapes.alerts import Cause
from pipelines.report.shapes.common import Day, Share, Span, about
from pipelines.report.shapes.usage import WithoutRun

BudgetAlert = Literal["projected", "passed"]


class _Goal(TypedDict):
    name: str
    range: Annotated[Span, about("Its days, in the zone of the settings.")]
    problem: Annotated[str | None, about("Why it has no figures, if its `match` finds no run.")]


class BurnRate(TypedDict):
    hours: int
    bad: int
    total: int
    rate: Annotated[float | None, about("Its share of bad runs, over the share that is allowed.")]


class Burn(TypedDict):
    """Far more bad runs in the last hours than usual."""

    hours: int
    bad: int
    total: int
    usualShare: Annotated[float, about("Of bad runs, before those hours.")]
    causes: list[Cause]


class ReportedObjective(_Goal):
    metric: Annotated[str, about("`runSuccessRate`, `warmStartShare` or `under_minutes`.")]
    underMinutes: float | None
    target: float
    attained: Share
    isMet: bool | None
    budgetLeft: Annotated[float | None, about("1 less the bad runs over those allowed.")]
    burnRates: list[BurnRate]
    alert: Burn | None


class BudgetDay(TypedDict):
    day: Day
    spent: Annotated[float, about("From the start of the month to the end of this day.")]


class ReportedBudget(_Goal):
    dollarsAMonth: float
    spent: Annotated[float, about("In this calendar month.")]
    projected: Annotated[float | None, about("At the month's end. Null without a week of history.")]
    unpricedTokens: Annotated[int, about("Of this month. Both figures leave them out.")]
    unpricedRuns: Annotated[int, about("Of this month, with no cost at all.")]
    withoutRun: NotRequired[WithoutRun]
    overSince: Annotated[Day | None, about("The day on which `spent` went over the limit.")]
    byDay: list[BudgetDay]
    alert: Annotated[BudgetAlert | None, about("`projected`: on course to pass it by a tenth.")]


class Goals(TypedDict):
    objectives: list[ReportedObjective]
    budgets: list[ReportedBudget]
