"""The commands that make one call of the board, generated from the calls' declarations."""

from collections.abc import Callable
from inspect import Parameter, Signature
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

import typer
from msgspec.structs import FieldInfo, fields

from pipelines.board import calls
from pipelines.board.bodies import Body, about
from pipelines.board.errors import BoardError
from pipelines.cli.board_client import call_board
from pipelines.cli.options import AsJson, Directory
from pipelines.cli.output import complain, print_json, say
from pipelines.core.json import Json
from pipelines.flow import wording

Url = Annotated[
    str | None,
    typer.Option(help="A server's address, in place of --dir. CLOSEOUT_BOARD_TOKEN is the token."),
]
Project = Annotated[str, typer.Argument(help="The project's id.")]
Task = Annotated[str, typer.Argument(help="The task's key or id.")]


def command_for(call: calls.Call) -> Callable[..., None]:
    """The call's subject and required fields are arguments, and its other fields are options."""
    assert call.command
    declared = fields(call.body or Body)
    subjects = {
        n: kind for n, kind in {"project": Project, "task": Task}.items() if n == call.subject
    }

    def command(url: str | None, as_json: bool, directory: Path | None, **typed: Any) -> None:
        body = {
            field.encode_name: None if value == "" and _can_be_cleared(call, field) else value
            for field in declared
            if (value := typed[field.name]) is not None
        }
        _run(call, body, {name: typed[name] for name in subjects}, url, as_json, directory)

    shared = {"url": (Url, None), "as_json": (AsJson, False), "directory": (Directory, None)}
    parameters = [
        *(_parameter(name, kind) for name, kind in subjects.items()),
        *map(_field_parameter, declared),
        *(_parameter(name, *declaration) for name, declaration in shared.items()),
    ]
    command.__name__, command.__doc__ = call.command
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    return command


def _parameter(name: str, annotation: object, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _field_parameter(field: FieldInfo) -> Parameter:
    names = about(field)
    if field.required:
        return _parameter(field.name, Annotated[str, typer.Argument(help=names["description"])])
    kind: Any = str | None
    description = names["description"]
    if _accepts(field.type, list):
        kind, description = list[str] | None, f"{description} Repeatable."
    elif _accepts(field.type, float):
        kind = float | None
    flag = f"--{names.get('flag', field.name).replace('_', '-')}"
    return _parameter(field.name, Annotated[kind, typer.Option(flag, help=description)], None)


def _accepts(annotation: object, kind: type) -> bool:
    inner = get_args(annotation)
    return kind in (annotation, get_origin(annotation)) or any(_accepts(one, kind) for one in inner)


def _can_be_cleared(call: calls.Call, field: FieldInfo) -> bool:
    return call is calls.UPDATE_TASK and _accepts(field.type, NoneType)


def block(
    task: Task,
    by: Annotated[str, typer.Option(metavar="TASK", help="The task that must be done first.")],
    remove: Annotated[bool, typer.Option("--remove", help="Take the link away.")] = False,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Make a task wait for another."""
    call = calls.REMOVE_BLOCKER if remove else calls.ADD_BLOCKER
    _run(call, {}, {"task": task, "blocker": by}, url, as_json, directory)


COMMANDS = [*(command_for(call) for call in calls.CALLS if call.command and call.subject), block]


def _run(
    call: calls.Call,
    body: Json,
    names: dict[str, str],
    url: str | None,
    as_json: bool,
    directory: Path | None,
) -> None:
    try:
        data = call_board(call, body, names, url, directory)
    except BoardError as error:
        if as_json:
            print_json(error.as_json())
        raise BoardError(error.status, error.code, f"{error} ({error.code})") from None
    (print_json if as_json else _PRINTERS.get(call, _print_task))(data)


def _print_project(project: Json) -> None:
    say(f"Added {project['id']}, with {', '.join(one['name'] for one in project['statuses'])}.")
    if not any(one["category"] == "todo" for one in project["statuses"]):
        complain("warning: No task will be ready, as no status has a name like To Do or Backlog.")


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


_PRINTERS: dict[calls.Call, Callable[[Any], None]] = {
    calls.CREATE_PROJECT: _print_project,
    calls.CLAIM_NEXT: _print_claimed,
    calls.ASK: _print_decision,
    calls.ANSWER: _print_decision,
}
