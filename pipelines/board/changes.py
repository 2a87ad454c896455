"""The one way in which a task changes, so that every write meets the gates and has its effects."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from pipelines.board.gates import check_change
from pipelines.board.readiness import derived_columns, is_finished_task, is_held_up, is_in_review
from pipelines.board.schema import decisions, events, links, tasks
from pipelines.board.session import Row, Session

UNBLOCKED = "task.unblocked"
NO_CLAIM = {"claim_key": None, "claimed_from": None, "lease_minutes": None}
UPDATE = tasks.update().where(tasks.c.id == sa.bindparam("task_id"))
_OPEN_DECISIONS = (
    decisions.select()
    .where(decisions.c.task_id == sa.bindparam("task_id"), decisions.c.state == "open")
    .order_by(decisions.c.number)
)


def change(session: Session, before: Row, values: Row, at: datetime | None = None) -> Row:
    """Returns the changed task. ``at`` is when the change happened, by default now."""
    after = before | values
    after |= derived_columns(session, after)
    check_change(session, before, after)
    after |= _review_state(before, after)
    # Another server's clock, or GitHub's, must not put a move before the one ahead of it.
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
        _unblock(session, after)
    return after


def open_decisions(session: Session, task: Row) -> list[Row]:
    """One at most, unless an import brought more."""
    return session.rows(_OPEN_DECISIONS, task_id=task["id"])


def is_from_assignee(decision: Row, task: Row) -> bool:
    """Whether the assignee asked the question. An imported decision may not name its asker."""
    return decision["asked_by"] in (None, task["assignee_id"])


def close_decision(session: Session, task: Row, decision: Row, answer: str | None) -> Row:
    state, user_id = "cancelled" if answer is None else "answered", session.caller.user_id
    closed: Row = {"state": state, "answer": answer, "closed_at": session.now, "closed_by": user_id}
    session.update(decisions, closed, number=decision["number"])
    session.audit(f"decision.{state}", task, decisionRequestId=decision["id"])
    return decision | closed


def cancel_open_decisions(session: Session, task: Row) -> None:
    for decision in open_decisions(session, task):
        close_decision(session, task, decision, None)


def _review_state(before: Row, after: Row) -> Row:
    if after["is_done"]:
        return {"was_in_review": None, "merge_note": None}
    return {"was_in_review": True} if is_in_review(before) and not is_in_review(after) else {}


def _is_taken_back(before: Row, after: Row) -> bool:
    """The task was reassigned or moved back to do, so nobody waits for an answer any more."""
    has_changed_hands = before["assignee_id"] not in (None, after["assignee_id"])
    return has_changed_hands or after["category"] == "todo" != before["category"]


def _lease_end(session: Session, task: Row) -> datetime | None:
    """A lease is paused while the task waits for a person, and then starts again in full."""
    is_held = task["is_approval_ready"] or task["pr_link"] or task["category"] == "blocked"
    if not task["lease_minutes"] or is_held:
        return None
    if any(is_from_assignee(decision, task) for decision in open_decisions(session, task)):
        return None
    running: datetime | None = task["lease_expires_at"]
    return running or session.now + timedelta(minutes=task["lease_minutes"])


def _unblock(session: Session, done: Row) -> None:
    was_emitted = sa.exists().where(
        events.c.task_id == tasks.c.id,
        events.c.type == UNBLOCKED,
        events.c.subject_id == done["id"],
    )
    waiting = sa.select(links.c.task_id).where(links.c.blocker_id == done["id"])
    freed = tasks.select().where(
        tasks.c.id.in_(waiting),
        tasks.c.category != "cancelled",
        ~is_held_up(session.flow.cancelled_blocks),
        ~was_emitted,
    )
    for task in session.rows(freed.order_by(tasks.c.id)):
        session.emit(UNBLOCKED, task, done["id"])
