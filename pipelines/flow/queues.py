"""The queues as of the last refresh, and the JSON that they share with a board's live queues."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.flow.published_warnings import read_flow_warnings
from pipelines.flow.pull_requests import add_reviews
from pipelines.flow.snapshot import resolve_project_id
from pipelines.flow.vocabulary import UNKNOWN
from pipelines.warehouse.connection import Connection, records, scalar
from pipelines.warehouse.formats import as_json

_TASK = """
    task_id as id, key, project_id, title, status, priority, epic_id as epic,
    assignee_id as assignee, assignee_name, agent_class, deadline_at as deadline,
    is_breached as breached, overdue_minutes
"""
_IN_PROJECT = "inner join tasks using (task_id) where $1::varchar is null or project_id = $1"
_BLOCKERS = """
    select row_id, (row_id, 'in quarantine') from tracker_quarantine
    where resolved_at is null and row_id in (select unnest($1::varchar[]))
    union all
    select task_id, (coalesce(key, task_id), status) from tasks
    where task_id in (select unnest($1::varchar[]))
"""
_OUTSIDE_THE_QUEUES = """
    select
        count(*) filter (category = 'blocked'),
        count(*) filter (
            category <> 'blocked' and task_id in (select task_id from blockers where not is_done)
        )
    from tasks
    anti join start_queue using (task_id)
    where not is_done and category <> 'cancelled'
        and ($1::varchar is null or project_id = $1)
"""
_WIP = """
    select project_id, name, in_progress, wip_limit as "limit", is_at_cap as at_cap
    from agent_wip inner join projects using (project_id)
    order by name, project_id
"""
_UNBLOCKED = """
    select task_id as id, key, project_id, title, blocker_id, unblocked_at
    from unblocked_tasks inner join tasks using (task_id)
    order by unblocked_at desc, task_id
"""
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


class Queues(Protocol):
    """The interface shared by the published queues and a board's live queues."""

    def project(self, name: str) -> str:
        """Return the stored id of the project with this id in any letter case."""

    def page(
        self, queue: str, project: str | None = None, limit: int | None = None, offset: int = 0
    ) -> Json:
        """Return a page of a queue's ``items``, its ``total``, and any problems with the input."""

    def summary(self) -> Json: ...

    def unlisted(self, project: str | None) -> Json:
        """Count blocked tasks that no queue lists, and name the tables that were exported."""

    def name_blockers(self, rows: Sequence[Json]) -> None:
        """Add ``blockerNames`` and ``blockerStatuses`` to each blocked or unblocked task."""


@dataclass(frozen=True)
class PublishedQueues:
    snapshot: Connection
    folder: DataFolder

    def project(self, name: str) -> str:
        return resolve_project_id(self.snapshot, name)

    def page(
        self, queue: str, project: str | None = None, limit: int | None = None, offset: int = 0
    ) -> Json:
        project = None if project is None else self.project(project)
        source, columns = QUEUES[queue]
        query = f"select {_TASK}, {columns} from {source} {_IN_PROJECT} order by position"
        rows = records(self.snapshot, f"{query} limit $2 offset $3", [project, limit, offset])
        items = [as_json(row, *row) for row in rows]
        if queue == "review":
            add_reviews(self.folder, items)
        return {"items": items, "total": self._total(queue, project), **self._input_problems()}

    def summary(self) -> Json:
        snapshot = self.snapshot
        return {
            "refreshedAt": iso(scalar(snapshot, "select clock_at from flow_settings")),
            "isLive": False,
            **summary_figures(self._total, records(snapshot, _WIP), records(snapshot, _UNBLOCKED)),
            **self._input_problems(),
            "warnings": read_flow_warnings(snapshot),
        }

    def unlisted(self, project: str | None) -> Json:
        ((blocked, taken),) = self.snapshot.execute(_OUTSIDE_THE_QUEUES, [project]).fetchall()
        return {
            "inBlockedStatus": blocked,
            "takenWithBlocker": taken,
            "exported": self._exported_tables(),
        }

    def name_blockers(self, rows: Sequence[Json]) -> None:
        ids = blocker_ids(rows)
        names = dict(self.snapshot.execute(_BLOCKERS, [ids]).fetchall())
        add_blocker_names(rows, {id_: names.get(id_, (id_, UNKNOWN)) for id_ in ids})

    def _exported_tables(self) -> set[str]:
        query = "select tracker_table from tracker_files union select 'links' from blockers"
        return {row["tracker_table"] for row in records(self.snapshot, query)}

    def _input_problems(self) -> Json:
        """Return the input problems that can make the queues stale or incomplete."""
        refused = "select file, refusal from tracker_files where refusal is not null order by file"
        quarantined = "select count(*) from tracker_quarantine where resolved_at is null"
        return {
            "refusedExports": records(self.snapshot, refused),
            "quarantined": scalar(self.snapshot, quarantined),
            "tasksExportMissing": "tasks" not in self._exported_tables(),
        }

    def _total(self, queue: str, project: str | None = None) -> int:
        query = f"select count(*) from {QUEUES[queue][0]} {_IN_PROJECT}"
        return int(scalar(self.snapshot, query, [project]))


def summary_figures(total: Callable[[str], int], wip: list[Json], unblocked: list[Json]) -> Json:
    """Build the summary's counts and lists. ``total`` returns the length of a named queue."""
    return {
        "pulse": {
            "ready": total("ready"),
            "awaitingReview": total("review"),
            "awaitingDecision": total("decisions"),
            "agentTasksInFlight": sum(project["in_progress"] for project in wip),
            "projectsAtCap": sum(project["at_cap"] for project in wip),
        },
        "wip": [as_json(row, *row) for row in wip],
        "unblocked": [as_json(row, *row) for row in unblocked],
    }


def blocker_ids(rows: Sequence[Json]) -> list[str]:
    return [id_ for row in rows for id_ in row.get("blockedBy") or [row["blockerId"]]]


def add_blocker_names(rows: Sequence[Json], names: Mapping[str, tuple[str, str]]) -> None:
    """Add blocker names and statuses to rows. ``names`` maps an id to (name, status)."""
    for row in rows:
        blockers = [names[id_] for id_ in blocker_ids([row])]
        row["blockerNames"] = [name for name, _ in blockers]
        row["blockerStatuses"] = [status for _, status in blockers]
