"""A task's page, and the forms that post to it."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from pipelines.board import calls
from pipelines.board.errors import BoardError, bad_input
from pipelines.board.history import history_of
from pipelines.board.views import task_json
from pipelines.report.task_runs import runs_of_task
from pipelines.web.board_routes import board_of
from pipelines.web.links import Links
from pipelines.web.pages.task import Refused, task_page
from pipelines.web.posted import form_of
from pipelines.web.review_routes import site_of

_ACTIONS = {"claim": calls.CLAIM_TASK, "answer": calls.ANSWER}

router = APIRouter(include_in_schema=False)


@router.get("/tasks/{name:path}")
def show_task(request: Request, name: str) -> HTMLResponse:
    return _page(request, name)


@router.post("/tasks/{name:path}")
def act(request: Request, name: str, form: Annotated[dict[str, str], Depends(form_of)]) -> Response:
    site = site_of(request)
    if not (call := _ACTIONS.get(form.pop("do", ""))):
        raise bad_input("do", f"is none of {', '.join(_ACTIONS)}")
    try:
        board_of(request).call(site.viewer, call, form, task=name)
    except BoardError as error:
        if error.status not in (400, 409):
            raise
        return _page(request, name, Refused(str(error), form.get("answer", "")), error.status)
    return RedirectResponse(str(Links(site.root_path).task(name)), 303)


def _page(
    request: Request, name: str, refused: Refused | None = None, status: int = 200
) -> HTMLResponse:
    site = site_of(request)
    with board_of(request).reading(site.viewer) as session:
        row = session.task(name)
        task, history = task_json(session, row), history_of(session, row)
    runs = runs_of_task(site.folder, task["key"], task["id"]) if site.viewer.may_read_runs else None
    links = Links(site.root_path)
    page = task_page(task, history, runs, site.viewer, links, refused)
    as_json = links.to(calls.GET_TASK.address(project=task["projectId"], task=task["id"]))
    return site.show(page, f"/tasks/{name}", links, as_json=as_json, status=status)
