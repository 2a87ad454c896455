"""Read the board's history: the event feed for agents, a task's timeline, and the audit log."""

from datetime import datetime

from pipelines.board.bodies import EventQuery
from pipelines.board.changes import SENT_BACK, UNBLOCKED
from pipelines.board.queues import ELSEWHERE
from pipelines.board.schema import audit, events, flow_events, tasks
from pipelines.board.session import Row, Session, clean_name
from pipelines.board.views import DECISIONS_OF, VERDICTS_OF, decision_json
from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.warehouse.formats import as_json

_SUBJECT_KEYS = {UNBLOCKED: "blockerId", SENT_BACK: "taskId"}
_AUDITED_STEPS = (
    "task.created",
    "task.claimed",
    "task.changed",
    "blocker.added",
    "blocker.removed",
)


def list_events(session: Session, body: EventQuery) -> list[Json]:
    query = (
        events.select()
        .add_columns(tasks.c.key.label("task_key"))
        .outerjoin(tasks, events.c.task_id == tasks.c.id)
        .where(events.c.id > body.after, session.in_view(events.c.project_id))
    )
    return [
        as_json(event, "id", "type", "at", "project_id", "task_id", "task_key")
        | {_SUBJECT_KEYS.get(event["type"], "decisionRequestId"): event["subject_id"]}
        for event in session.rows(query.order_by(events.c.id).limit(body.limit))
    ]


def task_history(session: Session, task: Row) -> Json:
    """Return a task's decisions, and all that happened to it with who did it, newest first."""
    steps: list[Json] = []

    def add(kind: str, at: datetime | None, by: str | None, **details: object) -> None:
        name = session.name_of(by) or by
        steps.append({"type": kind, "at": at or task["created_at"], "by": by, "byName": name})
        steps[-1] |= details

    entries = audit.select().filter_by(task_id=task["id"]).where(audit.c.action.in_(_AUDITED_STEPS))
    for entry in session.rows(entries.order_by(audit.c.id)):
        details = entry["details"]
        fields = [field for field in details.get("fields", []) if field != "status"]
        if fields or entry["action"] != "task.changed":  # A move has a flow event.
            names = {"assigneeName": session.name_of(details.get("assigneeId"))}
            names["blockerName"] = _task_name(session, details.get("blockerId"))
            add(entry["action"], entry["at"], entry["user_id"], fields=fields, **names)
    moves = flow_events.select().where(
        flow_events.c.task_id == task["id"], session.in_view(flow_events.c.project_id)
    )
    for move in session.rows(moves.order_by(flow_events.c.sequence)):
        details = as_json(move, "from_status", "to_status")
        details["assigneeName"] = session.name_of(move["assignee_id"])
        add(move["type"], move["occurred_at"], move["actor_id"], **details)
    task_decisions = session.rows(DECISIONS_OF, task_id=task["id"])
    for d in reversed(task_decisions):
        add("decision.raised", d["asked_at"], d["asked_by"], text=d["question"])
        if d["state"] != "open":
            closed_at = d["closed_at"] or d["asked_at"]
            add(f"decision.{d['state']}", closed_at, d["closed_by"], text=d["answer"])
    for verdict in reversed(session.rows(VERDICTS_OF, task_id=task["id"])):
        kind = "review.approved" if verdict["is_approved"] else "review.sent_back"
        add(kind, verdict["at"], verdict["reviewer_id"], text=verdict["note"])
    steps.sort(key=lambda step: step["at"])
    if all(step["type"] != "task.created" for step in steps):  # The task was imported.
        steps.insert(0, {"type": "task.created", "at": task["created_at"], "by": None})
    return {
        "events": [step | {"at": iso(step["at"])} for step in reversed(steps)],
        "decisions": [
            decision_json(decision)
            | {"askedByName": session.name_of(decision["asked_by"]) or decision["asked_by"]}
            for decision in task_decisions
        ],
    }


def _task_name(session: Session, task_id: str | None) -> str | None:
    """Return a task's key if the caller may see it, or the id of a deleted or unknown task."""
    if not (task := task_id and session.find(tasks, id=task_id)):
        return task_id
    return (task["key"] or task_id) if session.caller.sees(task["project_id"]) else ELSEWHERE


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
