"""Every metric, watched from the first run on, so that an alert does not depend on the range."""

from dataclasses import replace
from datetime import date, datetime, timedelta

from pipelines.core.json import Json
from pipelines.core.settings import Judgements
from pipelines.core.times import EARLIEST_MS, from_ms
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.alerts.bad_data import (
    NO_RUNS,
    QUARANTINED_SHARE,
    watch_for_silence,
    watch_quarantine,
)
from pipelines.report.alerts.causes import Breakdown, breakdown_query
from pipelines.report.alerts.findings import History
from pipelines.report.alerts.metrics import ShareMetric, share_metrics
from pipelines.report.alerts.shares import DayCount, Health, ShareWatch
from pipelines.report.figures import grouped
from pipelines.report.scope import Scope
from pipelines.warehouse.connection import Connection, records

MISSED_FOR = timedelta(days=14)


def alerts_in(
    snapshot: Connection, scope: Scope, clock: datetime, judgements: Judgements
) -> list[Json]:
    """The report's ``alerts``, by day."""
    alerts = [
        alert
        for history in watch(snapshot, scope, clock, judgements)
        for alert in history.alerts
        if scope.days[0] <= alert.day <= scope.days[-1]
    ]
    return [alert.as_json() for alert in sorted(alerts, key=lambda alert: alert.day)]


def watch(
    snapshot: Connection, scope: Scope, clock: datetime, judgements: Judgements
) -> list[History]:
    """Each metric's history for each agent, up to the scope's end. Alerts in it get causes."""
    today, metrics = clock.date(), share_metrics(judgements)
    last_day = min(scope.days[-1], today)
    ever = Aggregates(snapshot, replace(scope, from_at=from_ms(EARLIEST_MS)))
    days = [row for row in ever.rows("health_by_day", _daily(metrics)) if row["day"] <= last_day]
    loads = records(
        snapshot, "select loaded_at::date as day, * from loads where day <= ?", [last_day]
    )
    histories = [watch_quarantine(loads)]
    for agent, own in sorted(grouped(days, "agent").items()):
        # Among all agents, one that was retired is not missed for ever.
        is_among_all = scope.agent == EVERY_AGENT
        missed_until = min(own[-1]["day"] + MISSED_FOR, last_day) if is_among_all else last_day
        histories += [_watch_share(metric, own, today, ever, scope.days[0]) for metric in metrics]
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
    return f"select agent, day, sum(runs) as runs, {counts} from model group by all order by day"


def _watch_share(
    metric: ShareMetric, days: Rows, today: date, ever: Aggregates, first_day: date
) -> History:
    agent = days[0]["agent"]
    history, watcher = History(metric.name, agent), ShareWatch(metric.minimum_change)
    breakdown = None
    for row in days:
        bad, total, squared_weights = row[metric.name]
        if not total:
            continue
        count = DayCount(row["day"], bad, total, total**2 / squared_weights, row["day"] == today)
        health, baseline = watcher.judge(count), watcher.baseline
        value = (bad if metric.reports_bad_share else total - bad) / total
        if health is Health.ALERT and baseline:
            alert = history.note_alert(count.day, value, metric.value(baseline.share))
            if count.day >= first_day:
                breakdown = breakdown or Breakdown(
                    grouped(ever.rows("health_by_day", breakdown_query(metric)), "agent")[agent]
                )
                alert.causes = breakdown.causes(count, baseline)
        elif health is Health.HEALTHY:
            history.note_healthy(count.day, value)
        watcher.remember(count, health)
    return history
