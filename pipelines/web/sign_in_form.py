"""The page that asks for a token."""

import re
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import HTMLResponse

from pipelines.answers.widgets import Banner, Button, Card, Entry, Form, Note, Page, Quote
from pipelines.web.access import COOKIE, TOKEN_VARIABLE
from pipelines.web.dashboard import dashboard_of
from pipelines.web.render import Frame, render

_HOW = "Ask whoever runs Closeout to create a token with `closeout token create`."
_READ_ONLY = f"`{TOKEN_VARIABLE}` works here too. With it you can read, but not claim or answer."
_DRAFT = ("answer", "decisionRequestId")  # The fields of an answer that waits for the sign-in.
_MAX_TOKEN_LENGTH = 2000


def sign_in_page(
    request: Request, next_url: str, problem: str | None = None, status: int = 200
) -> HTMLResponse:
    """Render the sign-in page. It is public, so its frame shows no data."""
    entry = Entry("token", "Your token", _MAX_TOKEN_LENGTH, is_secret=True)
    root, posted = dashboard_of(request).root_path, getattr(request.state, "form", {})
    draft = {name: posted[name] for name in _DRAFT if posted.get(name)}
    hidden = {"next": own_address(request, next_url), **draft}
    contents: list[Form | Note | Quote] = [
        Form(f"{root}/sign-in", [Button("Sign in")], hidden, entry),
        Note(_HOW),
    ]
    if request.app.state.access.token:
        contents.append(Note(_READ_ONLY))
    if "answer" in draft:
        kept = Note("Your answer is not sent yet. Sign in as a manager to send it:")
        contents += [kept, Quote(draft["answer"])]
    if COOKIE in request.cookies:
        contents.append(Form(f"{root}/sign-out", [Button("Sign out")]))
    banners = [Banner("alert", problem)] if problem else []
    page = Page("sign-in", "Sign in", cards=[Card("sign-in", "", "", contents)], banners=banners)
    return HTMLResponse(render(Frame(), page), status)


def own_address(request: Request, typed: str) -> str:
    """Return ``typed``, URL-encoded once, if it is a path on this server, else the first page."""
    first_page = "/flow" if dashboard_of(request).folder.has_board else "/"
    return quote(typed, safe="/?&=%+") if re.match(r"/\w", typed) else first_page
