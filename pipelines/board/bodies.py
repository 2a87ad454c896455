"""What a call may send, with its limits. Every way in is checked by these."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType

from pipelines.board.errors import BoardError, bad_input
from pipelines.core.text import encodable, tidy_id
from pipelines.flow.vocabulary import PRIORITIES, PRIORITY_BY_WORD

MOST_BODY_BYTES = 128 * 1024
LONGEST_WAIT_SECONDS = 60
LONGEST_PROSE = 4000
_DEEPEST = 4

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Title = Annotated[str, Meta(min_length=1, max_length=500)]
Prose = Annotated[str, Meta(min_length=1, max_length=LONGEST_PROSE)]
Link = Annotated[str, Meta(min_length=1, max_length=2000, description="The open pull request.")]
User = Annotated[str, Meta(min_length=1, max_length=320, description="A user's id or e-mail.")]
Priority = Annotated[Name, Meta(description=f"One of {', '.join(PRIORITIES)}.")]
Time = Annotated[Name, Meta(description="ISO 8601, UTC without a zone. A day means its end.")]
Options = Annotated[list[Title], Meta(max_length=20)]
Wait = Annotated[
    float, Meta(ge=0, le=LONGEST_WAIT_SECONDS, description="Seconds to wait for the answer.")
]
LeaseMinutes = Annotated[
    float,
    Meta(gt=0, le=7 * 24 * 60, description="Without a heartbeat for so long, the claim ends."),
]
IdempotencyKey = Annotated[Name, Meta(description="A repeat with it gives the same task.")]
Category = Literal["todo", "in_progress", "blocked", "done", "cancelled"]


class Body(msgspec.Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    pass


class TaskFields(Body, kw_only=True):
    status: Name | UnsetType = UNSET
    priority: Priority | UnsetType | None = UNSET
    assignee_id: User | UnsetType | None = UNSET
    epic_id: Name | UnsetType | None = UNSET
    due_at: Time | UnsetType | None = UNSET
    pr_link: Link | UnsetType | None = UNSET


class NewTask(TaskFields, kw_only=True):
    title: Title


class TaskChange(TaskFields, kw_only=True):
    title: Title | UnsetType = UNSET


class TaskQuery(Body, kw_only=True):
    decision_request_id: Name | None = None
    wait: Wait = 0


class Heartbeat(Body, kw_only=True):
    lease_minutes: LeaseMinutes | None = None


class Claim(Heartbeat, kw_only=True):
    assignee_id: User | None = None
    idempotency_key: IdempotencyKey | None = None


class Question(Body, kw_only=True):
    question: Prose
    options: Options | None = None
    agent_id: User | None = None


class Answer(Body, kw_only=True):
    answer: Prose
    decision_request_id: Name | None = None


class Status(Body, kw_only=True):
    name: Name
    category: Category | None = None
    sort_order: float | None = None
    is_completed: bool = False
    is_approval_ready: bool = False
    renamed_from: Name | None = None


Statuses = Annotated[list[Status | Name], Meta(min_length=1, max_length=50)]


class NewProject(Body, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
    name: Name | None = None
    statuses: Statuses | None = None


class Workflow(Body, kw_only=True):
    statuses: Statuses


class EventQuery(Body, kw_only=True):
    after: Annotated[int, Meta(ge=0, le=2**62)] = 0
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


B = TypeVar("B", bound=Body)


def parsed(content: bytes) -> Any:
    try:
        return msgspec.json.decode(content.decode("utf-8-sig").strip() or "{}")
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise bad_input("body", "is not JSON in UTF-8") from None


def checked(given: object, shape: type[B], *, is_text: bool = False) -> B:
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


def given_fields(body: Body) -> Iterator[tuple[str, Any]]:
    return ((name, v) for name, v in msgspec.structs.asdict(body).items() if v is not UNSET)


def priority_of(word: str) -> str:
    if word.lower() not in PRIORITY_BY_WORD:
        raise bad_input("priority", f"is none of {', '.join(PRIORITIES)}")
    return PRIORITY_BY_WORD[word.lower()]


def due_time(text: str) -> datetime:
    problem = bad_input("dueAt", "is not a time like 2026-10-09T14:30:00Z, from 1900 to 2999")
    try:
        is_day = len(text) <= len("2026-10-09")
        at = (
            datetime.combine(date.fromisoformat(text), time.max)
            if is_day
            else datetime.fromisoformat(text.upper())
        )
    except ValueError:
        raise problem from None
    if not 1900 <= at.year <= 2999:
        raise problem
    return at.astimezone(UTC).replace(tzinfo=None) if at.tzinfo else at
