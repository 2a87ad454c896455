"""Adding, reading, changing and deleting a task."""

from datetime import time

from msgspec import UNSET, UnsetType, structs

from pipelines.board import changes
from pipelines.board.blockers import add_blocker
from pipelines.board.bodies import NewTask, TaskChange, TaskFields, TaskQuery
from pipelines.board.errors import bad_input, conflict, forbidden
from pipelines.board.gates import check_agent_may_start, check_review
from pipelines.board.readiness import derived_columns
from pipelines.board.schema import key_numbers, links, tasks
from pipelines.board.session import Row, Session, new_id
from pipelines.board.views import task_json, version_of
from pipelines.core.json import Json
from pipelines.flow.times import parse_instant
from pipelines.flow.vocabulary import PRIORITIES, PRIORITY_BY_WORD
from pipelines.warehouse.formats import as_json


def create_task(session: Session, project: Row, body: NewTask) -> Json:
    values = _column_values(session, project["id"], body)
    require_self_or_manager(session, values.get("assignee_id"))
    prefix = project["key_prefix"]
    first = session.first_to_do_status(project["id"])
    task: Row = dict.fromkeys(tasks.c.keys()) | {
        "id": new_id(),
        "project_id": project["id"],
        "key": f"{prefix}-{advance_key_number(session, prefix, step=1)}",
        "status": first or session.workflow(project["id"])[0]["name"],
        "created_at": session.now,
        "updated_at": session.now,
        "moved_at": session.now,
    }
    task |= values | derived_columns(session, task | values)
    if task["is_agent_wip"]:
        check_agent_may_start(session, task)
    session.insert(tasks, task)
    session.audit("task.created", task, assigneeId=task["assignee_id"])
    for name in body.blocked_by or []:  # In this transaction, so that nobody claims the task first.
        session.caller.require("manager", "add a blocker")
        add_blocker(session, task, session.task(name))
    session.is_new = True
    return task_json(session, task)


def get_task(session: Session, task: Row, body: TaskQuery) -> Json:
    return task_json(session, task, body.decision_request_id)


def update_task(session: Session, task: Row, body: TaskChange) -> Json:
    requested = _column_values(session, task["project_id"], body)
    values = {name: value for name, value in requested.items() if value != task[name]}
    is_taking = task["assignee_id"] is None and values.get("assignee_id") == session.caller.user_id
    if not is_taking:
        require_own(session, task)
    require_self_or_manager(session, values.get("assignee_id"))
    if values:
        require_version(task, body.if_version)
        task = changes.change(session, task, values)
        fields = sorted(as_json(values, *values))
        session.audit("task.changed", task, fields=fields, assigneeId=task["assignee_id"])
    return task_json(session, task)


def delete_task(session: Session, task: Row) -> Json:
    """Delete a task and its links. Its history is kept, as when a task leaves an export."""
    require_own(session, task)
    if session.caller.is_agent:  # Deleting frees the tasks that it blocks, as completing does.
        check_review(task)
    changes.cancel_open_decisions(session, task)
    response = task_json(session, task)
    session.delete(links, task_id=task["id"])
    session.delete(links, blocker_id=task["id"])
    session.delete(tasks, id=task["id"])
    session.audit("task.deleted", task)
    return response


def require_own(session: Session, task: Row) -> None:
    """Raise 403 unless the caller is the task's assignee or a manager."""
    if task["assignee_id"] != session.caller.user_id and not session.caller.has("manager"):
        raise forbidden(
            "The task is not assigned to you, so only a manager can change it. If you had"
            " claimed it, the claim has ended."
        )


def require_version(task: Row, version: str | UnsetType) -> None:
    if version not in (UNSET, version_of(task)):
        raise conflict(
            "TASK_CHANGED",
            "The task has changed since you read it. Check it as it is now, and then try again.",
        )


def require_self_or_manager(session: Session, assignee_id: str | None) -> None:
    if assignee_id not in (None, session.caller.user_id):
        session.caller.require("manager", "assign a task to someone else")


def _column_values(session: Session, project_id: str, body: TaskFields) -> Row:
    values = {n: v for n, v in structs.asdict(body).items() if v is not UNSET and n in tasks.c}
    if values.get("status"):
        values["status"] = session.status(project_id, values["status"])["name"]
    if values.get("priority"):
        values["priority"] = PRIORITY_BY_WORD.get(values["priority"].lower())
        if not values["priority"]:
            raise bad_input("priority", f"must be one of {', '.join(PRIORITIES)}")
    if values.get("assignee_id"):
        values["assignee_id"] = session.user_named(values["assignee_id"], "assigneeId")
    if values.get("due_at"):
        values["due_at"] = parse_instant(values["due_at"], time.max)
        if not values["due_at"] or not 1900 <= values["due_at"].year <= 2999:
            raise bad_input("dueAt", "is not a time like 2026-10-09T14:30:00Z, from 1900 to 2999")
    return values


def advance_key_number(session: Session, prefix: str, *, step: int = 0, at_least: int = 0) -> int:
    """Raise a key prefix's counter and return it. No key is reused, even after a delete."""
    row = session.find(key_numbers, prefix=prefix)
    number = max((row["last"] if row else 0) + step, at_least)
    session.delete(key_numbers, prefix=prefix)
    session.insert(key_numbers, {"prefix": prefix, "last": number})
    return number
