"""The routes that take data in. They have a token of their own, which reads nothing."""

import hmac
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from pipelines.ingest.problems import BadEventError
from pipelines.sources import receiving
from pipelines.sources.receiving import Received
from pipelines.sources.spool import Spool, TooLargeError

_PROTOBUF = "application/x-protobuf"
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "Bad data, of which nothing was kept."},
    401: {"description": "The bearer token is not the ingest token."},
    413: {"description": "Over 20 MiB, unpacked, or too many runs or values."},
    415: {"description": "An unknown encoding, or for traces an unknown content type."},
    503: {"description": "It could not be stored. Send it again."},
}


class _RefusalError(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        self.status, self.message, self.headers = status, message, headers


class _Receiver:
    def __init__(self, spool: Spool, token: str) -> None:
        self._spool, self._token = spool, token

    async def _take(self, request: Request, read: Callable[[bytes], Received]) -> Received:
        encoding = request.headers.get("content-encoding", "").strip().lower()
        if encoding not in receiving.ENCODINGS:
            raise _RefusalError(415, "Send it unpacked, or with gzip.")

        def store(body: bytes) -> Received:
            received = read(receiving.unpacked(body, encoding))
            return replace(received, changes=self._spool.append(received.bundles))

        try:
            return await run_in_threadpool(store, await _body(request))
        except BadEventError as problem:
            raise _RefusalError(400, f"Nothing was kept: {problem.reason}.") from None
        except TooLargeError as error:
            raise _RefusalError(413, str(error)) from None
        except OSError as error:  # Of the statuses that fit, exporters retry only this one.
            message = f"It could not be stored: {error.strerror}."
            raise _RefusalError(503, message, {"Retry-After": "5"}) from None

    async def _as_json(self, request: Request, read: Callable[[bytes], Received]) -> Response:
        try:
            _check_token(request, self._token)
            received = await self._take(request, read)
        except _RefusalError as refusal:
            return JSONResponse({"error": refusal.message}, refusal.status, refusal.headers)
        changes = {"changes": list(received.changes.items())} if received.changes else {}
        return JSONResponse({"accepted": received.facts, **changes})

    async def traces(self, request: Request) -> Response:
        """OTLP/HTTP, as protobuf or JSON."""
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        is_json = "json" in kind
        try:
            _check_token(request, self._token)
            if not is_json and kind not in (_PROTOBUF, "application/protobuf", ""):
                raise _RefusalError(415, f"Send the Content-Type {_PROTOBUF} or application/json.")
            received = await self._take(
                request, receiving.json_traces if is_json else receiving.protobuf_traces
            )
        except _RefusalError as refusal:
            return _otlp(Status(message=refusal.message), is_json, refusal.status, refusal.headers)
        answer = ExportTraceServiceResponse()
        if received.rejected:
            answer.partial_success.rejected_spans = len(received.rejected)
            answer.partial_success.error_message = received.rejected[0].reason
        return _otlp(answer, is_json)

    async def runs(self, request: Request) -> Response:
        """Runs in Closeout's own format: an object, an array, or an object on each line."""
        return await self._as_json(request, receiving.runs)

    async def facts(self, request: Request) -> Response:
        """What `closeout push` sends."""
        return await self._as_json(request, receiving.facts)


def receiver_routes(spool: Spool, token: str) -> APIRouter:
    router, receiver = APIRouter(), _Receiver(spool, token)
    for route in (receiver.traces, receiver.runs, receiver.facts):
        path = f"/v1/{route.__name__}"
        router.add_api_route(path, route, methods=["POST"], responses=_REFUSALS)
        # Python's exporter takes a redirect for success.
        router.add_api_route(f"{path}/", route, methods=["POST"], include_in_schema=False)
    return router


def _check_token(request: Request, token: str) -> None:
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    is_right = hmac.compare_digest(offered.strip().encode("latin-1"), token.encode())
    if not (is_right and scheme.lower() == "bearer"):
        advice = "Send the ingest token as `Authorization: Bearer TOKEN`."
        raise _RefusalError(401, advice, {"WWW-Authenticate": "Bearer"})


async def _body(request: Request) -> bytes:
    length, body = request.headers.get("content-length", ""), bytearray()
    if length.isdecimal() and int(length) > receiving.MAX_BODY_BYTES:
        raise TooLargeError(receiving.TOO_LARGE)
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > receiving.MAX_BODY_BYTES:
                raise TooLargeError(receiving.TOO_LARGE)
    except ClientDisconnect:
        raise BadEventError("the body was cut off") from None
    return bytes(body)


def _otlp(
    message: Message, is_json: bool, status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    if is_json:
        return JSONResponse(MessageToDict(message), status, headers)
    return Response(message.SerializeToString(), status, headers, _PROTOBUF)
