"""A project's flow over time. Any window is computed by the models that build the stored window."""

from datetime import datetime, time, timedelta

from pipelines.core.errors import BadParameterError
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.flow.snapshot import open_flow, resolve_project_id
from pipelines.flow.times import parse_instant
from pipelines.flow.vocabulary import CATEGORIES
from pipelines.models.sql_files import model_sql
from pipelines.warehouse.connection import Connection, records, scalar
from pipelines.warehouse.formats import as_json

INTERVAL_DAYS = {"day": 1, "week": 7}
DEFAULT_SPAN = timedelta(days=30)
MAX_INTERVALS = 179
MIN_TASKS_FOR_STATISTICS = 10  # An agent class with fewer tasks also lists each duration.

_WINDOW = """
    select ?::varchar as project_id, ?::timestamp as from_at, ?::timestamp as to_at,
        ?::integer as step_days
"""
_BANDS = """
    select
        *, review_depth as depth, average_review_age_hours as average_age_hours,
        max_review_age_hours as max_age_hours
    from model order by sample_at
"""
_CYCLE_TIMES = """
    select
        agent_class, count(cycle_hours) as task_count, avg(cycle_hours) as average_hours,
        quantile_disc(cycle_hours, 0.5) as p50_hours, quantile_disc(cycle_hours, 0.9) as p90_hours,
        list(cycle_hours order by cycle_hours) filter (cycle_hours is not null) as sample_hours,
        count(*) - count(cycle_hours) as unmeasured
    from model
    group by agent_class
    order by task_count desc, agent_class
"""


def read_series(
    folder: DataFolder,
    project: str,
    from_time: str | None = None,
    to_time: str | None = None,
    interval: str | None = None,
) -> Json:
    with open_flow(folder) as snapshot:
        return series(snapshot, project, from_time, to_time, interval)


def series(
    snapshot: Connection,
    project: str,
    from_time: str | None,
    to_time: str | None,
    interval: str | None,
) -> Json:
    """Return a project's cumulative flow, review queue, rework, throughput and cycle times."""
    project = resolve_project_id(snapshot, project)
    clock = scalar(snapshot, "select clock_at from flow_settings")
    interval = (interval or "day").strip().lower()
    from_at, to_at = _parse_window(clock, from_time, to_time, interval)

    def rows(model: str, query: str) -> list[Json]:
        """Run ``query`` on a flow model that is computed for the requested window."""
        steps = f"""
            with flow_window as ({_WINDOW}),
            flow_samples as ({model_sql("flow", "flow_samples")}),
            window_events as ({model_sql("flow", "window_events")}),
            model as ({model_sql("flow", model)})
        """
        return records(snapshot, steps + query, [project, from_at, to_at, INTERVAL_DAYS[interval]])

    bands = rows("task_bands", _BANDS)
    movement = rows("movement_by_bucket", "from model order by sample_at")
    (rework,) = rows("rework_summary", "select * exclude (project_id) from model")
    classes = rows("cycle_times", _CYCLE_TIMES)
    return {
        "projectId": project,
        "window": {
            "from": iso(from_at),
            "to": iso(to_at),
            "interval": interval,
            "bucketCount": len(bands),
        },
        "cumulativeFlow": [_point(row) | {name: row[name] for name in CATEGORIES} for row in bands],
        "reviewQueue": [_point(b, "depth", "average_age_hours", "max_age_hours") for b in bands],
        "rework": {
            "points": [_point(m, "rework_events", "total_transitions", "rate") for m in movement],
            "summary": as_json(rework, *rework),
        },
        "throughput": [_point(row, "completions") for row in movement],
        "cycleTimeByAgentClass": [_cycle_time(row) for row in classes if row["task_count"]],
        "unmeasuredCompletions": sum(row["unmeasured"] for row in classes),
    }


def _parse_window(
    clock: datetime, from_time: str | None, to_time: str | None, interval: str
) -> tuple[datetime, datetime]:
    """Validate the requested window, and return its start and end, capped in length."""
    if interval not in INTERVAL_DAYS:
        raise BadParameterError("interval", f"is {interval[:40]!r}, not day or week")
    to_at = min(_parse_time_parameter("to", to_time, time.max) or clock, clock)
    from_at = _parse_time_parameter("from", from_time, time.min) or to_at - DEFAULT_SPAN
    if from_at >= to_at:
        raise BadParameterError("from", f"({iso(from_at)}) is not before `to` ({iso(to_at)})")
    return max(from_at, to_at - timedelta(MAX_INTERVALS * INTERVAL_DAYS[interval])), to_at


def _parse_time_parameter(parameter: str, text: str | None, time_of_day: time) -> datetime | None:
    if not (text := (text or "").strip()):
        return None
    if not (instant := parse_instant(text, time_of_day)):
        raise BadParameterError(parameter, f"is {text[:40]!r}, not ISO 8601")
    if instant.year < 1970:
        raise BadParameterError(parameter, "is before 1970")
    return instant


def _point(row: Json, *columns: str) -> Json:
    """Return one chart point: the sample's time and date, and the named columns."""
    at = row["sample_at"]
    return {"at": iso(at), "date": str(at.date()), **as_json(row, *columns)}


def _cycle_time(row: Json) -> Json:
    sample = ["sample_hours"] if row["task_count"] < MIN_TASKS_FOR_STATISTICS else []
    statistics = ("average_hours", "p50_hours", "p90_hours")
    return as_json(row, "agent_class", "task_count", *statistics, *sample)
