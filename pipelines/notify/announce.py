"""One message when an incident opens, and one when it is over."""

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
from pipelines.report.goals.budgets import ReportedBudget, budget_in
from pipelines.report.goals.objectives import ReportedObjective, objective_in
from pipelines.report.scope import Selection
from pipelines.report.sites import SiteState, silent_sites, site_states

RECENT = timedelta(days=2)
REFRESH = "refresh"
MODELS = "your models"
OVERVIEW = "/metrics/overview"
CALM_HOURS = 6
CALM_RUNS = 10
NEAR_USUAL = 1.1


@dataclass(frozen=True)
class Announced:
    headlines: list[str]  # Of each open incident, and of each objective and budget that alerts.
    error: str | None = None
    silent_sites: Sequence[str] = ()  # Those that have stopped sending.


def announce_alerts(settings: Settings, engine: str = DUCKDB) -> Announced:
    """Find every agent's current incidents and, with a webhook, say what is new."""
    with open_runs(settings, engine) as snapshot:
        aggregates = Aggregates(snapshot, Selection(agent=EVERY_AGENT).scope_in(snapshot, settings))
        histories, sites = watch(aggregates, settings), site_states(snapshot)
        objectives = [objective_in(aggregates, one, settings) for one in settings.objectives]
        budgets = [budget_in(aggregates, one, settings) for one in settings.budgets]
        ended = _budgets_just_ended(aggregates, settings)
    oldest, dashboard = str(aggregates.today - RECENT), settings.alerts.public_url
    alerts = filter(None, (history.open_alert for history in histories))
    headlines = [
        *(wording.headline(alert) for alert in alerts if alert["day"] >= oldest),
        *(wording.burn_headline(one, one["alert"]) for one in objectives if one["alert"]),
        *(wording.budget_headline(one) for one in budgets if one["alert"]),
    ]
    if not settings.alerts.webhook_url:
        return Announced(headlines)
    with open_outbox(settings.folder) as outbox:
        for history in histories:
            _note_incident(outbox, history, oldest, dashboard)
        for objective in objectives:
            _note_objective(outbox, objective, aggregates.clock, dashboard)
        for budget in ended + budgets:
            _note_budget(outbox, budget, dashboard)
        silent = [text for site in sites for text in _note_silence(outbox, site)]
        return Announced(headlines, outbox.send(settings.alerts.webhook_url), silent)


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
            page = link(settings.alerts.public_url, "/metrics/data")
            text = message("a refresh failed.", *map(quote_for_message, failures[:3]), page)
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
        outbox.add(
            MODELS, "opened", marker, "\n".join([heading, *map(quote_for_message, errors[:10])])
        )
    else:
        outbox.add(MODELS, "recovered", announced, "*Closeout: your models are published again.*")
    return True


def send_sample(settings: Settings) -> None:
    if not settings.alerts.webhook_url:
        raise CloseoutError(f"Set [alerts] webhook_url in {settings.folder.settings_file} first.")
    sample = History("warmStartShare").note_alert(utc_now().date(), 0.5, 0.79)
    sample["incident"]["causes"] = [{"kind": "reason", "name": "workload_unverified", "share": 0.9}]
    text = _opening(sample, settings.alerts.public_url)
    post(settings.alerts.webhook_url, f"This is a test, with made-up figures.\n{text}")


def _note_incident(outbox: Outbox, history: History, oldest: str, dashboard: str | None) -> None:
    # The review agent's incidents are stored under the metric alone, as they always were.
    is_plain = history.agent in (None, REVIEW_AGENT)
    subject = history.metric if is_plain else f"{history.metric} of {history.agent}"
    alert, healthy, since = history.open_alert, history.last_healthy, outbox.open_marker(subject)
    if alert and not since:
        # Old history ends in a silence that lasts until today, and that is no news either.
        if (alert["since"] if alert["metric"] == NO_RUNS else alert["day"]) >= oldest:
            outbox.add(subject, "opened", alert["since"], _opening(alert, dashboard))
    elif since and not alert and healthy and healthy["day"] >= since:
        # An alert on a partial day can vanish as more runs arrive, with the figure still high.
        ending = "recovered" if history.is_near_usual else "the alert has ended, without a recovery"
        if any(one["isNewUsual"] and one["to"] >= since for one in history.incidents[-1:]):
            ending = "the new usual"
        agent = wording.of_agent(history.agent, quote_for_message)
        state = wording.healthy_day(history.metric, healthy, agent)
        outbox.add(subject, "recovered", since, message(f"{ending}.", remark=state))


def _opening(alert: ReportedAlert, dashboard: str | None) -> str:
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


def _note_objective(
    outbox: Outbox, objective: ReportedObjective, clock: datetime, dashboard: str | None
) -> None:
    subject = f"objective {objective['name']}"
    state = f"It stands at {wording.attainment_text(objective)}."
    announced, burn = outbox.open_marker(subject), objective["alert"]
    if burn and not announced:
        why = f"{wording.causes_in_words(burn['causes'], quote_for_message)} {state}".strip()
        headline, page = (
            wording.burn_headline(objective, burn, quote_for_message),
            link(dashboard, OVERVIEW),
        )
        text = message(headline, why, page)
        outbox.add(subject, "opened", f"{iso(clock)} {burn['usualShare']}", text)
    elif announced and not burn and (ending := _burn_ending(objective, announced, clock)):
        text = message(
            f"the objective {quote_for_message(objective['name'])} {ending}.", remark=state
        )
        outbox.add(subject, "recovered", announced, text)


def _burn_ending(objective: ReportedObjective, marker: str, clock: datetime) -> str | None:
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


def _note_budget(outbox: Outbox, budget: ReportedBudget, dashboard: str | None) -> None:
    """Once for each kind of alert in a month, and anew when the budget is changed."""
    subject = f"budget {budget['name']}"
    month = f"{budget['range']['from'][:7]} {budget['dollarsAMonth']}"
    said = (outbox.has_said(subject, f"{month} {kind}") for kind in (budget["alert"], "passed"))
    if budget["alert"] and not any(said):
        text = message(
            wording.budget_headline(budget, quote_for_message), link(dashboard, OVERVIEW)
        )
        outbox.add(subject, "opened", f"{month} {budget['alert']}", text)


def _budgets_just_ended(aggregates: Aggregates, settings: Settings) -> list[ReportedBudget]:
    """A nightly refresh first sees a month's last day when the next month has begun."""
    first = aggregates.today.replace(day=1)
    end = aggregates.scope.over(first, first).from_at - timedelta(milliseconds=1)
    if aggregates.clock - end > RECENT:
        return []
    ended = (budget_in(aggregates, budget, settings, end) for budget in settings.budgets)
    return [budget for budget in ended if budget["alert"] == "passed"]


def _note_silence(outbox: Outbox, site: SiteState) -> list[str]:
    """By the real time, since the report's clock stops when the sites do."""
    subject, silent = f"site {site['site']}", silent_sites([site], utc_now())
    announced = outbox.open_marker(subject)
    if silent and not announced:
        outbox.add(subject, "opened", site["refreshedAt"], f"*Closeout: {silent[0]}*")
    elif announced and not silent:
        outbox.add(subject, "recovered", announced, f"*Closeout: the {subject} sends again.*")
    return silent
