"""What a project's statuses mean, and which of them a claim moves a task to."""

import json
from collections.abc import Sequence

import sqlalchemy as sa

from pipelines.board.bodies import Status
from pipelines.board.schema import statuses, tasks
from pipelines.board.session import Row, Session
from pipelines.models.sql_files import model_sql
from pipelines.warehouse.connection import connect, records

USUAL_STATUSES = ("To Do", "In Progress", "In Review", "Done", "Cancelled")
MEANING = ("category", "is_done", "is_approval_ready")
_MEANINGS = f"""
    with
        raw_statuses as (
            select '' as project_id, *, line as sort_order from (select unnest(
                from_json($statuses, '[{{"name": "varchar", "category": "varchar",
                    "is_completed": "boolean", "is_approval_ready": "boolean", "line": "int"}}]'),
                recursive := true
            ))
        ),
        raw_tasks as (select '' as project_id, null::varchar as status),
        raw_flow_events as (select project_id, status from_status, status to_status from raw_tasks)
    select
        name, meanings.category, is_done, meanings.is_approval_ready, is_known, true as is_declared
    from ({model_sql("flow", "status_meanings")}) as meanings
    inner join raw_statuses on status_key = lower(name)
    order by line
"""


def meanings(workflow: Sequence[Status]) -> list[Row]:
    """Read the statuses with the SQL model that reads a tracker's statuses."""
    columns = ("name", "category", "is_completed", "is_approval_ready")
    given = [
        {column: getattr(status, column) for column in columns} | {"line": line}
        for line, status in enumerate(workflow)
    ]
    with connect() as database:
        return records(database, _MEANINGS, {"statuses": json.dumps(given)})


def is_for_work(status: Row) -> bool:
    is_finished = status["is_done"] or status["is_approval_ready"]
    return status["category"] == "in_progress" and not is_finished


def save_workflow(session: Session, project_id: str, workflow: Sequence[Row]) -> None:
    """A claim's target is the first status that is known to mean work in progress.

    A name that is not known is the target only if the project declares it and has no better one.
    """
    candidates = [s for s in workflow if is_for_work(s) and (s["is_known"] or s["is_declared"])]
    target = min(candidates, key=lambda status: not status["is_known"], default=None)
    rows = [
        {column: status[column] for column in ("name", *MEANING)}
        | {"is_claim_target": status is target}
        for status in workflow
    ]
    session.set_workflow(project_id, rows)


def complete_migrated_workflows(session: Session) -> None:
    """Format 1 stored no claim's target, and knew fewer names for review.

    Stored categories stay, because nothing says whether a person chose them.
    """
    migrated = sa.select(statuses.c.project_id).where(statuses.c.is_claim_target.is_(None))
    for project_id in session.connection.scalars(migrated.distinct()).all():
        stored = session.workflow(project_id)
        by_name = meanings([Status(name=status["name"]) for status in stored])
        has_review = any(status["is_approval_ready"] for status in stored)
        for status, named in zip(stored, by_name, strict=True):
            agrees = named["category"] == status["category"]
            status |= {"is_known": agrees and named["is_known"], "is_declared": agrees}
            if named["is_approval_ready"] and not has_review:
                status["is_approval_ready"] = True
                own = tasks.update().filter_by(project_id=project_id, status=status["name"])
                session.connection.execute(own.values(in_review_since_at=tasks.c.moved_at))
        save_workflow(session, project_id, stored)
