"""The routes that receive runs. They have their own token, which gives no read access."""

import hmac
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from pipelines.core.json import Json
from pipelines.ingest.errors import BadEventError
from pipelines.sources import receiving
from pipelines.sources.spool import Spool, TooLargeError

Reader = Callable[[bytes], receiving.Received]

_PROTOBUF = "application/x-protobuf"
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The data is invalid, and nothing was stored."},
    401: {"description": "The bearer token is not the ingest token."},
    413: {"description": "Over 20 MiB, unpacked, or too many runs or values."},
    415: {"description": "An unknown encoding, or for traces an unknown content type."},
    503: {"description": "The data could not be stored. Send it again."},
}


def receiver_routes(spool: Spool, token: str) -> APIRouter:
    async def traces(request: Request) -> Response:
        """OTLP/HTTP, as protobuf or JSON."""
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        is_json = "json" in kind
        try:
            _check_token(request, token)
            if not is_json and kind not in (_PROTOBUF, "application/protobuf", ""):
                raise HTTPException(415, f"Send the Content-Type {_PROTOBUF} or application/json.")
            read = receiving.parse_json_traces if is_json else receiving.parse_protobuf_traces
            _, rejected = await _store(request, read, spool)
        except HTTPException as error:
            return _otlp_response(
                Status(message=error.detail), is_json, error.status_code, error.headers
            )
        answer = ExportTraceServiceResponse()
        if rejected:
            answer.partial_success.rejected_spans = len(rejected)
            answer.partial_success.error_message = rejected[0].reason
        return _otlp_response(answer, is_json)

    async def runs(request: Request) -> Response:
        """Runs in Closeout's own format: an object, an array, or an object on each line."""
        return await answer_in_json(request, receiving.parse_runs)

    async def facts(request: Request) -> Response:
        """What `closeout push` sends."""
        return await answer_in_json(request, receiving.parse_facts)

    async def answer_in_json(request: Request, read: Reader) -> Response:
        try:
            _check_token(request, token)
            return JSONResponse((await _store(request, read, spool))[0])
        except HTTPException as refusal:
            return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)

    router = APIRouter()
    for route in (traces, runs, facts):
        path = f"/v1/{route.__name__}"
        router.add_api_route(path, route, methods=["POST"], responses=_REFUSALS)
        # Python's exporter takes a redirect for success.
        router.add_api_route(f"{path}/", route, methods=["POST"], include_in_schema=False)
    return router


async def _store(request: Request, read: Reader, spool: Spool) -> tuple[Json, list[BadEventError]]:
    """Store the body, and return a summary and the rejected spans. Raises HTTPException."""
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding not in receiving.ENCODINGS:
        raise HTTPException(415, "Send the body uncompressed, or with gzip.")

    def store(body: bytes) -> tuple[Json, list[BadEventError]]:
        bundles, rejected = read(receiving.decompress_body(body, encoding))
        summary: Json = {"accepted": sum(len(bundle.facts) for bundle in bundles)}
        if changes := spool.append(bundles):
            summary["changes"] = list(changes.items())
        return summary, rejected

    try:
        return await run_in_threadpool(store, await _read_body(request))
    except BadEventError as problem:
        raise HTTPException(400, f"Nothing was kept: {problem.reason}.") from None
    except TooLargeError as error:
        raise HTTPException(413, str(error)) from None
    except OSError as error:  # Of the statuses that fit, exporters retry only this one.
        message = f"The data could not be stored: {error.strerror}."
        raise HTTPException(503, message, {"Retry-After": "5"}) from None


def _check_token(request: Request, token: str) -> None:
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    is_right = hmac.compare_digest(offered.strip().encode("latin-1"), token.encode())
    if not (is_right and scheme.lower() == "bearer"):
        advice = "Send the ingest token as `Authorization: Bearer TOKEN`."
        raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})


async def _read_body(request: Request) -> bytes:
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


def _otlp_response(
    message: Message, is_json: bool, status: int = 200, headers: Any = None
) -> Response:
    if is_json:
        return JSONResponse(MessageToDict(message), status, headers)
    return Response(message.SerializeToString(), status, headers, _PROTOBUF)
