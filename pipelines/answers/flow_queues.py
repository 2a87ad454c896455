"""The queues on the Flow tab."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from pipelines.answers.links import Links
from pipelines.answers.widgets import Button, Card, Cell, Choices, Folded, Form, Note, Table
from pipelines.board.callers import Caller
from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.flow import wording
from pipelines.flow.pull_requests import pull_request_name

ROWS_SHOWN = 50
ROWS_UNFOLDED = 6
SHORT_COMMIT = 7

Projects = Mapping[str, Json]  # Each project's name and slots, by its id.
_Column = Callable[[Json], Cell | Form | str]


@dataclass(frozen=True)
class Queue:
    """The first rows of a queue, as ``queue_page`` gives them, in one project or in all."""

    name: str
    project: str | None
    page: Json
    unlisted: Json
    links: Links
    is_live: bool  # With a board, each task has a page.


def review_card(key: str, queue: Queue, projects: Projects, shows_runs: bool) -> Card:
    columns: dict[str, _Column] = {
        "Waiting": _review_wait,
        "Pull request": pull_request_cell,
        "Agent's review": lambda task: _agent_review(task["reviews"], Links(queue.links.root)),
    }
    if not shows_runs:
        del columns["Agent's review"]
    return _card(key, "Awaiting review", queue, projects, columns)


def decisions_card(queue: Queue, projects: Projects) -> Card:
    columns: dict[str, _Column] = {"Waiting": wording.decision_wait, "Question": _question}
    return _card("decisions", "Awaiting a decision", queue, projects, columns)


def task_link(task: Json, links: Links) -> str | None:
    return links.run(task["id"], "/tasks")


def sign_in_link(task: Json, links: Links) -> str | None:
    then = task_link(task, replace(links, root=""))
    return Links(links.root).to("/sign-in", next=then)


def show_all(name: str, card: str, shown: int, total: int, links: Links) -> list[Choices]:
    link = f"{links.to('/flow', all=name)}#{card}"
    return [Choices("Rows", [(f"Show all {total:,}", link, False)])] if total > shown else []


def claim_button(task: Json, project: Json | None, viewer: Caller, links: Links) -> Form | Cell:
    if not viewer.has("member"):
        return Cell("Sign in to claim", sign_in_link(task, links))
    button, note = Button("Claim", label=f"Claim {wording.task_name(task)}"), None
    if project and project["atCap"]:  # People have no limit.
        button = Button("At cap", label=button.label, is_disabled=viewer.is_agent)
        note = None if viewer.is_agent else "You can still claim it."
    return Form(task_link(task, links), [button], {"do": "claim"}, note=note)


def ready_card(ready: Queue, blocked: Queue, projects: Projects, viewer: Caller) -> Card:
    columns: dict[str, _Column] = {
        "Status": lambda task: task["status"],
        "Project's slots": lambda task: slots_cell(projects[task["projectId"]]),
    }
    if ready.is_live:
        links = ready.links
        columns["Claim"] = lambda t: claim_button(t, projects[t["projectId"]], viewer, links)
    return _card("ready", "Ready to start", ready, projects, columns, _blocked(blocked, projects))


def _blocked(queue: Queue, projects: Projects) -> Sequence[Folded | Note | Choices]:
    table = _table(queue, projects, {"Blocked by": wording.blockers_with_statuses})
    if not table.rows:
        return [Note(table.empty)]
    folded = Folded(f"{queue.page['total']:,} blocked", table)
    elsewhere = wording.blocked_elsewhere(queue.unlisted)
    more = show_all(queue.name, "ready", len(table.rows), queue.page["total"], queue.links)
    return [folded, *more, *([Note(elsewhere)] if elsewhere else [])]


def _card(
    key: str,
    title: str,
    queue: Queue,
    projects: Projects,
    columns: Mapping[str, _Column],
    below: Sequence[Folded | Note | Choices] = (),
) -> Card:
    if queue.project:
        title = f"{title}: {projects[queue.project]['name']}"
    table, total = _table(queue, projects, columns), queue.page["total"]
    contents = (table, *show_all(queue.name, key, len(table.rows), total, queue.links), *below)
    subtitle = wording.MEANINGS[queue.name] + (f" {total:,} in all." if total else "")
    return Card(key, title, subtitle, contents, is_wide=True, is_target=True)


def _table(queue: Queue, projects: Projects, own: Mapping[str, _Column]) -> Table:
    columns: dict[str, _Column] = {
        "Task": lambda task: task_cell(task, queue, wording.priority(task)),
        "Project": lambda task: _project(task, projects),
        "Deadline": lambda task: _deadline(task, queue.links.zone),
        **own,
    }
    tasks, total = queue.page["items"], queue.page["total"]
    cut = f"The first {len(tasks)} of {total:,}."
    return Table(
        list(columns),
        [[column(task) for column in columns.values()] for task in tasks],
        texts=len(columns),
        empty=wording.empty(queue.name, queue.unlisted),
        caption=cut if total > len(tasks) else None,
        fold_after=ROWS_UNFOLDED,
        stacks=True,
    )


def task_cell(task: Json, queue: Queue, *remarks: str) -> Cell:
    name = wording.task_name(task)
    notes = (name, *remarks) if task["title"] else remarks
    return Cell(
        task["title"] or name,
        task_link(task, queue.links) if queue.is_live else None,
        note=" · ".join(notes),
    )


def slots_cell(project: Json) -> Cell:
    return Cell(wording.slots(project), tone="held" if project["atCap"] else None)


def _project(task: Json, projects: Projects) -> Cell:
    return Cell(projects[task["projectId"]]["name"], note=task["assigneeName"])


def _deadline(task: Json, zone: str) -> Cell:
    return Cell(wording.deadline(task, zone), tone="overdue" if task["breached"] else None)


def _review_wait(task: Json) -> Cell:
    note = wording.SINCE_CREATION if task["reviewWaitFromCreation"] else None
    return Cell(wording.minutes(task["reviewWaitMinutes"]), note=note)


def _question(task: Json) -> Cell:
    return Cell(task["question"] or "", note=wording.options(task))


def pull_request_cell(task: Json) -> Cell:
    link = task["prLink"] or ""
    # Anyone can type in that field, so only a web address becomes a link.
    if not link.lower().startswith(("https://", "http://")):
        return Cell(link or "none")
    return Cell(pull_request_name(link) or link, link)


def _agent_review(reviews: Json | None, links: Links) -> Cell:
    if not reviews:
        return Cell("none")
    # Nothing but the pull request narrows the list, so that it holds every review that is counted.
    whole = {"from": "all", "agent": EVERY_AGENT}
    runs = links.runs(repository=reviews["repository"], pullRequest=reviews["pullRequest"], **whole)
    verdict = wording.agent_review(reviews)
    if head := reviews["lastHead"]:
        verdict = f"{verdict}, on {head[:SHORT_COMMIT]}"
    return Cell(counted(reviews["count"], "review"), runs, note=verdict)
