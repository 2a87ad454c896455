"""The commands that make one call of the board, generated from the calls' declarations."""

from collections.abc import Callable
from functools import partial
from inspect import Parameter
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

import typer
from msgspec.structs import FieldInfo, fields

from pipelines.answers.widgets import Card, Page
from pipelines.board import calls
from pipelines.board.bodies import Body, field_metadata
from pipelines.board.errors import BoardError
from pipelines.cli.board_client import call_board
from pipelines.cli.options import AsJson, Directory, with_parameters
from pipelines.cli.output import print_answer, print_json, warn
from pipelines.core.json import Json

Url = Annotated[
    str | None,
    typer.Option(
        "--url", metavar="URL", help="Use this server's board, with CLOSEOUT_BOARD_TOKEN."
    ),
]
Project = Annotated[str, typer.Argument(metavar="PROJECT", help="The project's id.")]
Task = Annotated[str, typer.Argument(metavar="TASK", help="The task's key or id.")]
_SUBJECTS = {"project": Project, "task": Task}


def command_for(call: calls.Call) -> Callable[..., None]:
    """Build a call's command. Its subject and required fields are arguments, the rest options."""
    assert call.command
    declared = fields(call.body or Body)
    subjects = {n: (kind, Parameter.empty) for n, kind in _SUBJECTS.items() if n == call.subject}

    @with_parameters(subjects | {field.name: _parameter_for(field) for field in declared})
    def command(
        url: Url = None, as_json: AsJson = False, directory: Directory = None, **values: Any
    ) -> None:
        body = {
            field.encode_name: None if value == "" and _can_be_cleared(call, field) else value
            for field in declared
            if (value := values[field.name]) is not None
        }
        _call_and_print(
            call, body, {name: values[name] for name in subjects}, url, as_json, directory
        )

    command.__name__, command.__doc__ = call.command
    return command


def _parameter_for(field: FieldInfo) -> tuple[Any, Any]:
    """Return the annotation and default of the command's parameter for a body field."""
    names = field_metadata(field)
    description = names["description"]
    if field.required:
        return Annotated[
            str, typer.Argument(metavar=field.name.upper(), help=description)
        ], Parameter.empty
    kind: Any = float | None if _accepts(field.type, float) else str | None
    if _accepts(field.type, list):
        kind, description = list[str] | None, f"{description} Repeatable."
    flag = f"--{names.get('flag', field.name).replace('_', '-')}"
    metavar = flag.rpartition("-")[2].upper()
    return Annotated[kind, typer.Option(flag, metavar=metavar, help=description)], None


def _accepts(annotation: object, kind: type) -> bool:
    inner = get_args(annotation)
    return kind in (annotation, get_origin(annotation)) or any(
        _accepts(member, kind) for member in inner
    )


def _can_be_cleared(call: calls.Call, field: FieldInfo) -> bool:
    return call is calls.UPDATE_TASK and _accepts(field.type, NoneType)


def block(
    task: Task,
    by: Annotated[str, typer.Option(metavar="TASK", help="The task that must be done first.")],
    remove: Annotated[
        bool, typer.Option("--remove", help="Remove the dependency instead.")
    ] = False,
    url: Url = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Make a task wait until another task is done."""
    call = calls.REMOVE_BLOCKER if remove else calls.ADD_BLOCKER
    _call_and_print(call, {}, {"task": task, "blocker": by}, url, as_json, directory)


COMMANDS = [*(command_for(call) for call in calls.CALLS if call.command and call.subject), block]


def _call_and_print(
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
    print_answer(data, as_json, partial(_result_page, call))
    is_new_project = call is calls.CREATE_PROJECT and not as_json
    if is_new_project and all(status["category"] != "todo" for status in data["statuses"]):
        warn("No task will be ready, as no status has a name like To Do or Backlog.")


def _result_page(call: calls.Call, data: Json | None) -> Page:
    from pipelines.answers.task import decision_lines, task_summary_page

    if data is None:
        lines = ["Nothing was claimed: no task is ready, or agents are at the project's limit."]
    elif call is calls.CREATE_PROJECT:
        lines = [
            f"Added {data['id']}, with {', '.join(status['name'] for status in data['statuses'])}."
        ]
    elif call in (calls.ASK, calls.ANSWER):
        lines = decision_lines(data)
    else:
        return task_summary_page(data)
    return Page("board", "", cards=[Card.of_notes("", *lines)])
