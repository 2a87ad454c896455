"""The MCP tools: their arguments, descriptions and handlers."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from anyio.to_thread import run_sync
from msgspec import Meta

from pipelines.answers.selection import unknown_filter_notice
from pipelines.answers.spending.questions import QUESTIONS, Question
from pipelines.board import calls
from pipelines.board.bodies import Body, Name, field_metadata
from pipelines.board.callers import Caller
from pipelines.board.errors import BoardError, bad_input
from pipelines.board.schema import users
from pipelines.core.run_values import MAX_LABELS
from pipelines.core.settings import Settings, load_settings
from pipelines.flow.vocabulary import QUEUE_NAMES
from pipelines.operations.boards import open_board, open_queues, open_tokens
from pipelines.report.build import read_report
from pipelines.report.engines import DUCKDB
from pipelines.report.explain import explain_run
from pipelines.report.own_spend import own_spend
from pipelines.report.scope import FILTERS, Selection
from pipelines.warehouse.snapshots import open_snapshot

TaskName = Annotated[Name, Meta(description="The task's id, or its key.")]
Day = Annotated[Name, Meta(description="YYYY-MM-DD.")]
MAX_WAIT_SECONDS = 45  # MCP's TypeScript client gives up on a call after 60.
# A longer wait is shortened, not refused.
Wait = Annotated[
    float,
    Meta(
        ge=0,
        description="Seconds to wait for the answer.",
        extra_json_schema={"maximum": MAX_WAIT_SECONDS},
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


class RangeAndFilters(Body, kw_only=True):
    from_day: Day | None = msgspec.field(default=None, name="from")
    to_day: Day | None = msgspec.field(default=None, name="to")
    month: Annotated[Name, Meta(description="YYYY-MM, in place of from and to.")] | None = None
    agent: Name | None = None
    repository: Name | None = None
    requester: Name | None = None
    surface: Name | None = None
    labels: Annotated[
        tuple[Name, ...], Meta(max_length=MAX_LABELS, description="Each as name=value.")
    ] = ()
    time_zone: Name | None = None


class GetReport(RangeAndFilters, kw_only=True):
    by: Annotated[Name, Meta(description="A label or field to break runs down by.")] | None = None
    interval: Literal["day", "hour"] | None = None


class ExplainRun(Body, kw_only=True):
    run_id: Annotated[str, Meta(min_length=1, max_length=2000)]


class GetMySpend(Body, kw_only=True):
    period: Literal["today", "month"] = "today"
    session_id: Annotated[Name, Meta(description="One session, in place of a period.")] | None = (
        None
    )


def _board_tool(call: calls.Call, offer: calls.CallExposure) -> Tool:
    """Turn a board API call into a tool. Its arguments are the call's body and path fields."""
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

    async def run(context: Context, request: Body) -> object:
        fields = msgspec.to_builtins(request)
        names = {name: v for name in ("project", "task") if (v := fields.pop(f"{name}Id", None))}
        fields |= {key: fields.pop(name) for key, name in renamed.items()}
        if "wait" in fields:
            fields["wait"] = min(fields["wait"], MAX_WAIT_SECONDS)
        board = await run_sync(open_board, context.settings, context.now)
        try:
            return (await board.answer(context.caller, call, fields, names))[0]
        except BoardError as error:
            if (key := error.details.get("field")) not in renamed:
                raise
            message = str(error).replace(f"`{key}`", f"`{renamed[key]}`")
            raise BoardError(error.status, error.code, message, field=renamed[key]) from None

    shape: Any = msgspec.defstruct(offer.name, arguments, bases=(body,), kw_only=True)
    return Tool(offer.description, shape, run, is_read_only=call.method == "GET")


def _make_async(run: Callable[[Context, Any], object]) -> Callable[..., Awaitable[object]]:
    return lambda context, arguments: run_sync(run, context, arguments)


def _list_tasks(context: Context, request: ListTasks) -> object:
    chosen = [queue for flag, queue in QUEUE_NAMES.items() if getattr(request, flag)]
    if len(chosen) != 1:
        raise bad_input("ready", f"is wrong: give exactly one of {', '.join(QUEUE_NAMES)}, as true")
    with open_queues(context.settings.folder, context.caller, context.now) as queues:
        return queues.page(
            chosen[0], request.project_id, request.limit, (request.page - 1) * request.limit
        )


def _get_report(context: Context, request: GetReport) -> object:
    context.caller.require_whole_board("read reports")
    report = read_report(context.settings, Selection(**msgspec.structs.asdict(request)))
    if unknown := report["unknownFilters"]:  # A model would take the empty report for the answer.
        name = unknown[0]["name"]
        field = name if name in FILTERS else "labels"
        notices = " ".join(map(unknown_filter_notice, unknown))
        raise BoardError(400, "BAD_INPUT", notices, field=field)
    return report


def _spend_tool(question: Question) -> Tool:
    def run(context: Context, request: RangeAndFilters) -> object:
        context.caller.require_whole_board("read reports")
        return question.read(context.settings, Selection(**msgspec.structs.asdict(request)), DUCKDB)

    description = f"{question.description} The default range is the last seven days."
    return Tool(description, RangeAndFilters, _make_async(run), is_read_only=True)


def _explain_run(context: Context, request: ExplainRun) -> object:
    context.caller.require_whole_board("read runs")
    with open_snapshot(context.settings.folder) as snapshot:
        return explain_run(snapshot, request.run_id)


def _get_my_spend(context: Context, request: GetMySpend) -> object:
    caller = context.caller
    if not caller.own_requester:
        caller.require_whole_board("read spend")
    settings = load_settings(context.settings.folder.root)  # A sender's own copy has no budgets.
    user_id = caller.sender
    if caller.user_id and not user_id:  # The store's `email` is the id that the token was made for.
        with open_tokens(settings).reading(caller) as session:
            user = session.find(users, id=caller.user_id)
        user_id = user["email"] if user else caller.user_id
    return own_spend(settings, user_id, request.period, request.session_id, context.now())


OWN_TOOLS = {
    "get_my_spend": Tool(
        "Get your own spend today, this month or in one session, and the dollars left this month in"
        " your tightest budgets. It covers finished runs, up to the last refresh.",
        GetMySpend,
        _make_async(_get_my_spend),
        is_read_only=True,
    )
}
RUN_TOOLS = {
    "get_report": Tool(
        "Get the report of agents' runs: outcomes, durations, cost and alerts. The default range"
        " is the last seven days.",
        GetReport,
        _make_async(_get_report),
        is_read_only=True,
    ),
    "explain_run": Tool(
        "Get one run's events, which event counted and why, and its cost.",
        ExplainRun,
        _make_async(_explain_run),
        is_read_only=True,
    ),
    **{question.tool: _spend_tool(question) for question in QUESTIONS},
}
QUEUE_TOOLS = {
    "list_tasks": Tool(
        "List one queue's tasks in order. Set exactly one of ready, review, blocked and"
        " awaiting_decision. Without projectId it covers every project that you may see.",
        ListTasks,
        _make_async(_list_tasks),
        is_read_only=True,
    )
}
BOARD_TOOLS = {call.tool.name: _board_tool(call, call.tool) for call in calls.CALLS if call.tool}
