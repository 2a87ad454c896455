"""The routes that receive runs. They take a sender's token or the ingest token."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.requests import ClientDisconnect

from pipelines.client.versions import version_problem
from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.ingest.errors import BadEventError
from pipelines.producers.adapter import digest
from pipelines.sources import receiving
from pipelines.sources.spool import Spool, TooLargeError
from pipelines.web.sender_access import RETRY_SOON, Sender, SenderAccess

T = TypeVar("T")
Reader = Callable[[bytes], receiving.Received]

# The receiver has threads of its own, and few, so that many senders do not slow the dashboard.
THREADS = 2
_PROTOBUF = "application/x-protobuf"
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The data is invalid, and nothing was stored."},
    401: {"description": "The bearer token is neither a sender's token nor the ingest token."},
    413: {"description": "Over 20 MiB, unpacked, or too many runs or values."},
    415: {"description": "An unknown encoding, or for OTLP an unknown content type."},
    429: {"description": "The token is over its rate limit. Wait as long as `Retry-After` says."},
    503: {"description": "The data could not be stored. Send it again."},
}


class _CheckIn(msgspec.Struct, rename="camel"):
    client_version: Annotated[str, msgspec.Meta(pattern=r"\A[0-9A-Za-z.+!_-]{1,60}\Z")]
    facts_digest: Annotated[str, msgspec.Meta(max_length=100)]


class Receiver(SenderAccess):
    def __init__(
        self, settings: Settings, ingest_token: str | None, now: Callable[[], datetime]
    ) -> None:
        super().__init__(settings, ingest_token, now)
        self._spool, self._threads = Spool(settings.folder, now), ThreadPoolExecutor(THREADS)
        self._admitting = ThreadPoolExecutor(THREADS)  # A refusal need not wait for stored bodies.

    def routes(self) -> APIRouter:
        router = APIRouter()
        for route in (self.traces, self.logs, self.metrics, self.runs, self.facts, self.check_in):
            path = f"/v1/{route.__name__.replace('_', '-')}"
            router.add_api_route(path, route, methods=["POST"], responses=_REFUSALS)
            # Python's exporter takes a redirect for success.
            router.add_api_route(f"{path}/", route, methods=["POST"], include_in_schema=False)
        return router

    async def traces(self, request: Request) -> Response:
        """OTLP/HTTP traces, as protobuf or JSON."""
        readers = receiving.parse_json_traces, receiving.parse_protobuf_traces
        return await self._otlp(request, *readers, ExportTraceServiceResponse(), "rejected_spans")

    async def logs(self, request: Request) -> Response:
        """OTLP/HTTP logs from Claude Code, as protobuf or JSON."""
        readers = receiving.parse_json_logs, receiving.parse_protobuf_logs
        answer = ExportLogsServiceResponse()
        return await self._otlp(request, *readers, answer, "rejected_log_records")

    async def metrics(self, request: Request) -> Response:
        """OTLP/HTTP metrics. They are accepted and ignored, because they repeat the logs."""
        # Every signal's answer to a full success is the same empty message.
        return await self._otlp(request, _ignore, _ignore, ExportLogsServiceResponse(), "")

    async def runs(self, request: Request) -> Response:
        """Runs in Closeout's own format: an object, an array, or an object on each line."""
        return await self._store_json(request, receiving.parse_runs)

    async def facts(self, request: Request) -> Response:
        """What `closeout push` sends."""
        return await self._store_json(request, receiving.parse_facts)

    async def check_in(self, request: Request) -> Response:
        """Starts a push. Answers with `historyId`, or with 409 if the client does not match."""
        return await self._json(request, self._check_in)

    def _check_in(self, sender: Sender, body: bytes) -> Json:
        try:
            client = msgspec.json.decode(body, type=_CheckIn)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise HTTPException(400, "Send `clientVersion` and `factsDigest` as JSON.") from None
        # A refused client sends no data, so it must show as silent.
        if problem := version_problem(client.client_version, client.facts_digest):
            raise HTTPException(409, problem)
        self.record_contact(sender, client.client_version)
        return {"historyId": self._spool.history_id()}

    def _store(self, sender: Sender, body: bytes, read: Reader) -> tuple[Json, list[BadEventError]]:
        """Store the body, and return a summary and the rejected records."""
        caller = sender.caller
        bundles, rejected = read(body)
        summary: Json = {"accepted": sum(len(bundle.facts) for bundle in bundles)}
        # A digest, because `forget` also erases the id that the token store has for a user.
        key = caller.sender and digest(caller.user_id)
        bundles = [b.sent_by(key, caller.sender, is_shared=caller.is_shared) for b in bundles]
        if bundles and (changes := self._spool.append(bundles, caller.token_id)):
            summary["changes"] = list(changes.items())
        self.record_contact(sender)
        return summary, rejected

    async def _store_json(self, request: Request, read: Reader) -> Response:
        return await self._json(request, lambda sender, body: self._store(sender, body, read)[0])

    async def _json(self, request: Request, work: Callable[[Sender, bytes], Json]) -> Response:
        try:
            return JSONResponse(await self._receive(request, work))
        except HTTPException as refusal:
            return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)

    async def _otlp(
        self, request: Request, json: Reader, protobuf: Reader, answer: Any, rejected_field: str
    ) -> Response:
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        is_json = "json" in kind

        def store(sender: Sender, body: bytes) -> list[BadEventError]:
            if not is_json and kind not in (_PROTOBUF, "application/protobuf", ""):
                raise HTTPException(415, f"Send the Content-Type {_PROTOBUF} or application/json.")
            return self._store(sender, body, json if is_json else protobuf)[1]

        try:
            rejected = await self._receive(request, store)
        except HTTPException as error:
            status = Status(message=error.detail)
            return _otlp_response(status, is_json, error.status_code, error.headers)
        if rejected:
            setattr(answer.partial_success, rejected_field, len(rejected))
            answer.partial_success.error_message = rejected[0].reason
        return _otlp_response(answer, is_json)

    async def _receive(self, request: Request, work: Callable[[Sender, bytes], T]) -> T:
        """Admit the sender, and run ``work`` on the unpacked body. Raises HTTPException."""
        encoding = request.headers.get("content-encoding", "").strip().lower()

        def admit() -> Sender:
            self._spool.refuse_if_moved()  # The tokens would seem to be gone.
            return self.admit(request.headers.get("authorization", ""))

        def unpack_and_work(sender: Sender, packed: bytes) -> T:
            body = receiving.decompress_body(packed, encoding)
            sender.limit.count_body(len(body))
            return work(sender, body)

        try:
            sender = await asyncio.wrap_future(self._admitting.submit(admit))
            if encoding not in receiving.ENCODINGS:
                raise HTTPException(415, "Send the body uncompressed, or with gzip.")
            body = await _read_body(request)
            return await asyncio.wrap_future(self._threads.submit(unpack_and_work, sender, body))
        except BadEventError as problem:
            raise HTTPException(400, f"Nothing was kept: {problem.reason}.") from None
        except TooLargeError as error:
            raise HTTPException(413, str(error)) from None
        except OSError as error:  # Of the statuses that fit, exporters retry only this one.
            message = f"The data could not be stored: {error.strerror}."
            raise HTTPException(503, message, RETRY_SOON) from None


def _ignore(_body: bytes) -> receiving.Received:
    return [], []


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
