"""The routes of task flow."""

from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse

from pipelines.core.errors import BadParameterError, NotFoundError
from pipelines.core.folder import DataFolder
from pipelines.core.times import iso
from pipelines.flow.exports import has_flow
from pipelines.flow.queues import QUEUES, Queues
from pipelines.flow.series import read_series, series
from pipelines.flow.snapshot import open_flow
from pipelines.flow.vocabulary import QUEUE_NAMES
from pipelines.flow.wording import STATISTICS
from pipelines.report.run_list import whole_number
from pipelines.warehouse.connection import scalar
from pipelines.web.links import Links
from pipelines.web.pages.flow import Chosen, flow_page
from pipelines.web.pages.flow_form import window_form
from pipelines.web.pages.flow_queues import ROWS_SHOWN, Queue
from pipelines.web.parameters import PAGE, documented, read_parameters
from pipelines.web.review_routes import site_of

DEFAULT_LIMIT, MOST_LIMIT = 100, 1000
_TASKS = {
    **dict.fromkeys(QUEUE_NAMES, "Exactly one of these four is `true`."),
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
    """The Flow tab, when there are tracker files or a board."""
    site, asked = site_of(request), read_parameters(request, _TAB)
    site.require_own_folder()
    if not has_flow(site.folder):
        raise NotFoundError(
            "There are no tracker files. Put tasks.csv in the data folder's tracker/."
        )
    if (statistic := asked.get("statistic", "p50Hours")) not in STATISTICS:
        raise BadParameterError(
            "statistic", f"is {statistic[:40]!r}, not one of {', '.join(STATISTICS)}"
        )
    with site.queues() as source:
        state = source.summary()
        project = source.project(asked["project"]) if "project" in asked else None
        board = Links(site.root_path) if state["isLive"] else None
        queues = {
            name: _first_rows(source, name, project if name in _NARROWED else None, board)
            for name in QUEUES
        }
        source.name_blockers([*queues["blocked"].page["items"], *state["unblocked"]])
        own = _first_rows(source, "review", project, board) if project else None
    chosen = _chosen(site.folder, project, own, asked) if project and own else None
    # No link or hidden field repeats a mistake.
    mistake = chosen.mistake if chosen else None
    mistaken = mistake.parameter if mistake else None
    links = Links(site.root_path, {name: asked[name] for name in asked if name != mistaken})
    window = chosen.series["window"] if chosen and chosen.series else None
    return site.show(
        flow_page(state, queues, chosen, statistic, links, site.viewer),
        "/flow",
        Links(site.root_path),
        filters=window_form(window, asked, chosen.charts_at, links, mistake)
        if chosen and chosen.charts_at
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
    with site_of(request).queues() as source:
        return JSONResponse(source.summary())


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
    site, chosen = site_of(request), read_parameters(request, _WINDOW)
    with site.queues() as source:
        project = source.project(project_id)
    try:
        return JSONResponse(read_series(site.folder, project, *map(chosen.get, _WINDOW)))
    except NotFoundError:  # Its own message would list every project.
        raise NotFoundError("No refresh has read this project yet.") from None


def _first_rows(source: Queues, name: str, project: str | None, board: Links | None) -> Queue:
    page = source.page(name, project, ROWS_SHOWN)
    return Queue(name, project, page, source.unlisted(project), board)


def _chosen(folder: DataFolder, project: str, review: Queue, asked: Mapping[str, str]) -> Chosen:
    # A board's project has no series until a refresh has read it.
    with suppress(NotFoundError), open_flow(folder) as snapshot:
        clock = iso(scalar(snapshot, "select clock_at from flow_settings"))
        try:
            drawn = series(snapshot, project, *map(asked.get, _WINDOW))
        except BadParameterError as mistake:
            return Chosen(project, review, None, mistake, clock)
        return Chosen(project, review, drawn, None, clock)
    return Chosen(project, review)


def _queue(request: Request, project: str | None) -> JSONResponse:
    chosen = read_parameters(request, _TASKS)
    queue = _chosen_queue(request.query_params)
    page = whole_number("page", chosen.get("page", "1"), least=1)
    limit = whole_number("limit", chosen.get("limit", str(DEFAULT_LIMIT)), least=1)
    if limit > MOST_LIMIT:
        raise BadParameterError("limit", f"is over {MOST_LIMIT}")
    with site_of(request).queues() as source:
        found = source.page(queue, project, limit, (page - 1) * limit)
    next_page = page + 1 if page * limit < found["total"] else None
    return JSONResponse({**found, "page": page, "limit": limit, "nextPage": next_page})


def _chosen_queue(parameters: Mapping[str, str]) -> str:
    given = [flag for flag in QUEUE_NAMES if flag in parameters]
    if len(given) != 1 or parameters[given[0]] != "true":
        problem = f"is wrong: give exactly one of {', '.join(QUEUE_NAMES)}, as true"
        raise BadParameterError(given[-1] if given else "ready", problem)
    return QUEUE_NAMES[given[0]]
