"""The queues and the pulse, as of the last refresh."""

from collections.abc import Sequence
from typing import Protocol

from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.flow.blocker_names import name_blockers
from pipelines.flow.caveats import input_faults, unlisted, warnings
from pipelines.flow.pull_requests import add_reviews
from pipelines.flow.snapshot import known_project, open_flow
from pipelines.warehouse.connection import Connection, records, scalar
from pipelines.warehouse.formats import as_json

_TASK = """
    task_id as id, key, project_id, title, status, priority, epic_id as epic,
    assignee_id as assignee, assignee_name, agent_class, deadline_at as deadline,
    is_breached as breached, overdue_minutes
"""
_IN_PROJECT = "$project::varchar is null or project_id = $project"
# Each queue's rows, and its columns besides the task's.
QUEUES = {
    "ready": ("(from start_queue where blocked_by is null)", ""),
    "blocked": ("(from start_queue where blocked_by is not null)", "blocked_by"),
    "review": (
        "review_queue",
        "pr_link, review_wait_minutes, is_wait_from_creation as review_wait_from_creation",
    ),
    "decisions": (
        "decision_queue",
        "decision_id, question, options, asked_by, asked_at, decision_wait_minutes",
    ),
}


def read_queue(folder: DataFolder, queue: str, project: str | None = None) -> list[Json]:
    with open_flow(folder) as snapshot:
        return list(queue_page(snapshot, folder, queue, project)["items"])


def read_summary(folder: DataFolder) -> Json:
    with open_flow(folder) as snapshot:
        return summary(snapshot)


def queue_page(
    snapshot: Connection,
    folder: DataFolder,
    queue: str,
    project: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> Json:
    """Some ``items`` of a queue in its order, the ``total`` that it holds, and faults of input."""
    source, own_columns = QUEUES[queue]
    chosen = {"project": None if project is None else known_project(snapshot, project)}
    held = f"from {source} inner join tasks using (task_id) where {_IN_PROJECT}"
    query = f"select {_TASK}, {own_columns} {held} order by position limit $limit offset $offset"
    items = [
        as_json(row, *row)
        for row in records(snapshot, query, {**chosen, "limit": limit, "offset": offset})
    ]
    if queue == "review":
        add_reviews(folder, items)
    total = scalar(snapshot, f"select count(*) {held}", chosen)
    return {"items": items, "total": total, **input_faults(snapshot)}


def summary(snapshot: Connection) -> Json:
    def rows(query: str) -> list[Json]:
        return [as_json(row, *row) for row in records(snapshot, query)]

    (pulse,) = rows("""
        select
            (select count(*) from start_queue where blocked_by is null) as ready,
            (select count(*) from review_queue) as awaiting_review,
            (select count(*) from decision_queue) as awaiting_decision,
            coalesce(sum(in_progress), 0) as agent_tasks_in_flight,
            count(*) filter (is_at_cap) as projects_at_cap
        from agent_wip
    """)
    return {
        "refreshedAt": iso(scalar(snapshot, "select clock_at from flow_settings")),
        "isLive": False,
        "pulse": pulse,
        "wip": rows("""
            select project_id, name, in_progress, wip_limit as "limit", is_at_cap as at_cap
            from agent_wip inner join projects using (project_id)
            order by name, project_id
        """),
        "unblocked": rows("""
            select task_id as id, key, project_id, title, blocker_id, unblocked_at
            from unblocked_tasks inner join tasks using (task_id)
            order by unblocked_at desc, task_id
        """),
        **input_faults(snapshot),
        "warnings": warnings(snapshot),
    }


class Queues(Protocol):
    """The published queues, or a board's."""

    def project(self, typed: str) -> str: ...

    def page(
        self, queue: str, project: str | None = None, limit: int | None = None, offset: int = 0
    ) -> Json: ...

    def summary(self) -> Json: ...

    def unlisted(self, project: str | None) -> Json: ...

    def name_blockers(self, rows: Sequence[Json]) -> None: ...


class PublishedQueues:
    def __init__(self, snapshot: Connection, folder: DataFolder) -> None:
        self._snapshot, self._folder = snapshot, folder

    def project(self, typed: str) -> str:
        return known_project(self._snapshot, typed)

    def page(
        self, queue: str, project: str | None = None, limit: int | None = None, offset: int = 0
    ) -> Json:
        return queue_page(self._snapshot, self._folder, queue, project, limit, offset)

    def summary(self) -> Json:
        return summary(self._snapshot)

    def unlisted(self, project: str | None) -> Json:
        return unlisted(self._snapshot, project)

    def name_blockers(self, rows: Sequence[Json]) -> None:
        name_blockers(self._snapshot, rows)
