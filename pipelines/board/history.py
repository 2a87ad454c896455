"""Read the board's history: the event feed for agents, a task's timeline, and the audit log."""

import heapq

from pipelines.board.bodies import EventQuery
from pipelines.board.changes import UNBLOCKED
from pipelines.board.schema import audit, events, flow_events, tasks
from pipelines.board.session import Row, Session, clean_name
from pipelines.board.views import DECISIONS_OF, decision_json
from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.warehouse.formats import as_json


def list_events(session: Session, body: EventQuery) -> list[Json]:
    query = (
        events.select()
        .add_columns(tasks.c.key.label("task_key"))
        .outerjoin(tasks, events.c.task_id == tasks.c.id)
        .where(events.c.id > body.after, session.in_view(events.c.project_id))
    )
    return [
        as_json(event, "id", "type", "at", "project_id", "task_id", "task_key")
        | {"blockerId" if event["type"] == UNBLOCKED else "decisionRequestId": event["subject_id"]}
        for event in session.rows(query.order_by(events.c.id).limit(body.limit))
    ]


def task_history(session: Session, task: Row) -> Json:
    """Return a task's events (moves, pull requests, edits) and its decisions, newest first."""
    task_events = flow_events.select().where(
        flow_events.c.task_id == task["id"], session.in_view(flow_events.c.project_id)
    )
    moves = [
        as_json(event, "type", "from_status", "to_status")
        | {"at": event["occurred_at"], "by": event["actor_id"], "assignee": event["assignee_id"]}
        for event in session.rows(task_events.order_by(flow_events.c.sequence.desc()))
    ]
    changes = audit.select().filter_by(task_id=task["id"], action="task.changed")
    edits = [
        {"type": "EDITED", "fields": fields, "at": entry["at"], "by": entry["user_id"]}
        | {"assignee": entry["details"]["assigneeId"]}
        for entry in session.rows(changes.order_by(audit.c.id.desc()))
        if (fields := [field for field in entry["details"]["fields"] if field != "status"])
    ]
    return {
        "events": [
            event
            | {"at": iso(event["at"]), "assigneeName": session.name_of(event["assignee"])}
            | {"byName": session.name_of(event["by"]) or event["by"]}
            for event in heapq.merge(moves, edits, key=lambda event: event["at"], reverse=True)
        ],
        "decisions": [
            decision_json(decision)
            | {"askedByName": session.name_of(decision["asked_by"]) or decision["asked_by"]}
            | {"closedByName": session.name_of(decision["closed_by"]) or decision["closed_by"]}
            for decision in session.rows(DECISIONS_OF, task_id=task["id"])
        ],
    }


def audit_entries(
    session: Session, task: str | None = None, limit: int | None = None
) -> list[Json]:
    """Return the latest audit entries, oldest first. A deleted task is matched only by its id."""
    query = audit.select().add_columns(tasks.c.key.label("task_key"))
    query = query.outerjoin(tasks, audit.c.task_id == tasks.c.id)
    if task:
        name = clean_name(task)
        query = query.where((audit.c.task_id == name) | (tasks.c.lower_key == name.lower()))
    return [
        as_json(entry, *entry) | {"userName": session.name_of(entry["user_id"]) or entry["user_id"]}
        for entry in reversed(session.rows(query.order_by(audit.c.id.desc()).limit(limit)))
    ]
