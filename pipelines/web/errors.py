"""Turns an error into a response: a page for people, or JSON for programs."""

from fastapi import Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.exceptions import HTTPException

from pipelines.answers.links import Links
from pipelines.answers.task_forms import unsent_cards
from pipelines.answers.widgets import Card, Page
from pipelines.board.errors import BoardError, as_board_error
from pipelines.core.errors import BadParameterError, CloseoutError
from pipelines.warehouse.snapshots import NothingPublishedError
from pipelines.web.access import NotAdmittedError
from pipelines.web.dashboard import dashboard_of
from pipelines.web.sign_in_form import sign_in_page

_TITLES = {
    400: "That cannot be shown",
    403: "Not allowed",
    404: "Not found",
    409: "That was not done",
    503: "Not available",
}
_CODES = {404: "NOT_FOUND", 405: "METHOD_NOT_ALLOWED"}
_GETTING_STARTED = (
    "Load your agents' files with `closeout refresh PATH`, or put them in the inbox first.",
    "To look around with synthetic data, run `closeout demo`. Then reload this page.",
)


def explain_error(request: Request, error: Exception) -> Response:
    response = _error_response(request, error)
    if response.status_code == 401:
        # A browser answers Basic with a dialog, which would cover the sign-in page.
        is_basic = request.app.state.access.token and isinstance(error, NotAdmittedError)
        basic = 'Basic realm="Closeout", charset="UTF-8"'
        response.headers["WWW-Authenticate"] = basic if is_basic else 'Bearer realm="Closeout"'
    return response


def _error_response(request: Request, error: Exception) -> Response:
    dashboard = dashboard_of(request)
    path = dashboard.path
    if isinstance(error, HTTPException):
        refusal = BoardError(
            error.status_code, _CODES.get(error.status_code, "ERROR"), error.detail
        )
    else:
        refusal = as_board_error(
            error if isinstance(error, CloseoutError) else CloseoutError(error)
        )
    if isinstance(error, NotAdmittedError) and not dashboard.folder.has_tokens:
        return PlainTextResponse(str(error), error.status)
    is_file = path.endswith((".json", ".csv")) and not path.startswith(
        ("/runs/", "/tasks/", "/board/")
    )
    if is_file or path in ("/metrics/prometheus", "/mcp") or path.startswith(("/api/", "/v1/")):
        named = {"parameter": error.parameter} if isinstance(error, BadParameterError) else {}
        return JSONResponse(refusal.as_json() | named, refusal.status)
    if refusal.status == 401:
        return sign_in_page(request, dashboard.address, status=401)
    if not hasattr(request.state, "caller"):  # The request was not authenticated.
        return PlainTextResponse(str(refusal), refusal.status)
    status, title = refusal.status, _TITLES.get(refusal.status, "Error")
    card = Card.of_notes("", str(refusal))
    if isinstance(error, NothingPublishedError):
        status, title, card = 200, "Nothing is published yet", Card.of_notes("", *_GETTING_STARTED)
    cards = [card, *unsent_cards(getattr(request.state, "form", {}))]
    page = Page("empty", title, cards=cards)
    return dashboard.show(page, Links(dashboard.root_path), status=status)
