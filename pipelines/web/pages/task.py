"""A task's page."""

from dataclasses import dataclass

from pipelines.board.bodies import LONGEST_PROSE
from pipelines.board.callers import Caller
from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.wording import dollars, duration, label, moment
from pipelines.flow import wording
from pipelines.web.links import Links
from pipelines.web.pages.flow_queues import ROWS_UNFOLDED, claim_button, pull_request_cell
from pipelines.web.widgets import (
    Banner,
    Button,
    Card,
    Cell,
    Choices,
    Entry,
    Form,
    Note,
    Page,
    Quote,
    Rows,
    Table,
)

_PULL_REQUEST_EVENTS = {
    "PR_OPENED": "A pull request was opened",
    "PR_MERGED": "A pull request was merged",
    "PR_REVERTED": "A revert was merged",
}


@dataclass(frozen=True)
class Refused:
    """A form that changed nothing, and the answer that was typed into it."""

    reason: str
    typed: str


def task_page(
    task: Json,
    history: Json,
    runs: Json | None,
    viewer: Caller,
    links: Links,
    refused: Refused | None,
) -> Page:
    asked = history["decisions"]
    open_ones = [one for one in reversed(asked) if one["state"] == "open"]
    typed = refused.typed if refused else ""
    return Page(
        "task",
        task["title"] or wording.task_name(task),
        f"{wording.task_name(task)} · {task['status']}",
        banners=[Banner("alert", "That was not done.", refused.reason)] if refused else [],
        cards=[
            *([Card("typed", "Your answer", "", [Quote(typed)], is_wide=True)] if typed else []),
            *(_awaiting(task, decision, viewer, links) for decision in open_ones[:1]),
            _facts(task, viewer, links),
            _blockers(task, links),
            *([_decisions(asked)] if len(asked) > len(open_ones[:1]) else []),
            *([_runs(runs, wording.task_name(task), links)] if runs else []),
            _history(task, history["events"]),
        ],
    )


def _awaiting(task: Json, decision: Json, viewer: Caller, links: Links) -> Card:
    action = links.task(task["id"])
    hidden = {"do": "answer", "decisionRequestId": decision["id"]}
    options = decision["options"]
    contents: list[Quote | Form | Note | Choices] = [Quote(decision["question"] or "")]
    if viewer.has("manager"):
        if options:
            contents.append(Form(action, [Button(text, "answer") for text in options], hidden))
        entry = Entry("answer", "Or in your own words" if options else "Your answer", LONGEST_PROSE)
        contents.append(Form(action, [Button("Send the answer")], hidden, entry))
    else:
        contents += [Quote(f"Options: {' · '.join(options)}")] * bool(options)
        sign_in = links.to("/sign-in", next=f"/tasks/{task['id']}")
        contents.append(Choices("Sign in", [("Sign in as a manager to answer", sign_in, False)]))
    subtitle = f"Asked by {decision['askedByName'] or 'an agent'}, {moment(decision['askedAt'])}."
    return Card("awaiting", "Awaiting your decision", subtitle, contents, is_wide=True)


def _facts(task: Json, viewer: Caller, links: Links) -> Card:
    is_over = task["isDone"] or task["category"] == "cancelled"
    is_late = task["breached"] and not is_over
    deadline = Cell(wording.deadline(task), tone="overdue") if is_late else moment(task["deadline"])
    is_ready = task["category"] == "todo" and not (task["assignee"] or is_over)
    is_ready = is_ready and all(blocker["isDone"] for blocker in task["blockers"])
    assignee = task["assigneeName"] or task["assignee"] or "nobody"
    facts: dict[str, Cell | Form | str | None] = {
        "Project": Cell(task["projectId"], links.to("/flow", project=task["projectId"])),
        "Assignee": claim_button(task, None, viewer, links) if is_ready else assignee,
        "Priority": wording.priority(task),
        "Deadline": deadline,
        "Lease": _lease(task),
        "Epic": task["epic"],
        "Pull request": pull_request_cell(task),
    }
    rows: Rows = [[name, value] for name, value in facts.items() if value]
    return Card("facts", "", "", [Table([wording.task_name(task), task["status"]], rows, texts=2)])


def _lease(task: Json) -> str | None:
    if task["leaseExpiresAt"]:
        return f"until {moment(task['leaseExpiresAt'])}"
    return "stopped while it waits on people" if task["leaseMinutes"] else None


def _blockers(task: Json, links: Links) -> Card:
    rows: Rows = [
        [
            Cell(one["title"] or wording.task_name(one), links.task(one["id"]), one["key"]),
            one["status"],
        ]
        if one["projectId"]
        else ["A task in another project", "done" if one["isDone"] else "not done"]
        for one in task["blockers"]
    ]
    table = Table(["Task", "Status"], rows, texts=2, empty="No task blocks it.")
    return Card("blockers", "Blockers", "", [table])


def _decisions(decisions: list[Json]) -> Card:
    def outcome(one: Json) -> Cell:
        closed = one["closedAt"] and f"{one['closedByName']}, {moment(one['closedAt'])}"
        return Cell(one["answer"] or label(one["state"]), note=closed)

    rows = [[Cell(d["question"] or "", note=moment(d["askedAt"])), outcome(d)] for d in decisions]
    table = Table(["Question", "Answer"], rows, texts=2, stacks=True)
    return Card("decisions", "Decisions", "", [table], is_wide=True)


def _runs(runs: Json, name: str, links: Links) -> Card:
    rows: Rows = [
        [
            Cell(moment(run["finishedAt"]), links.run(run["runId"]), run["agent"]),
            label(run["outcome"]),
            duration(run["wallMs"]),
            dollars(run["dollars"]),
        ]
        for run in runs["latest"]
    ]
    total = f"{counted(runs['runs'], 'run')}, costing {dollars(runs['dollars'])}."
    if runs["notWhollyPriced"]:
        total += f" The cost of {runs['notWhollyPriced']:,} is unknown, or known in part."
    table = Table(
        ["Finished", "Outcome", "Took", "Cost"],
        rows,
        texts=2,
        empty=f"As of the last refresh, no run has {name} as its task.",
        caption=f"The latest {len(rows)}." if runs["runs"] > len(rows) else None,
        fold_after=ROWS_UNFOLDED,
    )
    return Card("runs", "Runs", total if rows else "", [table])


def _history(task: Json, events: list[Json]) -> Card:
    def what(event: Json) -> Cell:
        move = f"{event['fromStatus']} → {event['toStatus']}"
        return Cell(_PULL_REQUEST_EVENTS.get(event["type"], move), note=event["assigneeName"])

    steps = [*((what(e), e["occurredAt"]) for e in events), (Cell("Created"), task["createdAt"])]
    rows: Rows = [[step, moment(at)] for step, at in steps]
    return Card("history", "History", "", [Table(["What", "When"], rows, fold_after=ROWS_UNFOLDED)])
