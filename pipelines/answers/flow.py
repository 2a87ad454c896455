"""The Flow tab: the pulse and each project's slots, around the queues and the charts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pipelines.answers import task_cells as cell
from pipelines.answers.cells import truncation_caption
from pipelines.answers.flow_charts import project_cards
from pipelines.answers.flow_queues import ROWS_SHOWN, ROWS_UNFOLDED, Queue, queue_card, show_all
from pipelines.answers.links import NO_LINKS, Links
from pipelines.answers.widgets import Banner, Card, Cell, Choices, Columns, Note, Page, Table, Tile
from pipelines.core.errors import BadParameterError
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.wording import format_time, number

MOST_PROJECT_BUTTONS = 8  # The rest are reached from the table of slots.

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
    """A project, with its series, or else the mistake that kept them from being read."""

    project: str
    series: Json | None = None
    mistake: BadParameterError | None = None
    charts_at: str | None = None  # The refresh that its series are of.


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
        hint = "The pulse, the warnings and the queues without a project's name cover all projects."
        cards = [*_own_cards(chosen, queues["project-review"], statistic), ready, *cards]
    else:
        hint, cards = "Choose a project for its own queues and charts.", [*cards, ready]
    when = f"As of {format_time(state['refreshedAt'], links.zone)}."
    if state["isLive"]:
        drawn = chosen and chosen.charts_at
        when = "The queues are live."
        when += f" The charts are as of {format_time(drawn, links.zone)}." if drawn else ""
    tiles = _pulse(state, links.to("/flow", project=None) if chosen else "")
    cards = [*_warnings(state), *cards, _slots(state, links), _unblocked(state, links)]
    actions = [_projects(state, chosen.project if chosen else None, links)] if state["wip"] else []
    return Page("flow", "Flow", f"{when} {hint}", tiles, cards, input_banners(state), actions)


def pulse_page(state: Json) -> Page:
    """The tab without its queues, for the terminal."""
    everything = NO_LINKS.carrying({"all": "unblocked"})
    cards = [_slots(state, NO_LINKS), _unblocked(state, everything), *_warnings(state)]
    return Page("flow", "Pulse", "", _pulse(state, ""), cards)


def input_banners(state: Json) -> list[Banner]:
    """Why the queues may be out of date, or lack tasks."""
    faults = [
        (f"{export['file']} was refused, so its last good export stands:", export["refusal"])
        for export in state["refusedExports"]
    ]
    if state["tasksExportMissing"]:
        faults.append(("tracker/ has no export of the tasks.", "The last one, if any, stands."))
    if rows := state["quarantined"]:
        remedy = "See why with `closeout export quarantine`."
        faults.append((f"{pluralize(rows, 'row')} of the tracker in quarantine.", remedy))
    return [Banner("warning", *fault) for fault in faults]


def findings_text(warning: Json) -> str:
    unnamed = warning["found"] - len(warning["findings"])
    return "; ".join(warning["findings"]) + (f"; and {unnamed:,} more" if unnamed else "")


def _pulse(state: Json, page: str | None) -> list[Tile]:
    return [
        Tile(key, title, number(state["pulse"][key]), detail, f"{page}#{card}")
        for key, (title, detail, card) in _PULSE.items()
    ]


def _own_cards(chosen: ChosenProject, review: Queue, statistic: str) -> list[Card]:
    name = review.projects[chosen.project]["name"]
    charts = project_cards(chosen.series, name, statistic, review.links) if chosen.series else []
    if "flow_events" not in review.unlisted["exported"]:
        charts = [replace(card, subtitle=f"{card.subtitle} {_NO_HISTORY}") for card in charts]
    if not (chosen.series or chosen.mistake):
        note = Note("No refresh has read this project yet. Run `closeout refresh`.")
        charts = [Card("charts", "Charts", "", [note], is_wide=True)]
    return [*charts, queue_card("project-review", review)]


def _projects(state: Json, chosen: str | None, links: Links) -> Choices:
    buttons = [
        (one["name"], links.to("/flow", project=one["projectId"]), one["projectId"] == chosen)
        for place, one in enumerate(state["wip"])
        if place < MOST_PROJECT_BUTTONS or one["projectId"] == chosen
    ]
    return Choices("Project", [("Overview", links.to("/flow", project=None), not chosen), *buttons])


def _slots(state: Json, links: Links) -> Card:
    columns: Columns[Json] = {
        "Project": lambda one: Cell(one["name"], links.to("/flow", project=one["projectId"])),
        "In use": cell.slots,
    }
    table = Table.of(state["wip"], columns, empty="There is no project.", fold_after=ROWS_UNFOLDED)
    subtitle = (
        f"Agents have {pluralize(state['pulse']['agentTasksInFlight'], 'task')} in progress, with"
        f" {pluralize(state['pulse']['projectsAtCap'], 'project')} at cap. People are not counted."
    )
    return Card("slots", "Agent slots", subtitle, [table], is_target=True)


def _unblocked(state: Json, links: Links) -> Card:
    def row(task: Json) -> list[Cell | str]:
        href = cell.link(task, links) if state["isLive"] else None
        after = f"after {', '.join(task['blockerNames'])}"
        return [cell.titled(task, href, after), format_time(task["unblockedAt"], links.zone)]

    tasks, most = (
        state["unblocked"],
        None if links.carried.get("all") == "unblocked" else ROWS_SHOWN,
    )
    rows = list(map(row, tasks[:most]))
    cut = truncation_caption(len(rows), len(tasks), "latest")
    table = Table(["Task", "When"], rows, empty="No task was unblocked.", caption=cut, fold_after=3)
    subtitle = "Their last blocker became done in the last 30 days."
    more = show_all("unblocked", "unblocked", table, len(tasks), links)
    return Card("unblocked", "Recently unblocked", subtitle, [table, *more], is_target=True)


def _warnings(state: Json) -> list[Card]:
    rows = [[Cell(found["description"], note=findings_text(found))] for found in state["warnings"]]
    subtitle = "As of the last refresh." if state["isLive"] else "Worth fixing in the tracker."
    subtitle += " They hold nothing back."
    card = Card("warnings", "Warnings", subtitle, [Table(["Found"], rows)], is_wide=True)
    return [card] if rows else []
