"""One message when an incident opens, and one when it is over."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import urlencode

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.core.times import utc_now
from pipelines.core.vocabulary import EVERY_AGENT, REVIEW_AGENT
from pipelines.core.wording import number, percent
from pipelines.notify.outbox import Outbox, open_outbox
from pipelines.notify.webhook import link, post, quoted
from pipelines.report.alerts.bad_data import NO_RUNS, QUARANTINED_SHARE
from pipelines.report.alerts.findings import Alert, History
from pipelines.report.alerts.watch import watch
from pipelines.report.alerts.wording import TITLES, explanation, headline, of_agent
from pipelines.report.scope import Selection
from pipelines.report.shapes.alerts import Cause
from pipelines.warehouse.snapshots import open_snapshot, refresh_clock

RECENT = timedelta(days=2)
REFRESH = "refresh"


@dataclass(frozen=True)
class Announced:
    current: list[Alert]
    error: str | None = None


def announce_alerts(settings: Settings) -> Announced:
    """Find every agent's current incidents and, with a webhook, say what is new."""
    with open_snapshot(settings.folder) as snapshot:
        clock = refresh_clock(snapshot)
        histories = watch(
            snapshot, Selection(agent=EVERY_AGENT).scope(clock), clock, settings.report
        )
    today = clock.date()
    current = [
        h.open_alert for h in histories if h.open_alert and h.open_alert.day >= today - RECENT
    ]
    if not settings.alerts.webhook_url:
        return Announced(current)
    with open_outbox(settings.folder) as outbox:
        for history in histories:
            _note_news(outbox, history, today, settings)
        return Announced(current, outbox.send(settings.alerts.webhook_url))


def announce_refresh(settings: Settings, failures: Sequence[str]) -> str | None:
    """A failure that repeats is one incident. Gives the webhook's error, if it had one."""
    if not settings.alerts.webhook_url:
        return None
    with open_outbox(settings.folder) as outbox:
        announced = outbox.open_marker(REFRESH)
        if failures and failures[0] != announced:
            lines = ["*Closeout: a refresh failed.*", *map(quoted, failures[:3])]
            text = "\n".join([*lines, *_link(settings, "/metrics/data")])
            outbox.add(REFRESH, "opened", failures[0], text)
        elif announced and not failures:
            outbox.add(REFRESH, "recovered", announced, "*Closeout: refreshes succeed again.*")
        elif not failures:
            return None  # The alerts' own step has just tried whatever is waiting.
        return outbox.send(settings.alerts.webhook_url)


def send_sample(settings: Settings) -> None:
    if not settings.alerts.webhook_url:
        raise CloseoutError(f"Set [alerts] webhook_url in {settings.folder.settings_file} first.")
    today = utc_now().date()
    cause: Cause = {"kind": "reason", "name": "workload_unverified", "share": 0.9}
    sample = Alert(today, "warmStartShare", 0.5, 0.79, today, [cause])
    post(
        settings.alerts.webhook_url,
        f"This is a test, with made-up figures.\n{_opening(sample, settings)}",
    )


def _note_news(outbox: Outbox, history: History, today: date, settings: Settings) -> None:
    # The review agent's incidents are stored under the metric alone, as they always were.
    is_plain = history.agent in (None, REVIEW_AGENT)
    subject = history.metric if is_plain else f"{history.metric} of {history.agent}"
    alert, announced = history.open_alert, outbox.open_marker(subject)
    if alert and not announced:
        # Old history ends in a silence that lasts until today, and that is no news either.
        dated = alert.since if alert.metric == NO_RUNS else alert.day
        if dated >= today - RECENT:
            outbox.add(subject, "opened", str(alert.since), _opening(alert, settings))
    elif announced and not alert and str(history.last_healthy_day or "") >= announced:
        shown = (number if history.metric == NO_RUNS else percent)(history.last_healthy_value)
        state = f"{TITLES[history.metric]} was {shown} on {history.last_healthy_day}"
        text = f"*Closeout: recovered.* {state}{of_agent(history.agent, quoted)}."
        outbox.add(subject, "recovered", announced, text)


def _opening(alert: Alert, settings: Settings) -> str:
    facts = alert.as_json()
    span = urlencode(
        {"from": max(alert.since - timedelta(6), alert.day - timedelta(89)), "to": alert.day}
        | ({"agent": alert.agent} if alert.agent else {})
    )
    path = "/metrics/data" if alert.metric == QUARANTINED_SHARE else f"/metrics/health?{span}"
    lines = [
        f"*Closeout: {headline(facts, quoted)}*",
        explanation(facts, quoted),
        *_link(settings, path),
    ]
    return "\n".join(filter(None, lines))


def _link(settings: Settings, path: str) -> list[str]:
    base = settings.alerts.public_url
    return [link(base.rstrip("/") + path, "Open the dashboard")] if base else []
