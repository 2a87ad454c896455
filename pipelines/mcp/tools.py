"""Each tool: its arguments, and the call that it makes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from anyio.to_thread import run_sync
from msgspec import Meta

from pipelines.answers.selection import unknown_filter_notice
from pipelines.board import calls
from pipelines.board.bodies import Body, Name, field_metadata
from pipelines.board.callers import Caller
from pipelines.board.errors import BoardError, bad_input
from pipelines.core.settings import Settings
from pipelines.flow.vocabulary import QUEUE_NAMES
from pipelines.operations.boards import open_board, open_queues
from pipelines.report.build import read_report
from pipelines.report.explain import explain_run
from pipelines.report.scope import FILTERS, Selection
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
_PATH_ARGUMENTS: dict[str | None, list[Any]] = {
    "project": [("project_id", Name)],
    "task": [("task_id", TaskName), ("project_id", Name | None, None)],
}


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


def _board_tool(call: calls.Call, offer: calls.Offer) -> Tool:
    """The tool's arguments are the call's fields, and the task or the project of its path."""
    body = call.body or Body
    arguments: list[Any] = [*_PATH_ARGUMENTS[call.subject]]
    renamed = {}  # The tool's name for a field, by the API's name.
    for field in msgspec.structs.fields(body):
        if name := field_metadata(field).get("argument"):
            renamed[field.encode_name] = name
            arguments.append(
                (field.name, field.type, msgspec.field(default=field.default, name=name))
            )
        if field.name == "wait":
            arguments.append((field.name, Wait, field.default))

    async def run(context: Context, asked: Body) -> object:
        given = msgspec.to_builtins(asked)
        names = {name: v for name in ("project", "task") if (v := given.pop(f"{name}Id", None))}
        given |= {key: given.pop(name) for key, name in renamed.items()}
        if "wait" in given:
            given["wait"] = min(given["wait"], LONGEST_WAIT_SECONDS)
        board = await run_sync(open_board, context.settings, context.now)
        try:
            return (await board.answer(context.caller, call, given, names))[0]
        except BoardError as error:
            if (key := error.details.get("field")) not in renamed:
                raise
            message = str(error).replace(f"`{key}`", f"`{renamed[key]}`")
            raise BoardError(error.status, error.code, message, field=renamed[key]) from None

    shape: Any = msgspec.defstruct(offer.name, arguments, bases=(body,), kw_only=True)
    return Tool(offer.description, shape, run, is_read_only=call.method == "GET")


def _in_a_thread(run: Callable[[Context, Any], object]) -> Callable[..., Awaitable[object]]:
    return lambda context, arguments: run_sync(run, context, arguments)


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
        notices = " ".join(map(unknown_filter_notice, unknown))
        raise BoardError(400, "BAD_INPUT", notices, field=field)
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
BOARD_TOOLS = {call.tool.name: _board_tool(call, call.tool) for call in calls.CALLS if call.tool}
