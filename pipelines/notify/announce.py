"""Sends one webhook message when an incident opens, and one when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from urllib.parse import urlencode

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.core.times import iso, parse_ms, to_ms, utc_now
from pipelines.core.vocabulary import EVERY_AGENT, REVIEW_AGENT
from pipelines.notify.outbox import Outbox, open_outbox
from pipelines.notify.webhook import link, message, post, quote_for_message
from pipelines.report.aggregates import Aggregates
from pipelines.report.alerts import wording
from pipelines.report.alerts.bad_data import NO_RUNS, QUARANTINED_SHARE
from pipelines.report.alerts.costs import COST_OF_A_SUCCESS
from pipelines.report.alerts.findings import DAYS_TO_BECOME_USUAL, History, ReportedAlert
from pipelines.report.alerts.watch import watch
from pipelines.report.engines import DUCKDB, open_runs
from pipelines.report.goals.budgets import ReportedBudget, evaluate_budget
from pipelines.report.goals.objectives import ReportedObjective, evaluate_objective
from pipelines.report.people import with_people
from pipelines.report.scope import Selection
from pipelines.report.sites import SiteState, silent_sites, site_states

RECENT = timedelta(days=2)
REFRESH = "refresh"
MODELS = "your models"
OVERVIEW = "/metrics/overview"
MIN_RECOVERY_HOURS = 6
MIN_RECOVERY_RUNS = 10
NEAR_USUAL = 1.1


@dataclass(frozen=True)
class AlertSummary:
    headlines: list[str]  # Of each open incident, and of each objective and budget that alerts.
    error: str | None = None
    silent_sites: Sequence[str] = ()  # A warning for each site that has stopped sending.


def announce_alerts(settings: Settings, engine: str = DUCKDB) -> AlertSummary:
    """Find every agent's current incidents, and send the new ones if a webhook is set."""
    settings = with_people(settings)
    with open_runs(settings, engine) as snapshot:
        aggregates = Aggregates(snapshot, Selection(agent=EVERY_AGENT).scope_in(snapshot, settings))
        histories, sites = watch(aggregates, settings), site_states(snapshot)
        objectives = [
            evaluate_objective(aggregates, goal, settings) for goal in settings.objectives
        ]
        budgets = [evaluate_budget(aggregates, goal, settings) for goal in settings.budgets]
        ended = _budgets_just_ended(aggregates, settings)
    oldest, dashboard = str(aggregates.today - RECENT), settings.alerts.public_url
    alerts = filter(None, (history.open_alert for history in histories))
    headlines = [
        *(wording.headline(alert) for alert in alerts if alert["day"] >= oldest),
        *(wording.burn_headline(goal, goal["alert"]) for goal in objectives if goal["alert"]),
        *(wording.budget_headline(goal) for goal in budgets if goal["alert"]),
    ]
    if not settings.alerts.webhook_url:
        return AlertSummary(headlines)
    with open_outbox(settings.folder) as outbox:
        for history in histories:
            _queue_incident(outbox, history, oldest, dashboard)
        for objective in objectives:
            _queue_objective(outbox, objective, aggregates.clock, dashboard)
        for budget in ended + budgets:
            _queue_budget(outbox, budget, dashboard)
        silent = [text for site in sites for text in _queue_silence(outbox, site)]
        return AlertSummary(headlines, outbox.send(settings.alerts.webhook_url), silent)


def announce_refresh(
    settings: Settings, failures: Sequence[str], model_errors: Sequence[str] = ()
) -> str | None:
    """Announce a new refresh failure or a recovery, and return the webhook's error, if any."""
    if not settings.alerts.webhook_url:
        return None
    with open_outbox(settings.folder) as outbox:
        announced = outbox.open_marker(REFRESH)
        # A refresh that failed may not have reached the models, so it says nothing about them.
        has_model_news = not failures and _queue_models(outbox, model_errors)
        if failures and failures[0] != announced:
            page = link(settings.alerts.public_url, "/metrics/data")
            text = message("a refresh failed.", *map(quote_for_message, failures[:3]), page)
            outbox.add(REFRESH, "opened", failures[0], text)
        elif announced and not failures:
            outbox.add(REFRESH, "recovered", announced, "*Closeout: refreshes succeed again.*")
        elif not failures and not has_model_news:
            return None  # The alerts step has just tried to send the queued messages.
        return outbox.send(settings.alerts.webhook_url)


def _queue_models(outbox: Outbox, errors: Sequence[str]) -> bool:
    """Queue a message if the set of broken models has changed, and return whether it has."""
    # The marker leaves out the details, since an audit's bad rows differ from day to day.
    marker = "\n".join(sorted({error.partition(": ")[0] for error in errors}))
    announced = outbox.open_marker(MODELS) or ""
    if marker == announced:
        return False
    if errors:
        heading = "*Closeout: a model of yours was not published.* The built-in tables were."
        outbox.add(
            MODELS, "opened", marker, "\n".join([heading, *map(quote_for_message, errors[:10])])
        )
    else:
        outbox.add(MODELS, "recovered", announced, "*Closeout: your models are published again.*")
    return True


def send_sample(settings: Settings) -> None:
    """Post a test alert with made-up figures."""
    if not settings.alerts.webhook_url:
        raise CloseoutError(f"Set [alerts] webhook_url in {settings.folder.settings_file} first.")
    sample = History("warmStartShare").note_alert(utc_now().date(), 0.5, 0.79)
    sample["incident"]["causes"] = [{"kind": "reason", "name": "workload_unverified", "share": 0.9}]
    text = _opening_message(sample, settings.alerts.public_url)
    post(settings.alerts.webhook_url, f"This is a test, with made-up figures.\n{text}")


def _queue_incident(outbox: Outbox, history: History, oldest: str, dashboard: str | None) -> None:
    """Queue a message if a metric's incident has recently opened or has ended."""
    # The review agent's incidents are stored under the metric alone, to match older outboxes.
    is_default_agent = history.agent in (None, REVIEW_AGENT)
    subject = history.metric if is_default_agent else f"{history.metric} of {history.agent}"
    alert, healthy, since = history.open_alert, history.last_healthy, outbox.open_marker(subject)
    if alert and not since:
        # Old data always ends with no runs up to today, so judge that alert by its start.
        if (alert["since"] if alert["metric"] == NO_RUNS else alert["day"]) >= oldest:
            outbox.add(subject, "opened", alert["since"], _opening_message(alert, dashboard))
    elif since and not alert and healthy and healthy["day"] >= since:
        # An alert on a partial day can vanish as more runs arrive, with the figure still high.
        ending = "recovered" if history.is_near_usual else "the alert has ended, without a recovery"
        if any(last["isNewUsual"] and last["to"] >= since for last in history.incidents[-1:]):
            ending = "the new usual"
        agent = wording.agent_suffix(history.agent, quote_for_message)
        state = wording.healthy_day_text(history.metric, healthy, agent)
        outbox.add(subject, "recovered", since, message(f"{ending}.", remark=state))


def _opening_message(alert: ReportedAlert, dashboard: str | None) -> str:
    since, day = date.fromisoformat(alert["since"]), date.fromisoformat(alert["day"])
    agent = {"agent": alert["agent"]} if alert["agent"] else {}
    view = urlencode({"from": max(since - timedelta(6), day - timedelta(89)), "to": day, **agent})
    paths = {QUARANTINED_SHARE: "/metrics/data", COST_OF_A_SUCCESS: f"/metrics?{view}"}
    page = link(dashboard, paths.get(alert["metric"], f"/metrics/health?{view}"))
    return message(
        wording.headline(alert, quote_for_message),
        wording.explanation(alert, quote_for_message),
        page,
    )


def _queue_objective(
    outbox: Outbox, objective: ReportedObjective, clock: datetime, dashboard: str | None
) -> None:
    """Queue a message if an objective has started or stopped burning its error budget fast."""
    subject = f"objective {objective['name']}"
    state = f"The objective is at {wording.attainment_text(objective)}."
    announced, burn = outbox.open_marker(subject), objective["alert"]
    if burn and not announced:
        why = f"{wording.causes_in_words(burn['causes'], quote_for_message)} {state}".strip()
        headline, page = (
            wording.burn_headline(objective, burn, quote_for_message),
            link(dashboard, OVERVIEW),
        )
        text = message(headline, why, page)
        outbox.add(subject, "opened", f"{iso(clock)} {burn['usualShare']}", text)
    elif announced and not burn and (ending := _burn_end_message(objective, announced, clock)):
        text = message(
            f"the objective {quote_for_message(objective['name'])} {ending}.", remark=state
        )
        outbox.add(subject, "recovered", announced, text)


def _burn_end_message(objective: ReportedObjective, marker: str, clock: datetime) -> str | None:
    """Return how an objective's alert ended, judged by recent runs, or None if it has not.

    Neither a lack of runs nor a bad rate that has become usual counts as a recovery.
    """
    rates = (r for r in objective["burnRates"] if r["hours"] >= MIN_RECOVERY_HOURS)
    if not (recent := next((rate for rate in rates if rate["total"] >= MIN_RECOVERY_RUNS), None)):
        return None
    began, _, usual = marker.partition(" ")  # An earlier release stored only the time.
    share = recent["bad"] / recent["total"]
    if round(share + objective["target"], 9) <= 1 or share <= NEAR_USUAL * float(usual or 0):
        return "no longer burns fast"
    if to_ms(clock - timedelta(DAYS_TO_BECOME_USUAL)) >= parse_ms(began):
        return f"has not recovered, and {share:.0%} bad runs is the new usual"
    return None


def _queue_budget(outbox: Outbox, budget: ReportedBudget, dashboard: str | None) -> None:
    """Queue a budget's alert, once per kind and month, and again if its amount changes."""
    subject = f"budget {budget['name']}"
    month = f"{budget['range']['from'][:7]} {budget['dollarsAMonth']}"
    queued = (
        outbox.has_message(subject, f"{month} {kind}") for kind in (budget["alert"], "passed")
    )
    if budget["alert"] and not any(queued):
        text = message(
            wording.budget_headline(budget, quote_for_message), link(dashboard, OVERVIEW)
        )
        outbox.add(subject, "opened", f"{month} {budget['alert']}", text)


def _budgets_just_ended(aggregates: Aggregates, settings: Settings) -> list[ReportedBudget]:
    """Return last month's exceeded budgets, since a nightly refresh sees the last day late."""
    first = aggregates.today.replace(day=1)
    end = aggregates.scope.over(first, first).from_at - timedelta(milliseconds=1)
    if aggregates.clock - end > RECENT:
        return []
    ended = (evaluate_budget(aggregates, budget, settings, end) for budget in settings.budgets)
    return [budget for budget in ended if budget["alert"] == "passed"]


def _queue_silence(outbox: Outbox, site: SiteState) -> list[str]:
    """Queue a message if a site has stopped or resumed sending, and return its warnings.

    This uses the wall clock, since the report's clock stops when the sites do.
    """
    subject, silent = f"site {site['site']}", silent_sites([site], utc_now())
    announced = outbox.open_marker(subject)
    if silent and not announced:
        outbox.add(subject, "opened", site["refreshedAt"], f"*Closeout: {silent[0]}*")
    elif announced and not silent:
        outbox.add(subject, "recovered", announced, f"*Closeout: the {subject} sends again.*")
    return silent
