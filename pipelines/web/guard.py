"""The middleware that checks each request's access and adds the security headers."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from pipelines.board.callers import SENDER, Caller
from pipelines.board.errors import forbidden
from pipelines.core.errors import CloseoutError
from pipelines.web.access import SECURITY_HEADERS, SHARED_TOKEN_READS_NOTHING, Access
from pipelines.web.dashboard import dashboard_of, is_own_view
from pipelines.web.errors import explain_error
from pipelines.web.request_body import FORM_PATHS, read_form

# These paths check their own credential, or need none.
_OPEN_PATHS = ("/healthz/", "/v1/", "/sign-in/", "/sign-out/", "/api/webhooks/github/")
# The only paths open to a project-scoped token. Each answers for the token's projects alone.
_BOARD_PATHS = (
    *("/flow/", "/board/", "/tasks/", "/waiting/", "/mcp/", "/openapi.json/"),
    *("/api/flow/", "/api/tasks/", "/api/projects/", "/api/events/"),
)


async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    if error := await run_in_threadpool(_check_access, request):
        if request.method == "POST" and dashboard_of(request).path.startswith(FORM_PATHS):
            with suppress(CloseoutError):  # For the sign-in page, which keeps what was typed.
                request.state.form = await read_form(request)
        response = await run_in_threadpool(explain_error, request, error)
    else:
        response = await proceed(request)
    response.headers.update(SECURITY_HEADERS)
    return response


def _check_access(request: Request) -> CloseoutError | None:
    """Store the board and the caller on the request. Return the error if access is denied."""
    access: Access = request.app.state.access
    dashboard = dashboard_of(request)
    path = f"{dashboard.path.rstrip('/')}/"
    try:
        if not path.startswith("/v1/"):
            access.refuse_if_cross_site(request)
        if path.startswith(_OPEN_PATHS):
            return None
        request.state.board = board = dashboard.board() if dashboard.folder.has_board else None
        tokens = board or (dashboard.tokens() if dashboard.folder.has_tokens else None)
        request.state.caller = caller = access.caller(request, tokens)
        if caller.role == SENDER:
            _check_sender(caller, path)
        elif path != "/" and not path.startswith(_BOARD_PATHS):
            caller.require_whole_board("read runs, cost or reports")
    except CloseoutError as error:
        return error
    return None


def _check_sender(caller: Caller, path: str) -> None:
    if not caller.own_requester:
        raise forbidden(SHARED_TOKEN_READS_NOTHING)
    if path != "/" and not is_own_view(path):
        raise forbidden("A sender's token can read only its own runs and spend.")
