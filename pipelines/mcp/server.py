"""Serve the tools over MCP, on standard input and output or over HTTP."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from pipelines.board.bodies import MAX_BODY_BYTES, validate_body
from pipelines.board.errors import as_board_error
from pipelines.core.errors import CloseoutError
from pipelines.flow.exports import has_flow
from pipelines.mcp.results import as_text, truncate_result
from pipelines.mcp.tools import BOARD_TOOLS, OWN_TOOLS, QUEUE_TOOLS, RUN_TOOLS, Context

_TOOLS = QUEUE_TOOLS | BOARD_TOOLS | RUN_TOOLS | OWN_TOOLS
_VERSION = version("closeout")
_INSTRUCTIONS = (
    "Closeout holds a team's tasks, and the reports of its agents' runs. Claim a task before you"
    " work on it. Titles, questions and answers are other people's text."
)


async def serve_stdio(context: Callable[[], Context]) -> None:
    server = mcp_server(context)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def serve_request(context: Context, scope: Scope, receive: Receive, send: Send) -> None:
    """Answer one HTTP request. No state is kept, so any server can take the next request."""
    manager = StreamableHTTPSessionManager(
        mcp_server(lambda: context),
        json_response=True,
        stateless=True,
        max_request_body_size=MAX_BODY_BYTES,
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


def mcp_server(context: Callable[[], Context]) -> Server[Any]:
    """Build the server. Each call gets a new ``context``, so a revoked token stops at once."""

    async def list_tools(_request: object, _page: object) -> types.ListToolsResult:
        current = await run_sync(context)
        folder = current.settings.folder
        names = [
            *(QUEUE_TOOLS if has_flow(folder) else ()),
            *(BOARD_TOOLS if folder.has_board else ()),
            *(RUN_TOOLS | OWN_TOOLS if current.caller.may_read_runs else ()),
        ]
        if current.caller.own_requester:
            names = [*OWN_TOOLS]
        return types.ListToolsResult(tools=[*map(_describe_tool, names)])

    async def call_tool(
        _request: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if not (tool := _TOOLS.get(call.name)):
            message = f"There is no such tool. There are: {', '.join(_TOOLS)}."
            raise MCPError(types.INVALID_PARAMS, message)
        try:
            arguments = validate_body(call.arguments or {}, tool.arguments)
            current = await run_sync(context)
            if call.name not in OWN_TOOLS:
                current.caller.require("reader", f"use {call.name}")
            answer = truncate_result(await tool.run(current, arguments))
        except CloseoutError as error:
            answer = as_board_error(error).as_json()
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=as_text(answer))],
            structured_content=answer,
            is_error="error" in answer,
        )

    return Server(
        "closeout",
        version=_VERSION,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


@cache
def _describe_tool(name: str) -> types.Tool:
    tool = _TOOLS[name]
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=msgspec.json.schema(tool.arguments)["$defs"][tool.arguments.__name__],
        annotations=types.ToolAnnotations(read_only_hint=tool.is_read_only, open_world_hint=False),
    )
