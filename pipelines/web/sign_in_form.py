"""The page that asks for a token."""

import re
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import HTMLResponse

from pipelines.answers.task_forms import unsent_cards
from pipelines.answers.widgets import Banner, Button, Card, Entry, Form, Note, Page
from pipelines.web.access import COOKIE, TOKEN_VARIABLE
from pipelines.web.dashboard import dashboard_of
from pipelines.web.render import Frame, render

_HOW = "Ask whoever runs Closeout to create a token with `closeout token create`."
_READ_ONLY = f"`{TOKEN_VARIABLE}` works here too. With it you can read, but not change tasks."
_MAX_TOKEN_LENGTH = 2000


def sign_in_page(
    request: Request, next_url: str, problem: str | None = None, status: int = 200
) -> HTMLResponse:
    """Render the sign-in page. It is public, so its frame shows no data."""
    entry = Entry("token", "Your token", _MAX_TOKEN_LENGTH, "password", is_required=True)
    root, posted = dashboard_of(request).root_path, getattr(request.state, "form", {})
    draft = {name: value for name, value in posted.items() if name not in ("token", "next")}
    hidden = {"next": own_address(request, next_url), **draft}
    contents: list[Form | Note] = [
        Form(f"{root}/sign-in", [Button("Sign in")], hidden, [entry]),
        Note(_HOW),
    ]
    if request.app.state.access.token:
        contents.append(Note(_READ_ONLY))
    if COOKIE in request.cookies:
        contents.append(Form(f"{root}/sign-out", [Button("Sign out")]))
    banners = [Banner("alert", problem)] if problem else []
    cards = [Card("sign-in", "", "", contents), *unsent_cards(draft)]
    page = Page("sign-in", "Sign in", cards=cards, banners=banners)
    return HTMLResponse(render(Frame(), page), status)


def own_address(request: Request, typed: str) -> str:
    """Return ``typed``, URL-encoded once, if it is a path on this server, else the first page."""
    first_page = "/flow" if dashboard_of(request).folder.has_board else "/"
    return quote(typed, safe="/?&=%+") if re.match(r"/\w", typed) else first_page
