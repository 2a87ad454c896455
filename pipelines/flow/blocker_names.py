"""Blockers as people know them: by key, where the JSON has ids."""

from collections.abc import Sequence

from pipelines.core.json import Json
from pipelines.warehouse.connection import Connection

_KEYS = """
    select task_id, key from tasks
    where key is not null and task_id in (select unnest(?::varchar[]))
"""


def name_blockers(snapshot: Connection, tasks: Sequence[Json]) -> None:
    """Give each blocked or unblocked task ``blockerNames``."""
    blockers = [task.get("blockedBy") or [task["blockerId"]] for task in tasks]
    wanted = sorted({blocker for own in blockers for blocker in own})
    keys = dict(snapshot.execute(_KEYS, [wanted]).fetchall())
    for task, own in zip(tasks, blockers, strict=True):
        task["blockerNames"] = [keys.get(blocker, blocker) for blocker in own]
