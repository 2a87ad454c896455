"""A project's flow over time. Any window runs the SQL files that build the stored one."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from pipelines.core.errors import BadParameterError
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.flow.snapshot import known_project, open_flow
from pipelines.flow.vocabulary import CATEGORIES
from pipelines.models.sql_files import model_sql
from pipelines.warehouse.connection import Connection, records, scalar
from pipelines.warehouse.formats import as_json

INTERVAL_DAYS = {"day": 1, "week": 7}
DEFAULT_SPAN = timedelta(days=30)
MOST_INTERVALS = 179
FEWEST_FOR_STATISTICS = 10  # A smaller class also lists each duration.

_BY_CLASS = """
    select
        agent_class, count(cycle_hours) as task_count, avg(cycle_hours) as average_hours,
        list(cycle_hours order by cycle_hours) filter (cycle_hours is not null) as hours,
        count(*) - count(cycle_hours) as unmeasured
    from model
    group by agent_class
    order by task_count desc, agent_class
"""


@dataclass(frozen=True)
class Window:
    from_at: datetime
    to_at: datetime
    interval: str

    @classmethod
    def resolve(
        cls, clock: datetime, from_time: str | None, to_time: str | None, interval: str | None
    ) -> "Window":
        name = (interval or "day").strip().lower()
        if name not in INTERVAL_DAYS:
            raise BadParameterError("interval", f"is {name[:40]!r}, not day or week")
        to_at = min(_instant("to", to_time, time.max) or clock, clock)
        from_at = _instant("from", from_time, time.min) or to_at - DEFAULT_SPAN
        if from_at >= to_at:
            raise BadParameterError("from", f"({iso(from_at)}) is not before `to` ({iso(to_at)})")
        return cls(
            max(from_at, to_at - timedelta(MOST_INTERVALS * INTERVAL_DAYS[name])), to_at, name
        )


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
    project = known_project(snapshot, project)
    clock = scalar(snapshot, "select clock_at from flow_settings")
    window = Window.resolve(clock, from_time, to_time, interval)

    def rows(model: str, query: str = "from model order by sample_at") -> list[Json]:
        parameters = [project, window.from_at, window.to_at, INTERVAL_DAYS[window.interval]]
        return records(snapshot, _in_window(model, query), parameters)

    bands, movement = rows("task_bands"), rows("movement_by_bucket")
    (rework,) = rows("rework_summary", "select * exclude (project_id) from model")
    classes = rows("cycle_times", _BY_CLASS)
    return {
        "projectId": project,
        "window": {
            "from": iso(window.from_at),
            "to": iso(window.to_at),
            "interval": window.interval,
            "bucketCount": len(bands),
        },
        "cumulativeFlow": [_point(row, {name: row[name] for name in CATEGORIES}) for row in bands],
        "reviewQueue": [_point(row, _review_queue(row)) for row in bands],
        "rework": {
            "points": [
                _point(r, as_json(r, "rework_events", "total_transitions", "rate"))
                for r in movement
            ],
            "summary": as_json(rework, *rework),
        },
        "throughput": [_point(row, as_json(row, "completions")) for row in movement],
        "cycleTimeByAgentClass": [_cycle_time(row) for row in classes if row["task_count"]],
        "unmeasuredCompletions": sum(row["unmeasured"] for row in classes),
    }


def _in_window(model: str, query: str) -> str:
    return f"""
        with flow_window as (
            select ?::varchar as project_id, ?::timestamp as from_at, ?::timestamp as to_at,
                ?::integer as step_days
        ),
        flow_samples as ({model_sql("flow", "flow_samples")}),
        window_events as ({model_sql("flow", "window_events")}),
        model as ({model_sql("flow", model)})
        {query}
    """


def _instant(parameter: str, text: str | None, time_of_a_day: time) -> datetime | None:
    if not (text := (text or "").strip()):
        return None
    try:
        instant = _parse_iso(text.upper(), time_of_a_day)
        instant = instant.astimezone(UTC).replace(tzinfo=None) if instant.tzinfo else instant
    except (ValueError, OverflowError):
        raise BadParameterError(parameter, f"is {text[:40]!r}, not ISO 8601") from None
    if instant.year < 1970:
        raise BadParameterError(parameter, "is before 1970")
    return instant


def _parse_iso(text: str, time_of_a_day: time) -> datetime:
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time_of_a_day)
    return datetime.fromisoformat(text)


def _point(row: Json, figures: Json) -> Json:
    return {"at": iso(row["sample_at"]), "date": str(row["sample_at"].date()), **figures}


def _review_queue(row: Json) -> Json:
    return {
        "depth": row["review_depth"],
        "averageAgeHours": row["average_review_age_hours"],
        "maxAgeHours": row["max_review_age_hours"],
    }


def _cycle_time(row: Json) -> Json:
    hours = row["hours"]

    def nearest_rank(percent: int) -> float:
        return float(hours[-(-len(hours) * percent // 100) - 1])

    return {
        **as_json(row, "agent_class", "task_count", "average_hours"),
        "p50Hours": nearest_rank(50),
        "p90Hours": nearest_rank(90),
        **({"sampleHours": hours} if len(hours) < FEWEST_FOR_STATISTICS else {}),
    }
