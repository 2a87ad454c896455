"""What a reader of the queues should know before trusting them."""

from pipelines.core.json import Json
from pipelines.warehouse.connection import Connection, records, scalar, table_names

_OUTSIDE_THE_QUEUES = """
    select
        count(*) filter (category = 'blocked'),
        count(*) filter (
            category <> 'blocked' and task_id in (select task_id from blockers where not is_done)
        )
    from tasks
    anti join start_queue using (task_id)
    where not is_done and category <> 'cancelled'
        and ($project::varchar is null or project_id = $project)
"""


def input_faults(snapshot: Connection) -> Json:
    """Why the queues may be out of date, or lack tasks."""
    refused = "select file, refusal from tracker_files where refusal is not null order by file"
    return {
        "refusedExports": records(snapshot, refused),
        "quarantined": scalar(
            snapshot, "select count(*) from tracker_quarantine where resolved_at is null"
        ),
        "tasksExportMissing": "tasks" not in _exported_tables(snapshot),
    }


def warnings(snapshot: Connection) -> list[Json]:
    if "flow_warnings" not in table_names(snapshot):  # Published by an earlier release.
        return []
    query = 'select check_name as "check", description, found, findings from flow_warnings'
    return records(snapshot, f"{query} order by check_name")


def unlisted(snapshot: Connection, project: str | None) -> Json:
    """What an empty queue does not rule out: tasks held up elsewhere, and tables not exported."""
    ((in_status, taken),) = snapshot.execute(_OUTSIDE_THE_QUEUES, {"project": project}).fetchall()
    return {
        "inBlockedStatus": in_status,
        "takenWithBlocker": taken,
        "exported": _exported_tables(snapshot),
    }


def _exported_tables(snapshot: Connection) -> set[str]:
    return {row["tracker_table"] for row in records(snapshot, "from tracker_files")}
