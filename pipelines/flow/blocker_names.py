"""Blockers as people know them: by key, where the JSON has ids."""

from collections.abc import Sequence

from pipelines.core.json import Json
from pipelines.warehouse.connection import Connection

_BLOCKERS = """
    select task_id, coalesce(key, task_id), status from tasks
    where task_id in (select unnest(?::varchar[]))
"""


def name_blockers(snapshot: Connection, tasks: Sequence[Json]) -> None:
    """Give each blocked or unblocked task ``blockerNames`` and ``blockerStatuses``."""
    blockers = [task.get("blockedBy") or [task["blockerId"]] for task in tasks]
    wanted = sorted({blocker for own in blockers for blocker in own})
    rows = snapshot.execute(_BLOCKERS, [wanted]).fetchall()
    names = {blocker: name for blocker, name, _ in rows}
    statuses = {blocker: status for blocker, _, status in rows}
    for task, own in zip(tasks, blockers, strict=True):
        task["blockerNames"] = [names.get(blocker, blocker) for blocker in own]
        task["blockerStatuses"] = [statuses.get(blocker, "in quarantine") for blocker in own]
