"""The task queues, on the Flow tab and in the terminal."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pipelines.answers import task_cells as cell
from pipelines.answers.cells import truncation_caption
from pipelines.answers.links import NO_LINKS, Links
from pipelines.answers.widgets import (
    Card,
    Cell,
    Choices,
    Columns,
    Content,
    Folded,
    Note,
    Table,
    drop_empty,
)
from pipelines.board.callers import Caller
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.wording import hours, join_present

ROWS_SHOWN = 50
ROWS_UNFOLDED = 6
MEANINGS = {
    "ready": "Tasks that an agent can start now.",
    "blocked": "Tasks that wait for another task to be done.",
    "review": "Tasks that wait for a person's review.",
    "decisions": "Questions that wait for a person's answer.",
}
_EMPTY = {
    "ready": "Nothing is ready to start.",
    "blocked": "Nothing is blocked.",
    "review": "Nothing is waiting for review.",
    "decisions": "No decision is waiting.",
}
_SOURCE_EXPORTS = {"blocked": "links", "decisions": "decisions"}
_TITLES = {
    "ready": "Ready to start",
    "review": "Awaiting review",
    "decisions": "Awaiting a decision",
}


@dataclass(frozen=True)
class Queue:
    """The first rows of a queue, in one project or in all."""

    name: str
    project: str | None
    page: Json
    unlisted: Json
    viewer: Caller
    links: Links = NO_LINKS
    is_live: bool = False  # With a board, each task has a page.
    projects: Mapping[str, Json] = field(default_factory=dict)  # Each one's name and slots, by id.


def queue_card(key: str, queue: Queue, blocked: Queue | None = None) -> Card:
    title = join_present(
        ": ", _TITLES[queue.name], queue.project and queue.projects[queue.project]["name"]
    )
    table, total = queue_table(queue), queue.page["total"]
    contents: list[Content] = [table, *show_all(queue.name, key, table, total, queue.links)]
    subtitle = MEANINGS[queue.name] + (f" {total:,} in all." if total else "")
    contents += _blocked_section(blocked) if blocked else []
    return Card(key, title, subtitle, contents, is_wide=True, is_target=True)


def _blocked_section(blocked: Queue) -> list[Content]:
    table, total = queue_table(blocked), blocked.page["total"]
    if not table.rows:
        return [Note(table.empty)]
    more = show_all("blocked", "ready", table, total, blocked.links)
    elsewhere = _unlisted_notice(blocked)
    return drop_empty(
        Folded(f"{total:,} blocked", table), *more, bool(elsewhere) and Note(elsewhere)
    )


def show_all(name: str, card: str, table: Table, total: int, links: Links) -> list[Choices]:
    link = f"{links.to('/flow', all=name)}#{card}"
    return [Choices.single("Rows", f"Show all {total:,}", link)] if total > len(table.rows) else []


def queue_table(queue: Queue) -> Table:
    columns, tasks = _task_columns(queue) | _queue_columns(queue), queue.page["items"]
    return Table.of(
        tasks,
        columns,
        text_columns=len(columns),
        empty=_empty_text(queue),
        caption=truncation_caption(len(tasks), queue.page["total"]),
        fold_after=ROWS_UNFOLDED,
        stacks=True,
    )


def _task_columns(queue: Queue) -> Columns[Json]:
    links = queue.links
    task_links = links if queue.is_live else NO_LINKS
    columns: Columns[Json] = {
        "Task": lambda task: cell.title_cell(
            task, cell.link(task, task_links), cell.priority(task)
        ),
        "Project": lambda t: Cell(queue.projects[t["projectId"]]["name"], note=t["assigneeName"]),
    }
    if links.is_offline:  # The terminal starts with the names that other commands take.
        columns = {
            "Task": cell.name,
            "Project": lambda task: task["projectId"],
            "Title": lambda task: task["title"] or "",
            "Priority": cell.priority,
        }
    return columns | {"Deadline": lambda task: cell.deadline(task, links.zone)}


def _queue_columns(queue: Queue) -> Columns[Json]:
    links, projects, viewer = queue.links, queue.projects, queue.viewer
    columns: Columns[Json] = {}
    if queue.name == "blocked":
        columns["Blocked by"] = cell.blockers
    elif queue.name == "decisions":
        columns["Waiting"] = lambda task: hours(task["decisionWaitMinutes"] / 60)
        columns["Question"] = cell.question
    elif queue.name == "review":
        columns = {"Waiting": cell.review_wait, "Pull request": cell.pull_request}
        if viewer.may_read_runs:
            columns["Agent's review"] = lambda task: cell.agent_review(task, links)
    else:
        columns["Status"] = lambda task: task["status"]
        if projects:
            columns["Project's slots"] = lambda task: cell.slots(projects[task["projectId"]])
        if queue.is_live:
            columns["Claim"] = lambda t: cell.claim_button(
                t, projects[t["projectId"]], viewer, links
            )
    return columns


def _empty_text(queue: Queue) -> str:
    """Return the text for an empty queue, with any reason why tasks may be missing from it."""
    text, export = _EMPTY[queue.name], _SOURCE_EXPORTS.get(queue.name)
    if queue.name == "blocked" and (elsewhere := _unlisted_notice(queue)):
        text = f"No unassigned task to do waits for a blocker. {elsewhere}"
    is_missing = export and export not in queue.unlisted["exported"]
    return f"{text} There is no export of {export}." if is_missing else text


def _unlisted_notice(blocked: Queue) -> str:
    kinds = {
        "in a Blocked status": blocked.unlisted["inBlockedStatus"],
        "assigned or started with an unfinished blocker": blocked.unlisted["takenWithBlocker"],
    }
    counts = [f"{pluralize(tasks, 'task')} {kind}" for kind, tasks in kinds.items() if tasks]
    return f"Not in this queue: {', and '.join(counts)}." if counts else ""
