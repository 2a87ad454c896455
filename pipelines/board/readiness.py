"""The rules for when a task is ready, shared by claims, gates and the live queues."""

from datetime import timedelta
from functools import cache

import sqlalchemy as sa

from pipelines.board.schema import READY_ORDER, links, tasks
from pipelines.board.session import Row, Session
from pipelines.flow.vocabulary import PRIORITIES

blocker = tasks.alias("blocker")
# An import can name a blocker that was not in the export. It has no task, and it blocks.
LINKS_WITH_BLOCKERS = links.outerjoin(blocker, links.c.blocker_id == blocker.c.id)
BLOCKERS_OF_TASK = (
    sa.select(
        links.c.blocker_id.label("id"),
        sa.func.coalesce(blocker.c.is_done, False).label("is_done"),
        *(column for column in blocker.c if column.name not in ("id", "is_done")),
    )
    .select_from(LINKS_WITH_BLOCKERS)
    .where(links.c.task_id == sa.bindparam("task_id"))
)
# Written as comparisons, which SQLite can look up in an index.
IS_WAITING, IS_AGENT_WIP = tasks.c.is_waiting == sa.true(), tasks.c.is_agent_wip == sa.true()
_IN_PROJECT = tasks.c.project_id == sa.bindparam("project_id")
_AGENT_WIP_COUNT = sa.select(sa.func.count()).where(_IN_PROJECT, IS_AGENT_WIP)


def derived_columns(session: Session, task: Row) -> Row:
    """Compute the columns that derive from a task's fields, its status and the settings."""
    status = session.status(task["project_id"], task["status"])
    category = None if status["is_done"] else status["category"]
    priority = priority_in_effect(task)
    hours = getattr(session.flow.deadline_hours, priority.lower())
    is_free = task["assignee_id"] is None and not (task["pr_link"] or status["is_approval_ready"])
    needs_review = status["is_approval_ready"] or (task["pr_link"] and not status["is_done"])
    return {
        **{name: status[name] for name in ("category", "is_done", "is_approval_ready")},
        "status": status["name"],
        "lower_key": task["key"] and task["key"].lower(),
        "is_waiting": category == "todo" and is_free,
        "is_agent_wip": category == "in_progress" and session.is_agent(task["assignee_id"]),
        "is_in_review_queue": bool(needs_review) and status["category"] != "cancelled",
        "rank": PRIORITIES.index(priority),
        "deadline_at": task["due_at"] or task["created_at"] + timedelta(hours=hours),
    }


def priority_in_effect(task: Row) -> str:
    return str(task["priority"]) if task["priority"] in PRIORITIES else "MEDIUM"


def is_finished_task(task: Row) -> bool:
    return bool(task["is_done"] or task["category"] == "cancelled")


def is_in_review(task: Row) -> bool:
    return bool(task["is_approval_ready"] or task["pr_link"]) and not is_finished_task(task)


def counts_as_blocker(cancelled_blocks: bool) -> sa.ColumnElement[bool]:
    """SQL condition: the blocker is not one that is ignored for being cancelled."""
    is_kept = blocker.c.is_done | (blocker.c.category != "cancelled")
    return sa.true() if cancelled_blocks else is_kept


def blocks_its_task(cancelled_blocks: bool) -> sa.ColumnElement[bool]:
    """SQL condition: the blocker is unknown, or counts and is not done."""
    return blocker.c.id.is_(None) | (~blocker.c.is_done & counts_as_blocker(cancelled_blocks))


def has_open_blocker(cancelled_blocks: bool) -> sa.ColumnElement[bool]:
    """SQL condition: the task has a blocker that counts and is not done."""
    task_links = (
        sa.select(links.c.task_id)
        .select_from(LINKS_WITH_BLOCKERS)
        .where(links.c.task_id == tasks.c.id)
    )
    # Avoids EXISTS, which PostgreSQL may turn into a join of the whole project before the limit.
    open_links = task_links.where(blocks_its_task(cancelled_blocks)).correlate(tasks)
    return open_links.limit(1).scalar_subquery().is_not(None)


def open_blockers(session: Session, task: Row) -> list[Row]:
    return session.rows(_open_blockers_query(session.flow.cancelled_blocks), task_id=task["id"])


def next_ready(session: Session, project_id: str) -> Row | None:
    return session.first(_next_ready_query(session.flow.cancelled_blocks), project_id=project_id)


def count_agent_wip(session: Session, project_id: str) -> int:
    return int(
        session.connection.execute(_AGENT_WIP_COUNT, {"project_id": project_id}).scalar_one()
    )


@cache
def _open_blockers_query(cancelled_blocks: bool) -> sa.Executable:
    return BLOCKERS_OF_TASK.where(blocks_its_task(cancelled_blocks)).order_by(links.c.blocker_id)


@cache
def _next_ready_query(cancelled_blocks: bool) -> sa.Executable:
    ready = tasks.select().where(_IN_PROJECT, IS_WAITING, ~has_open_blocker(cancelled_blocks))
    return ready.order_by(*READY_ORDER).limit(1)
