"""The routes of task flow."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

from fastapi import Response

from pipelines.answers.flow import ChosenProject, flow_page
from pipelines.answers.flow_charts import STATISTICS
from pipelines.answers.flow_queues import ROWS_SHOWN, Queue
from pipelines.answers.links import Links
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
    "from": "ISO 8601. By default 30 days before `to`.",
    "to": "ISO 8601; a day is included. By default, and at most, the last refresh's clock.",
    "interval": "`day` or `week`.",
}
VIEW = {
    **dict.fromkeys(SELECTION, "Kept for the other tabs."),
    "tz": SELECTION["tz"],
    "project": "Adds its own queues and charts.",
    **_WINDOW,
    "statistic": ", ".join(STATISTICS),
    "all": f"The queue to list whole: {', '.join(QUEUES)} or unblocked.",
}
_ALL_TIME = "1970-01-01T00:00:00Z"  # The series then keep their latest intervals.
DEFAULT_LIMIT, MOST_LIMIT = 100, 1000
_TASKS = {
    **dict.fromkeys(QUEUE_NAMES, "Exactly one of these four is `true`."),
    **PAGE,
    "limit": f"Rows on a page: {DEFAULT_LIMIT} by default, {MOST_LIMIT} at most.",
}
_NARROWED = ("ready", "blocked")  # What waits on people stays in view across projects.

router = Routes()


@router.page("/flow", VIEW, has_form=False)
def flow(site: Dashboard) -> Response:
    """The Flow tab, when there are tracker files or a board."""
    site.require_own_folder()
    if not has_flow(site.folder):
        advice = "Put tasks.csv in the data folder's tracker/."
        raise NotFoundError(f"There are no tracker files. {advice}")
    asked, statistic = site.asked, site.asked.choice("statistic", STATISTICS, "p50Hours")
    window = _window_of(asked, site.links().zone)
    with site.queues() as source:
        state = source.summary()
        projects = {project["projectId"]: project for project in state["wip"]}
        project = source.project(asked["project"]) if "project" in asked else None
        chosen = _chosen(site.folder, project, window) if project else None
        # No link or hidden field repeats a mistake.
        mistake = chosen.mistake if chosen else None
        valid = asked.without(mistake.parameter) if mistake else asked
        links, tabs = view_links(site, valid)

        def queue(name: str, of: str | None) -> Queue:
            page = source.page(name, of, None if asked.get("all") == name else ROWS_SHOWN)
            unlisted = source.unlisted(of)
            return Queue(name, of, page, unlisted, site.viewer, links, state["isLive"], projects)

        queues = {name: queue(name, project if name in _NARROWED else None) for name in QUEUES}
        if project:
            queues["project-review"] = queue("review", project)
        source.name_blockers([*queues["blocked"].page["items"], *state["unblocked"]])
    form = (
        window_form(chosen, chosen.charts_at, asked, links) if chosen and chosen.charts_at else None
    )
    api = f"/api/projects/{quote(project, safe='')}/flow-metrics" if project else "/api/flow"
    as_json = Links(site.root_path, window.only(valid if project else ())).to(api)
    page = flow_page(state, queues, chosen, statistic, links)
    return site.show(page, tabs, filters=form, as_json=as_json, status=400 if mistake else 200)


def view_links(site: Dashboard, asked: Parameters) -> tuple[Links, Links]:
    """Links within Flow, and links to the other tabs, which take only days as their range."""
    tabs = site.links(asked.only(SELECTION))
    days = {}
    for end in ("from", "to"):
        with suppress(KeyError, ValueError, OverflowError):
            at = datetime.fromisoformat(asked[end])
            days[end] = str((at.astimezone(ZoneInfo(tabs.zone)) if at.tzinfo else at).date())
    return tabs.carrying(asked), tabs.carrying(days)


def _window_of(asked: Parameters, zone: str) -> Parameters:
    """The parameters of the series. A day is a day in the reader's time zone."""
    window = asked.only(_WINDOW)
    if window.get("from", "").lower() == "all":
        window["from"] = _ALL_TIME
    # The series report a value that is neither a day nor a time.
    with suppress(KeyError, ValueError, OverflowError):
        window["from"] = iso(day_start(date.fromisoformat(window["from"]), zone))
    with suppress(KeyError, ValueError, OverflowError):
        next_day = date.fromisoformat(window["to"]) + timedelta(days=1)
        window["to"] = iso(day_start(next_day, zone) - timedelta.resolution)
    return window


def _chosen(folder: DataFolder, project: str, window: Mapping[str, str]) -> ChosenProject:
    # A board's project has no series until a refresh has read it.
    with suppress(NotFoundError), open_flow(folder) as snapshot:
        clock = iso(scalar(snapshot, "select clock_at from flow_settings"))
        try:
            drawn = series(snapshot, project, *map(window.get, _WINDOW))
        except BadParameterError as mistake:
            return ChosenProject(project, None, mistake, clock)
        return ChosenProject(project, drawn, None, clock)
    return ChosenProject(project)


@router.reads("/api/flow")
def flow_summary(site: Dashboard) -> object:
    """The pulse, each project's slots, the tasks unblocked in the last 30 days, and warnings."""
    with site.queues() as source:
        return source.summary()


@router.reads("/api/tasks", _TASKS)
@router.reads("/api/projects/{project_id:path}/tasks", _TASKS)
def tasks(site: Dashboard, project_id: str | None = None) -> object:
    """A page of one queue, across projects or in one."""
    flags = [flag for flag in QUEUE_NAMES if flag in site.request.query_params]
    if len(flags) != 1 or site.request.query_params[flags[0]] != "true":
        problem = f"is wrong: give exactly one of {', '.join(QUEUE_NAMES)}, as true"
        raise BadParameterError(flags[-1] if flags else "ready", problem)
    page, limit = site.asked.count("page"), site.asked.count("limit", DEFAULT_LIMIT)
    if limit > MOST_LIMIT:
        raise BadParameterError("limit", f"is over {MOST_LIMIT}")
    with site.queues() as source:
        found = source.page(QUEUE_NAMES[flags[0]], project_id, limit, (page - 1) * limit)
    next_page = page + 1 if page * limit < found["total"] else None
    return {**found, "page": page, "limit": limit, "nextPage": next_page}


@router.reads("/api/projects/{project_id:path}/flow-metrics", _WINDOW)
def flow_metrics(site: Dashboard, project_id: str) -> object:
    """The project's series, as `closeout flow metrics --json` gives them."""
    with site.queues() as source:
        project = source.project(project_id)
    try:
        return read_series(site.folder, project, *map(site.asked.get, _WINDOW))
    except NotFoundError:  # Its own message would list every project.
        raise NotFoundError("No refresh has read this project yet.") from None
