"""Signing a browser in with a stored token or with CLOSEOUT_TOKEN, and out again."""

from typing import Annotated
from urllib.parse import parse_qsl, unquote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from pipelines.answers.task_forms import Posted, unsent_cards
from pipelines.board import tokens
from pipelines.board.callers import DASHBOARD
from pipelines.board.errors import BoardError
from pipelines.web.access import COOKIE, SHARED_TOKEN_READS_NOTHING, Access
from pipelines.web.dashboard import dashboard_of
from pipelines.web.parameters import Parameters
from pipelines.web.request_body import FORM_PATHS, read_form
from pipelines.web.sign_in_form import own_address, sign_in_page
from pipelines.web.task_routes import page_response

COOKIE_SECONDS = 30 * 24 * 3600

router = APIRouter(include_in_schema=False)


@router.get("/sign-in")
def ask_for_a_token(request: Request) -> HTMLResponse:
    dashboard_of(request).tokens()
    return sign_in_page(request, request.query_params.get("next", ""))


@router.post("/sign-in")
def sign_in(request: Request, form: Annotated[dict[str, str], Depends(read_form)]) -> Response:
    dashboard = dashboard_of(request)
    access: Access = request.app.state.access
    store = dashboard.tokens()
    next_url = own_address(request, form.get("next", ""))
    token = form.get("token", "")
    request.state.form = form
    if access.is_token(token.strip().encode()):
        caller, secret, max_age = DASHBOARD, str(access.dashboard_cookie), None
    else:
        try:
            caller = store.caller(token)
        except BoardError as error:
            return sign_in_page(request, next_url, str(error), error.status)
        if caller.is_shared:
            return sign_in_page(request, next_url, SHARED_TOKEN_READS_NOTHING, 403)
        if caller.sender:  # The page that was asked for is probably not open to a sender.
            next_url = "/"
        with store.writing(caller) as session:
            secret, max_age = tokens.sign_in(session), COOKIE_SECONDS
    response: Response = RedirectResponse(dashboard.root_path + next_url, 303)
    path, _, query = next_url.partition("?")
    if ("shown" in form or unsent_cards(form)) and path.startswith(FORM_PATHS):
        # The page is sent at once, because a redirect would put what was typed into an address.
        request.state.board, request.state.caller = dashboard.board(), caller
        draft = Posted({name: value for name, value in form.items() if name != "token"})
        try:
            response = page_response(request, unquote(path), Parameters(parse_qsl(query)), draft)
        except BoardError as error:
            return sign_in_page(request, next_url, str(error), error.status)
    # Behind a proxy the request itself is plain HTTP, and only Origin shows the real scheme.
    addresses = (str(request.url), request.headers.get("origin", ""))
    response.set_cookie(
        COOKIE,
        secret,
        max_age,
        path=dashboard.root_path or "/",
        secure=any(address.startswith("https:") for address in addresses),
        httponly=True,
        samesite="lax",  # Not strict, so that a message's link opens signed in.
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    dashboard = dashboard_of(request)
    if secret := request.cookies.get(COOKIE):
        with dashboard.tokens().writing() as session:
            tokens.sign_out(session, secret)
    response = RedirectResponse(f"{dashboard.root_path}/sign-in", 303)
    response.delete_cookie(COOKIE, dashboard.root_path or "/")
    return response
