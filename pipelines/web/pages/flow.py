"""The Flow tab: the pulse, the queues, and each project's slots."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from pipelines.flow import wording
from pipelines.report.figures import Json
from pipelines.report.scope import MAX_DAYS
from pipelines.report.wording import moment, number
from pipelines.text import counted
from pipelines.web.links import Links
from pipelines.web.widgets import Banner, Card, Cell, Choices, Folded, Note, Page, Rows, Table, Tile

ROWS_SHOWN = 50
ROWS_UNFOLDED = 6
MOST_PROJECT_BUTTONS = 8

_PULSE_DETAILS = {
    "ready": "unassigned and unblocked",
    "awaitingReview": "waiting on people",
    "agentTasksInFlight": "in progress",
    "projectsAtCap": "no free slot for an agent",
}


def flow_page(
    state: Json, queues: Mapping[str, Json], charts: Sequence[Card], links: Links
) -> Page:
    names = {project["projectId"]: project["name"] for project in state["wip"]}
    bare, chosen = Links(links.root), links.carried.get("project")

    def table(queue: str, headers: list[str], own: Rows) -> Table:
        tasks, total = queues[queue]["items"], queues[queue]["total"]
        rows = [[*_task_cells(task, names), *cells] for task, cells in zip(tasks, own, strict=True)]
        cut = (
            f"The first {len(tasks)} of {total:,}. The command and the API have all."
            if total > len(tasks)
            else None
        )
        every = ["Task", "Project", "Deadline", *headers]
        return Table(every, rows, len(every), wording.EMPTY[queue], cut, ROWS_UNFOLDED, stacks=True)

    ready, blocked, review, decisions = (
        queues[q]["items"] for q in ("ready", "blocked", "review", "decisions")
    )
    in_review = table(
        "review",
        ["Waiting", "Pull request", "Agent's review"],
        [_review_cells(t, bare) for t in review],
    )
    asked = table(
        "decisions",
        ["Waiting", "Question"],
        [
            [
                wording.minutes(t["decisionWaitMinutes"]),
                Cell(t["question"] or "", note=t["options"]),
            ]
            for t in decisions
        ],
    )
    startable = table("ready", ["Status"], [[task["status"]] for task in ready])
    held = table("blocked", ["Blocked by"], [[", ".join(task["blockedBy"])] for task in blocked])
    folded = (
        Folded(f"{queues['blocked']['total']:,} blocked", held)
        if blocked
        else Note(wording.EMPTY["blocked"])
    )
    buttons = [
        (names[p], links.to("/flow", project=p), p == chosen)
        for p in list(names)[:MOST_PROJECT_BUTTONS]
    ]
    return Page(
        "flow",
        "Flow",
        f"As of {moment(state['refreshedAt'])}. Choose a project to add its charts.",
        [
            Tile(key, title, number(state["pulse"][key]), _PULSE_DETAILS[key])
            for key, title in wording.PULSE.items()
        ],
        [
            *charts,
            Card("review", "Awaiting review", wording.MEANINGS["review"], [in_review], True),
            Card("decisions", "Awaiting a decision", wording.MEANINGS["decisions"], [asked], True),
            Card("ready", "Ready to start", wording.MEANINGS["ready"], [startable, folded], True),
            _slots(state, links),
            _unblocked(state),
        ],
        _banners(state),
        [Choices("Charts", [("No charts", bare.to("/flow"), chosen is None), *buttons])],
    )


def _task_cells(task: Json, names: Mapping[str, str]) -> list[Cell | str]:
    name = task["key"] or task["id"]
    return [
        Cell(task["title"] or name, note=f"{name} · {task['priority'].title()}"),
        Cell(names[task["projectId"]], note=task["assigneeName"]),
        Cell(wording.deadline(task), tone="error" if task["breached"] else None),
    ]


def _review_cells(task: Json, links: Links) -> list[Cell | str]:
    link, reviews = task["prLink"] or "", task["reviews"]
    # Only a web address becomes a link; anything else in that column stays text.
    href = link if link.lower().startswith(("https://", "http://")) else None
    pull_request = Cell(
        "/".join(link.split("/")[3:]).replace("/pull/", "#") or link if href else link or "none",
        href,
    )
    if not reviews:
        return [wording.review_wait(task), pull_request, "none"]
    first = max(reviews["from"], str(date.fromisoformat(reviews["to"]) - timedelta(MAX_DAYS - 1)))
    runs = links.runs(
        repository=reviews["repository"],
        pullRequest=reviews["pullRequest"],
        to=reviews["to"],
        **{"from": first},
    )
    return [
        wording.review_wait(task),
        pull_request,
        Cell(counted(reviews["count"], "review"), runs, wording.agent_review(reviews)),
    ]


def _slots(state: Json, links: Links) -> Card:
    rows = [
        [
            Cell(p["name"], links.to("/flow", project=p["projectId"])),
            Cell(wording.slots(p), tone="waiting" if p["atCap"] else None),
        ]
        for p in state["wip"]
    ]
    table = Table(
        ["Project", "In use"], rows, empty="There is no project.", fold_after=ROWS_UNFOLDED
    )
    return Card(
        "slots",
        "Agent slots",
        "Tasks that agents have in progress. People are not counted.",
        [table],
    )


def _unblocked(state: Json) -> Card:
    rows: Rows = [
        [
            Cell(t["title"] or t["id"], note=f"{t['key'] or t['id']} · after {t['blockerId']}"),
            moment(t["unblockedAt"]),
        ]
        for t in state["unblocked"][:ROWS_SHOWN]
    ]
    cut = (
        f"The latest {len(rows)} of {len(state['unblocked']):,}."
        if len(state["unblocked"]) > len(rows)
        else None
    )
    table = Table(["Task", "When"], rows, 1, "No task was unblocked.", cut, fold_after=3)
    return Card(
        "unblocked",
        "Recently unblocked",
        "Their last blocker became done in the last 30 days.",
        [table],
    )


def _banners(state: Json) -> list[Banner]:
    banners = [
        Banner(
            "warning",
            f"{export['file']} was refused, so its last good export stands.",
            export["refusal"],
        )
        for export in state["refusedExports"]
    ]
    if state["quarantined"]:
        title = f"{counted(state['quarantined'], 'row')} of the tracker in quarantine."
        banners.append(Banner("warning", title, "`closeout export quarantine` lists them."))
    return banners
