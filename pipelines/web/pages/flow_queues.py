"""The queues on the Flow tab."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta

from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.flow import wording
from pipelines.flow.pull_requests import pull_request_name
from pipelines.report.scope import MAX_DAYS
from pipelines.web.links import Links
from pipelines.web.widgets import Card, Cell, Folded, Note, Table

ROWS_SHOWN = 50
ROWS_UNFOLDED = 6

_Column = Callable[[Json], Cell | str]


def queue_cards(queues: Mapping[str, Json], wip: Sequence[Json], links: Links) -> list[Card]:
    """``queues`` holds a page of each queue, and ``wip`` each project's name and slots."""
    projects = {project["projectId"]: project for project in wip}

    def table(queue: str, own: Mapping[str, _Column]) -> Table:
        columns: dict[str, _Column] = {
            "Task": _task,
            "Project": lambda task: _project(task, projects),
            "Deadline": _deadline,
            **own,
        }
        tasks, total = queues[queue]["items"], queues[queue]["total"]
        cut = f"The first {len(tasks)} of {total:,}. The command and the API list them all."
        return Table(
            list(columns),
            [[column(task) for column in columns.values()] for task in tasks],
            texts=len(columns),
            empty=wording.EMPTY[queue],
            caption=cut if total > len(tasks) else None,
            fold_after=ROWS_UNFOLDED,
            stacks=True,
        )

    def card(queue: str, title: str, *contents: Table | Folded | Note) -> Card:
        return Card(queue, title, wording.MEANINGS[queue], contents, is_wide=True)

    review = table(
        "review",
        {
            "Waiting": _review_wait,
            "Pull request": _pull_request,
            "Agent's review": lambda task: _agent_review(task["reviews"], links),
        },
    )
    decisions = table("decisions", {"Waiting": wording.decision_wait, "Question": _question})
    ready = table(
        "ready",
        {
            "Status": lambda task: task["status"],
            "Project's slots": lambda task: slots_cell(projects[task["projectId"]]),
        },
    )
    blocked = table("blocked", {"Blocked by": wording.blockers})
    folded = Folded(f"{queues['blocked']['total']:,} blocked", blocked)
    return [
        card("review", "Awaiting review", review),
        card("decisions", "Awaiting a decision", decisions),
        card("ready", "Ready to start", ready, folded if blocked.rows else Note(blocked.empty)),
    ]


def task_cell(task: Json, *remarks: str) -> Cell:
    name = wording.task_name(task)
    notes = (name, *remarks) if task["title"] else remarks
    return Cell(task["title"] or name, note=" · ".join(notes))


def slots_cell(project: Json) -> Cell:
    return Cell(wording.slots(project), tone="held" if project["atCap"] else None)


def _project(task: Json, projects: Mapping[str, Json]) -> Cell:
    return Cell(projects[task["projectId"]]["name"], note=task["assigneeName"])


def _task(task: Json) -> Cell:
    return task_cell(task, wording.priority(task))


def _deadline(task: Json) -> Cell:
    return Cell(wording.deadline(task), tone="overdue" if task["breached"] else None)


def _review_wait(task: Json) -> Cell:
    note = wording.SINCE_CREATION if task["reviewWaitFromCreation"] else None
    return Cell(wording.minutes(task["reviewWaitMinutes"]), note=note)


def _question(task: Json) -> Cell:
    return Cell(task["question"] or "", note=wording.options(task))


def _pull_request(task: Json) -> Cell:
    link = task["prLink"] or ""
    # Anyone can type in that field, so only a web address becomes a link.
    if not link.lower().startswith(("https://", "http://")):
        return Cell(link or "none")
    return Cell(pull_request_name(link) or link, link)


def _agent_review(reviews: Json | None, links: Links) -> Cell:
    if not reviews:
        return Cell("none")
    # The run list refuses a longer range.
    earliest = date.fromisoformat(reviews["to"]) - timedelta(MAX_DAYS - 1)
    days = {"from": max(reviews["from"], str(earliest)), "to": reviews["to"]}
    runs = links.runs(repository=reviews["repository"], pullRequest=reviews["pullRequest"], **days)
    return Cell(counted(reviews["count"], "review"), runs, note=wording.agent_review(reviews))
