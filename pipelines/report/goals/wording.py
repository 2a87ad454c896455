"""Objectives and budgets in words, the same on a page, in the terminal and in a message."""

from collections.abc import Callable
from datetime import date

from pipelines.core.text import counted
from pipelines.core.wording import NO_DATA, dollars, percent
from pipelines.report.alerts.wording import causes_in_words
from pipelines.report.shapes.goals import Burn, Goals, ReportedBudget, ReportedObjective
from pipelines.report.wording import spend_caveat

Quoted = Callable[[str], str]


def in_quotes(name: str) -> str:
    return f"“{name}”"


def promise(objective: ReportedObjective) -> str:
    what = {"runSuccessRate": "of runs succeed", "warmStartShare": "of starts are warm"}.get(
        objective["metric"], f"of successes take {objective['underMinutes'] or 0:g} min at most"
    )
    return f"{objective['target'] * 100:.6g}% {what}"


def last_hours(hours: int) -> str:
    return "the last hour" if hours == 1 else f"the last {hours} hours"


def burn_headline(objective: ReportedObjective, burn: Burn, quoted: Quoted = in_quotes) -> str:
    return (
        f"The objective {quoted(objective['name'])} is burning fast: {burn['bad']:,} of"
        f" {counted(burn['total'], 'run')} in {last_hours(burn['hours'])} fell short,"
        f" against a usual {percent(burn['usualShare'])}."
    )


def burn_causes(burn: Burn, quoted: Quoted = str) -> str:
    return causes_in_words(burn["causes"], quoted)


def standing(objective: ReportedObjective) -> str:
    reached = percent(objective["attained"]["ratio"])
    return f"{reached} since {objective['range']['from']}, where {promise(objective)} is promised"


def missed_headline(objective: ReportedObjective) -> str:
    return f"The objective {in_quotes(objective['name'])} is missed: {standing(objective)}."


def objective_state(objective: ReportedObjective) -> str:
    if objective["alert"]:
        return "Burning fast"
    return {True: "Met", False: "Missed", None: "No runs"}[objective["isMet"]]


def budget_headline(budget: ReportedBudget, quoted: Quoted = in_quotes) -> str:
    name, month = quoted(budget["name"]), f"{date.fromisoformat(budget['range']['from']):%B}"
    limit, spent = dollars(budget["dollarsAMonth"]), dollars(budget["spent"])
    if budget["alert"] == "passed":
        return (
            f"Over budget since {budget['overSince']}:"
            f" {name} has spent {spent} of {limit} in {month}."
        )
    return (
        f"The budget {name} is on course for {dollars(budget['projected'])} in {month},"
        f" against {limit}. So far: {spent}."
    )


def budget_state(budget: ReportedBudget) -> str:
    if budget["problem"]:
        return "No runs"
    if budget["alert"] == "passed":
        return "Over budget"
    if (budget["projected"] or 0) > budget["dollarsAMonth"]:
        return "Heading over"
    return "Within budget"


def needs_attention(budget: ReportedBudget) -> bool:
    """Sooner than its alert, which waits for a margin so that it does not come and go."""
    return budget_state(budget) in ("Over budget", "Heading over")


def budget_caveat(budget: ReportedBudget) -> str:
    return spend_caveat(budget["unpricedTokens"], budget["unpricedRuns"], budget.get("withoutRun"))


def burn_rate(rate: float | None) -> str:
    return NO_DATA if rate is None else f"{rate:,.1f}\N{MULTIPLICATION SIGN}"


def alert_headlines(goals: Goals) -> list[str]:
    return [
        *(burn_headline(one, one["alert"]) for one in goals["objectives"] if one["alert"]),
        *(budget_headline(one) for one in goals["budgets"] if one["alert"]),
    ]
