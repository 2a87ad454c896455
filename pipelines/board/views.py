"""Tasks and decisions as JSON."""

import hashlib
import json
from contextlib import suppress
from datetime import datetime, timedelta

import sqlalchemy as sa

from pipelines.board.errors import not_found
from pipelines.board.readiness import (
    BLOCKERS_OF_TASK,
    blocker,
    is_in_review,
    open_blockers,
    priority_in_effect,
)
from pipelines.board.schema import decisions, links, verdicts
from pipelines.board.session import Row, Session, quote_input
from pipelines.core.json import Json
from pipelines.flow.vocabulary import UNKNOWN
from pipelines.warehouse.formats import as_json

_BLOCKERS = BLOCKERS_OF_TASK.order_by(blocker.c.created_at.nulls_last(), links.c.blocker_id)
DECISIONS_OF = (
    decisions.select()
    .where(decisions.c.task_id == sa.bindparam("task_id"))
    .order_by(decisions.c.number.desc())
)
VERDICTS_OF = (
    verdicts.select()
    .where(verdicts.c.task_id == sa.bindparam("task_id"))
    .order_by(verdicts.c.number.desc())
)
# A heartbeat changes none of these, so it does not make a person's open page stale.
_VERSIONED = (
    *("title", "description", "status", "moved_at", "priority"),
    *("assignee_id", "epic_id", "due_at", "pr_link"),
)


def version_of(task: Row) -> str:
    return hashlib.sha256(repr([task[name] for name in _VERSIONED]).encode()).hexdigest()[:16]


def minutes_since(session: Session, instant: datetime) -> int:
    return max((session.now - instant) // timedelta(minutes=1), 0)


def queue_row(session: Session, task: Row) -> Json:
    """Return a task with the same keys and values as a row of a published queue."""
    row = {
        **{name: task[name] for name in ("id", "key", "project_id", "title", "status")},
        "priority": priority_in_effect(task),
        "epic": task["epic_id"],
        "assignee": task["assignee_id"],
        "assignee_name": session.name_of(task["assignee_id"]),
        "agent_class": session.agent_class(task["assignee_id"]),
        "deadline": task["deadline_at"],
        "breached": session.now > task["deadline_at"],
        "overdue_minutes": minutes_since(session, task["deadline_at"]),
    }
    return as_json(row, *row)


def task_json(session: Session, task: Row, decision_id: str | None = None) -> Json:
    """Return a task with its blockers and one decision: ``decision_id``, or else the latest."""
    task_decisions = session.rows(DECISIONS_OF, task_id=task["id"])
    decision = next((row for row in task_decisions if decision_id in (None, row["id"])), None)
    if decision_id and not decision:
        raise not_found(f"The task has no decision with the id {quote_input(decision_id)}.")
    blockers = session.rows(_BLOCKERS, task_id=task["id"])
    verdict = session.first(VERDICTS_OF, task_id=task["id"])
    return {
        **queue_row(session, task),
        **as_json(task, "assignee_id", "epic_id", "due_at", "pr_link", "category", "is_done"),
        **as_json(task, "created_at", "updated_at", "lease_minutes", "lease_expires_at"),
        "isReady": task["is_waiting"] and not (blockers and open_blockers(session, task)),
        "isInReview": is_in_review(task),
        "description": task["description"],
        "version": version_of(task),
        "review": verdict
        and as_json(verdict, "is_approved", "note", "pr_link", "reviewer_id", "at")
        | {"reviewerName": session.name_of(verdict["reviewer_id"])},
        "mergeNote": task["merge_note"],
        "blockers": [blocker_json(session, row) for row in blockers],
        "decisionRequest": decision and decision_json(decision),
    }


def blocker_json(session: Session, task: Row) -> Json:
    """Return a blocker. If the caller cannot see its project, only `id` and `isDone` are set."""
    details = as_json(task, "key", "project_id", "title", "status")
    if task["project_id"] is None:
        return as_json(task, "id", "is_done") | details | {"key": task["id"], "status": UNKNOWN}
    is_visible = session.caller.sees(task["project_id"])
    return as_json(task, "id", "is_done") | (details if is_visible else dict.fromkeys(details))


def decision_json(decision: Row) -> Json:
    columns = ("id", "task_id", "state", "question", "answer", "asked_by", "asked_at")
    options = {"options": _parse_options(decision["options"])}
    return as_json(decision, *columns, "closed_by", "closed_at") | options


def _parse_options(options: str | None) -> list[str]:
    """Parse a JSON list of options. Any other text, as an import may bring, is a single option."""
    with suppress(ValueError, RecursionError):
        parsed = json.loads(options or "[]")
        if isinstance(parsed, list) and all(isinstance(option, str) for option in parsed):
            return parsed
    return [str(options)]
