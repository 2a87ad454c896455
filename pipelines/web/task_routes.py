"""A task's page, and the forms that post to it."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from pipelines.answers.links import Links
from pipelines.answers.task import FormResult, task_page
from pipelines.board import calls
from pipelines.board.errors import BoardError, bad_input
from pipelines.board.history import task_history
from pipelines.board.views import task_json
from pipelines.core.text import normalise_id
from pipelines.report.task_runs import runs_of_task
from pipelines.web.board_routes import board_of
from pipelines.web.dashboard import dashboard_of
from pipelines.web.flow_routes import VIEW, view_links
from pipelines.web.parameters import Parameters, raw_parameters
from pipelines.web.request_body import read_form
from pipelines.web.sign_in_form import sign_in_page

_ACTIONS = {"claim": calls.CLAIM_TASK, "answer": calls.ANSWER}

router = APIRouter(include_in_schema=False)


@router.get("/tasks/{name:path}")
def show_task(request: Request, name: str) -> HTMLResponse:
    posted = FormResult(done=request.query_params.get("done"))
    return task_response(request, name, raw_parameters(request, VIEW), posted)


@router.post("/tasks/{name:path}")
def submit_task_form(
    request: Request, name: str, form: Annotated[dict[str, str], Depends(read_form)]
) -> Response:
    dashboard = dashboard_of(request)
    view = raw_parameters(request, VIEW)
    action = form.pop("do", "")
    if action not in _ACTIONS:
        raise bad_input("do", f"is none of {', '.join(_ACTIONS)}")
    request.state.form = form  # For the sign-in page, which keeps a typed answer.
    try:
        board_of(request).call(dashboard.viewer, _ACTIONS[action], form, task=name)
    except BoardError as error:
        if error.status == 403 and not dashboard.viewer.has(_ACTIONS[action].role):
            return sign_in_page(request, dashboard.address, str(error), error.status)
        if error.status not in (400, 409):
            raise
        if not (error.code == "DECISION_NOT_OPEN" and _is_repeated_answer(request, name, form)):
            posted = FormResult(str(error), form.get("answer", ""), form.get("decisionRequestId"))
            return task_response(request, name, view, posted, error.status)
    links = Links(dashboard.root_path, view | {"done": action})
    return RedirectResponse(str(links.run(name, "/tasks")), 303)


def _is_repeated_answer(request: Request, name: str, form: Mapping[str, str]) -> bool:
    """Whether this user already gave this answer, as after a double click."""
    viewer = dashboard_of(request).viewer
    query = {"decisionRequestId": form.get("decisionRequestId")}
    decision = board_of(request).call(viewer, calls.GET_TASK, query, task=name)["decisionRequest"]
    sent = (viewer.user_id, normalise_id(form["answer"]))
    return bool(decision) and (decision["closedBy"], decision["answer"]) == sent


def task_response(
    request: Request, name: str, view: Parameters, posted: FormResult, status: int = 200
) -> HTMLResponse:
    dashboard = dashboard_of(request)
    with board_of(request).reading(dashboard.viewer) as session:
        row = session.task(name)
        task, history = task_json(session, row), task_history(session, row)
    runs = (
        runs_of_task(dashboard.folder, task["key"], task["id"])
        if dashboard.viewer.may_read_runs
        else None
    )
    links, tabs = view_links(dashboard, view)
    page = task_page(task, history, runs, dashboard.viewer, links, posted)
    address = calls.GET_TASK.address(project=task["projectId"], task=task["id"])
    as_json = Links(dashboard.root_path).to(address)
    return dashboard.show(page, tabs, as_json=as_json, status=status)
