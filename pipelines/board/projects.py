"""Create and list projects, and change their statuses."""

import re
from collections.abc import Sequence

import sqlalchemy as sa

from pipelines.board.bodies import NewProject, Status, Workflow
from pipelines.board.changes import change
from pipelines.board.errors import bad_input, conflict
from pipelines.board.readiness import derived_columns
from pipelines.board.schema import flow_events, projects, tasks
from pipelines.board.session import Row, Session
from pipelines.board.workflows import (
    DEFAULT_STATUSES,
    MEANING_COLUMNS,
    classify_statuses,
    save_workflow,
)
from pipelines.core.json import Json
from pipelines.warehouse.formats import as_json


def create_project(session: Session, body: NewProject) -> Json:
    session.caller.require_whole_board("add a project")
    if session.first(projects.select().where(sa.func.lower(projects.c.id) == body.id.lower())):
        raise conflict("PROJECT_EXISTS", f"A project with the id {body.id} already exists.")
    project = {"id": body.id, "name": body.name or body.id, "key_prefix": key_prefix(body.id)}
    session.insert(projects, project)
    save_workflow(
        session, body.id, classify_statuses(_sort_statuses(body.statuses or DEFAULT_STATUSES))
    )
    session.audit("project.created", project_id=body.id)
    session.is_new = True
    return _project_json(session, project)


def list_projects(session: Session) -> list[Json]:
    visible = projects.select().where(session.in_view(projects.c.id)).order_by(projects.c.id)
    return [_project_json(session, project) for project in session.rows(visible)]


def set_statuses(session: Session, project: Row, body: Workflow) -> Json:
    """Replace a project's statuses, and update the tasks whose status changed name or meaning."""
    requested, old = _sort_statuses(body.statuses), session.workflow(project["id"])
    new = classify_statuses(requested)
    successors = _successors(old, new, requested)
    in_project = tasks.c.project_id == project["id"]
    in_use = session.connection.scalars(sa.select(tasks.c.status).where(in_project).distinct())
    if stranded := sorted(set(in_use) - successors.keys()):
        raise conflict(
            "STATUS_IN_USE",
            f"Tasks are still in {', '.join(stranded)}. Move them first, or set `renamedFrom`.",
            statuses=stranded,
        )
    save_workflow(session, project["id"], new)
    _rename_statuses(
        session, project["id"], {name: status["name"] for name, status in successors.items()}
    )
    meaning_changed = [
        successor["name"]
        for status in old
        if (successor := successors.get(status["name"]))
        and any(status[column] != successor[column] for column in MEANING_COLUMNS)
    ]
    affected = session.rows(tasks.select().where(in_project, tasks.c.status.in_(meaning_changed)))
    # Tasks that stop being agent work go first, so that the gates see the freed slots and blockers.
    for task in sorted(affected, key=lambda task: derived_columns(session, task)["is_agent_wip"]):
        change(session, task, {})
    session.audit("project.statuses_changed", project_id=project["id"])
    return _project_json(session, project)


def key_prefix(project_id: str) -> str:
    """Return the prefix of a project's task keys, such as `WEB-API` for `web_api`."""
    return re.sub(r"[\W_]+", "-", project_id).strip("-").upper() or "TASK"


def _sort_statuses(statuses: Sequence[Status | str]) -> list[Status]:
    workflow = [Status(name=entry) if isinstance(entry, str) else entry for entry in statuses]
    if len({status.name.lower() for status in workflow}) < len(workflow):
        raise bad_input("statuses", "contains the same name twice")
    if len({status.sort_order is None for status in workflow}) > 1:
        raise bad_input("statuses", "needs a `sortOrder` on every status or on none")
    return sorted(workflow, key=lambda status: status.sort_order or 0)


def _successors(old: list[Row], new: list[Row], requested: list[Status]) -> dict[str, Row]:
    """Map each old status name to its new status: by `renamedFrom`, name, or place and category."""
    by_name = {status["name"].lower(): status for status in new}
    by_old_name = {
        a.renamed_from.lower(): n for a, n in zip(requested, new, strict=True) if a.renamed_from
    }
    successors = {
        s["name"]: match for s in old if (match := (by_name | by_old_name).get(s["name"].lower()))
    }
    for before, after in zip(old, new, strict=False):
        is_free = before["name"] not in successors and after not in successors.values()
        if is_free and len(old) == len(new) and before["category"] == after["category"]:
            successors[before["name"]] = after
    return successors


def _rename_statuses(session: Session, project_id: str, names: dict[str, str]) -> None:
    """Rename statuses in tasks and in past events, where the name decides what was in review."""
    if not (names := {old: new for old, new in names.items() if old != new}):
        return
    for table, columns in (
        (tasks, ("status", "claimed_from")),
        (flow_events, ("from_status", "to_status")),
    ):
        values = {c: sa.case(names, value=table.c[c], else_=table.c[c]) for c in columns}
        session.connection.execute(table.update().filter_by(project_id=project_id).values(values))


def _project_json(session: Session, project: Row) -> Json:
    statuses = [
        as_json(status, "name", "category", "sort_order", "is_approval_ready")
        | {"isCompleted": status["is_done"]}
        for status in session.workflow(project["id"])
    ]
    return {"id": project["id"], "name": project["name"], "statuses": statuses}
