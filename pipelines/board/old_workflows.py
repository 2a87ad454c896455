"""The part of the migration to format 2 that needs the settings, and so runs at the first call."""

from dataclasses import replace

import sqlalchemy as sa

from pipelines.board.bodies import Status
from pipelines.board.callers import OPERATOR
from pipelines.board.changes import change
from pipelines.board.schema import audit, statuses, tasks
from pipelines.board.session import Row, Session
from pipelines.board.workflows import (
    MEANING_COLUMNS,
    add_missing_stages,
    classify_statuses,
    is_work_status,
    save_workflow,
)


def complete_migrated_workflows(session: Session) -> None:
    """Reclassify format 1's statuses, which had no claim target and were mostly in progress."""
    session = replace(session, caller=OPERATOR)  # It shares the session's cache of workflows.
    migrated = sa.select(statuses.c.project_id).where(statuses.c.is_claim_target.is_(None))
    for project_id in session.connection.scalars(migrated.distinct()).all():
        save_workflow(session, project_id, _reclassify_statuses(session, project_id))
        for task in session.rows(tasks.select().filter_by(project_id=project_id)):
            status = session.status(project_id, task["status"])
            if any(task[column] != status[column] for column in MEANING_COLUMNS):
                task = change(session, task, {}, task["moved_at"] or task["created_at"])
                if task["moved_at"] in (None, task["created_at"]):  # No event has the date.
                    change(session, task, {"done_at": None, "in_review_since_at": None})


def _reclassify_statuses(session: Session, project_id: str) -> list[Row]:
    """Return the project's statuses reclassified, keeping any category a person may have chosen."""
    stored = session.workflow(project_id)
    by_name = classify_statuses([Status(name=status["name"]) for status in stored])
    was_guessed = _has_guessed_categories(session, project_id)
    has_review = any(status["is_approval_ready"] for status in stored)
    workflow = []
    for status, from_name in zip(stored, by_name, strict=True):
        if was_guessed and is_work_status(status):
            updated = from_name | {"is_done": from_name["category"] == "done", "is_declared": False}
        else:
            agrees = from_name["category"] == status["category"]
            is_review = (
                status["is_approval_ready"] if has_review else from_name["is_approval_ready"]
            )
            updated = status | {
                "is_known": agrees and from_name["is_known"],
                "is_approval_ready": is_review,
            }
            updated["is_declared"] = agrees and not was_guessed
        workflow.append(updated)
    return add_missing_stages(workflow) if was_guessed else workflow


def _has_guessed_categories(session: Session, project_id: str) -> bool:
    """Whether the workflow is as an import guessed it: every stage, in order, never edited."""
    actions = sa.select(audit.c.action).filter_by(project_id=project_id, task_id=None)
    stored = [s | {"is_known": True, "is_declared": False} for s in session.workflow(project_id)]
    is_untouched = set(session.connection.scalars(actions)) == {"project.imported"}
    return is_untouched and add_missing_stages(stored) == stored
