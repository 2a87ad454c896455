"""The routes of task flow."""

from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse

from pipelines.answers.flow import Chosen, flow_page
from pipelines.answers.flow_queues import ROWS_SHOWN, Queue
from pipelines.answers.links import Links
from pipelines.core.errors import BadParameterError, NotFoundError
from pipelines.core.folder import DataFolder
from pipelines.core.times import iso
from pipelines.flow.exports import has_flow
from pipelines.flow.queues import QUEUES
from pipelines.flow.series import read_series, series
from pipelines.flow.snapshot import open_flow
from pipelines.flow.vocabulary import QUEUE_NAMES
from pipelines.flow.wording import STATISTICS
from pipelines.report.run_list import whole_number
from pipelines.warehouse.connection import scalar
from pipelines.web.flow_form import window_form
from pipelines.web.flow_view import VIEW, WINDOW, view_links, window_of
from pipelines.web.parameters import PAGE, documented, read_parameters
from pipelines.web.review_routes import site_of

DEFAULT_LIMIT, MOST_LIMIT = 100, 1000
_TASKS = {
    **dict.fromkeys(QUEUE_NAMES, "Exactly one of these four is `true`."),
    **PAGE,
    "limit": f"Rows on a page: {DEFAULT_LIMIT} by default, {MOST_LIMIT} at most.",
}
_NARROWED = ("ready", "blocked")  # What waits on people stays in view across projects.

router = APIRouter()


@router.get("/flow", response_class=HTMLResponse, **documented(VIEW))
def flow(request: Request) -> HTMLResponse:
    """The Flow tab, when there are tracker files or a board."""
    site, asked = site_of(request), read_parameters(request, VIEW)
    site.require_own_folder()
    if not has_flow(site.folder):
        raise NotFoundError(
            "There are no tracker files. Put tasks.csv in the data folder's tracker/."
        )
    if (statistic := asked.get("statistic", "p50Hours")) not in STATISTICS:
        raise BadParameterError(
            "statistic", f"is {statistic[:40]!r}, not one of {', '.join(STATISTICS)}"
        )
    links, _ = view_links(site, asked)
    window = window_of(asked, links.zone)
    with site.queues() as source:
        state = source.summary()
        project = source.project(asked["project"]) if "project" in asked else None
        chosen = _chosen(site.folder, project, window) if project else None
        # No link or hidden field repeats a mistake.
        mistake = chosen.mistake if chosen else None
        valid = {name: asked[name] for name in asked if not mistake or name != mistake.parameter}
        links, tabs = view_links(site, valid)

        def queue(name: str, of: str | None) -> Queue:
            page = source.page(name, of, None if asked.get("all") == name else ROWS_SHOWN)
            return Queue(name, of, page, source.unlisted(of), links, state["isLive"])

        queues = {name: queue(name, project if name in _NARROWED else None) for name in QUEUES}
        if project:
            queues["project-review"] = queue("review", project)
        source.name_blockers([*queues["blocked"].page["items"], *state["unblocked"]])
    drawn = chosen.series["window"] if chosen and chosen.series else None
    return site.show(
        flow_page(state, queues, chosen, statistic, links, site.viewer),
        "/flow",
        tabs,
        filters=window_form(drawn, asked, chosen.charts_at, links, mistake)
        if chosen and chosen.charts_at
        else None,
        as_json=_as_json(
            project, Links(site.root_path, {k: window[k] for k in window if k in valid})
        ),
        status=400 if mistake else 200,
    )


def _as_json(project: str | None, window: Links) -> str | None:
    if not project:
        return Links(window.root).to("/api/flow")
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


@router.get("/api/projects/{project_id:path}/flow-metrics", **documented(WINDOW))
def flow_metrics(request: Request, project_id: str) -> JSONResponse:
    """The project's series, as `closeout flow metrics --json` gives them."""
    site, chosen = site_of(request), read_parameters(request, WINDOW)
    with site.queues() as source:
        project = source.project(project_id)
    try:
        return JSONResponse(read_series(site.folder, project, *map(chosen.get, WINDOW)))
    except NotFoundError:  # Its own message would list every project.
        raise NotFoundError("No refresh has read this project yet.") from None


def _chosen(folder: DataFolder, project: str, window: Mapping[str, str]) -> Chosen:
    # A board's project has no series until a refresh has read it.
    with suppress(NotFoundError), open_flow(folder) as snapshot:
        clock = iso(scalar(snapshot, "select clock_at from flow_settings"))
        try:
            drawn = series(snapshot, project, *map(window.get, WINDOW))
        except BadParameterError as mistake:
            return Chosen(project, None, mistake, clock)
        return Chosen(project, drawn, None, clock)
    return Chosen(project)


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
