"""The web application."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from pipelines.core.errors import BadParameterError, CloseoutError, NotFoundError
from pipelines.core.settings import Settings
from pipelines.core.times import utc_now
from pipelines.warehouse.snapshots import NothingPublishedError
from pipelines.web import flow_routes, lead_routes, prometheus, review_routes, run_routes
from pipelines.web.access import INGEST_TOKEN_VARIABLE, SECURITY_HEADERS, TOKEN_VARIABLE, Access
from pipelines.web.links import Links
from pipelines.web.openapi import DescribedApp
from pipelines.web.proxy import BehindProxy
from pipelines.web.site import Site
from pipelines.web.widgets import Card, Note, Page

_TITLES = {400: "That cannot be shown", 404: "Not found", 503: "Not available"}
_GETTING_STARTED = [
    Note("Load your agents' files with `closeout refresh PATH`, or put them in the inbox first."),
    Note("To look around with synthetic data, run `closeout demo`. Then reload this page."),
]


def create_app(
    settings: Settings,
    *,
    token: str | None = None,
    ingest_token: str | None = None,
    root_path: str = "",
    now: Callable[[], datetime] = utc_now,
) -> FastAPI:
    if token is not None and not token.strip():
        raise CloseoutError(
            f"{TOKEN_VARIABLE} is empty, which would let everyone in. Give it a value, or unset it."
        )
    root_path = f"/{root_path.strip('/')}".rstrip("/")
    # FastAPI's own documentation pages load their scripts from another host.
    app = DescribedApp(title="Closeout", version=version("closeout"), docs_url=None, redoc_url=None)
    app.root_path = root_path  # For the address that `serve` prints.
    app.state.site = Site(settings.folder, root_path, now)
    app.include_router(review_routes.router)
    app.include_router(lead_routes.router)
    app.include_router(prometheus.router)
    app.include_router(run_routes.router)
    app.include_router(flow_routes.router)
    if ingest_token:
        from pipelines.sources.spool import Spool  # These load every format.
        from pipelines.web.receiver import receiver_routes

        app.include_router(receiver_routes(Spool(settings.folder, now), ingest_token))
    app.add_exception_handler(CloseoutError, _explain_error)
    app.add_exception_handler(HTTPException, _explain_error)
    public_host = urlsplit(settings.alerts.public_url or "").hostname
    access = Access(token, bool(root_path), [public_host] if public_host else [])
    app.state.access = access

    @app.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        path = _within(request, root_path)
        # The receiver asks for its own token.
        is_open = path == "/healthz" or path.startswith("/v1/")
        response = (None if is_open else access.refusal(request)) or await proceed(request)
        response.headers.update(SECURITY_HEADERS)
        return response

    app.add_middleware(BehindProxy, root_path=root_path)  # The last one added is the outermost.

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        """Says that the server is up, and nothing else. It needs no token."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    def home() -> RedirectResponse:
        return RedirectResponse(f"{root_path}/metrics/overview")

    @app.post("/v1/{_signal:path}", include_in_schema=False)
    async def no_receiver() -> JSONResponse:
        off = f"The receiver is off. Set {INGEST_TOKEN_VARIABLE} where the server runs."
        return JSONResponse(
            {"error": "Only /v1/traces and /v1/runs take data." if ingest_token else off}, 404
        )

    return app


def _within(request: Request, root_path: str) -> str:
    return str(request.scope["path"]).removeprefix(root_path)


def _explain_error(request: Request, error: Exception) -> Response:
    """A page for people, and JSON for programs."""
    site = review_routes.site_of(request)
    path = _within(request, site.root_path)
    status, message = 503, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, BadParameterError | NotFoundError):
        status = 400 if isinstance(error, BadParameterError) else 404
    is_file = path.endswith((".json", ".csv")) and not path.startswith("/runs/")
    if is_file or path == prometheus.PATH or path.startswith(("/api/", "/v1/")):
        named = {"parameter": error.parameter} if isinstance(error, BadParameterError) else {}
        return JSONResponse({"error": message, **named}, status)
    if isinstance(error, BadParameterError) and path in review_routes.FORMS:
        with suppress(CloseoutError):  # Without a snapshot or settings, there is no form to show.
            return review_routes.form_with_mistake(request, path, error)
    if isinstance(error, NothingPublishedError):
        status, title, notes = 200, "Nothing is published yet", _GETTING_STARTED
    else:
        title, notes = _TITLES.get(status, "Error"), [Note(message)]
    page = Page("empty", title, cards=[Card("empty", "", "", notes, is_wide=True)])
    return site.show(page, path, Links(site.root_path), status=status)
