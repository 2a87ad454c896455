"""The one JSON report that the terminal, the pages and the API all show."""

from pipelines.report.aggregates import WHOLE, Aggregates
from pipelines.report.alerts.watch import alerts_in
from pipelines.report.delivery import delivery_section
from pipelines.report.figures import Json, total
from pipelines.report.previous import previous_period
from pipelines.report.scope import Selection
from pipelines.report.system import system
from pipelines.report.usage import QUERIES as USAGE_QUERIES
from pipelines.report.usage import max_sample_interval, usage
from pipelines.runs.vocabulary import STATES
from pipelines.settings import Settings
from pipelines.times import iso
from pipelines.warehouse.connection import Connection, records, scalar
from pipelines.warehouse.snapshots import open_snapshot, refresh_clock


def read_report(settings: Settings, selection: Selection | None = None) -> Json:
    """The report of the data folder's published snapshot."""
    with open_snapshot(settings.folder) as snapshot:
        return build_report(snapshot, settings, selection or Selection())


def build_report(snapshot: Connection, settings: Settings, selection: Selection) -> Json:
    clock = refresh_clock(snapshot)
    scope = selection.scope(clock)
    aggregates = Aggregates(snapshot, scope)
    if not aggregates.standard_window:
        aggregates.fetch_ahead(
            {"timing_by_workspace": WHOLE, **USAGE_QUERIES, "setup_by_day": WHOLE}
        )
    agents = records(snapshot, "select * from runs_by_agent order by runs desc, agent")
    failed = records(snapshot, "select run_rows as run, review_rows as review from failed_writes")
    report = {
        "range": {"from": str(scope.days[0]), "to": str(scope.days[-1]), "days": len(scope.days)},
        "filters": {
            "agent": scope.agent,
            "repository": scope.repository,
            "requester": scope.requester,
            "surface": scope.surface,
        },
        **freshness(snapshot),
        "partialDay": str(clock.date()) if clock.date() in scope.days else None,
        "maxSampleInterval": max_sample_interval(aggregates),
        "usage": usage(aggregates, settings),
        "system": {
            **system(aggregates, settings.report),
            "failedWrites": failed[0] if failed else None,
        },
        "alerts": alerts_in(snapshot, scope, clock, settings.report),
        **delivery_section(settings, scope),
        "data": data_counts(snapshot),
        "available": [
            {
                "agent": agent["agent"],
                "runs": agent["runs"],
                "from": str(agent["first_finished_at"].date()),
                "to": str(agent["last_finished_at"].date()),
            }
            for agent in agents
        ],
    }
    return {**report, "previous": previous_period(snapshot, scope, clock, settings, report)}


def freshness(snapshot: Connection) -> Json:
    newest = scalar(snapshot, "select max(last_finished_at) from runs_by_agent")
    return {"refreshedAt": iso(refresh_clock(snapshot)), "newestRunAt": newest and iso(newest)}


def data_counts(snapshot: Connection) -> Json:
    states = records(snapshot, "select * from ids_by_state")
    return {
        **dict.fromkeys(STATES, 0),
        **{row["state"]: row["ids"] for row in states},
        "conflicts": total(states, "conflicts"),
        "quarantined": scalar(
            snapshot, "select count(distinct digest) from quarantine where resolved_at is null"
        ),
    }
