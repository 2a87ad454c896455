"""An alert in words, the same on a page, in the terminal and in a message."""

from collections.abc import Callable

from pipelines.core.wording import dollars, label, number, percent
from pipelines.report.alerts.bad_data import NO_RUNS, QUARANTINED_SHARE
from pipelines.report.alerts.costs import COST_OF_A_SUCCESS
from pipelines.report.shapes.alerts import Cause, ReportedAlert
from pipelines.report.wording import TILE_TITLES

TITLES: dict[str, str] = {
    **dict(TILE_TITLES.items()),
    "setupRecordedShare": "The share of runs with a setup",
    "outcomeRecordedShare": "The share of runs with an outcome",
    QUARANTINED_SHARE: "The quarantined share of new events",
    NO_RUNS: "The number of runs",
    COST_OF_A_SUCCESS: "The cost of a success",
}


def shown(metric: str, value: float | None) -> str:
    return {NO_RUNS: number, COST_OF_A_SUCCESS: dollars}.get(metric, percent)(value)


def headline(alert: ReportedAlert, quoted: Callable[[str], str] = str) -> str:
    agent = of_agent(alert["agent"], quoted)
    if alert["metric"] == NO_RUNS:
        return f"No runs on {alert['day']}{agent}, against a usual {alert['baseline']:,.0f}."
    value, baseline = (shown(alert["metric"], alert[key]) for key in ("value", "baseline"))
    usual = "" if alert["baseline"] is None else f", against a usual {baseline}"
    return f"{TITLES[alert['metric']]} was {value} on {alert['day']}{agent}{usual}."


def of_agent(agent: str | None, quoted: Callable[[str], str] = str) -> str:
    return f" for {quoted(agent)}" if agent else ""


def explanation(alert: ReportedAlert, quoted: Callable[[str], str] = str) -> str:
    """How long its incident is, and why. ``quoted`` is given every text that came from an event."""
    incident = alert["incident"]
    if incident["from"] == incident["to"]:
        span = ""
    elif incident["recovery"]:
        span = f"It lasted from {incident['from']} to {incident['to']}."
    elif incident["to"] == alert["day"]:
        span = f"It began on {incident['from']}."
    else:
        span = f"It began on {incident['from']}, and still held on {incident['to']}."
    return f"{span} {causes_in_words(incident['causes'], quoted)}".strip()


def causes_in_words(causes: list[Cause], quoted: Callable[[str], str] = str) -> str:
    listed = "; ".join(f"{_cause(c, quoted)}, {c['share']:.0%} of the change" for c in causes)
    return f"{'Causes' if len(causes) > 1 else 'Cause'}: {listed}." if causes else ""


def ending(alert: ReportedAlert) -> str:
    return "The new usual" if alert["incident"]["isNewUsual"] else "Recovered"


def recovery(alert: ReportedAlert) -> str | None:
    """The first healthy day after the alert's incident, if there has been one."""
    if not (healthy := alert["incident"]["recovery"]):
        return None
    value = shown(alert["metric"], healthy["value"])
    return f"{TITLES[alert['metric']]} was {value} on {healthy['day']}{of_agent(alert['agent'])}."


def incidents(alerts: list[ReportedAlert]) -> list[ReportedAlert]:
    """The latest alert of each incident, open ones first, and of those the longest-running."""
    latest = {(alert["since"], alert["metric"], alert["agent"]): alert for alert in alerts}
    return sorted(latest.values(), key=lambda a: (bool(a["incident"]["recovery"]), a["since"]))


def _cause(cause: Cause, quoted: Callable[[str], str]) -> str:
    name = quoted(cause["name"])
    if cause["kind"] in ("reason", "errorType"):
        return f"{label(cause['name'])} ({name})"
    return name if cause["kind"] == "quarantine" else f"{cause['kind']} {name}"
