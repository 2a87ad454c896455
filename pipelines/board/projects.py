"""Projects, and their statuses."""

import re
from collections.abc import Sequence

import sqlalchemy as sa

from pipelines.board.bodies import NewProject, Status, Workflow
from pipelines.board.changes import change
from pipelines.board.errors import bad_input, conflict
from pipelines.board.readiness import derived_columns
from pipelines.board.schema import flow_events, projects, tasks
from pipelines.board.session import Row, Session
from pipelines.board.workflows import MEANING, USUAL_STATUSES, classify_statuses, save_workflow
from pipelines.core.json import Json
from pipelines.warehouse.formats import as_json


def create_project(session: Session, body: NewProject) -> Json:
    session.caller.require_whole_board("add a project")
    if session.first(projects.select().where(sa.func.lower(projects.c.id) == body.id.lower())):
        raise conflict("PROJECT_EXISTS", f"There is a project with the id {body.id}.")
    project = {"id": body.id, "name": body.name or body.id, "key_prefix": key_prefix(body.id)}
    session.insert(projects, project)
    save_workflow(session, body.id, classify_statuses(_ordered(body.statuses or USUAL_STATUSES)))
    session.audit("project.created", project_id=body.id)
    session.is_new = True
    return _project_json(session, project)


def list_projects(session: Session) -> list[Json]:
    seen = projects.select().where(session.in_view(projects.c.id)).order_by(projects.c.id)
    return [_project_json(session, project) for project in session.rows(seen)]


def set_statuses(session: Session, project: Row, body: Workflow) -> Json:
    asked, old = _ordered(body.statuses), session.workflow(project["id"])
    new = classify_statuses(asked)
    successors = _successors(old, new, asked)
    in_project = tasks.c.project_id == project["id"]
    in_use = session.connection.scalars(sa.select(tasks.c.status).where(in_project).distinct())
    if stranded := sorted(set(in_use) - successors.keys()):
        raise conflict(
            "STATUS_IN_USE",
            f"Tasks are in {', '.join(stranded)}. Move them first, or give `renamedFrom`.",
            statuses=stranded,
        )
    save_workflow(session, project["id"], new)
    _rename(session, project["id"], {name: one["name"] for name, one in successors.items()})
    meaning_changed = [
        successor["name"]
        for status in old
        if (successor := successors.get(status["name"]))
        and any(status[column] != successor[column] for column in MEANING)
    ]
    affected = session.rows(tasks.select().where(in_project, tasks.c.status.in_(meaning_changed)))
    # Those that free a slot or a blocker go first, since the gates judge the end state.
    for task in sorted(affected, key=lambda task: derived_columns(session, task)["is_agent_wip"]):
        change(session, task, {})
    session.audit("project.statuses_changed", project_id=project["id"])
    return _project_json(session, project)


def key_prefix(project_id: str) -> str:
    return re.sub(r"[\W_]+", "-", project_id).strip("-").upper() or "TASK"


def _ordered(given: Sequence[Status | str]) -> list[Status]:
    workflow = [Status(name=one) if isinstance(one, str) else one for one in given]
    if len({status.name.lower() for status in workflow}) < len(workflow):
        raise bad_input("statuses", "has a name twice")
    if len({status.sort_order is None for status in workflow}) > 1:
        raise bad_input("statuses", "needs a `sortOrder` for all or for none")
    return sorted(workflow, key=lambda status: status.sort_order or 0)


def _successors(old: list[Row], new: list[Row], asked: list[Status]) -> dict[str, Row]:
    """Each old name's new status: by `renamedFrom`, by name, or else by place and category."""
    named = {status["name"].lower(): status for status in new}
    renamed = {a.renamed_from.lower(): n for a, n in zip(asked, new, strict=True) if a.renamed_from}
    found = {s["name"]: one for s in old if (one := (named | renamed).get(s["name"].lower()))}
    for before, after in zip(old, new, strict=False):
        is_free = before["name"] not in found and after not in found.values()
        if is_free and len(old) == len(new) and before["category"] == after["category"]:
            found[before["name"]] = after
    return found


def _rename(session: Session, project_id: str, names: dict[str, str]) -> None:
    """Rename statuses in the history too, where the name says whether a task was in review."""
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
