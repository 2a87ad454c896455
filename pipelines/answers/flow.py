"""The Flow tab: task counts, queues, charts and each project's slots for agents."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pipelines.answers import task_cells as cell
from pipelines.answers.cells import truncation_caption
from pipelines.answers.flow_charts import project_cards
from pipelines.answers.flow_queues import (
    ROWS_SHOWN,
    ROWS_UNFOLDED,
    Queue,
    queue_card,
    show_all,
)
from pipelines.answers.links import NO_LINKS, Links
from pipelines.answers.widgets import Banner, Card, Cell, Choices, Columns, Note, Page, Table, Tile
from pipelines.core.errors import BadParameterError
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.wording import format_time, number

MAX_PROJECT_BUTTONS = 8  # The rest are reached from the table of slots.

_NO_HISTORY = "There is no export of flow_events, so moves may be missing."
# Each figure's title and detail, and the card that lists what it counts.
_PULSE = {
    "ready": ("Ready to start", "unassigned and unblocked", "ready"),
    "awaitingReview": ("Awaiting review", "waiting on people", "review"),
    "agentTasksInFlight": ("Agent tasks in flight", "in progress", "slots"),
    "projectsAtCap": ("Projects at cap", "no free slot for an agent", "slots"),
}


@dataclass(frozen=True)
class ChosenProject:
    """A project with its chart series, or with the error that prevented reading them."""

    project: str
    series: Json | None = None
    bad_parameter: BadParameterError | None = None
    charts_at: str | None = None  # When the series were last refreshed.


def flow_page(
    state: Json,
    queues: Mapping[str, Queue],
    chosen: ChosenProject | None,
    statistic: str,
    links: Links,
) -> Page:
    cards = [queue_card(name, queues[name]) for name in ("review", "decisions")]
    ready = queue_card("ready", queues["ready"], queues["blocked"])
    if chosen:
        hint = "Counts, warnings and queues cover all projects, unless they name one."
        cards = [*_project_cards(chosen, queues["project-review"], statistic), ready, *cards]
    else:
        hint, cards = "Choose a project for its own queues and charts.", [*cards, ready]
    when = f"As of {format_time(state['refreshedAt'], links.zone)}."
    if state["isLive"]:
        charts_at = chosen and chosen.charts_at
        when = "The queues are live."
        when += f" The charts are as of {format_time(charts_at, links.zone)}." if charts_at else ""
    tiles = _pulse_tiles(state, links.to("/flow", project=None) if chosen else "")
    cards = [
        *_warning_cards(state),
        *cards,
        _slots_card(state, links),
        _unblocked_card(state, links),
    ]
    actions = (
        [_project_choices(state, chosen.project if chosen else None, links)] if state["wip"] else []
    )
    if chosen and state["isLive"]:
        actions.append(Choices.single("Board", "Open its board", cell.board(chosen.project, links)))
    return Page("flow", "Flow", f"{when} {hint}", tiles, cards, input_banners(state), actions)


def pulse_page(state: Json) -> Page:
    """Build the tab without its queues, for the terminal."""
    everything = NO_LINKS.with_params({"all": "unblocked"})
    cards = [
        _slots_card(state, NO_LINKS),
        _unblocked_card(state, everything),
        *_warning_cards(state),
    ]
    return Page("flow", "Pulse", "", _pulse_tiles(state, ""), cards)


def input_banners(state: Json) -> list[Banner]:
    """Warn about tracker exports that may leave the queues stale or incomplete."""
    warnings = [
        (f"{export['file']} was refused, so its last good export is used:", export["refusal"])
        for export in state["refusedExports"]
    ]
    if state["tasksExportMissing"]:
        warnings.append(
            ("tracker/ has no export of the tasks.", "The previous export, if any, is used.")
        )
    if rows := state["quarantined"]:
        remedy = "See why with `closeout export quarantine`."
        warnings.append((f"{pluralize(rows, 'row')} of the tracker in quarantine.", remedy))
    return [Banner("warning", *warning) for warning in warnings]


def findings_text(warning: Json) -> str:
    unnamed = warning["found"] - len(warning["findings"])
    return "; ".join(warning["findings"]) + (f"; and {unnamed:,} more" if unnamed else "")


def _pulse_tiles(state: Json, page: str | None) -> list[Tile]:
    return [
        Tile(key, title, number(state["pulse"][key]), detail, f"{page}#{card}")
        for key, (title, detail, card) in _PULSE.items()
    ]


def _project_cards(chosen: ChosenProject, review: Queue, statistic: str) -> list[Card]:
    name = review.projects[chosen.project]["name"]
    charts = project_cards(chosen.series, name, statistic, review.links) if chosen.series else []
    if "flow_events" not in review.unlisted["exported"]:
        charts = [replace(card, subtitle=f"{card.subtitle} {_NO_HISTORY}") for card in charts]
    if not (chosen.series or chosen.bad_parameter):
        note = Note("No refresh has read this project yet. Run `closeout refresh`.")
        charts = [Card("charts", "Charts", "", [note], is_wide=True)]
    return [*charts, queue_card("project-review", review)]


def _project_choices(state: Json, chosen: str | None, links: Links) -> Choices:
    buttons = [
        (
            project["name"],
            links.to("/flow", project=project["projectId"]),
            project["projectId"] == chosen,
        )
        for index, project in enumerate(state["wip"])
        if index < MAX_PROJECT_BUTTONS or project["projectId"] == chosen
    ]
    return Choices("Project", [("Overview", links.to("/flow", project=None), not chosen), *buttons])


def _slots_card(state: Json, links: Links) -> Card:
    columns: Columns[Json] = {
        "Project": lambda project: Cell(
            project["name"], links.to("/flow", project=project["projectId"])
        ),
        "In use": cell.slots,
    }
    table = Table.of(state["wip"], columns, empty="There is no project.", fold_after=ROWS_UNFOLDED)
    subtitle = (
        f"Agents have {pluralize(state['pulse']['agentTasksInFlight'], 'task')} in progress, with"
        f" {pluralize(state['pulse']['projectsAtCap'], 'project')} at cap. People are not counted."
    )
    return Card("slots", "Agent slots", subtitle, [table], is_target=True)


def _unblocked_card(state: Json, links: Links) -> Card:
    def row(task: Json) -> list[Cell | str]:
        href = cell.link(task, links) if state["isLive"] else None
        after = f"after {', '.join(task['blockerNames'])}"
        return [cell.title_cell(task, href, after), format_time(task["unblockedAt"], links.zone)]

    tasks = state["unblocked"]
    limit = None if links.carried.get("all") == "unblocked" else ROWS_SHOWN
    rows = list(map(row, tasks[:limit]))
    caption = truncation_caption(len(rows), len(tasks), "latest")
    table = Table(
        ["Task", "When"], rows, empty="No task was unblocked.", caption=caption, fold_after=3
    )
    subtitle = "Their last blocker became done in the last 30 days."
    more = show_all("unblocked", "unblocked", table, len(tasks), links)
    return Card("unblocked", "Recently unblocked", subtitle, [table, *more], is_target=True)


def _warning_cards(state: Json) -> list[Card]:
    rows = [
        [Cell(warning["description"], note=findings_text(warning))] for warning in state["warnings"]
    ]
    subtitle = "As of the last refresh." if state["isLive"] else "Fix these in the tracker."
    subtitle += " Warnings block nothing."
    card = Card("warnings", "Warnings", subtitle, [Table(["Found"], rows)], is_wide=True)
    return [card] if rows else []
