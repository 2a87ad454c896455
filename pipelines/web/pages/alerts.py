"""Alerts on a page: a banner for each incident, and a mark on each of its days."""

from pipelines.core.json import Json
from pipelines.report.alerts.bad_data import QUARANTINED_SHARE
from pipelines.report.alerts.wording import TITLES, explanation, headline, incidents
from pipelines.web.links import Links
from pipelines.web.widgets import Banner

_RUNS_OF = {
    "warmStartShare": {"start": "cold"},
    "lostAtSetup": {"workspace": "none"},
    "setupRecordedShare": {"workspace": "not recorded"},
    "outcomeRecordedShare": {"outcome": "not recorded"},
}


def alert_banners(report: Json, links: Links) -> list[Banner]:
    return [
        Banner("alert", headline(alert), explanation(alert), *_lead(alert, links))
        for alert in incidents(report["alerts"])
    ]


def alert_mark(report: Json, day: str, *metrics: str) -> str | None:
    on_the_day = (alert["metric"] for alert in report["alerts"] if alert["day"] == day)
    raised = [metric for metric in dict.fromkeys(on_the_day) if metric in metrics]
    return "Alert: " + ", ".join(TITLES[metric].lower() for metric in raised) if raised else None


def _lead(alert: Json, links: Links) -> tuple[str | None, str]:
    if alert["metric"] == QUARANTINED_SHARE:
        return links.to("/metrics/data"), "See the quarantine"
    words = {c["kind"]: c["name"] for c in alert["causes"][:1] if c["kind"] != "repository"}
    narrowing = words or _RUNS_OF.get(alert["metric"])
    return (
        links.day(alert["day"], agent=alert["agent"], **narrowing) if narrowing else None
    ), "See the runs"
