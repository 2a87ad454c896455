"""Add and remove the links by which one task blocks another."""

import sqlalchemy as sa

from pipelines.board.errors import conflict
from pipelines.board.gates import not_ready_error
from pipelines.board.readiness import open_blockers
from pipelines.board.schema import links
from pipelines.board.session import Row, Session, clean_name
from pipelines.board.views import task_json
from pipelines.core.json import Json


def add_blocker(session: Session, task: Row, blocker: Row) -> Json:
    """Make ``blocker`` block ``task``. Refuses a cycle, or blocking an agent's work in progress."""
    link = {"task_id": task["id"], "blocker_id": blocker["id"]}
    if not session.find(links, **link):
        if _waits_for(session, blocker, task):
            raise conflict("BLOCKS_CYCLE", "This link would create a cycle of blockers.")
        session.insert(links, link)
        blockers = open_blockers(session, task) if task["is_agent_wip"] else []
        if any(row["id"] == blocker["id"] for row in blockers):
            message = "An agent is working on the task, so it cannot get an unfinished blocker."
            raise not_ready_error(session, blockers, f"{message} Take it from the agent first.")
        session.audit("blocker.added", task, blockerId=blocker["id"])
    return task_json(session, task)


def remove_blocker(session: Session, task: Row, blocker: Row) -> Json:
    if session.delete(links, task_id=task["id"], blocker_id=blocker["id"]):
        session.audit("blocker.removed", task, blockerId=blocker["id"])
    return task_json(session, task)


def unknown_blocker(session: Session, task: Row, name: str) -> Row | None:
    """Return the task's blocker of this name, if it is one that an import could not find."""
    unknown = (row for row in open_blockers(session, task) if row["project_id"] is None)
    return next((row for row in unknown if row["id"].lower() == clean_name(name).lower()), None)


def _waits_for(session: Session, task: Row, other: Row) -> bool:
    """Whether ``task`` is ``other``, or is blocked by it directly or through a chain of links."""
    direct = sa.select(links.c.blocker_id).where(links.c.task_id == task["id"]).cte(recursive=True)
    indirect = sa.select(links.c.blocker_id).join(direct, links.c.task_id == direct.c.blocker_id)
    all_blockers = direct.union(indirect)
    matches = sa.select(all_blockers).where(all_blockers.c.blocker_id == other["id"])
    return task["id"] == other["id"] or bool(session.first(matches))
