"""A task's page: its question, review, fields, blockers and runs, with their forms."""

from dataclasses import replace

from pipelines.answers import task_cells as cell
from pipelines.answers.flow_queues import ROWS_UNFOLDED
from pipelines.answers.links import NO_LINKS, Links
from pipelines.answers.task_forms import Posted, edit_form
from pipelines.answers.task_history import history_card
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
from pipelines.board.callers import Caller
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.wording import dollars, duration, format_time, join_present, label

_DONE = {
    "claim": "The task is yours.",
    "answer": "Your answer was sent.",
    "add": "The task was added.",
    "edit": "The task was saved.",
    "move": "The task was changed.",
    "block": "The blocker was added.",
    "unblock": "The blocker was removed.",
    "approve": "The task was approved.",
    "send-back": "The task was sent back.",
}


def task_page(
    task: Json,
    project: Json,
    history: Json,
    runs: Json | None,
    viewer: Caller,
    links: Links,
    posted: Posted,
) -> Page:
    decisions, action = history["decisions"], cell.link(task, links)
    cards = []
    if waiting := next((d for d in reversed(decisions) if d["state"] == "open"), None):
        cards.append(_open_decision_card(task, waiting, viewer, links, posted))
    if task["isInReview"]:
        cards.append(_review_card(task, viewer, links, posted))
    elif (review := task["review"]) and not (review["isApproved"] or _is_over(task)):
        by = f"By {review['reviewerName']}, {format_time(review['at'], links.zone)}."
        cards.append(Card("sent-back", "Sent back", by, [Quote(review["note"])], True))
    description: list[Content] = [Quote(task["description"])] if task["description"] else []
    claim = cell.claim_button(task, None, viewer, links) if task["isReady"] else None
    facts = _fields_card(task, links, claim)
    if viewer.has("manager") or (viewer.has("member") and task["assignee"] == viewer.user_id):
        form = edit_form(action, task, project, viewer, links.zone)
        description.append(posted.refill(form, "edit"))
        facts = replace(facts, contents=[*facts.contents, *_moves(task, project, viewer, action)])
    if description:
        title = "Description" if task["description"] else ""
        cards.append(Card("description", title, "", description, is_wide=True))
    cards += [facts, _blockers_card(task, links, posted if viewer.has("manager") else None)]
    cards += [_runs_card(runs, task, links)] if runs else []
    cards.append(history_card(history["events"], links.zone))
    forms = [form for card in cards for form in card.contents if isinstance(form, Form)]
    title, subtitle = task["title"] or cell.name(task), f"{cell.name(task)} · {task['status']}"
    banners = _banners(task, history, viewer, posted)
    return Page("task", title, subtitle, (), [*posted.unsent(forms), *cards], banners)


def task_summary_page(task: Json) -> Page:
    """Build the terminal's view of a task."""
    cards = [_fields_card(task, NO_LINKS), _blockers_card(task, NO_LINKS)]
    texts = {"Description": task["description"]}
    if review := task["review"]:
        verdict = "Approved" if review["isApproved"] else "Sent back"
        texts[f"{verdict} by {review['reviewerName']}"] = review["note"]
    cards += [
        Card.of_notes(n, *text.expandtabs().splitlines()) for n, text in texts.items() if text
    ]
    if decision := task["decisionRequest"]:
        cards.append(Card.of_notes("", *decision_lines(decision)))
    banners = [Banner("warning", task["mergeNote"])] if task["mergeNote"] else []
    return Page("task", task["title"] or cell.name(task), cards=cards, banners=banners)


def decision_lines(decision: Json) -> list[str]:
    lines = [f"Decision {decision['id']} is {decision['state']}: {decision['question']}"]
    lines += [f"  - {option}" for option in decision["options"]]
    return lines + ([f"  Answer: {decision['answer']}"] if decision["answer"] else [])


def _is_over(task: Json) -> bool:
    return bool(task["isDone"] or task["category"] == "cancelled")


def _banners(task: Json, history: Json, viewer: Caller, posted: Posted) -> list[Banner]:
    """Report the form's result. Anyone can write `done` in a URL, so check it on the board."""
    banners, user = posted.banners(), viewer.user_id
    own_steps = {step["type"] for step in history["events"] if user and step["by"] == user}
    proofs = {"claim": task["assignee"] == user, "answer": "decision.answered" in own_steps}
    if user and posted.done in _DONE and proofs.get(posted.done, own_steps):
        banners.append(Banner("info", "Done.", _DONE[posted.done]))
    if task["mergeNote"]:
        banners.append(Banner("warning", task["mergeNote"]))
    return banners


def _moves(task: Json, project: Json, viewer: Caller, action: str | None) -> list[Form]:
    """Return a button for each common change, which the edit form can also make."""
    moves = {}
    if task["agentClass"] not in ("human", "unassigned") and viewer.has("manager"):
        to_do = project["toDo"] or task["status"]
        moves["Take it from the agent"] = {"assigneeId": "", "status": to_do}
        moves["Take it over myself"] = {"assigneeId": viewer.user_id}
    if cancelled := [s["name"] for s in project["statuses"] if s["category"] == "cancelled"]:
        moves["Cancel the task"] = {"status": cancelled[0]}
    hidden = {"do": "move", "ifVersion": task["version"]}
    forms = [Form(action, [Button(text)], hidden | change) for text, change in moves.items()]
    return [] if _is_over(task) else forms


def _review_card(task: Json, viewer: Caller, links: Links, posted: Posted) -> Card:
    content: Content
    if viewer.has("manager"):
        verdicts = {"approve": "Approve", "send-back": "Send it back"}
        buttons = [Button(text, "do", value=value) for value, text in verdicts.items()]
        note = Entry("note", "A note (needed to send it back)", MAX_TEXT_LENGTH, "lines")
        form = Form(cell.link(task, links), buttons, {"ifVersion": task["version"]}, [note])
        content = posted.refill(form, *verdicts)
    else:
        sign_in = cell.sign_in_link(task, links)
        content = Choices.single("Sign in", "Sign in as a manager to review", sign_in)
    contents: list[Content] = [content]
    if (pull_request := cell.pull_request(task)).href:
        contents.insert(0, Choices.single("Pull request", pull_request.text, pull_request.href))
    return Card("awaiting-review", "Awaiting your review", "", contents, is_wide=True)


def _open_decision_card(
    task: Json, decision: Json, viewer: Caller, links: Links, posted: Posted
) -> Card:
    action = cell.link(task, links)
    hidden = {"do": "answer", "decisionRequestId": decision["id"]}
    options = decision["options"]
    contents: list[Content] = [Quote(decision["question"] or "")]
    if viewer.has("manager"):
        if options:
            contents.append(Form(action, [Button(text, "answer") for text in options], hidden))
        prompt = "Or in your own words" if options else "Your answer"
        entry = Entry("answer", prompt, MAX_TEXT_LENGTH, "lines", is_required=True)
        form = Form(action, [Button("Send the answer")], hidden, [entry])
        # An answer goes back into the form only under the question that it was typed for.
        is_same = posted.form.get("decisionRequestId") in (None, decision["id"])
        contents.append(posted.refill(form, "answer") if is_same else form)
    else:
        contents += [Quote(f"Options: {' · '.join(options)}")] * bool(options)
        sign_in = cell.sign_in_link(task, links)
        contents.append(Choices.single("Sign in", "Sign in as a manager to answer", sign_in))
    asked_at = format_time(decision["askedAt"], links.zone)
    subtitle = f"Asked by {decision['askedByName'] or 'an agent'}, {asked_at}."
    return Card("awaiting", "Awaiting your decision", subtitle, contents, is_wide=True)


def _fields_card(task: Json, links: Links, claim: Cell | Form | None = None) -> Card:
    due = format_time(task["deadline"], links.zone)
    facts: dict[str, Cell | Form | str | None] = {
        "Project": Cell(task["projectId"], cell.board(task["projectId"], links)),
        "Assignee": claim or task["assigneeName"] or task["assignee"] or "nobody",
        "Priority": cell.priority(task),
        "Deadline": due if _is_over(task) else cell.deadline(task, links.zone),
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


def _blockers_card(task: Json, links: Links, posted: Posted | None = None) -> Card:
    """List the blockers. With ``posted``, add the forms that change them."""

    def name(blocker: Json) -> Cell:
        if blocker["projectId"]:
            text = blocker["title"] or cell.name(blocker)
            return Cell(text, cell.link(blocker, links), blocker["key"])
        if blocker["key"]:
            return Cell(blocker["key"], note="not in the imported export")
        return Cell("A task in another project")

    def remove(blocker: Json) -> Form | str:
        button = Button("Remove", label=f"Remove the blocker {blocker['key']}")
        hidden = {"do": "unblock", "blocker": blocker["id"]}
        return Form(action, [button], hidden) if blocker["status"] else ""

    action, forms = cell.link(task, links), []
    columns: Columns[Json] = {
        "Task": name,
        "Status": lambda b: b["status"] or ("done" if b["isDone"] else "not done"),
    }
    if posted:
        columns["Change"] = remove
        entry = Entry("blocker", "The key of a task that must be done first", is_required=True)
        form = Form(action, [Button("Add the blocker")], {"do": "block"}, [entry])
        forms.append(posted.refill(form, "block"))
    table = Table.of(task["blockers"], columns, text_columns=2, empty="No task blocks it.")
    return Card("blockers", "Blockers", "", [table, *forms])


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
    rows, empty = (
        runs["latest"],
        f"As of the last refresh, no run names {name}, or has it in its branch.",
    )
    caption = f"The latest {len(rows)}." if runs["runs"] > len(rows) else None
    table = Table.of(
        rows, columns, text_columns=2, empty=empty, caption=caption, fold_after=ROWS_UNFOLDED
    )
    all_runs = links.runs(
        task=join_present(",", task["key"], task["id"]), agent=EVERY_AGENT, **{"from": "all"}
    )
    more = [Choices.single("Runs", "List them all", all_runs)] if rows else []
    return Card("runs", "Runs", total if rows else "", [table, *more], is_wide=True)
