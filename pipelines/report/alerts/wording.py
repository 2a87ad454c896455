"""Sentences about alerts, objectives and budgets, shared by pages, terminal and webhook."""

from collections.abc import Callable
from datetime import date

from pipelines.core.text import pluralize
from pipelines.core.wording import (
    NO_DATA,
    dollars,
    join_present,
    label,
    number,
    percent,
    spend_caveat,
)
from pipelines.report.alerts.bad_data import NO_RUNS, QUARANTINED_SHARE
from pipelines.report.alerts.costs import COST_OF_A_SUCCESS
from pipelines.report.alerts.findings import Cause, Recovery, ReportedAlert
from pipelines.report.goals.budgets import ReportedBudget
from pipelines.report.goals.objectives import Burn, ReportedObjective
from pipelines.report.spending.why.sentences import movers_in_words
from pipelines.report.system import TILE_TITLES

Quoted = Callable[[str], str]

TITLES: dict[str, str] = {
    **dict(TILE_TITLES.items()),
    "setupRecordedShare": "The share of runs with a setup",
    "outcomeRecordedShare": "The share of runs with an outcome",
    QUARANTINED_SHARE: "The quarantined share of new events",
    NO_RUNS: "The number of runs",
    COST_OF_A_SUCCESS: "The cost of a success",
}


def format_value(metric: str, value: float | None) -> str:
    """Format a metric's value as a count, dollars or a percentage."""
    return {NO_RUNS: number, COST_OF_A_SUCCESS: dollars}.get(metric, percent)(value)


def headline(alert: ReportedAlert, quoted: Quoted = str) -> str:
    """Return one sentence that compares the alert's value with its baseline."""
    metric, baseline, agent = (
        alert["metric"],
        alert["baseline"],
        agent_suffix(alert["agent"], quoted),
    )
    if metric == NO_RUNS:
        return f"No runs on {alert['day']}{agent}, against a usual {baseline:,.0f}."
    usual = "" if baseline is None else f", against a usual {format_value(metric, baseline)}"
    value = format_value(metric, alert["value"])
    return f"{TITLES[metric]} was {value} on {alert['day']}{agent}{usual}."


def agent_suffix(agent: str | None, quoted: Quoted = str) -> str:
    return f" for {quoted(agent)}" if agent else ""


def explanation(alert: ReportedAlert, quoted: Quoted = str) -> str:
    """Describe an incident's dates and causes. ``quoted`` escapes text that came from events."""
    incident = alert["incident"]
    if incident["from"] == incident["to"]:
        span = ""
    elif incident["recovery"]:
        span = f"It lasted from {incident['from']} to {incident['to']}."
    elif incident["to"] == alert["day"]:
        span = f"It began on {incident['from']}."
    else:
        span = f"It began on {incident['from']}, and still held on {incident['to']}."
    found = incident.get("movers", [])
    # The movers cover models and teams. Another label, such as a version, may add to them.
    untold = [
        cause
        for cause in incident["causes"]
        if not found or (cause["kind"] == "label" and not cause["name"].startswith("team:"))
    ]
    # An alert goes to a shared channel, so it names no person.
    movers = movers_in_words(found, names_people=False, quoted=quoted)
    why = movers and f"Against the usual cost: {movers}."
    return join_present(" ", span, why, causes_in_words(untold, quoted))


def causes_in_words(causes: list[Cause], quoted: Quoted = str) -> str:
    listed = "; ".join(
        f"{_describe_cause(c, quoted)}, {c['share']:.0%} of the change" for c in causes
    )
    return f"{'Causes' if len(causes) > 1 else 'Cause'}: {listed}." if causes else ""


def ending_title(alert: ReportedAlert) -> str:
    return "The new usual" if alert["incident"]["isNewUsual"] else "Recovered"


def recovery_text(alert: ReportedAlert) -> str | None:
    """Describe the first healthy day after the alert's incident, if there has been one."""
    healthy = alert["incident"]["recovery"]
    return (
        healthy_day_text(alert["metric"], healthy, agent_suffix(alert["agent"]))
        if healthy
        else None
    )


def healthy_day_text(metric: str, healthy: Recovery, agent: str) -> str:
    """Return one sentence with the metric's value on a healthy day."""
    return (
        f"{TITLES[metric]} was {format_value(metric, healthy['value'])} on {healthy['day']}{agent}."
    )


def incidents(alerts: list[ReportedAlert]) -> list[ReportedAlert]:
    """Return the latest alert of each incident: open incidents first, then oldest first."""
    latest = {(alert["since"], alert["metric"], alert["agent"]): alert for alert in alerts}
    return sorted(latest.values(), key=lambda a: (bool(a["incident"]["recovery"]), a["since"]))


def _describe_cause(cause: Cause, quoted: Quoted) -> str:
    name = quoted(cause["name"])
    if cause["kind"] in ("reason", "errorType"):
        return f"{label(cause['name'])} ({name})"
    return name if cause["kind"] == "quarantine" else f"{cause['kind']} {name}"


def in_quotes(name: str) -> str:
    return f"“{name}”"


def target_text(objective: ReportedObjective) -> str:
    what = {"runSuccessRate": "of runs succeed", "warmStartShare": "of starts are warm"}.get(
        objective["metric"], f"of successes take {objective['underMinutes'] or 0:g} min at most"
    )
    return f"{objective['target'] * 100:.6g}% {what}"


def last_hours(hours: int) -> str:
    return "the last hour" if hours == 1 else f"the last {hours} hours"


def burn_headline(objective: ReportedObjective, burn: Burn, quoted: Quoted = in_quotes) -> str:
    return (
        f"The objective {quoted(objective['name'])} is burning fast: {burn['bad']:,} of"
        f" {pluralize(burn['total'], 'run')} in {last_hours(burn['hours'])} fell short,"
        f" against a usual {percent(burn['usualShare'])}."
    )


def burn_causes(burn: Burn, quoted: Quoted = str) -> str:
    return causes_in_words(burn["causes"], quoted)


def attainment_text(objective: ReportedObjective) -> str:
    reached = percent(objective["attained"]["ratio"])
    return (
        f"{reached} since {objective['range']['from']}, where {target_text(objective)} is promised"
    )


def missed_headline(objective: ReportedObjective) -> str:
    return f"The objective {in_quotes(objective['name'])} is missed: {attainment_text(objective)}."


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
    """Return whether a budget is over or heading over, without the margin that steadies alerts."""
    return budget_state(budget) in ("Over budget", "Heading over")


def budget_caveat(budget: ReportedBudget) -> str:
    return spend_caveat(budget["unpricedTokens"], budget["unpricedRuns"], budget.get("withoutRun"))


def burn_rate(rate: float | None) -> str:
    return NO_DATA if rate is None else f"{rate:,.1f}\N{MULTIPLICATION SIGN}"
