"""The Flow tab: the pulse and each project's slots, around the queues and the charts."""

from collections.abc import Mapping, Sequence

from pipelines.core.json import Json
from pipelines.core.wording import moment, number
from pipelines.flow import wording
from pipelines.web.links import Links
from pipelines.web.pages.flow_charts import project_cards
from pipelines.web.pages.flow_queues import (
    ROWS_SHOWN,
    ROWS_UNFOLDED,
    queue_cards,
    slots_cell,
    task_cell,
)
from pipelines.web.widgets import Banner, Card, Cell, Choices, Page, Rows, Table, Tile

MOST_PROJECT_BUTTONS = 8  # The rest are reached from the table of slots.

_PULSE_DETAILS = {
    "ready": "unassigned and unblocked",
    "awaitingReview": "waiting on people",
    "agentTasksInFlight": "in progress",
    "projectsAtCap": "no free slot for an agent",
}


def flow_page(
    state: Json, queues: Mapping[str, Json], flow: Json | None, statistic: str, links: Links
) -> Page:
    """``flow`` is the series of the chosen project, if there is one."""
    names = {project["projectId"]: project["name"] for project in state["wip"]}
    chosen, charts = None, []
    if flow:
        chosen = flow["projectId"]
        charts = project_cards(flow, names[chosen], statistic, links)
    hint = "The pulse and queues cover all projects." if flow else "Choose a project for charts."
    return Page(
        "flow",
        "Flow",
        f"As of {moment(state['refreshedAt'])}. {hint}",
        tiles=[
            Tile(key, title, number(state["pulse"][key]), _PULSE_DETAILS[key])
            for key, title in wording.PULSE.items()
        ],
        cards=[
            *charts,
            *queue_cards(queues, state["wip"], Links(links.root)),
            _slots(state["wip"], links),
            _unblocked(state["unblocked"]),
        ],
        banners=_banners(state),
        actions=[_projects(names, chosen, links)] if names else [],
    )


def _projects(names: Mapping[str, str], chosen: str | None, links: Links) -> Choices:
    buttons = [
        (name, links.to("/flow", project=project), project == chosen)
        for place, (project, name) in enumerate(names.items())
        if place < MOST_PROJECT_BUTTONS or project == chosen
    ]
    return Choices("Project", [("Overview", Links(links.root).to("/flow"), not chosen), *buttons])


def _slots(projects: Sequence[Json], links: Links) -> Card:
    rows = [
        [
            Cell(project["name"], links.to("/flow", project=project["projectId"])),
            slots_cell(project),
        ]
        for project in projects
    ]
    table = Table(
        ["Project", "In use"], rows, empty="There is no project.", fold_after=ROWS_UNFOLDED
    )
    subtitle = "Tasks that agents have in progress. People are not counted."
    return Card("slots", "Agent slots", subtitle, [table])


def _unblocked(tasks: Sequence[Json]) -> Card:
    rows: Rows = [
        [task_cell(task, f"after {wording.blockers(task)}"), moment(task["unblockedAt"])]
        for task in tasks[:ROWS_SHOWN]
    ]
    cut = f"The latest {len(rows)} of {len(tasks):,}." if len(tasks) > len(rows) else None
    table = Table(["Task", "When"], rows, empty="No task was unblocked.", caption=cut, fold_after=3)
    subtitle = "Their last blocker became done in the last 30 days."
    return Card("unblocked", "Recently unblocked", subtitle, [table])


def _banners(state: Json) -> list[Banner]:
    banners = [
        Banner("warning", wording.refused(export), export["refusal"])
        for export in state["refusedExports"]
    ]
    if state["quarantined"]:
        banners.append(Banner("warning", *wording.quarantined(state["quarantined"])))
    return banners
