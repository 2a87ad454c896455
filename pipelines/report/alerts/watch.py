"""Every metric, watched from the first run on, so that an alert does not depend on the range."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache, partial

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.alerts.bad_data import (
    NO_RUNS,
    QUARANTINED_SHARE,
    watch_for_silence,
    watch_quarantine,
)
from pipelines.report.alerts.causes import Breakdown, breakdown_query
from pipelines.report.alerts.cost_causes import cost_causes
from pipelines.report.alerts.costs import CostDay, watch_cost
from pipelines.report.alerts.findings import History, Incident
from pipelines.report.alerts.metrics import ShareMetric, share_metrics
from pipelines.report.alerts.shares import Baseline, DayCount, Health, ShareWatch
from pipelines.report.figures import grouped
from pipelines.report.labels import label_names
from pipelines.report.scope import Scope
from pipelines.report.shapes.alerts import Cause, ReportedAlert
from pipelines.warehouse.connection import Readable, records

MISSED_FOR = timedelta(days=14)
_SAMPLED_COUNTS = macro_sql("usage", "sampled_counts")


def alerts_in(
    snapshot: Readable, scope: Scope, clock: datetime, settings: Settings
) -> list[ReportedAlert]:
    """The report's ``alerts``, by day."""
    alerts = [
        alert
        for history in watch(snapshot, scope, clock, settings)
        for alert in history.alerts
        if scope.days[0] <= alert.day <= scope.days[-1]
    ]
    return [alert.as_json() for alert in sorted(alerts, key=lambda alert: alert.day)]


def watch(snapshot: Readable, scope: Scope, clock: datetime, settings: Settings) -> list[History]:
    """Each metric's history for each agent. The incidents that touch the scope get causes.

    It ends with the clock's day whatever the scope, so that an incident is seen whole, with its
    recovery, and a run that is dated ahead is not seen at all.
    """
    today, metrics = scope.day_of(clock), share_metrics(settings.report)
    ever = Aggregates(snapshot, scope.history_until(clock))
    loads = records(snapshot, "select * from loads where loaded_at < ?", [ever.scope.until_at])
    histories = [
        watch_quarantine([{**row, "day": scope.day_of(row["loaded_at"])} for row in loads])
    ]
    labels = cache(partial(label_names, snapshot, settings))
    for agent, own in sorted(grouped(ever.rows("scoped_runs", _daily(metrics)), "agent").items()):
        # Among all agents, one that was retired is not missed for ever.
        is_among_all = scope.agent == EVERY_AGENT
        missed_until = min(own[-1]["day"] + MISSED_FOR, today) if is_among_all else today
        histories += [_watch_share(metric, own, today, ever, scope) for metric in metrics]
        histories.append(_watch_cost(own, ever, scope, labels))
        runs = {row["day"]: row["runs"] for row in own}
        histories.append(watch_for_silence(runs, missed_until, today, agent))
    return sorted(histories, key=lambda history: history.metric in (QUARANTINED_SHARE, NO_RUNS))


def _daily(metrics: list[ShareMetric]) -> str:
    counts = ", ".join(
        f"[coalesce(sum(runs) filter ({m.population} and {m.bad}), 0),"
        f" sum(runs) filter ({m.population}), sum(squared_weights) filter ({m.population})]"
        f' as "{m.name}"'
        for m in metrics
    )
    # `health_by_day` also groups by every cause, which only an incident needs.
    return f"""
        select
            agent, day, sum(runs) as runs, {counts},
            [
                sum(dollars) filter (is_priced),
                sum(runs) filter (is_priced and outcome = 'success'),
                sum(squared_dollars) filter (is_priced),
                sum(twice_weighted) filter (is_priced and outcome = 'success'),
                sum(squared_weights) filter (is_priced and outcome = 'success')
            ] as costs
        from (
            select
                agent, finished_on as day, outcome, workspace, start_kind, {_SAMPLED_COUNTS},
                cost_usd is not null and coalesce(unpriced_tokens, 0) = 0 as is_priced,
                sum(cost_usd * weight) as dollars,
                sum(cost_usd * weight * weight) as twice_weighted,
                sum(cost_usd * cost_usd * weight * weight) as squared_dollars
            from model group by all
        ) as model
        group by all order by day
    """


def _watch_share(
    metric: ShareMetric, days: Rows, today: date, ever: Aggregates, scope: Scope
) -> History:
    agent = days[0]["agent"]
    history, watcher = History(metric.name, agent), ShareWatch(metric.minimum_change)
    counts: dict[date, DayCount] = {}
    baselines: dict[date, Baseline] = {}
    for row in days:
        day, (bad, total, squared_weights) = row["day"], row[metric.name]
        if not total:
            continue
        count = counts[day] = DayCount(day, bad, total, total**2 / squared_weights, day == today)
        health, baseline = watcher.judge(count), watcher.baseline
        value = (bad if metric.reports_bad_share else total - bad) / total
        if health is Health.ALERT and baseline:
            history.note_alert(day, value, metric.value(baseline.share))
            baselines[day] = baseline
        elif health is Health.HEALTHY:
            history.note_healthy(day, value, is_near_usual=watcher.is_near_usual(count))
        watcher.remember(count, health)
    if shown := _touching(history, scope):
        query = breakdown_query(metric.population, metric.bad, metric.cause_columns)
        rows = grouped(ever.rows("health_by_day", query), "agent")[agent]
        breakdown = Breakdown(rows)
        for incident in shown:
            _explain(incident, history, counts, baselines[incident.since], breakdown)
    return history


def _watch_cost(
    rows: Rows, ever: Aggregates, scope: Scope, labels: Callable[[], list[str]]
) -> History:
    # Rounded, since a sum of doubles depends on the order of its terms.
    days = [CostDay(row["day"], *(round(n or 0, 6) for n in row["costs"])) for row in rows]
    agent = rows[0]["agent"]
    history, baselines = watch_cost(days, ever.today, agent)
    for incident in _touching(history, scope):
        alerts = {alert.day: alert for alert in history.alerts if alert.incident is incident}
        dear = [day for day in days if day.day in alerts]
        incident.causes = cost_causes(ever, agent, dear, baselines[incident.since], labels())
        for alert in alerts.values():
            alert.causes = incident.causes
    return history


def _touching(history: History, scope: Scope) -> list[Incident]:
    return [i for i in history.incidents if i.since <= scope.days[-1] and i.until >= scope.days[0]]


def _explain(
    incident: Incident,
    history: History,
    counts: dict[date, DayCount],
    baseline: Baseline,
    breakdown: Breakdown,
) -> None:
    """What led on any one day is a cause of the incident too, so a change of cause is not lost."""
    daily: list[Cause] = []
    for alert in history.alerts:
        if alert.incident is incident:
            alert.causes = breakdown.causes([counts[alert.day]], baseline)
            daily += alert.causes
    days = [count for day, count in counts.items() if incident.since <= day <= incident.until]
    incident.runs = int(sum(day.bad for day in days))
    incident.causes = breakdown.causes(days, baseline, also=daily)
