"""The gauges that Prometheus scrapes. No label ever holds a requester."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pipelines.core.settings import Settings
from pipelines.core.times import parse_ms
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.report.aggregates import Aggregates
from pipelines.report.alerts.wording import incidents
from pipelines.report.build import build_report
from pipelines.report.engines import DUCKDB, open_runs
from pipelines.report.scope import Selection
from pipelines.report.shapes.report import Report
from pipelines.report.system import TileKey, run_features, tiles, tiles_that_apply

_TILES: dict[TileKey, str] = {
    "runSuccessRate": "run_success",
    "warmStartShare": "warm_start",
    "lostAtSetup": "lost_at_setup",
    "reviewsWithVerdict": "reviews_with_verdict",
}
HELP = {
    "runs": "Runs of the last 7 days.",
    "cost_dollars": "The spend of the last 7 days, with or without a run, on priced tokens.",
    "cost_without_run_dollars": "The part of that spend that belongs to no run.",
    "unpriced_tokens": "Tokens of the last 7 days that have no price.",
    "runs_without_cost": "Runs of the last 7 days that have no cost at all.",
    "cost_per_success_dollars": "The cost of wholly priced runs, over their successes.",
    "success_duration_median_seconds": "The median duration of a success in the last 7 days.",
    **{f"{name}_ratio": f"The tile {key} of the last 7 days." for key, name in _TILES.items()},
    **{f"{name}_basis": f"The denominator of {key}." for key, name in _TILES.items()},
    "open_incidents": "Incidents with an alert in the last 7 days that have not ended.",
    "objective_target_ratio": "The objective's target share.",
    "objective_attained_ratio": "The share attained in the objective's window.",
    "objective_budget_left_ratio": "The unspent share of the error budget.",
    "objective_burn_rate": "The window's share of bad runs, over the share that is allowed.",
    "objective_burning": "1 while the objective has a fast-burn alert.",
    "budget_limit_dollars": "The monthly limit.",
    "budget_spent_dollars": "The spend so far this month.",
    "budget_projected_dollars": "The projected spend for this month.",
    "budget_unpriced_tokens": "Tokens of this month that have no price.",
    "refreshed_timestamp_seconds": "The clock of the last published refresh.",
    "site_refreshed_timestamp_seconds": "The clock of the refresh that a site last sent.",
    "newest_run_timestamp_seconds": "When the newest run finished.",
    "last_refresh_failed": "1 when the last refresh failed.",
    "quarantined_events": "Events in quarantine.",
    "delivery_backlog": "Verdicts and checks that wait for GitHub.",
    "delivery_refreshed_timestamp_seconds": "When the backlog was read.",
}


class Gauge(NamedTuple):
    name: str
    value: float | None  # None omits the gauge, because no data is not 0.
    labels: Mapping[str, str] = {}


def published_gauges(settings: Settings, engine: str = DUCKDB) -> list[Gauge]:
    selection = Selection(agent=EVERY_AGENT)
    with open_runs(settings, engine) as snapshot:
        report = build_report(snapshot, settings, selection)
        everyone = Aggregates(snapshot, selection.scope_in(snapshot, settings))
        gauges = [
            *_agent_gauges(report, everyone, settings),
            *_goal_gauges(report),
            *_data_gauges(report),
        ]
    return [gauge for gauge in gauges if gauge.value is not None]


def _agent_gauges(report: Report, everyone: Aggregates, settings: Settings) -> Iterator[Gauge]:
    rows = {row["value"]: row for row in report["breakdown"]}
    for agent in (entry["agent"] for entry in report["available"]):
        labels, row = {"agent": agent}, rows.get(agent)
        yield Gauge("runs", row["runs"] if row else 0, labels)
        if row is None:
            continue
        yield Gauge("cost_dollars", row["dollars"], labels)
        if no_run := row.get("withoutRun"):
            yield Gauge("cost_without_run_dollars", no_run["dollars"], labels)
        yield Gauge("unpriced_tokens", row["unpricedTokens"], labels)
        yield Gauge("runs_without_cost", row.get("runsWithoutCost", 0), labels)
        yield Gauge("cost_per_success_dollars", row["dollarsPerSuccess"], labels)
        yield Gauge("success_duration_median_seconds", row["p50Ms"] and row["p50Ms"] / 1000, labels)
        own = everyone.of(everyone.scope, agent=agent)
        shares = tiles(own, settings.report)
        for key in tiles_that_apply(run_features(own, settings)):
            yield Gauge(f"{_TILES[key]}_ratio", shares[key]["ratio"], labels)
            yield Gauge(f"{_TILES[key]}_basis", shares[key]["total"], labels)


def _goal_gauges(report: Report) -> Iterator[Gauge]:
    for objective in report["objectives"]:
        labels = {"objective": objective["name"]}
        yield Gauge("objective_target_ratio", objective["target"], labels)
        yield Gauge("objective_attained_ratio", objective["attained"]["ratio"], labels)
        yield Gauge("objective_budget_left_ratio", objective["budgetLeft"], labels)
        yield Gauge("objective_burning", bool(objective["alert"]), labels)
        for burn in objective["burnRates"]:
            window = {"window": f"{burn['hours']}h"}
            yield Gauge("objective_burn_rate", burn["rate"], labels | window)
    for budget in report["budgets"]:
        labels = {"budget": budget["name"]}
        yield Gauge("budget_limit_dollars", budget["dollarsAMonth"], labels)
        yield Gauge("budget_spent_dollars", None if budget["problem"] else budget["spent"], labels)
        yield Gauge("budget_projected_dollars", budget["projected"], labels)
        yield Gauge("budget_unpriced_tokens", budget["unpricedTokens"], labels)


def _data_gauges(report: Report) -> Iterator[Gauge]:
    ongoing = [alert for alert in incidents(report["alerts"]) if not alert["incident"]["recovery"]]
    yield Gauge("open_incidents", len(ongoing))
    yield Gauge("refreshed_timestamp_seconds", _epoch_seconds(report["refreshedAt"]))
    for site in report.get("sites", ()):
        sent_at = _epoch_seconds(site["refreshedAt"])
        yield Gauge("site_refreshed_timestamp_seconds", sent_at, {"site": site["site"]})
    yield Gauge("newest_run_timestamp_seconds", _epoch_seconds(report["newestRunAt"]))
    yield Gauge("quarantined_events", report["data"]["quarantined"])
    if delivery := report.get("delivery"):
        yield Gauge("delivery_backlog", sum(row["backlog"] for row in delivery["installations"]))
        yield Gauge("delivery_refreshed_timestamp_seconds", _epoch_seconds(delivery["refreshedAt"]))


def _epoch_seconds(instant: str | None) -> float | None:
    return parse_ms(instant) / 1000 if instant else None
