"""The board's live queues, with rows of the same shape as those that a refresh publishes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from pipelines.board.readiness import (
    IS_AGENT_WIP,
    IS_WAITING,
    LINKS_WITH_BLOCKERS,
    blocker,
    blocks_its_task,
    counts_as_blocker,
    has_open_blocker,
)
from pipelines.board.schema import READY_ORDER, decisions, flow_events, links, projects, tasks
from pipelines.board.session import Row, Session
from pipelines.board.views import minutes_since, queue_row
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.flow.published_warnings import read_flow_warnings
from pipelines.flow.pull_requests import add_reviews
from pipelines.flow.queues import add_blocker_names, blocker_ids, summary_figures
from pipelines.flow.snapshot import open_flow
from pipelines.flow.vocabulary import TABLES, UNKNOWN
from pipelines.warehouse.formats import as_json

ELSEWHERE = "a task in another project"
_RECENT = timedelta(days=30)
_MAX_IDS_PER_QUERY = 1000
_NO_INPUT_PROBLEMS = {"refusedExports": [], "quarantined": 0, "tasksExportMissing": False}
_IS_OPEN = ~tasks.c.is_done & (tasks.c.category != "cancelled")
_LAST_OPENED = (
    sa.select(sa.func.max(flow_events.c.occurred_at))
    .where(flow_events.c.task_id == tasks.c.id, flow_events.c.type == "PR_OPENED")
    .scalar_subquery()
)
_IN_REVIEW_SINCE = sa.case(
    (tasks.c.is_approval_ready, tasks.c.in_review_since_at), else_=_LAST_OPENED
)
REVIEWS = (
    sa.select(tasks, _IN_REVIEW_SINCE.label("since_at"))
    .where(tasks.c.is_in_review_queue == sa.true())
    .order_by(
        tasks.c.deadline_at, sa.func.coalesce(_IN_REVIEW_SINCE, tasks.c.created_at), tasks.c.id
    )
)
_QUESTION_COLUMNS = ("question", "options", "asked_by", "asked_at")
OPEN_QUESTIONS = (
    sa.select(tasks, decisions.c.id.label("decision_id"), *decisions.c[_QUESTION_COLUMNS])
    .join(decisions, decisions.c.task_id == tasks.c.id)
    .where(decisions.c.state == "open")
    .order_by(decisions.c.asked_at, tasks.c.id, decisions.c.id)
)


class LiveQueues:
    """Implements ``flow.queues.Queues`` on the board, limited to what the caller may see."""

    def __init__(self, session: Session, folder: DataFolder) -> None:
        self._session, self._folder = session, folder
        self._has_open_blocker = has_open_blocker(session.flow.cancelled_blocks)
        waiting = tasks.select().where(IS_WAITING).order_by(*READY_ORDER)
        self._queues: dict[str, Any] = {
            "ready": waiting.where(~self._has_open_blocker),
            "blocked": waiting.where(self._has_open_blocker),
            "review": REVIEWS,
            "decisions": OPEN_QUESTIONS,
        }

    def project(self, name: str) -> str:
        return str(self._session.project(name)["id"])

    def page(
        self, queue: str, project: str | None = None, limit: int | None = None, offset: int = 0
    ) -> Json:
        project = None if project is None else self.project(project)
        query = self._filter_by_project(self._queues[queue], project)
        rows = self._session.rows(query.limit(limit).offset(offset))
        items = [queue_row(self._session, row) | self._queue_fields(queue, row) for row in rows]
        if queue == "blocked":
            self._add_blockers(items)
        if queue == "review" and self._session.caller.may_read_runs:
            add_reviews(self._folder, items)
        return {"items": items, "total": self._count(query), **_NO_INPUT_PROBLEMS}

    def summary(self) -> Json:
        def total(queue: str) -> int:
            return self._count(self._filter_by_project(self._queues[queue]))

        return {
            "refreshedAt": iso(self._session.now),
            "isLive": True,
            **summary_figures(total, self.wip(), self._unblocked_tasks()),
            **_NO_INPUT_PROBLEMS,
            "warnings": self._warnings(),
        }

    def unlisted(self, project: str | None) -> Json:
        outside = self._filter_by_project(
            sa.select(tasks.c.id).where(_IS_OPEN, ~tasks.c.is_waiting), project
        )
        is_blocked = tasks.c.category == "blocked"
        return {
            "inBlockedStatus": self._count(outside.where(is_blocked)),
            "takenWithBlocker": self._count(outside.where(~is_blocked, self._has_open_blocker)),
            "exported": set(TABLES),
        }

    def name_blockers(self, rows: Sequence[Json]) -> None:
        names = {id_: (id_, UNKNOWN) for id_ in blocker_ids(rows)}
        known = sa.select(*tasks.c["id", "key", "status", "project_id"])
        for task in self._rows_by_id(known, tasks.c.id, list(names)):
            is_visible = self._session.caller.sees(task["project_id"])
            name = (task["key"] or task["id"], task["status"])
            names[task["id"]] = name if is_visible else (ELSEWHERE, "not done")
        add_blocker_names(rows, names)

    def _filter_by_project(self, query: Any, project: str | None = None) -> Any:
        column = tasks.c.project_id
        return query.where(column == project if project else self._session.in_view(column))

    def _count(self, query: Any) -> int:
        counting = query.order_by(None).with_only_columns(sa.func.count(tasks.c.id))
        return int(self._session.connection.execute(counting).scalar_one())

    def _rows_by_id(self, query: Any, column: sa.Column[str], ids: list[str]) -> Iterator[Row]:
        """Yield the query's rows whose ``column`` is in ``ids``, querying in batches."""
        for start in range(0, len(ids), _MAX_IDS_PER_QUERY):
            yield from self._session.rows(
                query.where(column.in_(ids[start : start + _MAX_IDS_PER_QUERY]))
            )

    def _queue_fields(self, queue: str, row: Row) -> Json:
        if queue == "review":
            since = row["since_at"] or row["created_at"]
            return {
                "prLink": row["pr_link"],
                "reviewWaitMinutes": minutes_since(self._session, since),
                "reviewWaitFromCreation": row["since_at"] is None,
                "reviews": None,
            }
        if queue == "decisions":
            wait = minutes_since(self._session, row["asked_at"])
            return as_json(row, "decision_id", *_QUESTION_COLUMNS) | {"decisionWaitMinutes": wait}
        return {}

    def _add_blockers(self, items: list[Json]) -> None:
        by_id = {item["id"]: item.setdefault("blockedBy", []) for item in items}
        open_links = links.select().select_from(LINKS_WITH_BLOCKERS).order_by(links.c.blocker_id)
        open_links = open_links.where(blocks_its_task(self._session.flow.cancelled_blocks))
        for link in self._rows_by_id(open_links, links.c.task_id, list(by_id)):
            by_id[link["task_id"]].append(link["blocker_id"])

    def wip(self) -> list[Json]:
        """Return each project's count of agent tasks in progress, with the limit."""
        limit = self._session.flow.agent_wip_limit
        count = sa.select(sa.func.count()).where(tasks.c.project_id == projects.c.id, IS_AGENT_WIP)
        in_progress = count.scalar_subquery().label("in_progress")
        query = sa.select(projects.c.id.label("project_id"), projects.c.name, in_progress)
        rows = self._session.rows(query.where(self._session.in_view(projects.c.id)))
        rows.sort(key=lambda row: (row["name"], row["project_id"]))
        return [row | {"limit": limit, "at_cap": 0 < limit <= row["in_progress"]} for row in rows]

    def _unblocked_tasks(self) -> list[Json]:
        session = self._session
        query = (
            sa.select(
                *tasks.c["id", "key", "project_id", "title"],
                blocker.c.id.label("blocker_id"),
                blocker.c.done_at.label("unblocked_at"),
            )
            .select_from(LINKS_WITH_BLOCKERS.join(tasks, links.c.task_id == tasks.c.id))
            .where(blocker.c.done_at >= session.now - _RECENT, tasks.c.category != "cancelled")
            .where(counts_as_blocker(session.flow.cancelled_blocks), ~self._has_open_blocker)
            .order_by(blocker.c.done_at.desc(), tasks.c.id, blocker.c.id)
        )
        last: dict[str, Json] = {}
        for row in session.rows(self._filter_by_project(query)):
            last.setdefault(row["id"], row)
        return list(last.values())

    def _warnings(self) -> list[Json]:
        """Return the last refresh's warnings, if the caller may see every project they can name."""
        if self._session.caller.projects is None:
            with suppress(CloseoutError), open_flow(self._folder) as snapshot:
                return read_flow_warnings(snapshot)
        return []
