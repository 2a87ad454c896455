"""The routes of the Flow tab and of its API."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

from fastapi import Response

from pipelines.answers.board import waiting_banner
from pipelines.answers.flow import ChosenProject, flow_page
from pipelines.answers.flow_charts import STATISTICS
from pipelines.answers.flow_queues import ROWS_SHOWN, Queue
from pipelines.answers.links import Links
from pipelines.board.columns import waiting_work
from pipelines.core.errors import BadParameterError, NotFoundError
from pipelines.core.folder import DataFolder
from pipelines.core.times import iso
from pipelines.core.zones import day_start
from pipelines.flow.exports import has_flow
from pipelines.flow.queues import QUEUES
from pipelines.flow.series import read_series, series
from pipelines.flow.snapshot import open_flow
from pipelines.flow.vocabulary import QUEUE_NAMES
from pipelines.warehouse.connection import scalar
from pipelines.web.dashboard import Dashboard
from pipelines.web.form import window_form
from pipelines.web.parameters import PAGE, SELECTION, Parameters
from pipelines.web.routing import Routes

_WINDOW = {
    "from": "The start, as ISO 8601. Default: 30 days before `to`.",
    "to": "The end, inclusive, as ISO 8601. The default and latest value is the last refresh.",
    "interval": "`day` or `week`.",
}
VIEW = {
    **dict.fromkeys(SELECTION, "Kept for the other tabs."),
    "tz": SELECTION["tz"],
    "project": "The project whose queues and charts to show.",
    **_WINDOW,
    "statistic": ", ".join(STATISTICS),
    "all": f"The queue to list in full: {', '.join(QUEUES)} or unblocked.",
}
_ALL_TIME = "1970-01-01T00:00:00Z"  # The series then keep their latest intervals.
DEFAULT_LIMIT, MAX_LIMIT = 100, 1000
_TASKS = {
    **dict.fromkeys(QUEUE_NAMES, "Exactly one of these four is `true`."),
    **PAGE,
    "limit": f"Rows on a page: {DEFAULT_LIMIT} by default, {MAX_LIMIT} at most.",
}
_PER_PROJECT_QUEUES = ("ready", "blocked")  # Queues for people always cover all projects.

router = Routes()


@router.page("/flow", VIEW, has_form=False)
def flow(dashboard: Dashboard) -> Response:
    """The Flow tab, when there are tracker files or a board."""
    dashboard.require_own_folder()
    if not has_flow(dashboard.folder):
        advice = "Put tasks.csv in the data folder's tracker/."
        raise NotFoundError(f"There are no tracker files. {advice}")
    query, statistic = dashboard.query, dashboard.query.choice("statistic", STATISTICS, "p50Hours")
    window = _window_of(query, dashboard.links().zone)
    with dashboard.queues() as source:
        state = source.summary()
        projects = {project["projectId"]: project for project in state["wip"]}
        project = source.project(query["project"]) if "project" in query else None
        chosen = _read_project(dashboard.folder, project, window) if project else None
        # Keep a bad parameter out of links and hidden fields.
        error = chosen.bad_parameter if chosen else None
        valid = query.without(error.parameter) if error else query
        links, tabs = view_links(dashboard, valid)

        def queue(name: str, project_id: str | None) -> Queue:
            page = source.page(name, project_id, None if query.get("all") == name else ROWS_SHOWN)
            unlisted = source.unlisted(project_id)
            return Queue(
                name, project_id, page, unlisted, dashboard.viewer, links, state["isLive"], projects
            )

        queues = {
            name: queue(name, project if name in _PER_PROJECT_QUEUES else None) for name in QUEUES
        }
        if project:
            queues["project-review"] = queue("review", project)
        source.name_blockers([*queues["blocked"].page["items"], *state["unblocked"]])
    form = (
        window_form(chosen, chosen.charts_at, query, links) if chosen and chosen.charts_at else None
    )
    api = f"/api/projects/{quote(project, safe='')}/flow-metrics" if project else "/api/flow"
    as_json = Links(dashboard.root_path, window.only(valid if project else ())).to(api)
    page = flow_page(state, queues, chosen, statistic, links)
    if state["isLive"]:
        with dashboard.board().reading(dashboard.viewer) as session:
            waiting = waiting_banner(waiting_work(session), dashboard.viewer, links)
        page = replace(page, banners=[waiting, *page.banners])
    return dashboard.show(page, tabs, filters=form, as_json=as_json, status=400 if error else 200)


def view_links(dashboard: Dashboard, query: Parameters) -> tuple[Links, Links]:
    """Return links within Flow, and links to the other tabs, whose range must be whole days."""
    tabs = dashboard.links(query.only(SELECTION))
    days = {}
    for end in ("from", "to"):
        with suppress(KeyError, ValueError, OverflowError):
            at = datetime.fromisoformat(query[end])
            days[end] = str((at.astimezone(ZoneInfo(tabs.zone)) if at.tzinfo else at).date())
    return tabs.with_params(query), tabs.with_params(days)


def _window_of(query: Parameters, zone: str) -> Parameters:
    """Return the series' parameters, with days converted to times in the reader's zone."""
    window = query.only(_WINDOW)
    if window.get("from", "").lower() == "all":
        window["from"] = _ALL_TIME
    # Other values pass through, and `series` rejects the invalid ones.
    with suppress(KeyError, ValueError, OverflowError):
        window["from"] = iso(day_start(date.fromisoformat(window["from"]), zone))
    with suppress(KeyError, ValueError, OverflowError):
        window["to"] = end_of_day(window["to"], zone)
    return window


def end_of_day(day: str, zone: str) -> str:
    return iso(day_start(date.fromisoformat(day) + timedelta(days=1), zone) - timedelta.resolution)


def _read_project(folder: DataFolder, project: str, window: Mapping[str, str]) -> ChosenProject:
    # A board's project has no series until a refresh has read it.
    with suppress(NotFoundError), open_flow(folder) as snapshot:
        clock = iso(scalar(snapshot, "select clock_at from flow_settings"))
        try:
            project_series = series(snapshot, project, *map(window.get, _WINDOW))
        except BadParameterError as error:
            return ChosenProject(project, None, error, clock)
        return ChosenProject(project, project_series, None, clock)
    return ChosenProject(project)


@router.reads("/api/flow")
def flow_summary(dashboard: Dashboard) -> object:
    """Task counts, agent slots, the tasks unblocked in the last 30 days, and warnings."""
    with dashboard.queues() as source:
        return source.summary()


@router.reads("/api/tasks", _TASKS)
@router.reads("/api/projects/{project_id:path}/tasks", _TASKS)
def tasks(dashboard: Dashboard, project_id: str | None = None) -> object:
    """A page of one queue, across projects or in one."""
    flags = [flag for flag in QUEUE_NAMES if flag in dashboard.request.query_params]
    if len(flags) != 1 or dashboard.request.query_params[flags[0]] != "true":
        problem = f"is wrong: give exactly one of {', '.join(QUEUE_NAMES)}, as true"
        raise BadParameterError(flags[-1] if flags else "ready", problem)
    page, limit = dashboard.query.count("page"), dashboard.query.count("limit", DEFAULT_LIMIT)
    if limit > MAX_LIMIT:
        raise BadParameterError("limit", f"is over {MAX_LIMIT}")
    with dashboard.queues() as source:
        queue_page = source.page(QUEUE_NAMES[flags[0]], project_id, limit, (page - 1) * limit)
    next_page = page + 1 if page * limit < queue_page["total"] else None
    return {**queue_page, "page": page, "limit": limit, "nextPage": next_page}


@router.reads("/api/projects/{project_id:path}/flow-metrics", _WINDOW)
def flow_metrics(dashboard: Dashboard, project_id: str) -> object:
    """The project's series, as `closeout flow metrics --json` gives them."""
    with dashboard.queues() as source:
        project = source.project(project_id)
    try:
        return read_series(dashboard.folder, project, *map(dashboard.query.get, _WINDOW))
    except NotFoundError:  # Its own message would list every project.
        raise NotFoundError("No refresh has read this project yet.") from None
