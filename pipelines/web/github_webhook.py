"""The route for GitHub's webhook. Only its signature authenticates a request."""

import hashlib
import hmac

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from pipelines.board.callers import GITHUB
from pipelines.board.errors import not_found, unauthenticated
from pipelines.board.pull_requests import apply_delivery, ignored_response, read_delivery
from pipelines.core.json import Json
from pipelines.web.dashboard import Dashboard, dashboard_of
from pipelines.web.request_body import parse_form, read_body

SECRET_VARIABLE = "CLOSEOUT_GITHUB_WEBHOOK_SECRET"
MAX_BYTES = 2 * 1024 * 1024


def webhook_routes(secret: str | None) -> APIRouter:
    router = APIRouter()

    @router.post("/api/webhooks/github")
    async def github(request: Request) -> Json:
        """Receives `pull_request` events, signed in `X-Hub-Signature-256`."""
        if not secret:
            raise not_found(f"The webhook is off. Set {SECRET_VARIABLE} where the server runs.")
        content = await read_body(request, MAX_BYTES)
        expected = f"sha256={hmac.new(secret.encode(), content, hashlib.sha256).hexdigest()}"
        signature = request.headers.get("x-hub-signature-256", "")
        if not hmac.compare_digest(signature.encode(), expected.encode()):
            raise unauthenticated("The signature is wrong. Check the webhook's secret on GitHub.")
        if request.headers.get("x-github-event") != "pull_request":
            return {"data": ignored_response("Only pull_request events matter.")}
        if content.startswith(b"payload="):  # GitHub's default content type.
            content = parse_form(content)["payload"].encode()
        return {"data": await run_in_threadpool(_apply_to_board, dashboard_of(request), content)}

    return router


def _apply_to_board(dashboard: Dashboard, content: bytes) -> Json:
    delivery, board = read_delivery(content), dashboard.board()
    with board.writing(GITHUB) as session:
        return apply_delivery(session, delivery, board.settings.board.repositories)
