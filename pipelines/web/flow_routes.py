"""The routes of task flow."""

from collections.abc import Mapping
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse

from pipelines.core.errors import BadParameterError, NotFoundError
from pipelines.core.folder import DataFolder
from pipelines.flow.blocker_names import name_blockers
from pipelines.flow.caveats import unlisted
from pipelines.flow.exports import export_files
from pipelines.flow.queues import QUEUES, queue_page, read_summary, summary
from pipelines.flow.series import read_series, series
from pipelines.flow.snapshot import known_project, open_flow
from pipelines.flow.wording import STATISTICS
from pipelines.report.run_list import whole_number
from pipelines.warehouse.connection import Connection
from pipelines.web.links import Links
from pipelines.web.pages.flow import Chosen, flow_page
from pipelines.web.pages.flow_form import window_form
from pipelines.web.pages.flow_queues import ROWS_SHOWN, Queue
from pipelines.web.parameters import PAGE, documented, read_parameters
from pipelines.web.review_routes import site_of

DEFAULT_LIMIT, MOST_LIMIT = 100, 1000
_FLAGS = {
    "ready": "ready",
    "blocked": "blocked",
    "review": "review",
    "awaiting_decision": "decisions",
}
_TASKS = {
    **dict.fromkeys(_FLAGS, "Exactly one of these four is `true`."),
    **PAGE,
    "limit": f"Rows on a page: {DEFAULT_LIMIT} by default, {MOST_LIMIT} at most.",
}
_WINDOW = {
    "from": "ISO 8601. By default 30 days before `to`.",
    "to": "ISO 8601; a day is included. By default, and at most, the last refresh's clock.",
    "interval": "`day` or `week`.",
}
_TAB = {"project": "Adds its own queues and charts.", **_WINDOW, "statistic": ", ".join(STATISTICS)}
_NARROWED = ("ready", "blocked")  # What waits on people stays in view across projects.

router = APIRouter()


@router.get("/flow", response_class=HTMLResponse, **documented(_TAB))
def flow(request: Request) -> HTMLResponse:
    """The Flow tab, when there are tracker files."""
    site, asked = site_of(request), read_parameters(request, _TAB)
    if not export_files(site.folder):
        raise NotFoundError(
            "There are no tracker files. Put tasks.csv in the data folder's tracker/."
        )
    if (statistic := asked.get("statistic", "p50Hours")) not in STATISTICS:
        raise BadParameterError(
            "statistic", f"is {statistic[:40]!r}, not one of {', '.join(STATISTICS)}"
        )
    with open_flow(site.folder) as snapshot:
        state = summary(snapshot)
        project = known_project(snapshot, asked["project"]) if "project" in asked else None
        queues = {
            name: _first_rows(snapshot, site.folder, name, project if name in _NARROWED else None)
            for name in QUEUES
        }
        name_blockers(snapshot, [*queues["blocked"].page["items"], *state["unblocked"]])
        chosen = _chosen(snapshot, site.folder, project, asked) if project else None
    # No link or hidden field repeats a mistake.
    mistake = chosen.mistake if chosen else None
    mistaken = mistake.parameter if mistake else None
    links = Links(site.root_path, {name: asked[name] for name in asked if name != mistaken})
    window = chosen.series["window"] if chosen and chosen.series else None
    return site.show(
        flow_page(state, queues, chosen, statistic, links),
        "/flow",
        Links(site.root_path),
        filters=window_form(window, asked, state["refreshedAt"], links, mistake)
        if chosen
        else None,
        as_json=_as_json(project, links),
        status=400 if mistaken else 200,
    )


def _as_json(project: str | None, links: Links) -> str | None:
    if not project:
        return Links(links.root).to("/api/flow")
    window = Links(links.root, {key: v for key, v in links.carried.items() if key in _WINDOW})
    return window.to(f"/api/projects/{quote(project, safe='')}/flow-metrics")


@router.get("/api/flow")
def flow_summary(request: Request) -> JSONResponse:
    """The pulse, each project's slots, the tasks unblocked in the last 30 days, and warnings."""
    return JSONResponse(read_summary(site_of(request).folder))


@router.get("/api/tasks", **documented(_TASKS))
def tasks(request: Request) -> JSONResponse:
    """A page of one queue, across projects."""
    return _queue(request, None)


@router.get("/api/projects/{project_id:path}/tasks", **documented(_TASKS))
def project_tasks(request: Request, project_id: str) -> JSONResponse:
    """A page of one project's queue."""
    return _queue(request, project_id)


@router.get("/api/projects/{project_id:path}/flow-metrics", **documented(_WINDOW))
def flow_metrics(request: Request, project_id: str) -> JSONResponse:
    """The project's series, as `closeout flow metrics --json` gives them."""
    chosen = read_parameters(request, _WINDOW)
    return JSONResponse(read_series(site_of(request).folder, project_id, *map(chosen.get, _WINDOW)))


def _first_rows(snapshot: Connection, folder: DataFolder, name: str, project: str | None) -> Queue:
    page = queue_page(snapshot, folder, name, project, ROWS_SHOWN)
    return Queue(name, project, page, unlisted(snapshot, project))


def _chosen(
    snapshot: Connection, folder: DataFolder, project: str, asked: Mapping[str, str]
) -> Chosen:
    review = _first_rows(snapshot, folder, "review", project)
    try:
        return Chosen(project, review, series(snapshot, project, *map(asked.get, _WINDOW)))
    except BadParameterError as mistake:
        return Chosen(project, review, mistake=mistake)


def _queue(request: Request, project: str | None) -> JSONResponse:
    chosen, folder = read_parameters(request, _TASKS), site_of(request).folder
    queue = _chosen_queue(request.query_params)
    page = whole_number("page", chosen.get("page", "1"), least=1)
    limit = whole_number("limit", chosen.get("limit", str(DEFAULT_LIMIT)), least=1)
    if limit > MOST_LIMIT:
        raise BadParameterError("limit", f"is over {MOST_LIMIT}")
    with open_flow(folder) as snapshot:
        found = queue_page(snapshot, folder, queue, project, limit, (page - 1) * limit)
    next_page = page + 1 if page * limit < found["total"] else None
    return JSONResponse({**found, "page": page, "limit": limit, "nextPage": next_page})


def _chosen_queue(parameters: Mapping[str, str]) -> str:
    given = [flag for flag in _FLAGS if flag in parameters]
    if len(given) != 1 or parameters[given[0]] != "true":
        problem = f"is wrong: give exactly one of {', '.join(_FLAGS)}, as true"
        raise BadParameterError(given[-1] if given else "ready", problem)
    return _FLAGS[given[0]]
