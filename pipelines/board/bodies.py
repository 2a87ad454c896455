"""What a call may send, with its limits. Every way in is checked by these.

Each field is also an argument of the call's command and of its MCP tool.
"""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import FieldInfo

from pipelines.board.errors import BoardError, bad_input
from pipelines.core.text import encodable, tidy_id
from pipelines.flow.vocabulary import PRIORITIES

MAX_BODY_BYTES = 128 * 1024
LONGEST_WAIT_SECONDS = 60
MAX_TEXT_LENGTH = 4000
_DEEPEST = 4

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Title = Annotated[str, Meta(min_length=1, max_length=500)]
Prose = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT_LENGTH)]
Link = Annotated[str, Meta(min_length=1, max_length=2000)]
User = Annotated[str, Meta(min_length=1, max_length=320)]
Options = Annotated[list[Title], Meta(max_length=20)]
Wait = Annotated[float, Meta(ge=0, le=LONGEST_WAIT_SECONDS)]
LeaseMinutes = Annotated[float, Meta(gt=0, le=7 * 24 * 60)]
Category = Literal["todo", "in_progress", "blocked", "done", "cancelled"]


def _about(description: str, **names: str) -> Meta:
    """A field's help. ``flag`` renames it in a command, and ``argument`` in an MCP tool."""
    return Meta(description=description, extra=names)


class Body(msgspec.Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    pass


class TaskFields(Body, kw_only=True):
    status: Annotated[Name | UnsetType, _about("One of the project's statuses.")] = UNSET
    priority: Annotated[Name | UnsetType | None, _about(f"One of {', '.join(PRIORITIES)}.")] = UNSET
    assignee_id: Annotated[
        User | UnsetType | None, _about("A user's id or e-mail.", flag="assignee")
    ] = UNSET
    epic_id: Annotated[Name | UnsetType | None, _about("The epic's id.", flag="epic")] = UNSET
    due_at: Annotated[
        Name | UnsetType | None,
        _about("ISO 8601, UTC without a zone. A day means its end.", flag="due"),
    ] = UNSET
    pr_link: Annotated[Link | UnsetType | None, _about("The open pull request's URL.")] = UNSET


class NewTask(TaskFields, kw_only=True):
    title: Title


class TaskChange(TaskFields, kw_only=True):
    title: Title | UnsetType = UNSET


class TaskQuery(Body, kw_only=True):
    decision_request_id: Annotated[
        Name | None, _about("A decision's id. By default the latest.", flag="decision")
    ] = None
    wait: Annotated[Wait, _about("Seconds to wait for the answer.")] = 0


class Heartbeat(Body, kw_only=True):
    lease_minutes: Annotated[
        LeaseMinutes | None, _about("Without a heartbeat for so long, the claim ends.")
    ] = None


class Claim(Heartbeat, kw_only=True):
    assignee_id: Annotated[
        User | None,
        _about("A user's id or e-mail. By default you.", flag="assignee", argument="assigneeEmail"),
    ] = None
    idempotency_key: Annotated[Name | None, _about("A repeat with it gives the same task.")] = None


class Question(Body, kw_only=True):
    question: Prose
    options: Annotated[Options | None, _about("The answers to offer.", flag="option")] = None
    agent_id: Annotated[
        User | None, _about("The id or e-mail of the agent that a manager asks for.", flag="agent")
    ] = None


class Answer(Body, kw_only=True):
    answer: Prose
    decision_request_id: Annotated[
        Name | None, _about("Answer only if the open decision has this id.", flag="decision")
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
        str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"), _about("Such as api, for API-1.")
    ]
    name: Name | None = None
    statuses: Annotated[
        Statuses | None, _about("In order, in place of the usual ones.", flag="status")
    ] = None


class Workflow(Body, kw_only=True):
    statuses: Statuses


class EventQuery(Body, kw_only=True):
    after: Annotated[int, Meta(ge=0, le=2**62)] = 0
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


B = TypeVar("B", bound=Body)


def field_metadata(field: FieldInfo) -> dict[str, str]:
    """What ``_about`` says of a field: its ``description``, and any other names that it has."""
    meta = getattr(field.type, "__metadata__", [Meta()])[-1]
    return {"description": meta.description or "", **(meta.extra or {})}


def parse_body(content: bytes) -> Any:
    try:
        return msgspec.json.decode(content.decode("utf-8-sig").strip() or "{}")
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise bad_input("body", "is not JSON in UTF-8") from None


def validate_body(given: object, shape: type[B], *, is_text: bool = False) -> B:
    """``is_text`` is for a query string, whose numbers are text too."""
    try:
        return msgspec.convert(_tidied(given, "body"), shape, strict=not is_text)
    except msgspec.ValidationError as error:
        raise _named(str(error)) from None


def _tidied(value: object, field: str, depth: int = 0) -> object:
    if isinstance(value, str):
        if "\0" in value or encodable(value) != value:
            raise bad_input(field, "holds a NUL, or is not Unicode")
        return tidy_id(value)
    if depth > _DEEPEST:
        raise bad_input(field, "is nested too deeply")
    if isinstance(value, dict):
        return {key: _tidied(one, key[:40], depth + 1) for key, one in value.items()}
    return [_tidied(one, field, depth + 1) for one in value] if isinstance(value, list) else value


def _named(message: str) -> BoardError:
    if key := re.match(r"Object (missing required|contains unknown) field `(.*?)`", message, re.S):
        return bad_input(key[2][:40], "is missing" if "missing" in key[1] else "is no field here")
    problem, _, path = message.partition(" - at `$.")
    wording = "is empty" if problem.endswith("length >= 1") else f"is wrong: {problem[:200]}"
    error = bad_input(path.rstrip("`") or "body", wording)
    error.details["field"] = re.split(r"[.\[`]", path)[0] or "body"
    return error
