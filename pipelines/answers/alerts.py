"""Alerts on a page: a banner for each incident, and a mark on each of its days."""

from datetime import date
from typing import Literal

from pipelines.answers.links import Links
from pipelines.answers.widgets import Banner, Cell
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.report.alerts import wording
from pipelines.report.alerts.bad_data import QUARANTINED_SHARE
from pipelines.report.alerts.costs import COST_OF_A_SUCCESS
from pipelines.report.alerts.findings import Cause, Metric, ReportedAlert
from pipelines.report.scope import MAX_DAYS, ONE_DAY
from pipelines.report.shapes.report import Report

# What a metric's bad runs are called, and the filters that list them.
_BAD_RUNS: dict[Metric, tuple[str, dict[str, str]]] = {
    "warmStartShare": ("cold start", {"start": "cold"}),
    "runSuccessRate": ("unsuccessful run", {"ending": "bad"}),
    "lostAtSetup": ("lost run", {"workspace": "none"}),
    "setupRecordedShare": ("run", {"workspace": "not recorded"}),
    "outcomeRecordedShare": ("run", {"outcome": "not recorded"}),
}


def alert_banners(report: Report, links: Links) -> list[Banner]:
    return [_banner(alert, links) for alert in wording.incidents(report["alerts"])]


def alert_mark(report: Report, day: str, *metrics: Metric) -> str | None:
    """Return the chart label for the alerts on ``metrics`` that fired on ``day``, if any."""
    on_the_day = (alert["metric"] for alert in report["alerts"] if alert["day"] == day)
    raised = [metric for metric in dict.fromkeys(on_the_day) if metric in metrics]
    return (
        "Alert: " + ", ".join(wording.TITLES[metric].lower() for metric in raised)
        if raised
        else None
    )


def _banner(alert: ReportedAlert, links: Links) -> Banner:
    headline, explanation = wording.headline(alert), wording.explanation(alert)
    if not (recovery := wording.recovery_text(alert)):
        return Banner("alert", headline, explanation, alert_links(alert, links))
    # The alert counts only unfixed lines, so those are still missing from the figures.
    is_still_bad = alert["metric"] == QUARANTINED_SHARE or alert["incident"]["isNewUsual"]
    level: Literal["warning", "recovered"] = "warning" if is_still_bad else "recovered"
    title = f"{wording.ending_title(alert)}: {recovery}"
    return Banner(level, title, f"Before: {headline} {explanation}", alert_links(alert, links))


def alert_links(alert: ReportedAlert, links: Links) -> list[Cell]:
    """Link to the incident's bad runs, and to the bad runs of each cause."""
    if alert["metric"] == QUARANTINED_SHARE:
        return [Cell("See the lines that are still in quarantine", links.to("/metrics/data"))]
    incident = alert["incident"]
    span = {"from": incident["from"], "to": incident["to"]}
    incident_links = links.with_params({**span, "agent": alert["agent"] or EVERY_AGENT})
    if alert["metric"] == COST_OF_A_SUCCESS:
        incident_links = incident_links.with_params({"sort": "-cost"})
        causes = (_cost_cause_link(cause, incident_links) for cause in incident["causes"])
        return [Cell("See its costliest runs", incident_links.runs()), *causes]
    if alert["metric"] not in _BAD_RUNS:
        return []
    noun, filters = _BAD_RUNS[alert["metric"]]
    earliest = str(date.fromisoformat(incident["to"]) - (MAX_DAYS - 1) * ONE_DAY)
    bad = incident_links.with_params({"from": max(incident["from"], earliest), **filters})
    if incident["from"] < earliest:
        return [Cell(f"See the {noun}s of its last {MAX_DAYS} days", bad.runs())]
    by_cause = (
        Cell(f"{cause['runs']:,} of {cause['name']}", bad.runs(**{cause["kind"]: cause["name"]}))
        for cause in incident["causes"]
    )
    return [Cell(f"See the {pluralize(incident['runs'] or 0, noun)}", bad.runs()), *by_cause]


def _cost_cause_link(cause: Cause, links: Links) -> Cell:
    name, is_model = cause["name"], cause["kind"] == "model"
    narrowed = links.spent_on("model", name) if is_model else links.narrowed(*name.split(":", 1))
    return Cell(f"those of {name}", narrowed.runs())
