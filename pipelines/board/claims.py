"""Claiming a task, and the lease that returns the task to the queue when its agent dies."""

import hashlib
from dataclasses import replace

import sqlalchemy as sa

from pipelines.board.bodies import Claim, Heartbeat
from pipelines.board.callers import LEASE
from pipelines.board.changes import SENT_BACK, change
from pipelines.board.errors import conflict
from pipelines.board.gates import is_at_wip_limit, not_ready_error
from pipelines.board.readiness import is_finished_task, is_in_review, next_ready, open_blockers
from pipelines.board.schema import READY_ORDER, tasks
from pipelines.board.session import Row, Session
from pipelines.board.tasks import require_own, require_self_or_manager
from pipelines.board.views import task_json
from pipelines.core.json import Json

_HAS_EXPIRED = tasks.c.lease_expires_at <= sa.bindparam("now")
_BY_CLAIM = tasks.select().where(tasks.c.claim_key == sa.bindparam("key")).order_by(*READY_ORDER)


def claim_next_ready(session: Session, project: Row, body: Claim) -> Json | None:
    """Return the agent's own task that was sent back, else the first ready task, else None."""
    assignee_id, key = str(session.caller.user_id), None
    if body.assignee_id:
        assignee_id = session.user_named(body.assignee_id, "assigneeId")
        require_self_or_manager(session, assignee_id)
    if body.idempotency_key:
        # Two agents that both count from 1 must not be given each other's tasks.
        key_parts = (session.caller.user_id, assignee_id, project["id"], body.idempotency_key)
        key = hashlib.sha256(repr(key_parts).encode()).hexdigest()
        if claimed := session.first(_BY_CLAIM, key=key):
            return task_json(session, claimed)
    task = _sent_back_task(session, project["id"], assignee_id)  # It already holds a slot.
    if not (task or (session.is_agent(assignee_id) and is_at_wip_limit(session, project["id"]))):
        task = next_ready(session, project["id"])
    return task and _assign_task(session, task, assignee_id, body.lease_minutes, key)


def claim_task(session: Session, task: Row) -> Json:
    """Claim one task for the caller. The Claim button's page may be stale, so check it again."""
    if not task["is_waiting"]:
        if task["assignee_id"] == session.caller.user_id:
            return task_json(session, task)
        raise conflict("TASK_TAKEN", "The task was claimed or moved in the meantime.")
    if blockers := open_blockers(session, task):
        raise not_ready_error(session, blockers)
    return _assign_task(session, task, str(session.caller.user_id))


def heartbeat(session: Session, task: Row, body: Heartbeat) -> Json:
    require_own(session, task)
    if task["assignee_id"] is None or is_finished_task(task):
        raise conflict("NOT_CLAIMED", "Nobody is working on the task: its claim has ended.")
    minutes = body.lease_minutes or task["lease_minutes"]
    task = change(session, task, {"lease_minutes": minutes, "lease_expires_at": None})
    if minutes:
        session.audit("lease.renewed", task)
    return task_json(session, task)


def end_expired_leases(session: Session) -> None:
    """Unassign each task whose lease has expired, and move it back to a to-do status."""
    session = replace(session, caller=LEASE)
    for task in session.rows(tasks.select().where(_HAS_EXPIRED), now=session.now):
        project_id = task["project_id"]
        to_do = [s["name"] for s in session.workflow(project_id) if s["category"] == "todo"]
        came_from = task["claimed_from"] if task["claimed_from"] in to_do else None
        status = came_from or session.first_to_do_status(project_id) or task["status"]
        change(session, task, {"assignee_id": None, "status": status}, task["lease_expires_at"])
        session.audit("lease.expired", task, assigneeId=task["assignee_id"])


def _sent_back_task(session: Session, project_id: str, agent_id: str) -> Row | None:
    for task in session.rows(_BY_CLAIM, key=SENT_BACK):
        is_own = (task["project_id"], task["assignee_id"]) == (project_id, agent_id)
        if is_own and task["is_agent_wip"] and not is_in_review(task):
            return task
    return None


def _assign_task(
    session: Session,
    task: Row,
    assignee_id: str,
    lease_minutes: float | None = None,
    key: str | None = None,
) -> Json:
    status = session.work_status(task["project_id"]) or task["status"]
    claim = {"claim_key": key, "claimed_from": task["status"], "lease_minutes": lease_minutes}
    claim |= {"assignee_id": assignee_id, "status": status, "lease_expires_at": None}
    task = change(session, task, claim)
    session.audit("task.claimed", task, assigneeId=assignee_id)
    return task_json(session, task)
