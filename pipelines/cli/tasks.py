"""The commands of ``closeout flow`` that work on a board's tasks."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from pipelines.board.errors import BoardError
from pipelines.cli.board_client import call_board
from pipelines.cli.options import AsJson, Directory
from pipelines.cli.output import print_json, say
from pipelines.core.json import Json
from pipelines.flow import wording

Url = Annotated[
    str | None,
    typer.Option(help="A server's address, in place of --dir. CLOSEOUT_BOARD_TOKEN is the token."),
]
Project = Annotated[str, typer.Argument(help="The project's id.")]
Task = Annotated[str, typer.Argument(help="The task's key or id.")]
Assignee = Annotated[str | None, typer.Option(metavar="USER", help="An e-mail or an id.")]
Priority = Annotated[str | None, typer.Option(help="urgent, high, medium or low.")]
Status = Annotated[str | None, typer.Option(help="One of the project's.")]
Epic = Annotated[str | None, typer.Option(metavar="ID")]
Due = Annotated[str | None, typer.Option(metavar="TIME", help="A day, or ISO 8601.")]
PrLink = Annotated[str | None, typer.Option(metavar="URL", help="Its open pull request.")]
Decision = Annotated[str | None, typer.Option(metavar="ID", help="By default the latest.")]
Lease = Annotated[float | None, typer.Option(help="Unless renewed within these, the claim ends.")]
_CLEARED_BY_NOTHING = ("priority", "assigneeId", "epicId", "dueAt", "prLink")


def claim(
    project: Project,
    assignee: Assignee = None,
    lease_minutes: Lease = None,
    idempotency_key: Annotated[
        str | None, typer.Option(help="A repeat with it gives the same task.")
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Take the project's first ready task."""
    body = {
        "assigneeId": assignee,
        "leaseMinutes": lease_minutes,
        "idempotencyKey": idempotency_key,
    }
    run_call("CLAIM_NEXT", body, {"project": project}, url, as_json, directory, _print_claimed)


def add(
    project: Project,
    title: str,
    priority: Priority = None,
    status: Status = None,
    assignee: Assignee = None,
    epic: Epic = None,
    due: Due = None,
    pr_link: PrLink = None,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Add a task."""
    values = (priority, assignee, epic, due, pr_link)
    body = {"title": title, "status": status, **dict(zip(_CLEARED_BY_NOTHING, values, strict=True))}
    run_call("CREATE_TASK", body, {"project": project}, url, as_json, directory, _print_task)


def show(
    task: Task,
    decision: Decision = None,
    wait: Annotated[float | None, typer.Option(help="Seconds to wait for an answer.")] = None,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Show a task, with its blockers and its decision."""
    body = {"decisionRequestId": decision, "wait": wait}
    run_call("GET_TASK", body, {"task": task}, url, as_json, directory, _print_task)


def update(
    task: Task,
    title: str | None = None,
    priority: Priority = None,
    status: Status = None,
    assignee: Assignee = None,
    epic: Epic = None,
    due: Due = None,
    pr_link: PrLink = None,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Change a task. An empty value, as in --assignee '', clears that field."""
    values = (priority, assignee, epic, due, pr_link)
    body = {"title": title, "status": status, **dict(zip(_CLEARED_BY_NOTHING, values, strict=True))}
    run_call("UPDATE_TASK", body, {"task": task}, url, as_json, directory, _print_task)


def heartbeat(
    task: Task,
    lease_minutes: Lease = None,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Renew the lease on a task."""
    body = {"leaseMinutes": lease_minutes}
    run_call("HEARTBEAT", body, {"task": task}, url, as_json, directory, _print_task)


def block(
    task: Task,
    by: Annotated[str, typer.Option(metavar="TASK", help="The task that must be done first.")],
    remove: Annotated[bool, typer.Option("--remove", help="Take the link away.")] = False,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Make a task wait for another."""
    call, names = "REMOVE_BLOCKER" if remove else "ADD_BLOCKER", {"task": task, "blocker": by}
    run_call(call, {}, names, url, as_json, directory, _print_task)


def ask(
    task: Task,
    question: str,
    option: Annotated[
        list[str] | None, typer.Option(help="An answer to offer. Repeatable.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="USER", help="The agent that a manager asks for.")
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Put a question about your task to a person."""
    body = {"question": question, "options": option, "agentId": agent}
    run_call("ASK", body, {"task": task}, url, as_json, directory, _print_decision)


def answer(
    task: Task,
    answer: str,
    decision: Annotated[
        str | None, typer.Option(metavar="ID", help="Only if it is this one.")
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Answer a task's open question."""
    body = {"answer": answer, "decisionRequestId": decision}
    run_call("ANSWER", body, {"task": task}, url, as_json, directory, _print_decision)


COMMANDS = (claim, add, show, update, heartbeat, block, ask, answer)


def run_call(
    name: str,
    options: Json,
    names: dict[str, str],
    url: str | None,
    as_json: bool,
    directory: Path | None,
    in_words: Callable[[Any], None],
) -> None:
    """The call goes by its ``name``, so that other commands start without the board's imports."""
    from pipelines.board import calls

    given = {key: value for key, value in options.items() if value is not None}
    if name == "UPDATE_TASK":
        given |= {key: None for key in _CLEARED_BY_NOTHING if given.get(key) == ""}
    try:
        data = call_board(getattr(calls, name), given, names, url, directory)
    except BoardError as error:
        if as_json:
            print_json(error.as_json())
        raise BoardError(error.status, error.code, f"{error} ({error.code})") from None
    (print_json if as_json else in_words)(data)


def _print_claimed(task: Json | None) -> None:
    if task:
        _print_task(task)
    else:
        say("Nothing was claimed: no task is ready, or agents are at the project's limit.")


def _print_task(task: Json) -> None:
    blockers = (
        f"{wording.task_name(one)} ({one['status']})" if one["status"] else "one in another project"
        for one in task["blockers"]
    )
    facts = {
        "Status": task["status"],
        "Assignee": task["assigneeName"],
        "Priority": wording.priority(task),
        "Deadline": task["deadline"],
        "Lease ends": task["leaseExpiresAt"],
        "Pull request": task["prLink"],
        "Note": task["mergeNote"],
        "Blockers": ", ".join(blockers),
    }
    say(f"{wording.task_name(task)}  {task['title'] or ''}")
    for name, value in facts.items():
        if value:
            say(f"  {name}: {value}")
    if task["decisionRequest"]:
        _print_decision(task["decisionRequest"])


def _print_decision(decision: Json) -> None:
    say(f"Decision {decision['id']} is {decision['state']}: {decision['question']}")
    for option in decision["options"]:
        say(f"  - {option}")
    if decision["answer"]:
        say(f"  Answer: {decision['answer']}")
