"""What has happened: the events that agents follow, a task's history, and the audit."""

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
    later = (
        events.select()
        .add_columns(tasks.c.key.label("task_key"))
        .outerjoin(tasks, events.c.task_id == tasks.c.id)
        .where(events.c.id > body.after, session.in_view(events.c.project_id))
    )
    return [
        as_json(event, "id", "type", "at", "project_id", "task_id", "task_key")
        | {"blockerId" if event["type"] == UNBLOCKED else "decisionRequestId": event["subject_id"]}
        for event in session.rows(later.order_by(events.c.id).limit(body.limit))
    ]


def history_of(session: Session, task: Row) -> Json:
    """Its moves, pull requests and edits, and its decisions, each with the latest first."""
    own = flow_events.select().where(
        flow_events.c.task_id == task["id"], session.in_view(flow_events.c.project_id)
    )
    moves = [
        as_json(event, "type", "from_status", "to_status")
        | {"at": event["occurred_at"], "by": event["actor_id"], "assignee": event["assignee_id"]}
        for event in session.rows(own.order_by(flow_events.c.sequence.desc()))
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
            decision_json(one)
            | {"askedByName": session.name_of(one["asked_by"]) or one["asked_by"]}
            | {"closedByName": session.name_of(one["closed_by"]) or one["closed_by"]}
            for one in session.rows(DECISIONS_OF, task_id=task["id"])
        ],
    }


def audit_entries(
    session: Session, task: str | None = None, limit: int | None = None
) -> list[Json]:
    """The latest, oldest first. A deleted task is known by its id alone."""
    chosen = audit.select().add_columns(tasks.c.key.label("task_key"))
    chosen = chosen.outerjoin(tasks, audit.c.task_id == tasks.c.id)
    if task:
        name = clean_name(task)
        chosen = chosen.where((audit.c.task_id == name) | (tasks.c.lower_key == name.lower()))
    return [
        as_json(entry, *entry) | {"userName": session.name_of(entry["user_id"]) or entry["user_id"]}
        for entry in reversed(session.rows(chosen.order_by(audit.c.id.desc()).limit(limit)))
    ]
