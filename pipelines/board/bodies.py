"""The request bodies of the board's calls, with the limits that every interface enforces.

Each field is also an argument of the call's command and of its MCP tool.
"""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import FieldInfo

from pipelines.board.errors import BoardError, bad_input
from pipelines.core.text import encodable, normalise_id
from pipelines.flow.vocabulary import PRIORITIES

MAX_BODY_BYTES = 128 * 1024
MAX_WAIT_SECONDS = 60
MAX_TEXT_LENGTH = 4000
MAX_DESCRIPTION_LENGTH = 20_000
_MAX_DEPTH = 4

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Title = Annotated[str, Meta(min_length=1, max_length=500)]
Prose = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT_LENGTH)]
Description = Annotated[str, Meta(min_length=1, max_length=MAX_DESCRIPTION_LENGTH)]
Link = Annotated[str, Meta(min_length=1, max_length=2000)]
User = Annotated[str, Meta(min_length=1, max_length=320)]
Options = Annotated[list[Title], Meta(max_length=20)]
Wait = Annotated[float, Meta(ge=0, le=MAX_WAIT_SECONDS)]
LeaseMinutes = Annotated[float, Meta(gt=0, le=7 * 24 * 60)]
Category = Literal["todo", "in_progress", "blocked", "done", "cancelled"]


def _help(description: str, **names: str) -> Meta:
    """Return a field's help. ``flag`` renames it in a command, and ``argument`` in an MCP tool."""
    return Meta(description=description, extra=names)


class Body(msgspec.Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    pass


IfVersion = Annotated[
    Name | UnsetType, _help("Refuse if the task has changed since it had this `version`.")
]


class TaskFields(Body, kw_only=True):
    description: Annotated[
        Description | UnsetType | None, _help("What to do. Whoever claims the task receives this.")
    ] = UNSET
    status: Annotated[Name | UnsetType, _help("One of the project's statuses.")] = UNSET
    priority: Annotated[Name | UnsetType | None, _help(f"One of {', '.join(PRIORITIES)}.")] = UNSET
    assignee_id: Annotated[
        User | UnsetType | None, _help("The assignee's id or e-mail.", flag="assignee")
    ] = UNSET
    epic_id: Annotated[Name | UnsetType | None, _help("The epic's id.", flag="epic")] = UNSET
    due_at: Annotated[
        Name | UnsetType | None,
        _help(
            "Due time in ISO 8601, UTC by default. A date means the end of that day.", flag="due"
        ),
    ] = UNSET
    pr_link: Annotated[Link | UnsetType | None, _help("The open pull request's URL.")] = UNSET


class NewTask(TaskFields, kw_only=True):
    title: Annotated[Title, _help("The task's title.")]
    blocked_by: Annotated[
        Annotated[list[Name], Meta(max_length=50)] | UnsetType,
        _help("For managers: the id or key of each task that must be done first."),
    ] = UNSET


class TaskChange(TaskFields, kw_only=True):
    title: Annotated[Title | UnsetType, _help("A new title.")] = UNSET
    if_version: IfVersion = UNSET


class Approval(Body, kw_only=True):
    note: Annotated[Prose | None, _help("A note for the assignee.")] = None
    if_version: IfVersion = UNSET


class Rework(Body, kw_only=True):
    note: Annotated[Prose, _help("What the assignee must change.")]
    if_version: IfVersion = UNSET


class TaskQuery(Body, kw_only=True):
    decision_request_id: Annotated[
        Name | None, _help("The id of the decision to show. Default: the latest.", flag="decision")
    ] = None
    wait: Annotated[Wait, _help("Seconds to wait for the answer.")] = 0


class Heartbeat(Body, kw_only=True):
    lease_minutes: Annotated[
        LeaseMinutes | None, _help("End the claim after this many minutes without a heartbeat.")
    ] = None


class Claim(Heartbeat, kw_only=True):
    assignee_id: Annotated[
        User | None,
        _help(
            "The assignee's id or e-mail. Default: you.", flag="assignee", argument="assigneeEmail"
        ),
    ] = None
    idempotency_key: Annotated[
        Name | None, _help("Repeating a claim with the same key returns the same task.")
    ] = None


class Question(Body, kw_only=True):
    question: Annotated[Prose, _help("What you need a person to decide.")]
    options: Annotated[Options | None, _help("The answers to offer.", flag="option")] = None
    agent_id: Annotated[
        User | None,
        _help("For managers: the id or e-mail of the agent to ask on behalf of.", flag="agent"),
    ] = None


class Answer(Body, kw_only=True):
    answer: Annotated[Prose, _help("Your answer to the open question.")]
    decision_request_id: Annotated[
        Name | None, _help("Answer only if the open decision has this id.", flag="decision")
    ] = None


class Status(Body, kw_only=True):
    name: Name
    category: Category | None = None
    sort_order: float | None = None
    is_completed: bool = False
    is_approval_ready: bool = False
    renamed_from: Name | None = None


Statuses = Annotated[list[Status | Name], Meta(min_length=1, max_length=50)]


class NewProject(Body, kw_only=True):
    id: Annotated[
        str,
        Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"),
        _help("The project's id. With `api`, task keys start at API-1."),
    ]
    name: Annotated[Name | None, _help("The name to show. Default: the id.")] = None
    statuses: Annotated[
        Statuses | None,
        _help("The project's statuses in order, replacing the defaults.", flag="status"),
    ] = None


class Workflow(Body, kw_only=True):
    statuses: Statuses


class EventQuery(Body, kw_only=True):
    after: Annotated[int, Meta(ge=0, le=2**62)] = 0
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


B = TypeVar("B", bound=Body)


def field_metadata(field: FieldInfo) -> dict[str, str]:
    """Return a field's ``description``, and its ``flag`` and ``argument`` names if it has them."""
    meta = getattr(field.type, "__metadata__", [Meta()])[-1]
    return {"description": meta.description or "", **(meta.extra or {})}


def parse_body(content: bytes) -> Any:
    try:
        return msgspec.json.decode(content.decode("utf-8-sig").strip() or "{}")
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise bad_input("body", "is not JSON in UTF-8") from None


def validate_body(body: object, shape: type[B], *, is_text: bool = False) -> B:
    """Convert decoded JSON to ``shape``. Set ``is_text`` if numbers are text, as in a query."""
    try:
        return msgspec.convert(_clean_strings(body, "body"), shape, strict=not is_text)
    except msgspec.ValidationError as error:
        raise _field_error(str(error)) from None


def _clean_strings(value: object, field: str, depth: int = 0) -> object:
    """Normalise every string in a JSON value. Refuses NULs, invalid Unicode and deep nesting."""
    if isinstance(value, str):
        if "\0" in value or encodable(value) != value:
            raise bad_input(field, "contains a NUL character or invalid Unicode")
        return normalise_id(value)
    if depth > _MAX_DEPTH:
        raise bad_input(field, "is nested too deeply")
    if isinstance(value, dict):
        return {key: _clean_strings(item, key[:40], depth + 1) for key, item in value.items()}
    return (
        [_clean_strings(item, field, depth + 1) for item in value]
        if isinstance(value, list)
        else value
    )


def _field_error(message: str) -> BoardError:
    """Turn a msgspec validation message into a 400 error that names the field."""
    if key := re.match(r"Object (missing required|contains unknown) field `(.*?)`", message, re.S):
        return bad_input(
            key[2][:40], "is missing" if "missing" in key[1] else "is not a field of this call"
        )
    problem, _, path = message.partition(" - at `$.")
    wording = "is empty" if problem.endswith("length >= 1") else f"is invalid: {problem[:200]}"
    error = bad_input(path.rstrip("`") or "body", wording)
    error.details["field"] = re.split(r"[.\[`]", path)[0] or "body"
    return error
