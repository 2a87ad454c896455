"""Check every metric from the first run on, so that an alert does not depend on the range."""

from dataclasses import replace
from datetime import timedelta

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.alerts.bad_data import (
    NO_RUNS,
    QUARANTINED_SHARE,
    watch_for_silence,
    watch_quarantine,
)
from pipelines.report.alerts.causes import breakdown_query, share_causes
from pipelines.report.alerts.costs import CostDay, cost_causes, watch_cost
from pipelines.report.alerts.findings import History, ReportedAlert
from pipelines.report.alerts.shares import (
    Baseline,
    DayCount,
    Health,
    ShareMetric,
    ShareWatch,
    share_metrics,
)
from pipelines.report.engines import sites_of
from pipelines.report.figures import Rows, Span, group_rows
from pipelines.report.spending.why import explain_change
from pipelines.warehouse.connection import records

RETIRED_AFTER = timedelta(days=14)
_SAMPLED_COUNTS = macro_sql("usage", "sampled_counts")


def alerts_in(aggregates: Aggregates, settings: Settings) -> list[ReportedAlert]:
    """Return the alerts in the scope's range, in order of day."""
    span = aggregates.scope.span
    alerts = (alert for history in watch(aggregates, settings) for alert in history.alerts)
    shown = (alert for alert in alerts if span["from"] <= alert["day"] <= span["to"])
    return sorted(shown, key=lambda alert: alert["day"])


def watch(aggregates: Aggregates, settings: Settings) -> list[History]:
    """Return each metric's history for each agent. Incidents in the range also get causes.

    It ends with the clock's day whatever the scope, so that an incident is seen whole, with its
    recovery, and a run that is dated ahead is not seen at all.
    """
    scope, today, all_time = aggregates.scope, aggregates.today, aggregates.all_time()
    metrics, loads = share_metrics(settings.report), []
    if not sites_of(all_time.snapshot):  # A site's loads stay with it.
        loads = records(
            all_time.snapshot, "from loads where loaded_at < ?", [all_time.scope.until_at]
        )
    histories = [watch_quarantine([{**r, "day": scope.day_of(r["loaded_at"])} for r in loads])]
    for agent, agent_days in sorted(
        group_rows(all_time.rows("scoped_runs", _daily_counts_query(metrics)), "agent").items()
    ):
        # Among all agents, a retired agent's silence stops alerting.
        is_among_all = scope.agent == EVERY_AGENT
        expected_until = (
            min(agent_days[-1]["day"] + RETIRED_AFTER, today) if is_among_all else today
        )
        histories += [_watch_share(metric, agent_days, all_time, scope.span) for metric in metrics]
        histories.append(_watch_cost(agent_days, all_time, scope.span, settings))
        runs = {row["day"]: row["runs"] for row in agent_days}
        histories.append(watch_for_silence(runs, expected_until, today, agent))
    return sorted(histories, key=lambda history: history.metric in (QUARANTINED_SHARE, NO_RUNS))


def _daily_counts_query(metrics: list[ShareMetric]) -> str:
    def counts(metric: ShareMetric) -> str:
        population, bad = metric.ratio.population_sql(), metric.ratio.bad_sql()
        sums = f"sum(runs) filter ({population}), sum(squared_weights) filter ({population})"
        return f"[coalesce(sum(runs) filter ({population} and {bad}), 0), {sums}] as {metric.name}"

    # `health_by_day` also groups by every cause, which only an incident needs.
    return f"""
        select
            agent, day, sum(runs) as runs, {", ".join(map(counts, metrics))},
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


def _watch_share(metric: ShareMetric, days: Rows, all_time: Aggregates, shown: Span) -> History:
    """Return one agent's history of one share, with causes for the incidents in ``shown``."""
    agent, today, ratio = days[0]["agent"], all_time.today, metric.ratio
    history, watcher = History(metric.name, agent), ShareWatch(metric.minimum_change)
    counts: dict[str, DayCount] = {}
    baselines: dict[str, Baseline] = {}
    for row in days:
        day, (bad, total, squares) = row["day"], row[metric.name]
        if not total:
            continue
        count = counts[str(day)] = DayCount(day, bad, total, total**2 / squares, day == today)
        health, baseline = watcher.judge(count), watcher.baseline
        value = (bad if metric.reports_bad_share else total - bad) / total
        if health is Health.ALERT and baseline:
            usual = baseline.share if metric.reports_bad_share else 1 - baseline.share
            baselines.setdefault(history.note_alert(day, value, usual)["since"], baseline)
        elif health is Health.HEALTHY:
            history.note_healthy(day, value, is_near_usual=watcher.is_near_usual(count))
        watcher.remember(count, health)
    for incident, alerts in history.incidents_in(shown):
        query = breakdown_query(ratio.population_sql(), ratio.bad_sql(), metric.cause_columns)
        rows = group_rows(
            [r for r in all_time.rows("health_by_day", query) if r["agent"] == agent], "day"
        )
        baseline = baselines[incident["from"]]
        for alert in alerts:
            alert["causes"] = share_causes(rows, [counts[alert["day"]]], baseline)
        # What led on any one day is a cause of the incident too, so a change of cause is not lost.
        daily = [cause for alert in alerts for cause in alert["causes"]]
        whole = [c for day, c in counts.items() if incident["from"] <= day <= incident["to"]]
        incident["runs"] = int(sum(c.bad for c in whole))
        incident["causes"] = share_causes(rows, whole, baseline, also=daily)
    return history


def _watch_cost(rows: Rows, all_time: Aggregates, shown: Span, settings: Settings) -> History:
    # Rounded, since a sum of doubles depends on the order of its terms.
    days = {str(r["day"]): CostDay(r["day"], *(round(n or 0, 6) for n in r["costs"])) for r in rows}
    agent = rows[0]["agent"]
    history, baselines = watch_cost(days.values(), all_time.today, agent)
    for incident, alerts in history.incidents_in(shown):
        costly = [days[alert["day"]] for alert in alerts]
        usual = baselines[costly[0].day]
        incident["causes"] = cost_causes(all_time, agent, costly, usual, settings)
        own = replace(all_time.scope, agent=agent)
        spans = [own.over(period[0].day, period[-1].day) for period in (usual.days, costly)]
        then, now = (sum(d.successes for d in days.values() if d.day in s.days) for s in spans)
        incident["movers"] = explain_change(
            all_time.snapshot, settings, spans[0], spans[1], now / then
        )
        for alert in alerts:
            alert["causes"] = incident["causes"]
    return history
