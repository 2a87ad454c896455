"""The board's API, with a route for each call, and the MCP route."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from pipelines.board import calls
from pipelines.board.board import Board
from pipelines.board.bodies import parse_body
from pipelines.board.errors import bad_input, not_found
from pipelines.board.store import NO_BOARD
from pipelines.core.json import Json
from pipelines.web.access import caller_of
from pipelines.web.dashboard import dashboard_of
from pipelines.web.openapi import described_call
from pipelines.web.request_body import read_body

router = APIRouter()


def board_of(request: Request) -> Board:
    board: Board | None = request.state.board
    if board is None:
        raise not_found(NO_BOARD)
    return board


def _endpoint(call: calls.Call) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        board, caller, names = board_of(request), caller_of(request), request.path_params
        caller.require(call.role, call.what)
        body = _query(request) if call.method == "GET" else await _body(request, call)
        data, is_new = await board.answer(caller, call, body, names)
        answer = {"data": data}
        if call is calls.LIST_EVENTS:
            answer["next"] = (
                data[-1]["id"] if data else int(float(request.query_params.get("after", 0)))
            )
        return JSONResponse(answer, 201 if is_new else 200)

    return endpoint


def _query(request: Request) -> Json:
    for name in request.query_params:
        if len(request.query_params.getlist(name)) > 1:
            raise bad_input(name[:40], "is given more than once")
    return dict(request.query_params)


async def _body(request: Request, call: calls.Call) -> object:
    for name in request.query_params:
        raise bad_input(name[:40], "is no parameter here; send it in the body")
    body = parse_body(await read_body(request))
    if call is calls.SET_STATUSES and isinstance(body, list):
        return {"statuses": body}
    key = request.headers.get("idempotency-key")
    if call is calls.CLAIM_NEXT and key is not None and isinstance(body, dict):
        return body | {"idempotencyKey": key}
    return body


# The longer paths go first, since a project's id can hold a slash.
for _call in sorted(calls.CALLS, key=lambda call: -call.path.count("/")):
    router.add_api_route(
        _call.path, _endpoint(_call), methods=[_call.method], **described_call(_call)
    )


class _Mcp(Response):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from pipelines.mcp.server import serve_request  # The SDK takes a second to import.
        from pipelines.mcp.tools import Context

        dashboard = dashboard_of(Request(scope))
        await serve_request(
            Context(dashboard.settings, dashboard.viewer, dashboard.now), scope, receive, send
        )


@router.post("/mcp")
async def mcp() -> Response:
    """Serves the Model Context Protocol over streamable HTTP, as the token's user."""
    return _Mcp()
