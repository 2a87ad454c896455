"""A project's board and a task's page. Each of their forms makes one call of the board."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from pipelines.answers import task_cells
from pipelines.answers.board import MAX_SEARCH_LENGTH, board_page, waiting_banner
from pipelines.answers.links import Links
from pipelines.answers.task import task_page
from pipelines.answers.task_forms import Posted, typed_fields
from pipelines.board import calls
from pipelines.board.columns import Search, assignees, read_columns, waiting_work
from pipelines.board.errors import BoardError, bad_input, not_found
from pipelines.board.history import task_history
from pipelines.board.projects import list_projects
from pipelines.board.queues import LiveQueues
from pipelines.board.session import Session
from pipelines.board.views import task_json
from pipelines.core.json import Json
from pipelines.core.text import normalise_id
from pipelines.report.task_runs import runs_of_task
from pipelines.warehouse.formats import as_json
from pipelines.web.board_routes import board_of
from pipelines.web.dashboard import dashboard_of
from pipelines.web.flow_routes import VIEW, end_of_day, view_links
from pipelines.web.parameters import Parameters, raw_parameters
from pipelines.web.render import render_banner
from pipelines.web.request_body import read_form
from pipelines.web.sign_in_form import sign_in_page

_TASK_ACTIONS = {
    "claim": calls.CLAIM_TASK,
    "answer": calls.ANSWER,
    "edit": calls.UPDATE_TASK,
    "move": calls.UPDATE_TASK,
    "block": calls.ADD_BLOCKER,
    "unblock": calls.REMOVE_BLOCKER,
    "approve": calls.APPROVE,
    "send-back": calls.SEND_BACK,
}
_SEARCH = ("q", "assignee", "status", "page")
_PARAMETERS = VIEW | dict.fromkeys(_SEARCH, "")
_CLEARABLE = ("description", "assigneeId", "dueAt", "epicId", "prLink")
PostedForm = Annotated[dict[str, str], Depends(read_form)]

router = APIRouter(include_in_schema=False)


@router.get("/board")
def show_first_board(request: Request) -> RedirectResponse:
    dashboard = dashboard_of(request)
    with board_of(request).reading(dashboard.viewer) as session:
        projects = sorted(list_projects(session), key=lambda project: project["name"])
    if not projects:
        raise not_found("The board has no project yet. Add one with `closeout board project ID`.")
    links = Links(dashboard.root_path, raw_parameters(request, VIEW))
    return RedirectResponse(str(task_cells.board(projects[0]["id"], links)))


@router.get("/waiting")
def show_waiting(request: Request) -> HTMLResponse:
    """Only the banner "Waiting on you", which an open page fetches again and again."""
    dashboard = dashboard_of(request)
    links, _ = view_links(dashboard, raw_parameters(request, VIEW))
    with board_of(request).reading(dashboard.viewer) as session:
        banner = waiting_banner(waiting_work(session), dashboard.viewer, links)
    return HTMLResponse(render_banner(banner))


@router.get("/board/{_name:path}")
@router.get("/tasks/{_name:path}")
def show_page(request: Request) -> HTMLResponse:
    query, done = raw_parameters(request, _PARAMETERS), request.query_params.get("done")
    return page_response(request, dashboard_of(request).path, query, Posted(done=done))


@router.post("/board/{project:path}")
def submit_board_form(request: Request, project: str, form: PostedForm) -> Response:
    return _submit(request, {"add": calls.CREATE_TASK}, form, project=project)


@router.post("/tasks/{task:path}")
def submit_task_form(request: Request, task: str, form: PostedForm) -> Response:
    return _submit(request, _TASK_ACTIONS, form, task=task)


def _submit(
    request: Request, actions: Mapping[str, calls.Call], form: dict[str, str], **names: str
) -> Response:
    """Make the form's call. Go to the task's page, or show the refusal with what was typed."""
    dashboard, query = dashboard_of(request), raw_parameters(request, _PARAMETERS)
    request.state.form = form  # The sign-in page and the error page keep it too.
    if not (call := actions.get(action := form.get("do", ""))):
        raise bad_input("do", f"is none of {', '.join(actions)}")
    body = _body_of(call, form, dashboard.links(query).zone)
    if "blocker" in call.path_names:
        names["blocker"] = body.pop("blocker", "")
    try:
        result = board_of(request).call(dashboard.viewer, call, body, **names)
    except BoardError as error:
        if error.status == 403 and not dashboard.viewer.has(call.role):
            return sign_in_page(request, dashboard.address, str(error), error.status)
        if error.status not in (400, 403, 404, 409):
            raise
        if not (error.code == "DECISION_NOT_OPEN" and _is_repeated_answer(request, form, names)):
            posted = Posted(form, str(error))
            return page_response(request, dashboard.path, query, posted, error.status)
    links = Links(dashboard.root_path, query.only(VIEW) | {"done": action})
    return RedirectResponse(str(links.run(names.get("task") or result["id"], "/tasks")), 303)


def _body_of(call: calls.Call, form: Mapping[str, str], zone: str) -> Json:
    """Turn a form into a call's body. An emptied field clears its value, as null does."""
    body: Json = {name: value.strip() for name, value in typed_fields(form).items() if name != "do"}
    optional = (*_CLEARABLE, "note") if call is calls.APPROVE else _CLEARABLE
    if "blockedBy" in body:
        body["blockedBy"] = body["blockedBy"].replace(",", " ").split()
    with suppress(KeyError, ValueError, OverflowError):  # The call refuses a bad date.
        body["dueAt"] = end_of_day(body["dueAt"], zone)
    return body | {name: None for name in optional if body.get(name) == ""}


def _is_repeated_answer(request: Request, form: Mapping[str, str], names: dict[str, str]) -> bool:
    """Whether this user already gave this answer, as after a double click."""
    viewer = dashboard_of(request).viewer
    query = {"decisionRequestId": form.get("decisionRequestId")}
    decision = board_of(request).call(viewer, calls.GET_TASK, query, **names)["decisionRequest"]
    sent = (viewer.user_id, normalise_id(form["answer"]))
    return bool(decision) and (decision["closedBy"], decision["answer"]) == sent


def page_response(
    request: Request, path: str, query: Parameters, posted: Posted, status: int = 200
) -> HTMLResponse:
    """Render the board or the task at ``path``."""
    dashboard, (_, kind, name) = dashboard_of(request), path.split("/", 2)
    viewer, (links, tabs) = dashboard.viewer, view_links(dashboard, query.only(VIEW))
    with board_of(request).reading(viewer) as session:
        waiting = waiting_banner(waiting_work(session), viewer, links)
        if kind == "board":
            project = _read_board(session, request, session.project(name)["id"], query)
            page = board_page(project, query.only(_SEARCH), viewer, links, posted)
            address = calls.LIST_PROJECTS.path
        else:
            row = session.task(name)
            task, history = task_json(session, row), task_history(session, row)
            project = _read_project(session, row["project_id"])
            runs = viewer.may_read_runs and runs_of_task(dashboard.folder, row["key"], row["id"])
            page = task_page(task, project, history, runs or None, viewer, links, posted)
            address = calls.GET_TASK.address(project=row["project_id"], task=row["id"])
    page = replace(page, banners=[*page.banners, waiting])
    return dashboard.show(page, tabs, as_json=Links(dashboard.root_path).to(address), status=status)


def _read_project(session: Session, project_id: str) -> Json:
    """Return what a project's forms offer."""
    statuses, to_do = session.workflow(project_id), session.first_to_do_status(project_id)
    return {"statuses": statuses, "toDo": to_do, "assignees": assignees(session, project_id)}


def _read_board(session: Session, request: Request, project_id: str, query: Parameters) -> Json:
    if len(words := query.get("q", "")) > MAX_SEARCH_LENGTH:
        raise bad_input("q", f"is over {MAX_SEARCH_LENGTH} characters")
    search = Search(words, query.get("assignee"), query.get("status"), query.count("page"))
    slots = [as_json(row, *row) for row in LiveQueues(session, dashboard_of(request).folder).wip()]
    project = next(row for row in slots if row["projectId"] == project_id)
    columns = read_columns(session, project_id, search)
    return project | _read_project(session, project_id) | {"all": slots, "columns": columns}
