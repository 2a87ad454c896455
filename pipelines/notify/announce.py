"""One message when an incident opens, and one when it is over."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import urlencode

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.core.times import utc_now
from pipelines.core.vocabulary import EVERY_AGENT, REVIEW_AGENT
from pipelines.notify.goals import budgets_just_ended, note_budget, note_objective
from pipelines.notify.outbox import Outbox, open_outbox
from pipelines.notify.webhook import dashboard_link, post, quoted
from pipelines.report.aggregates import Aggregates
from pipelines.report.alerts.bad_data import NO_RUNS, QUARANTINED_SHARE
from pipelines.report.alerts.costs import COST_OF_A_SUCCESS
from pipelines.report.alerts.findings import Alert, History
from pipelines.report.alerts.watch import watch
from pipelines.report.alerts.wording import (
    TITLES,
    alert_headlines,
    explanation,
    headline,
    of_agent,
    shown,
)
from pipelines.report.engines import DUCKDB, open_runs
from pipelines.report.goals.reading import goals_in
from pipelines.report.scope import Selection
from pipelines.report.shapes.alerts import Cause
from pipelines.report.shapes.sites import SiteState
from pipelines.report.sites import silent_sites, site_states
from pipelines.warehouse.snapshots import refresh_clock

RECENT = timedelta(days=2)
REFRESH = "refresh"
MODELS = "your models"


@dataclass(frozen=True)
class Announced:
    current: list[Alert]
    error: str | None = None
    about_goals: Sequence[str] = ()  # The headline of each objective and budget that alerts.
    about_sites: Sequence[str] = ()  # Those that have stopped sending.


def announce_alerts(settings: Settings, engine: str = DUCKDB) -> Announced:
    """Find every agent's current incidents and, with a webhook, say what is new."""
    with open_runs(settings, engine) as snapshot:
        clock = refresh_clock(snapshot)
        scope = Selection(agent=EVERY_AGENT).scope_in(snapshot, settings)
        histories, aggregates = watch(snapshot, scope, clock, settings), Aggregates(snapshot, scope)
        goals = goals_in(snapshot, aggregates, settings)
        budgets = [*budgets_just_ended(aggregates, settings, RECENT), *goals["budgets"]]
        sites = site_states(snapshot)
    today = scope.day_of(clock)
    current = [
        h.open_alert for h in histories if h.open_alert and h.open_alert.day >= today - RECENT
    ]
    if not settings.alerts.webhook_url:
        return Announced(current, None, alert_headlines(goals))
    with open_outbox(settings.folder) as outbox:
        for history in histories:
            _note_news(outbox, history, today, settings)
        for objective in goals["objectives"]:
            note_objective(outbox, objective, clock, settings)
        for budget in budgets:
            note_budget(outbox, budget, settings)
        silent = [text for site in sites for text in _note_silence(outbox, site)]
        error = outbox.send(settings.alerts.webhook_url)
    return Announced(current, error, alert_headlines(goals), silent)


def announce_refresh(
    settings: Settings, failures: Sequence[str], model_errors: Sequence[str] = ()
) -> str | None:
    """A failure that repeats is one incident. Gives the webhook's error, if it had one."""
    if not settings.alerts.webhook_url:
        return None
    with open_outbox(settings.folder) as outbox:
        announced = outbox.open_marker(REFRESH)
        # A refresh that failed may not have reached the models, so it says nothing about them.
        has_model_news = not failures and _note_models(outbox, model_errors)
        if failures and failures[0] != announced:
            lines = ["*Closeout: a refresh failed.*", *map(quoted, failures[:3])]
            text = "\n".join([*lines, *dashboard_link(settings.alerts.public_url, "/metrics/data")])
            outbox.add(REFRESH, "opened", failures[0], text)
        elif announced and not failures:
            outbox.add(REFRESH, "recovered", announced, "*Closeout: refreshes succeed again.*")
        elif not failures and not has_model_news:
            return None  # The alerts' own step has just tried whatever is waiting.
        return outbox.send(settings.alerts.webhook_url)


def _note_models(outbox: Outbox, errors: Sequence[str]) -> bool:
    """Add a message when other models are broken than last time. Returns whether it did."""
    # The marker leaves out the details, since an audit's bad rows differ from day to day.
    marker = "\n".join(sorted({error.partition(": ")[0] for error in errors}))
    announced = outbox.open_marker(MODELS) or ""
    if marker == announced:
        return False
    if errors:
        heading = "*Closeout: a model of yours was not published.* The built-in tables were."
        outbox.add(MODELS, "opened", marker, "\n".join([heading, *map(quoted, errors[:10])]))
    else:
        outbox.add(MODELS, "recovered", announced, "*Closeout: your models are published again.*")
    return True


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
        value = shown(history.metric, history.last_healthy_value)
        state = f"{TITLES[history.metric]} was {value} on {history.last_healthy_day}"
        text = f"*Closeout: {_ending(history, announced)}.* {state}"
        outbox.add(subject, "recovered", announced, f"{text}{of_agent(history.agent, quoted)}.")


def _ending(history: History, since: str) -> str:
    """An alert on a partial day can vanish as more runs arrive, with the figure still high."""
    if any(one.is_new_usual and str(one.until) >= since for one in history.incidents[-1:]):
        return "the new usual"
    return "recovered" if history.is_near_usual else "the alert has ended, without a recovery"


def _note_silence(outbox: Outbox, site: SiteState) -> list[str]:
    """By the real time, since the report's clock stops when the sites do."""
    subject, silent = f"site {site['site']}", silent_sites([site], utc_now())
    announced = outbox.open_marker(subject)
    if silent and not announced:
        outbox.add(subject, "opened", site["refreshedAt"], f"*Closeout: {silent[0]}*")
    elif announced and not silent:
        outbox.add(subject, "recovered", announced, f"*Closeout: the {subject} sends again.*")
    return silent


def _opening(alert: Alert, settings: Settings) -> str:
    facts = alert.as_json()
    span = urlencode(
        {"from": max(alert.since - timedelta(6), alert.day - timedelta(89)), "to": alert.day}
        | ({"agent": alert.agent} if alert.agent else {})
    )
    paths = {QUARANTINED_SHARE: "/metrics/data", COST_OF_A_SUCCESS: f"/metrics?{span}"}
    path = paths.get(alert.metric, f"/metrics/health?{span}")
    lines = [
        f"*Closeout: {headline(facts, quoted)}*",
        explanation(facts, quoted),
        *dashboard_link(settings.alerts.public_url, path),
    ]
    return "\n".join(filter(None, lines))
