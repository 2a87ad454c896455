"""Signing a browser in with a board token or the dashboard's token, and out again."""

from typing import Annotated
from urllib.parse import parse_qsl, unquote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from pipelines.answers.task import FormResult
from pipelines.board import tokens
from pipelines.board.callers import DASHBOARD
from pipelines.board.errors import BoardError
from pipelines.web.access import COOKIE, Access
from pipelines.web.dashboard import dashboard_of
from pipelines.web.flow_routes import VIEW
from pipelines.web.parameters import Parameters
from pipelines.web.request_body import form_of
from pipelines.web.sign_in_form import own_address, sign_in_page
from pipelines.web.task_routes import task_response

KEPT_SECONDS = 30 * 24 * 3600

router = APIRouter(include_in_schema=False)


@router.get("/sign-in")
def ask_for_a_token(request: Request) -> HTMLResponse:
    dashboard_of(request).board()
    return sign_in_page(request, request.query_params.get("next", ""))


@router.post("/sign-in")
def sign_in(request: Request, form: Annotated[dict[str, str], Depends(form_of)]) -> Response:
    site = dashboard_of(request)
    access: Access = request.app.state.access
    board, then, token = site.board(), own_address(form.get("next", "")), form.get("token", "")
    request.state.form = form
    if access.is_token(token.strip().encode()):
        caller, secret, kept_seconds = DASHBOARD, str(access.dashboard_cookie), None
    else:
        try:
            caller = board.caller(token)
        except BoardError as error:
            return sign_in_page(request, then, str(error), error.status)
        with board.writing(caller) as session:
            secret, kept_seconds = tokens.sign_in(session), KEPT_SECONDS
    response: Response = RedirectResponse(site.root_path + then, 303)
    path, _, query = then.partition("?")
    if form.get("answer") and path.startswith("/tasks/"):
        # The page is sent at once, because a redirect would put the answer into an address.
        request.state.board, request.state.caller = board, caller
        view = Parameters(parse_qsl(query)).only(VIEW)
        draft = FormResult(typed=form["answer"], decision_id=form.get("decisionRequestId"))
        try:
            response = task_response(request, unquote(path.removeprefix("/tasks/")), view, draft)
        except BoardError as error:
            return sign_in_page(request, then, str(error), error.status)
    # Behind a proxy the request itself is plain HTTP, and only the browser's Origin tells.
    addresses = (str(request.url), request.headers.get("origin", ""))
    response.set_cookie(
        COOKIE,
        secret,
        kept_seconds,
        path=site.root_path or "/",
        secure=any(address.startswith("https:") for address in addresses),
        httponly=True,
        samesite="lax",  # Not strict, so that a message's link opens signed in.
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    site = dashboard_of(request)
    if secret := request.cookies.get(COOKIE):
        with site.board().writing() as session:
            tokens.sign_out(session, secret)
    response = RedirectResponse(f"{site.root_path}/sign-in", 303)
    response.delete_cookie(COOKIE, site.root_path or "/")
    return response
