"""What every request passes before its route."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from pipelines.core.errors import CloseoutError
from pipelines.web.access import SECURITY_HEADERS, Access
from pipelines.web.dashboard import dashboard_of
from pipelines.web.errors import explain_error
from pipelines.web.request_body import form_of

# These ask for a credential of their own, or for none.
_OPEN = ("/healthz/", "/v1/", "/sign-in/", "/sign-out/", "/api/webhooks/github/")
# All that a token for chosen projects may reach. Each of these narrows its answer to them.
_OF_THE_BOARD = (
    *("/flow/", "/tasks/", "/mcp/", "/openapi.json/"),
    *("/api/flow/", "/api/tasks/", "/api/projects/", "/api/events/"),
)


async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    if error := await run_in_threadpool(_refusal, request):
        if request.method == "POST" and dashboard_of(request).path.startswith("/tasks/"):
            with suppress(CloseoutError):  # For the sign-in page, which keeps a typed answer.
                request.state.form = await form_of(request)
        response = await run_in_threadpool(explain_error, request, error)
    else:
        response = await proceed(request)
    response.headers.update(SECURITY_HEADERS)
    return response


def _refusal(request: Request) -> CloseoutError | None:
    access: Access = request.app.state.access
    site = dashboard_of(request)
    path = f"{site.path.rstrip('/')}/"
    try:
        if not path.startswith("/v1/"):
            access.refuse_if_cross_site(request)
        if path.startswith(_OPEN):
            return None
        request.state.board = board = site.board() if site.folder.has_board else None
        request.state.caller = caller = access.caller(request, board)
        if path != "/" and not path.startswith(_OF_THE_BOARD):
            caller.require_whole_board("read runs, cost or reports")
    except CloseoutError as error:
        return error
    return None
