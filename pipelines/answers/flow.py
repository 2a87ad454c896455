"""The Flow tab: the pulse and each project's slots, around the queues and the charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pipelines.answers.flow_charts import project_cards
from pipelines.answers.flow_queues import (
    ROWS_SHOWN,
    ROWS_UNFOLDED,
    Projects,
    Queue,
    decisions_card,
    ready_card,
    review_card,
    show_all,
    slots_cell,
    task_cell,
)
from pipelines.answers.links import Links
from pipelines.answers.widgets import Banner, Card, Cell, Choices, Note, Page, Rows, Table, Tile
from pipelines.board.callers import ANONYMOUS, Caller
from pipelines.core.errors import BadParameterError
from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.wording import moment, number
from pipelines.flow import wording

MOST_PROJECT_BUTTONS = 8  # The rest are reached from the table of slots.

_NO_HISTORY = "There is no export of flow_events, so moves may be missing."
# Each figure's detail, and the card that lists what it counts.
_PULSE = {
    "ready": ("unassigned and unblocked", "ready"),
    "awaitingReview": ("waiting on people", "review"),
    "agentTasksInFlight": ("in progress", "slots"),
    "projectsAtCap": ("no free slot for an agent", "slots"),
}


@dataclass(frozen=True)
class Chosen:
    """A project, with its series, or else the mistake that kept them from being read."""

    project: str
    series: Json | None = None
    mistake: BadParameterError | None = None
    charts_at: str | None = None  # The refresh that its series are of.


def flow_page(
    state: Json,
    queues: Mapping[str, Queue],
    chosen: Chosen | None,
    statistic: str,
    links: Links,
    viewer: Caller = ANONYMOUS,
) -> Page:
    projects = {project["projectId"]: project for project in state["wip"]}
    names = {project_id: project["name"] for project_id, project in projects.items()}
    review = review_card("review", queues["review"], projects, viewer.may_read_runs)
    decisions = decisions_card(queues["decisions"], projects)
    ready = ready_card(queues["ready"], queues["blocked"], projects, viewer)
    banners = [Banner("warning", *fault) for fault in wording.input_faults(state)]
    if chosen:
        hint = "The pulse, the warnings and the queues without a project's name cover all projects."
        cards = [
            *_own_cards(chosen, queues["project-review"], projects, statistic, viewer),
            ready,
            review,
            decisions,
        ]
    else:
        hint, cards = "Choose a project for its own queues and charts.", [review, decisions, ready]
    when = f"As of {moment(state['refreshedAt'], links.zone)}."
    if state["isLive"]:
        drawn = chosen and chosen.charts_at
        when = "The queues are live."
        when += f" The charts are as of {moment(drawn, links.zone)}." if drawn else ""
    all_projects = links.to("/flow", project=None) if chosen else ""
    return Page(
        "flow",
        "Flow",
        f"{when} {hint}",
        tiles=[
            Tile(
                key,
                wording.PULSE[key],
                number(state["pulse"][key]),
                detail,
                f"{all_projects}#{card}",
            )
            for key, (detail, card) in _PULSE.items()
        ],
        cards=[
            *_warnings(state["warnings"], state["isLive"]),
            *cards,
            _slots(state["wip"], state["pulse"], links),
            _unblocked(state["unblocked"], queues["ready"]),
        ],
        banners=banners,
        actions=[_projects(names, chosen.project if chosen else None, links)] if names else [],
    )


def _own_cards(
    chosen: Chosen, review: Queue, projects: Projects, statistic: str, viewer: Caller
) -> list[Card]:
    name = projects[chosen.project]["name"]
    charts = project_cards(chosen.series, name, statistic, review.links) if chosen.series else []
    if "flow_events" not in review.unlisted["exported"]:
        charts = [replace(card, subtitle=f"{card.subtitle} {_NO_HISTORY}") for card in charts]
    if not (chosen.series or chosen.mistake):
        note = Note("No refresh has read this project yet. Run `closeout refresh`.")
        charts = [Card("charts", "Charts", "", [note], is_wide=True)]
    return [*charts, review_card("project-review", review, projects, viewer.may_read_runs)]


def _projects(names: Mapping[str, str], chosen: str | None, links: Links) -> Choices:
    buttons = [
        (name, links.to("/flow", project=project), project == chosen)
        for place, (project, name) in enumerate(names.items())
        if place < MOST_PROJECT_BUTTONS or project == chosen
    ]
    return Choices("Project", [("Overview", links.to("/flow", project=None), not chosen), *buttons])


def _slots(projects: Sequence[Json], pulse: Json, links: Links) -> Card:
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
    subtitle = (
        f"Agents have {counted(pulse['agentTasksInFlight'], 'task')} in progress, with"
        f" {counted(pulse['projectsAtCap'], 'project')} at cap. People are not counted."
    )
    return Card("slots", "Agent slots", subtitle, [table], is_target=True)


def _unblocked(tasks: Sequence[Json], queue: Queue) -> Card:
    links = queue.links
    rows: Rows = [
        [
            task_cell(task, queue, f"after {wording.blockers(task)}"),
            moment(task["unblockedAt"], links.zone),
        ]
        for task in (tasks if links.carried.get("all") == "unblocked" else tasks[:ROWS_SHOWN])
    ]
    cut = f"The latest {len(rows)} of {len(tasks):,}." if len(tasks) > len(rows) else None
    table = Table(["Task", "When"], rows, empty="No task was unblocked.", caption=cut, fold_after=3)
    subtitle = "Their last blocker became done in the last 30 days."
    more = show_all("unblocked", "unblocked", len(rows), len(tasks), links)
    return Card("unblocked", "Recently unblocked", subtitle, [table, *more], is_target=True)


def _warnings(warnings: Sequence[Json], is_live: bool) -> list[Card]:
    rows = [[Cell(found["description"], note=wording.findings(found))] for found in warnings]
    subtitle = "As of the last refresh." if is_live else "Worth mending in the tracker."
    subtitle += " They hold nothing back."
    card = Card("warnings", "Warnings", subtitle, [Table(["Found"], rows)], is_wide=True)
    return [card] if rows else []
