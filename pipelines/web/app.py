"""The web application."""

from collections.abc import Callable
from datetime import datetime
from importlib.metadata import version
from urllib.parse import urlsplit

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.core.times import utc_now
from pipelines.report.engines import DUCKDB, resolve_engine
from pipelines.warehouse.snapshots import REVIEWS_PART
from pipelines.web import (
    board_routes,
    client_package,
    compare_routes,
    flow_routes,
    report_routes,
    run_routes,
    spend_routes,
)
from pipelines.web.access import TOKEN_VARIABLE, Access
from pipelines.web.dashboard import Dashboard, dashboard_of
from pipelines.web.errors import explain_error
from pipelines.web.github_webhook import webhook_routes
from pipelines.web.guard import guard
from pipelines.web.openapi import DescribedApp
from pipelines.web.proxy import BehindProxy
from pipelines.web.receiver import Receiver
from pipelines.web.sign_in import router as sign_in_routes
from pipelines.web.task_routes import router as task_routes


def create_app(
    settings: Settings,
    *,
    token: str | None = None,
    ingest_token: str | None = None,
    root_path: str = "",
    now: Callable[[], datetime] = utc_now,
    webhook_secret: str | None = None,
    is_on_loopback: bool = True,
    engine: str = DUCKDB,
) -> FastAPI:
    if token is not None and not token.strip():
        raise CloseoutError(
            f"{TOKEN_VARIABLE} is empty, which would let everyone in. Give it a value, or unset it."
        )
    root_path = f"/{root_path.strip('/')}".rstrip("/")
    # FastAPI's own documentation pages load their scripts from another host.
    app = DescribedApp(title="Closeout", version=version("closeout"), docs_url=None, redoc_url=None)
    app.root_path = root_path  # For the address that `serve` prints.
    app.state.dashboard = Dashboard(settings.folder, root_path, now, resolve_engine(engine))
    for routes in (
        report_routes,
        compare_routes,
        spend_routes,
        run_routes,
        flow_routes,
        board_routes,
    ):
        app.include_router(routes.router)
    for router in (task_routes, sign_in_routes, webhook_routes(webhook_secret)):
        app.include_router(router)
    app.state.receiver = receiver = Receiver(settings, ingest_token, now)
    app.include_router(receiver.routes())
    app.include_router(client_package.router)
    app.add_exception_handler(CloseoutError, explain_error)
    app.add_exception_handler(HTTPException, explain_error)
    public_host = urlsplit(settings.alerts.public_url or "").hostname
    public_hosts = [public_host] if public_host else []
    app.state.access = Access(token, bool(root_path), public_hosts, is_on_loopback)
    app.middleware("http")(guard)
    app.add_middleware(BehindProxy, root_path=root_path)  # The last one added is the outermost.

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        """Confirms that the server is up. No token is needed."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    def home(request: Request) -> RedirectResponse:
        dashboard = dashboard_of(request)
        if dashboard.viewer.own_requester:
            return RedirectResponse(f"{root_path}/metrics/overview")
        has_runs = dashboard.folder.snapshot(REVIEWS_PART).exists() or dashboard.shows_all_sites
        shows_runs = dashboard.viewer.may_read_runs and (has_runs or not dashboard.folder.has_board)
        return RedirectResponse(root_path + (dashboard.first_page() if shows_runs else "/flow"))

    @app.post("/v1/{_signal:path}", include_in_schema=False)
    async def no_such_signal() -> JSONResponse:
        error = "Only /v1/traces, /v1/logs, /v1/metrics and /v1/runs take data."
        return JSONResponse({"error": error}, 404)

    return app
