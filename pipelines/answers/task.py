"""A task's page: its fields, blockers, questions, runs and history."""

from dataclasses import dataclass, replace

from pipelines.answers import task_cells as cell
from pipelines.answers.flow_queues import ROWS_UNFOLDED
from pipelines.answers.links import NO_LINKS, Links
from pipelines.answers.widgets import (
    Banner,
    Button,
    Card,
    Cell,
    Choices,
    Columns,
    Content,
    Entry,
    Form,
    Page,
    Quote,
    Rows,
    Table,
)
from pipelines.board.bodies import MAX_TEXT_LENGTH
from pipelines.board.callers import GITHUB, LEASE, Caller
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.wording import dollars, duration, format_time, join_present, label

_PULL_REQUEST_EVENTS = {
    "PR_OPENED": "A pull request was opened",
    "PR_MERGED": "A pull request was merged",
    "PR_REVERTED": "A revert was merged",
}
_ACTORS = {GITHUB.user_id: "from GitHub", LEASE.user_id: "its lease ran out"}
_FIELDS = {
    "assigneeId": "assignee",
    "epicId": "epic",
    "dueAt": "due time",
    "prLink": "pull request",
}


@dataclass(frozen=True)
class FormResult:
    """The result of the form that was posted to this page."""

    refusal: str | None = None
    typed: str = ""  # An answer that has not been sent.
    decision_id: str | None = None  # The question that it was typed for.
    done: str | None = None  # `claim` or `answer`.


def task_page(
    task: Json, history: Json, runs: Json | None, viewer: Caller, links: Links, posted: FormResult
) -> Page:
    decisions, zone = history["decisions"], links.zone
    waiting = next(
        (decision for decision in reversed(decisions) if decision["state"] == "open"), None
    )
    # An answer goes back into the form only under the question that it was typed for.
    can_resend = waiting and viewer.has("manager") and posted.decision_id in (None, waiting["id"])
    cards = []
    if posted.typed and not can_resend:
        cards.append(Card("typed", "Your answer", "It is not sent.", [Quote(posted.typed)], True))
    if waiting:
        cards.append(
            _open_decision_card(task, waiting, viewer, links, posted.typed if can_resend else "")
        )
    claim = cell.claim_button(task, None, viewer, links) if task["isReady"] else None
    cards += [_fields_card(task, links, claim), _blockers_card(task, links)]
    cards += [_decisions_card(decisions, zone)] if len(decisions) > bool(waiting) else []
    cards += [_runs_card(runs, task, links)] if runs else []
    cards.append(_history_card(task, history["events"], zone))
    title, subtitle = task["title"] or cell.name(task), f"{cell.name(task)} · {task['status']}"
    return Page("task", title, subtitle, (), cards, _banners(task, decisions, viewer, posted))


def task_summary_page(task: Json) -> Page:
    """Build the terminal's view of a task."""
    cards = [_fields_card(task, NO_LINKS), _blockers_card(task, NO_LINKS)]
    if decision := task["decisionRequest"]:
        cards.append(Card.of_notes("", *decision_lines(decision)))
    banners = [Banner("warning", task["mergeNote"])] if task["mergeNote"] else []
    return Page("task", task["title"] or cell.name(task), cards=cards, banners=banners)


def decision_lines(decision: Json) -> list[str]:
    lines = [f"Decision {decision['id']} is {decision['state']}: {decision['question']}"]
    lines += [f"  - {option}" for option in decision["options"]]
    return lines + ([f"  Answer: {decision['answer']}"] if decision["answer"] else [])


def _banners(task: Json, decisions: list[Json], viewer: Caller, posted: FormResult) -> list[Banner]:
    """Report the form's result. Anyone can write `done` in a URL, so check it on the board."""
    banners, user = [], viewer.user_id
    if posted.refusal:
        banners.append(Banner("alert", "That was not done.", posted.refusal))
    elif posted.typed:
        banners.append(Banner("info", "You are signed in.", "Your answer is below, not sent yet."))
    if posted.done == "claim" and user and task["assignee"] == user:
        banners.append(Banner("info", "Done.", "The task is yours."))
    if posted.done == "answer" and any(d["answer"] and d["closedBy"] == user for d in decisions):
        banners.append(Banner("info", "Done.", "Your answer was sent."))
    if task["mergeNote"]:
        banners.append(Banner("warning", task["mergeNote"]))
    return banners


def _open_decision_card(
    task: Json, decision: Json, viewer: Caller, links: Links, typed: str
) -> Card:
    action = cell.link(task, links)
    hidden = {"do": "answer", "decisionRequestId": decision["id"]}
    options = decision["options"]
    contents: list[Content] = [Quote(decision["question"] or "")]
    if viewer.has("manager"):
        if options:
            contents.append(Form(action, [Button(text, "answer") for text in options], hidden))
        prompt = "Or in your own words" if options else "Your answer"
        entry = Entry("answer", prompt, MAX_TEXT_LENGTH, value=typed)
        contents.append(Form(action, [Button("Send the answer")], hidden, entry))
    else:
        contents += [Quote(f"Options: {' · '.join(options)}")] * bool(options)
        sign_in = cell.sign_in_link(task, links)
        contents.append(Choices.single("Sign in", "Sign in as a manager to answer", sign_in))
    asked_at = format_time(decision["askedAt"], links.zone)
    subtitle = f"Asked by {decision['askedByName'] or 'an agent'}, {asked_at}."
    return Card("awaiting", "Awaiting your decision", subtitle, contents, is_wide=True)


def _fields_card(task: Json, links: Links, claim: Cell | Form | None = None) -> Card:
    is_over = task["isDone"] or task["category"] == "cancelled"
    due = format_time(task["deadline"], links.zone)
    facts: dict[str, Cell | Form | str | None] = {
        "Project": Cell(task["projectId"], links.to("/flow", project=task["projectId"])),
        "Assignee": claim or task["assigneeName"] or task["assignee"] or "nobody",
        "Priority": cell.priority(task),
        "Deadline": due if is_over else cell.deadline(task, links.zone),
        "Lease": _lease(task, links.zone),
        "Epic": task["epic"],
        "Pull request": cell.pull_request(task),
    }
    rows: Rows = [[name, value] for name, value in facts.items() if value]
    return Card("facts", "", "", [Table([cell.name(task), task["status"]], rows, text_columns=2)])


def _lease(task: Json, zone: str) -> str | None:
    if task["leaseExpiresAt"]:
        return f"until {format_time(task['leaseExpiresAt'], zone)}"
    return "paused while the task waits for a person" if task["leaseMinutes"] else None


def _blockers_card(task: Json, links: Links) -> Card:
    rows: Rows = [
        [
            Cell(blocker["title"] or cell.name(blocker), cell.link(blocker, links), blocker["key"]),
            blocker["status"],
        ]
        if blocker["projectId"]
        else ["A task in another project", "done" if blocker["isDone"] else "not done"]
        for blocker in task["blockers"]
    ]
    table = Table(["Task", "Status"], rows, text_columns=2, empty="No task blocks it.")
    return Card("blockers", "Blockers", "", [table])


def _decisions_card(decisions: list[Json], zone: str) -> Card:
    def outcome(decision: Json) -> Cell:
        closed = (
            decision["closedAt"]
            and f"{decision['closedByName']}, {format_time(decision['closedAt'], zone)}"
        )
        return Cell(decision["answer"] or label(decision["state"]), note=closed)

    rows = [
        [Cell(d["question"] or "", note=format_time(d["askedAt"], zone)), outcome(d)]
        for d in decisions
    ]
    table = Table(["Question", "Answer"], rows, text_columns=2, stacks=True)
    return Card("decisions", "Decisions", "", [table], is_wide=True)


def _runs_card(runs: Json, task: Json, links: Links) -> Card:
    name = cell.name(task)
    # Only the time zone is kept, so that the list holds every run that is counted.
    links = replace(links, carried={k: v for k, v in links.carried.items() if k == "tz"})
    columns: Columns[Json] = {
        "Finished": lambda run: Cell(
            format_time(run["finishedAt"], links.zone), links.run(run["runId"]), run["agent"]
        ),
        "Outcome": lambda run: label(run["outcome"]),
        "Took": lambda run: duration(run["wallMs"]),
        "Cost": lambda run: dollars(run["dollars"]),
    }
    total = f"{pluralize(runs['runs'], 'run')}, costing {dollars(runs['dollars'])}."
    if runs["notWhollyPriced"]:
        total += f" The cost of {runs['notWhollyPriced']:,} is unknown, or known in part."
    rows, empty = runs["latest"], f"As of the last refresh, no run has {name} as its task."
    caption = f"The latest {len(rows)}." if runs["runs"] > len(rows) else None
    table = Table.of(
        rows, columns, text_columns=2, empty=empty, caption=caption, fold_after=ROWS_UNFOLDED
    )
    all_runs = links.runs(
        task=join_present(",", task["key"], task["id"]), agent=EVERY_AGENT, **{"from": "all"}
    )
    more = [Choices.single("Runs", "List them all", all_runs)] if rows else []
    return Card("runs", "Runs", total if rows else "", [table, *more])


def _history_card(task: Json, events: list[Json], zone: str) -> Card:
    steps = [
        (Cell(_describe_event(event), note=_describe_actor(event)), event["at"]) for event in events
    ]
    steps.append((Cell("Created"), task["createdAt"]))
    rows: Rows = [[step, format_time(at, zone)] for step, at in steps]
    return Card("history", "History", "", [Table(["What", "When"], rows, fold_after=ROWS_UNFOLDED)])


def _describe_event(event: Json) -> str:
    if event["type"] != "EDITED":
        move = f"{event['fromStatus']} → {event['toStatus']}"
        return _PULL_REQUEST_EVENTS.get(event["type"], move)
    if event["fields"] == ["assigneeId"]:
        return f"Assigned to {event['assigneeName'] or 'nobody'}"
    return f"Changed: {', '.join(_FIELDS.get(field, field) for field in event['fields'])}"


def _describe_actor(event: Json) -> str | None:
    """Say who made the change. An imported event records only the task's assignee."""
    if event["by"]:
        return _ACTORS.get(event["by"], f"by {event['byName']}")
    return f"while assigned to {event['assigneeName']}" if event["assigneeName"] else None
