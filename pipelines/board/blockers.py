"""Links by which one task blocks another."""

import sqlalchemy as sa

from pipelines.board.errors import conflict
from pipelines.board.gates import not_ready_error
from pipelines.board.readiness import open_blockers
from pipelines.board.schema import links
from pipelines.board.session import Row, Session
from pipelines.board.views import task_json
from pipelines.core.json import Json


def add_blocker(session: Session, task: Row, blocker: Row) -> Json:
    link = {"task_id": task["id"], "blocker_id": blocker["id"]}
    if not session.find(links, **link):
        if _waits_for(session, blocker, task):
            raise conflict("BLOCKS_CYCLE", "The tasks would block each other in a circle.")
        session.insert(links, link)
        blockers = open_blockers(session, task) if task["is_agent_wip"] else []
        if any(one["id"] == blocker["id"] for one in blockers):
            raise not_ready_error(session, blockers)
        session.audit("blocker.added", task, blockerId=blocker["id"])
    return task_json(session, task)


def remove_blocker(session: Session, task: Row, blocker: Row) -> Json:
    if session.delete(links, task_id=task["id"], blocker_id=blocker["id"]):
        session.audit("blocker.removed", task, blockerId=blocker["id"])
    return task_json(session, task)


def _waits_for(session: Session, task: Row, other: Row) -> bool:
    ahead = sa.select(links.c.blocker_id).where(links.c.task_id == task["id"]).cte(recursive=True)
    further = sa.select(links.c.blocker_id).join(ahead, links.c.task_id == ahead.c.blocker_id)
    every = ahead.union(further)
    found = sa.select(every).where(every.c.blocker_id == other["id"])
    return task["id"] == other["id"] or bool(session.first(found))
