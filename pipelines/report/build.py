"""Build the JSON report that the terminal, the pages and the API all show."""

from pipelines.core.settings import Settings
from pipelines.report.aggregates import WHOLE, Aggregates
from pipelines.report.alerts.watch import alerts_in
from pipelines.report.breakdown import breakdown, breakdown_rows
from pipelines.report.choices import latest_ranges, unknown_filters
from pipelines.report.data_quality import data_counts, freshness
from pipelines.report.delivery import delivery_section
from pipelines.report.engines import DUCKDB, open_runs
from pipelines.report.goals.budgets import evaluate_budget
from pipelines.report.goals.objectives import evaluate_objective
from pipelines.report.people import with_people
from pipelines.report.previous import previous_period
from pipelines.report.quality import pull_request_counts, quality
from pipelines.report.scope import FILTERS, Selection, first_day_of_history, history_start
from pipelines.report.shapes.report import Report
from pipelines.report.sites import sites_section
from pipelines.report.system import run_features, system
from pipelines.report.usage import QUERIES, max_sample_interval, usage
from pipelines.warehouse.connection import Readable


def read_report(
    settings: Settings, selection: Selection | None = None, engine: str = DUCKDB
) -> Report:
    """Build the report from the published snapshot or, with `clickhouse`, from all sites."""
    with open_runs(settings, engine) as snapshot:
        return build_report(snapshot, settings, selection or Selection())


def build_report(snapshot: Readable, settings: Settings, selection: Selection) -> Report:
    settings = with_people(settings)
    scope = selection.scope_in(snapshot, settings)
    aggregates = Aggregates(snapshot, scope)
    queries = {"timing_by_workspace": WHOLE, **QUERIES, "setup_by_day": WHOLE}
    with aggregates.prefetch(queries):
        broken_down, alerts = breakdown_rows(aggregates), alerts_in(aggregates, settings)
        objectives = [
            evaluate_objective(aggregates, goal, settings) for goal in settings.objectives
        ]
        budgets = [evaluate_budget(aggregates, goal, settings) for goal in settings.budgets]
        pulls = pull_request_counts(aggregates)
    chosen, today = filter(None, (scope.filters[name] for name in FILTERS)), aggregates.today
    used, health = usage(aggregates, settings), system(aggregates, settings.report)
    is_empty = not (used["runs"] or "withoutRun" in used["cost"])
    latest = latest_ranges(aggregates) if is_empty else {}
    first_day = first_day_of_history(history_start(aggregates.agents), today, scope.time_zone)
    return {
        **scope.as_json(),
        "names": {key: settings.names[key] for key in chosen if key in settings.names},
        **freshness(snapshot),
        "partialDay": str(today) if today in scope.days else None,
        "maxSampleInterval": max_sample_interval(aggregates),
        "has": run_features(aggregates, settings),
        "usage": used,
        **breakdown(aggregates, broken_down, settings),
        "pullRequests": pulls,
        "quality": quality(aggregates) if pulls else None,
        "system": health,
        "alerts": alerts,
        "objectives": objectives,
        "budgets": budgets,
        **delivery_section(aggregates, settings),
        **sites_section(aggregates),
        "data": data_counts(snapshot),
        "available": [
            {
                "agent": agent["agent"],
                "runs": agent["runs"],
                "from": str(scope.day_of(agent["first_finished_at"])),
                "to": str(scope.day_of(agent["last_finished_at"])),
            }
            for agent in aggregates.agents
        ],
        "allTime": {"from": str(first_day), "to": str(today)},
        "unknownFilters": unknown_filters(aggregates, settings.names) if is_empty else [],
        "latestRange": latest.get(scope.agent),
        "latestRangeByAgent": latest,
        "previous": previous_period(aggregates, settings, used, health["tiles"]),
    }
