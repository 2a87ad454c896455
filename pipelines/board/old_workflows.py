"""The part of the migration to format 2 that needs the settings, and so runs at the first call."""

from dataclasses import replace

import sqlalchemy as sa

from pipelines.board.bodies import Status
from pipelines.board.callers import OPERATOR
from pipelines.board.changes import change
from pipelines.board.schema import audit, statuses, tasks
from pipelines.board.session import Row, Session
from pipelines.board.workflows import (
    MEANING,
    add_missing_stages,
    classify_statuses,
    is_work_status,
    save_workflow,
)


def complete_migrated_workflows(session: Session) -> None:
    """Format 1 stored no claim's target, and read most status names as in progress."""
    session = replace(session, caller=OPERATOR)  # It shares the session's cache of workflows.
    migrated = sa.select(statuses.c.project_id).where(statuses.c.is_claim_target.is_(None))
    for project_id in session.connection.scalars(migrated.distinct()).all():
        save_workflow(session, project_id, _read_again(session, project_id))
        for task in session.rows(tasks.select().filter_by(project_id=project_id)):
            status = session.status(project_id, task["status"])
            if any(task[column] != status[column] for column in MEANING):
                task = change(session, task, {}, task["moved_at"] or task["created_at"])
                if task["moved_at"] in (None, task["created_at"]):  # No event dates it.
                    change(session, task, {"done_at": None, "in_review_since_at": None})


def _read_again(session: Session, project_id: str) -> list[Row]:
    """A category that a person may have chosen stays as it is."""
    stored = session.workflow(project_id)
    by_name = classify_statuses([Status(name=status["name"]) for status in stored])
    was_guessed = _was_read_by_name(session, project_id)
    has_review = any(status["is_approval_ready"] for status in stored)
    workflow = []
    for status, named in zip(stored, by_name, strict=True):
        if was_guessed and is_work_status(status):
            own = named | {"is_done": named["category"] == "done", "is_declared": False}
        else:
            agrees = named["category"] == status["category"]
            is_review = status["is_approval_ready"] if has_review else named["is_approval_ready"]
            own = status | {
                "is_known": agrees and named["is_known"],
                "is_approval_ready": is_review,
            }
            own["is_declared"] = agrees and not was_guessed
        workflow.append(own)
    return add_missing_stages(workflow) if was_guessed else workflow


def _was_read_by_name(session: Session, project_id: str) -> bool:
    """An import without declared statuses left every stage, in order, and nobody has edited it."""
    own = sa.select(audit.c.action).filter_by(project_id=project_id, task_id=None)
    stored = [s | {"is_known": True, "is_declared": False} for s in session.workflow(project_id)]
    is_untouched = set(session.connection.scalars(own)) == {"project.imported"}
    return is_untouched and add_missing_stages(stored) == stored
