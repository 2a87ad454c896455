"""Change a task. Every write goes through here, so the gates and side effects always apply."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from pipelines.board.gates import check_change
from pipelines.board.readiness import (
    derived_columns,
    has_open_blocker,
    is_finished_task,
    is_in_review,
)
from pipelines.board.schema import decisions, events, links, tasks
from pipelines.board.session import Row, Session

UNBLOCKED, SENT_BACK = "task.unblocked", "task.sent_back"
NO_CLAIM = {"claim_key": None, "claimed_from": None, "lease_minutes": None}
UPDATE = tasks.update().where(tasks.c.id == sa.bindparam("task_id"))
_OPEN_DECISIONS = (
    decisions.select()
    .where(decisions.c.task_id == sa.bindparam("task_id"), decisions.c.state == "open")
    .order_by(decisions.c.number)
)


def change(session: Session, before: Row, values: Row, at: datetime | None = None) -> Row:
    """Return the task with ``values`` applied, after gates and side effects. ``at`` dates it."""
    after = before | values
    after |= derived_columns(session, after)
    check_change(session, before, after)
    after |= _review_updates(before, after)
    # Another server's clock, or GitHub's, must not date a move before the previous move.
    at = max(at or session.now, before["moved_at"] or before["created_at"])
    if after["status"] != before["status"]:
        after["moved_at"] = at
        origin = {"from_status": before["status"], "from_category": before["category"]}
        target = {"to_status": after["status"], "to_category": after["category"]}
        session.record("STATUS_TRANSITION", after, at, **origin, **target)
    for state, since in (("is_approval_ready", "in_review_since_at"), ("is_done", "done_at")):
        if after[state] != before[state]:
            after[since] = at if after[state] else None
    if after["assignee_id"] != before["assignee_id"]:
        after |= NO_CLAIM | {name: values[name] for name in NO_CLAIM.keys() & values}
    is_assignee_at_work = session.caller.user_id == before["assignee_id"]
    if after["claim_key"] == SENT_BACK and (is_assignee_at_work or is_finished_task(after)):
        after["claim_key"] = None
    if is_finished_task(after):
        after["lease_minutes"] = None
    if is_finished_task(after) or _is_taken_back(before, after):
        cancel_open_decisions(session, after)
    after["lease_expires_at"] = _lease_end(session, after)
    if after != before:
        after["updated_at"] = session.now
        changed = {name: value for name, value in after.items() if value != before[name]}
        session.connection.execute(UPDATE, {"task_id": after["id"], **changed})
    if after["is_done"] and not before["is_done"]:
        _emit_unblocked_events(session, after)
    return after


def open_decisions(session: Session, task: Row) -> list[Row]:
    """Return the task's open decisions. Only an import can create more than one."""
    return session.rows(_OPEN_DECISIONS, task_id=task["id"])


def is_from_assignee(decision: Row, task: Row) -> bool:
    """Whether the assignee asked the question. An imported decision may not name its asker."""
    return decision["asked_by"] in (None, task["assignee_id"])


def close_decision(session: Session, task: Row, decision: Row, answer: str | None) -> Row:
    """Answer a decision, or cancel it if ``answer`` is None. Returns the updated decision."""
    state, user_id = "cancelled" if answer is None else "answered", session.caller.user_id
    closed: Row = {"state": state, "answer": answer, "closed_at": session.now, "closed_by": user_id}
    session.update(decisions, closed, number=decision["number"])
    session.audit(f"decision.{state}", task, decisionRequestId=decision["id"])
    return decision | closed


def cancel_open_decisions(session: Session, task: Row) -> None:
    for decision in open_decisions(session, task):
        close_decision(session, task, decision, None)


def _review_updates(before: Row, after: Row) -> Row:
    """Return the column updates that remember a task left review, or reset that once it is done."""
    if after["is_done"]:
        return {"was_in_review": None, "merge_note": None}
    return {"was_in_review": True} if is_in_review(before) and not is_in_review(after) else {}


def _is_taken_back(before: Row, after: Row) -> bool:
    """Whether the task was reassigned or moved back to to-do, so nobody awaits an answer."""
    has_changed_hands = before["assignee_id"] not in (None, after["assignee_id"])
    return has_changed_hands or after["category"] == "todo" != before["category"]


def _lease_end(session: Session, task: Row) -> datetime | None:
    """Return when the lease expires. Waiting for a person pauses it; it then restarts in full."""
    is_paused = task["is_approval_ready"] or task["pr_link"] or task["category"] == "blocked"
    if not task["lease_minutes"] or is_paused:
        return None
    if any(is_from_assignee(decision, task) for decision in open_decisions(session, task)):
        return None
    expires_at: datetime | None = task["lease_expires_at"]
    return expires_at or session.now + timedelta(minutes=task["lease_minutes"])


def _emit_unblocked_events(session: Session, done: Row) -> None:
    """Emit `task.unblocked`, once, for each task whose last open blocker was ``done``."""
    was_emitted = sa.exists().where(
        events.c.task_id == tasks.c.id,
        events.c.type == UNBLOCKED,
        events.c.subject_id == done["id"],
    )
    dependents = sa.select(links.c.task_id).where(links.c.blocker_id == done["id"])
    unblocked = tasks.select().where(
        tasks.c.id.in_(dependents),
        tasks.c.category != "cancelled",
        ~has_open_blocker(session.flow.cancelled_blocks),
        ~was_emitted,
    )
    for task in session.rows(unblocked.order_by(tasks.c.id)):
        session.emit(UNBLOCKED, task, done["id"])
