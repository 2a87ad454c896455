"""One person's spend and remaining budgets, short enough for an agent to ask often."""

from datetime import datetime
from fnmatch import fnmatchcase
from operator import itemgetter

from pipelines.core.goals import Budget
from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.cost import spend
from pipelines.report.engines import open_folder_runs
from pipelines.report.goals.budgets import evaluate_budget
from pipelines.report.goals.matching import narrow_to_goal
from pipelines.report.people import people_at, with_people
from pipelines.report.scope import Scope

MAX_BUDGETS = 5
_TOTALS = f"""
    select
        coalesce(sum(weight), 0) as runs, {macro_sql("usage", "weighted_spend")},
        {macro_sql("missing", "runs_without", "cost_usd")} as runs_without_cost
    from scoped_runs
"""
_OF_SESSION = " where $session in (conversation_id, regexp_replace(conversation_id, '^[^:]*:', ''))"


def own_spend(
    settings: Settings, user_id: str | None, period: str, session: str | None, now: datetime
) -> Json:
    """Return the spend of `today`, the `month` or one session. Without a user it is everyone's."""
    settings = with_people(settings)
    own_settings = settings.for_sender(user_id) if user_id else settings
    scope = Scope(now, now, time_zone=settings.report.time_zone, rules=settings.labels)
    today = scope.day_of(now)
    month = scope.over(today.replace(day=1), today)
    with open_folder_runs(own_settings) as own, open_folder_runs(settings) as everything:
        if session:
            rows = Aggregates(own, scope.history_until(now)).ask(
                _TOTALS + _OF_SESSION, session=session
            )
        else:
            chosen = Aggregates(own, month if period == "month" else scope.over(today, today))
            rows = chosen.ask(_TOTALS) + chosen.without_run
        whole, requester = Aggregates(everything, month), own_settings.only_requester
        budgets = [
            {"name": budget.name, "dollarsLeft": _dollars_left(budget, whole, settings, now)}
            for budget in settings.budgets
            if not requester
            or _applies_to(requester, budget, Aggregates(own, month), settings, now)
        ]
        refreshed_at = whole.clock
    spent = spend(rows)
    return {
        "requester": requester or "everyone",
        "period": "session" if session else period,
        "refreshedAt": iso(refreshed_at),
        "runs": rows[0]["runs"],
        "dollars": round(spent["dollars"] or 0, 4),
        "unpricedTokens": spent["unpricedTokens"],
        "runsWithoutCost": spent.get("runsWithoutCost", 0),
        "budgets": sorted(budgets, key=itemgetter("dollarsLeft"))[:MAX_BUDGETS],
    }


def _dollars_left(budget: Budget, whole: Aggregates, settings: Settings, now: datetime) -> float:
    return round(budget.dollars_a_month - evaluate_budget(whole, budget, settings, now)["spent"], 2)


def _applies_to(
    requester: str, budget: Budget, own_month: Aggregates, settings: Settings, now: datetime
) -> bool:
    """Whether the budget matches the person's id and labels, or one of their runs this month."""
    labels = people_at(settings.folder, now).get(requester, {}).get("labels", {})
    values = {**labels, "requester": requester}
    if all(name in values and fnmatchcase(values[name], text) for name, text in budget.patterns):
        return True
    matched = narrow_to_goal(own_month.scope, [budget], "budget", budget.name)
    return bool(own_month.of(matched).ask("select 1 from scoped_runs limit 1"))
