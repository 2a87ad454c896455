"""Each tool: its arguments, and the call that it makes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from anyio.to_thread import run_sync
from msgspec import Meta

from pipelines.board import bodies, calls
from pipelines.board.bodies import Body, LeaseMinutes, Name, User
from pipelines.board.callers import Caller
from pipelines.board.errors import BoardError, bad_input
from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.flow.vocabulary import QUEUE_NAMES
from pipelines.operations.boards import open_board, open_queues
from pipelines.report.build import read_report
from pipelines.report.explain import explain_run
from pipelines.report.scope import FILTERS, Selection
from pipelines.report.wording import unknown_filter_notices
from pipelines.warehouse.snapshots import open_snapshot

TaskName = Annotated[Name, Meta(description="The task's id, or its key.")]
Day = Annotated[Name, Meta(description="YYYY-MM-DD.")]
LONGEST_WAIT_SECONDS = 45  # MCP's TypeScript client gives up on a call after 60.
# A longer wait is shortened, not refused.
Wait = Annotated[
    float,
    Meta(
        ge=0,
        description="Seconds to wait for the answer.",
        extra_json_schema={"maximum": LONGEST_WAIT_SECONDS},
    ),
]
_PATH = {"projectId": "project", "taskId": "task"}


@dataclass(frozen=True)
class Context:
    settings: Settings
    caller: Caller
    now: Callable[[], datetime]


@dataclass(frozen=True)
class Tool:
    description: str
    arguments: type[Body]
    run: Callable[[Context, Any], Awaitable[object]]
    is_read_only: bool = False


class ListTasks(Body, kw_only=True):
    project_id: Name | None = None
    ready: bool = False
    review: bool = False
    blocked: bool = False
    awaiting_decision: bool = msgspec.field(default=False, name="awaiting_decision")
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50
    page: Annotated[int, Meta(ge=1, le=10**6)] = 1


class GetTask(bodies.TaskQuery, kw_only=True):
    wait: Wait = 0
    task_id: TaskName
    project_id: Name | None = None


class CreateTask(bodies.NewTask, kw_only=True):
    project_id: Name


class UpdateTask(bodies.TaskChange, kw_only=True):
    task_id: TaskName
    project_id: Name | None = None


class ClaimNext(Body, kw_only=True):
    project_id: Name
    assignee_email: Annotated[User, Meta(description="By default you.")] | None = None
    lease_minutes: LeaseMinutes | None = None
    idempotency_key: bodies.IdempotencyKey | None = None


class Heartbeat(bodies.Heartbeat, kw_only=True):
    task_id: TaskName
    project_id: Name | None = None


class Ask(bodies.Question, kw_only=True):
    task_id: TaskName
    project_id: Name | None = None


class GetReport(Body, kw_only=True):
    from_day: Day | None = msgspec.field(default=None, name="from")
    to_day: Day | None = msgspec.field(default=None, name="to")
    agent: Name | None = None
    repository: Name | None = None
    requester: Name | None = None
    surface: Name | None = None
    labels: Annotated[tuple[Name, ...], Meta(max_length=20, description="Each name=value.")] = ()
    time_zone: Name | None = None
    by: Annotated[Name, Meta(description="A label or field to break runs down by.")] | None = None
    interval: Literal["day", "hour"] | None = None


class ExplainRun(Body, kw_only=True):
    run_id: Annotated[str, Meta(min_length=1, max_length=2000)]


def _split(arguments: Body) -> tuple[Json, dict[str, str]]:
    """A call's body, and what its path names."""
    body = msgspec.to_builtins(arguments)
    if "assigneeEmail" in body:
        body["assigneeId"] = body.pop("assigneeEmail")
    return body, {name: value for key, name in _PATH.items() if (value := body.pop(key, None))}


def _calling(call: calls.Call) -> Callable[[Context, Body], Awaitable[object]]:
    def run(context: Context, arguments: Body) -> object:
        body, names = _split(arguments)
        board = open_board(context.settings, context.now)
        try:
            return board.call(context.caller, call, body, **names)
        except BoardError as error:
            if call is calls.CLAIM_NEXT and error.details.get("field") == "assigneeId":
                raise bad_input("assigneeEmail", "names no user") from None
            raise

    return _in_a_thread(run)


def _in_a_thread(run: Callable[[Context, Any], object]) -> Callable[..., Awaitable[object]]:
    return lambda context, arguments: run_sync(run, context, arguments)


async def _get_task(context: Context, arguments: GetTask) -> object:
    body, names = _split(arguments)
    body["wait"] = min(arguments.wait, LONGEST_WAIT_SECONDS)
    board = await run_sync(open_board, context.settings, context.now)
    return await board.task_when_answered(context.caller, body, **names)


def _list_tasks(context: Context, asked: ListTasks) -> object:
    chosen = [queue for flag, queue in QUEUE_NAMES.items() if getattr(asked, flag)]
    if len(chosen) != 1:
        raise bad_input("ready", f"is wrong: give exactly one of {', '.join(QUEUE_NAMES)}, as true")
    with open_queues(context.settings.folder, context.caller, context.now) as queues:
        return queues.page(chosen[0], asked.project_id, asked.limit, (asked.page - 1) * asked.limit)


def _get_report(context: Context, asked: GetReport) -> object:
    context.caller.require_whole_board("read reports")
    report = read_report(context.settings, Selection(**msgspec.structs.asdict(asked)))
    if unknown := report["unknownFilters"]:  # A model would take the empty report for the answer.
        name = unknown[0]["name"]
        field = name if name in FILTERS else "labels"
        raise BoardError(400, "BAD_INPUT", " ".join(unknown_filter_notices(unknown)), field=field)
    return report


def _explain_run(context: Context, asked: ExplainRun) -> object:
    context.caller.require_whole_board("read runs")
    with open_snapshot(context.settings.folder) as snapshot:
        return explain_run(snapshot, asked.run_id)


RUN_TOOLS = {
    "get_report": Tool(
        "The report of agents' runs: outcomes, durations, cost and alerts. By default of the"
        " last seven days.",
        GetReport,
        _in_a_thread(_get_report),
        is_read_only=True,
    ),
    "explain_run": Tool(
        "One run's events, which of them counted and why, and its cost.",
        ExplainRun,
        _in_a_thread(_explain_run),
        is_read_only=True,
    ),
}
QUEUE_TOOLS = {
    "list_tasks": Tool(
        "One queue, in its order. Set exactly one of ready, review, blocked and awaiting_decision."
        " Without projectId it covers every project that you may see.",
        ListTasks,
        _in_a_thread(_list_tasks),
        is_read_only=True,
    )
}
BOARD_TOOLS = {
    "get_task": Tool(
        "A task, with its blockers and its latest decision, or the one with decisionRequestId."
        " With wait, it returns as soon as that is answered; call again while it is still open.",
        GetTask,
        _get_task,
        is_read_only=True,
    ),
    "create_task": Tool("Add a task to a project.", CreateTask, _calling(calls.CREATE_TASK)),
    "update_task": Tool(
        "Change a task of yours; null clears a field. Finish it by setting a review status, or a"
        " done status if it needs no review. Once in review, only a person or a merge completes"
        " it. A wrong status is answered with the project's own.",
        UpdateTask,
        _calling(calls.UPDATE_TASK),
    ),
    "claim_next_ready_task": Tool(
        "Take the project's first ready task, which nobody else then gets. The data is null when"
        " nothing is ready, or agents are at the project's limit: try again later.",
        ClaimNext,
        _calling(calls.CLAIM_NEXT),
    ),
    "heartbeat": Tool(
        "Renew your lease on a task. If it is refused, the task is no longer yours: stop work.",
        Heartbeat,
        _calling(calls.HEARTBEAT),
    ),
    "mark_awaiting_decision": Tool(
        "Ask a person a question about your task in progress. Then read the answer with get_task,"
        " giving this result's id as decisionRequestId.",
        Ask,
        _calling(calls.ASK),
    ),
}
