"""Every metric, watched from the first run on, so that an alert does not depend on the range."""

from dataclasses import replace
from datetime import date, datetime

from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.alerts.bad_data import watch_for_silence, watch_quarantine
from pipelines.report.alerts.causes import Breakdown, breakdown_query
from pipelines.report.alerts.findings import History
from pipelines.report.alerts.metrics import ShareMetric, share_metrics
from pipelines.report.alerts.shares import DayCount, Health, ShareWatch
from pipelines.report.figures import Json
from pipelines.report.scope import Scope
from pipelines.settings import Judgements
from pipelines.times import EARLIEST_MS, from_ms
from pipelines.warehouse.connection import Connection, records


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
    """Each metric's history up to the scope's end. Alerts inside the scope get their causes."""
    today, metrics = clock.date(), share_metrics(judgements)
    last_day = min(scope.days[-1], today)
    ever = Aggregates(snapshot, replace(scope, from_at=from_ms(EARLIEST_MS)))
    days = [row for row in ever.rows("health_by_day", _daily(metrics)) if row["day"] <= last_day]
    loads = records(
        snapshot, "select loaded_at::date as day, * from loads where day <= ?", [last_day]
    )
    return [
        *(_watch_share(metric, days, today, ever, scope.days[0]) for metric in metrics),
        watch_quarantine(loads),
        watch_for_silence({row["day"]: row["runs"] for row in days}, last_day, today),
    ]


def _daily(metrics: list[ShareMetric]) -> str:
    counts = ", ".join(
        f"[coalesce(sum(runs) filter ({m.population} and {m.bad}), 0),"
        f" sum(runs) filter ({m.population}), sum(squared_weights) filter ({m.population})]"
        f' as "{m.name}"'
        for m in metrics
    )
    return f"select day, sum(runs) as runs, {counts} from model group by day order by day"


def _watch_share(
    metric: ShareMetric, days: Rows, today: date, ever: Aggregates, first_day: date
) -> History:
    history, watcher = History(metric.name), ShareWatch(metric.minimum_change)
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
                    ever.rows("health_by_day", breakdown_query(metric))
                )
                alert.causes = breakdown.causes(count, baseline)
        elif health is Health.HEALTHY:
            history.note_healthy(count.day, value)
        watcher.remember(count, health)
    return history
