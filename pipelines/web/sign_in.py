"""Signing a browser in with a board token, and out again."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from pipelines.board import tokens
from pipelines.board.errors import BoardError
from pipelines.web.access import COOKIE
from pipelines.web.posted import form_of
from pipelines.web.render import Frame, render
from pipelines.web.review_routes import site_of
from pipelines.web.widgets import Banner, Button, Card, Entry, Form, Note, Page

KEPT_SECONDS = 30 * 24 * 3600
_HOW = "Whoever runs Closeout makes one with `closeout board token create`."

router = APIRouter(include_in_schema=False)


@router.get("/sign-in")
def ask_for_a_token(request: Request) -> HTMLResponse:
    site_of(request).board()
    return sign_in_page(request, request.query_params.get("next", ""))


@router.post("/sign-in")
def sign_in(request: Request, form: Annotated[dict[str, str], Depends(form_of)]) -> Response:
    site = site_of(request)
    board, then = site.board(), form.get("next", "")
    try:
        caller = board.caller(form.get("token", ""))
    except BoardError as error:
        return sign_in_page(request, then, str(error), error.status)
    with board.writing(caller) as session:
        secret = tokens.sign_in(session)
    response = RedirectResponse(site.root_path + quote(_own_path(then)), 303)
    # Behind a proxy the request itself is plain HTTP, and only the browser's Origin tells.
    addresses = (str(request.url), request.headers.get("origin", ""))
    response.set_cookie(
        COOKIE,
        secret,
        KEPT_SECONDS,
        path=site.root_path or "/",
        secure=any(address.startswith("https:") for address in addresses),
        httponly=True,
        samesite="lax",  # Not strict, so that a message's link opens signed in.
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    site = site_of(request)
    if secret := request.cookies.get(COOKIE):
        with site.board().writing() as session:
            tokens.sign_out(session, secret)
    response = RedirectResponse(f"{site.root_path}/sign-in", 303)
    response.delete_cookie(COOKIE, site.root_path or "/")
    return response


def sign_in_page(
    request: Request, then: str, problem: str | None = None, status: int = 200
) -> HTMLResponse:
    """Anyone may see it, so it has none of the frame's figures."""
    entry = Entry("token", "Your board token", 200, is_secret=True)
    action = f"{site_of(request).root_path}/sign-in"
    form = Form(action, [Button("Sign in")], {"next": _own_path(then)}, entry)
    page = Page(
        "sign-in",
        "Sign in",
        cards=[Card("sign-in", "", "", [form, Note(_HOW)])],
        banners=[Banner("alert", problem)] if problem else [],
    )
    return HTMLResponse(render(Frame(), page), status)


def _own_path(typed: str) -> str:
    return typed if re.match(r"/\w", typed) else "/flow"
