"""Messages about objectives and budgets."""

from datetime import datetime, timedelta

from pipelines.core.settings import Settings
from pipelines.core.times import iso, parse_ms, to_ms
from pipelines.notify.outbox import Outbox
from pipelines.notify.webhook import dashboard_link, quoted
from pipelines.report.aggregates import Aggregates
from pipelines.report.alerts import wording
from pipelines.report.alerts.findings import DAYS_TO_BECOME_USUAL
from pipelines.report.goals.budgets import budget_in
from pipelines.report.shapes.goals import ReportedBudget, ReportedObjective

OVERVIEW = "/metrics/overview"
CALM_HOURS = 6
CALM_RUNS = 10
NEAR_USUAL = 1.1


def note_objective(
    outbox: Outbox, objective: ReportedObjective, clock: datetime, settings: Settings
) -> None:
    subject = f"objective {objective['name']}"
    announced, burn = outbox.open_marker(subject), objective["alert"]
    if burn and not announced:
        lines = [
            f"*Closeout: {wording.burn_headline(objective, burn, quoted)}*",
            f"{wording.burn_causes(burn, quoted)} It stands at {wording.standing(objective)}.",
            *dashboard_link(settings.alerts.public_url, OVERVIEW),
        ]
        marker = f"{iso(clock)} {burn['usualShare']}"
        outbox.add(subject, "opened", marker, "\n".join(line.strip() for line in lines))
    elif announced and not burn and (ending := _ending(objective, announced, clock)):
        text = (
            f"*Closeout: the objective {quoted(objective['name'])} {ending}.*"
            f" It stands at {wording.standing(objective)}."
        )
        outbox.add(subject, "recovered", announced, text)


def _ending(objective: ReportedObjective, marker: str, clock: datetime) -> str | None:
    """Judged by recent runs. Silence, or a burn that has become the usual, is no recovery."""
    rates = (r for r in objective["burnRates"] if r["hours"] >= CALM_HOURS)
    if not (recent := next((rate for rate in rates if rate["total"] >= CALM_RUNS), None)):
        return None
    began, _, usual = marker.partition(" ")  # An earlier release stored only the time.
    share = recent["bad"] / recent["total"]
    if round(share + objective["target"], 9) <= 1 or share <= NEAR_USUAL * float(usual or 0):
        return "no longer burns fast"
    if to_ms(clock - timedelta(DAYS_TO_BECOME_USUAL)) >= parse_ms(began):
        return f"has not recovered, and {share:.0%} bad runs is the new usual"
    return None


def note_budget(outbox: Outbox, budget: ReportedBudget, settings: Settings) -> None:
    """Once for each kind of alert in a month, and anew when the budget is changed."""
    subject = f"budget {budget['name']}"
    month = f"{budget['range']['from'][:7]} {budget['dollarsAMonth']}"
    said = (outbox.has_said(subject, f"{month} {kind}") for kind in (budget["alert"], "passed"))
    if budget["alert"] and not any(said):
        lines = [
            f"*Closeout: {wording.budget_headline(budget, quoted)}*",
            *dashboard_link(settings.alerts.public_url, OVERVIEW),
        ]
        outbox.add(subject, "opened", f"{month} {budget['alert']}", "\n".join(lines))


def budgets_just_ended(
    aggregates: Aggregates, settings: Settings, recent: timedelta
) -> list[ReportedBudget]:
    """A nightly refresh first sees a month's last day when the next month has begun."""
    first = aggregates.today.replace(day=1)
    end = aggregates.scope.over(first, first).from_at - timedelta(milliseconds=1)
    if aggregates.clock - end > recent:
        return []
    ended = (budget_in(aggregates, budget, settings, (), end) for budget in settings.budgets)
    return [budget for budget in ended if budget["alert"] == "passed"]
