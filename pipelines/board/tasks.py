"""Adding, reading, changing and deleting a task."""

import sqlalchemy as sa

from pipelines.board import changes
from pipelines.board.bodies import (
    NewTask,
    TaskChange,
    TaskFields,
    TaskQuery,
    due_time,
    given_fields,
    priority_of,
)
from pipelines.board.errors import forbidden
from pipelines.board.gates import check_review
from pipelines.board.schema import key_numbers, links, tasks
from pipelines.board.session import Row, Session, new_id
from pipelines.board.views import task_json
from pipelines.core.json import Json
from pipelines.warehouse.formats import as_json


def create_task(session: Session, project: Row, body: NewTask) -> Json:
    values = _values(session, project["id"], body)
    require_self_or_manager(session, values.get("assignee_id"))
    first = session.first_status(project["id"], "todo")
    task = {
        "id": new_id(),
        "project_id": project["id"],
        "key": _next_key(session, project["key_prefix"]),
        "status": first or session.workflow(project["id"])[0]["name"],
        "created_at": session.now,
        "updated_at": session.now,
    }
    task = changes.add(session, task | values)
    session.audit("task.created", task, assigneeId=task["assignee_id"])
    session.is_new = True
    return task_json(session, task)


def get_task(session: Session, task: Row, body: TaskQuery) -> Json:
    return task_json(session, task, body.decision_request_id)


def update_task(session: Session, task: Row, body: TaskChange) -> Json:
    asked = _values(session, task["project_id"], body)
    values = {name: value for name, value in asked.items() if value != task[name]}
    is_taking = task["assignee_id"] is None and values.get("assignee_id") == session.caller.user_id
    if not is_taking:
        require_own(session, task)
    require_self_or_manager(session, values.get("assignee_id"))
    if values:
        task = changes.change(session, task, values)
        fields = sorted(as_json(values, *values))
        session.audit("task.changed", task, fields=fields, assigneeId=task["assignee_id"])
    return task_json(session, task)


def delete_task(session: Session, task: Row) -> Json:
    """Its history stays, as that of a task that has left an export does."""
    require_own(session, task)
    if session.caller.is_agent:  # Deleting frees the tasks that it blocks, as completing does.
        check_review(task)
    changes.cancel_open_decisions(session, task)
    gone = task_json(session, task)
    is_linked = (links.c.task_id == task["id"]) | (links.c.blocker_id == task["id"])
    session.connection.execute(links.delete().where(is_linked))
    session.connection.execute(tasks.delete().where(tasks.c.id == task["id"]))
    session.audit("task.deleted", task)
    return gone


def require_own(session: Session, task: Row) -> None:
    if task["assignee_id"] != session.caller.user_id and not session.caller.has("manager"):
        raise forbidden(
            "The task is not assigned to you, so only a manager can change it. If you had"
            " claimed it, the claim has ended."
        )


def require_self_or_manager(session: Session, assignee_id: str | None) -> None:
    if assignee_id not in (None, session.caller.user_id):
        session.caller.require("manager", "assign a task to someone else")


def _values(session: Session, project_id: str, body: TaskFields) -> Row:
    values = dict(given_fields(body))
    if values.get("status"):
        values["status"] = session.status(project_id, values["status"])["name"]
    if values.get("priority"):
        values["priority"] = priority_of(values["priority"])
    if values.get("assignee_id"):
        values["assignee_id"] = session.user_named(values["assignee_id"], "assigneeId")
    if values.get("due_at"):
        values["due_at"] = due_time(values["due_at"])
    return values


def _next_key(session: Session, prefix: str) -> str:
    """Counted by prefix, so that a key is never given twice, not even after a delete."""
    number = last_key_number(session, prefix) + 1
    set_key_number(session, prefix, number)
    return f"{prefix}-{number}"


def last_key_number(session: Session, prefix: str) -> int:
    query = sa.select(key_numbers.c.last).where(key_numbers.c.prefix == prefix)
    return session.connection.scalar(query) or 0


def set_key_number(session: Session, prefix: str, number: int) -> None:
    session.connection.execute(key_numbers.delete().where(key_numbers.c.prefix == prefix))
    session.insert(key_numbers, {"prefix": prefix, "last": number})
