"""Parses OTLP export requests, as JSON or protobuf, into spans."""

import base64
import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct

from pipelines.core.json import Json
from pipelines.core.times import EARLIEST_MS, END_MS
from pipelines.ingest.compression import open_unpacked
from pipelines.ingest.discovery import InputFile, ReadOptions
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.files import MAX_DOCUMENT_BYTES, MIB
from pipelines.producers.adapter import Adapter, FactOrError, NumberedResult, convert_to_struct
from pipelines.producers.facts import Span
from pipelines.producers.otlp.attributes import Attributes, json_attributes, protobuf_attributes
from pipelines.producers.otlp.conventions import REVISION, fill_span, is_read
from pipelines.producers.otlp.logs import logs_in_protobuf
from pipelines.producers.otlp.other_signals import SIGNALS, WrongSignalError, protobuf_signal

PRODUCER = "otel"

_REMOTE_PARENT = 512
_ERROR = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_REQUEST_KEYS = ("resourceSpans", "resource_spans", "batches")
_SCOPE_KEYS = ("scopeSpans", "instrumentationLibrarySpans")
_FIRST_FIELD = b"\n"  # How a bare request starts. As a length's first byte, it would be 160 MiB.


# The fields have protobuf's names, so the same code walks both encodings.
# Attributes and events stay untyped, so that a malformed one that is not read does no harm.
class _Resource(Struct, gc=False):
    attributes: list[Any] | None = None


class _Status(Struct, gc=False):
    code: int | str | None = None


class _Span(Struct, rename="camel", gc=False):
    name: Any = None
    attributes: list[Any] | None = None
    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str | None = None
    flags: int | None = None
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    status: _Status | None = None
    events: Any = None


class _ScopeSpans(Struct, gc=False):
    spans: list[Any] | None = None


class _ResourceSpans(Struct, rename="camel", gc=False):
    resource: _Resource | None = None
    scope_spans: list[_ScopeSpans] | None = None
    instrumentation_library_spans: list[_ScopeSpans] | None = None

    def __post_init__(self) -> None:
        self.scope_spans = self.scope_spans or self.instrumentation_library_spans


def _request_in(record: Json) -> Json:
    return record["trace"] if isinstance(record.get("trace"), dict) else record


def _has_spans(record: Json) -> bool:
    request = _request_in(record)
    return any(isinstance(request.get(key), list) for key in (*_REQUEST_KEYS, *_SCOPE_KEYS))


def _recognises(record: Json) -> bool:
    return _has_spans(record) or any(isinstance(record.get(key), list) for key in SIGNALS)


def _read_line(record: Json, _reading: ReadOptions) -> Iterator[FactOrError]:
    """Return a line's spans. A line of metrics is ignored."""
    return spans_in_json(record) if _has_spans(record) else iter(())


def spans_in_json(record: Json) -> Iterator[FactOrError]:
    """Yield the spans of a request, a Tempo response, or one resource's part of either."""
    request = _request_in(record)
    if "resource_spans" in request:
        raise BadEventError("the keys are in snake_case; OTLP's JSON has them in camelCase")
    if not _has_spans(record) and (signals := [SIGNALS[key] for key in SIGNALS if key in record]):
        raise WrongSignalError.of(signals[0])
    parts = next((request[key] for key in _REQUEST_KEYS if key in request), [request])
    yield from _read_spans(
        convert_to_struct(parts, list[_ResourceSpans]), _json_span, json_attributes
    )


def spans_in_protobuf(body: bytes) -> list[FactOrError]:
    # Protobuf is slow to import, and most loads have no use for it.
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        if signal := protobuf_signal(body):
            raise WrongSignalError.of(signal) from None
        raise BadEventError("the data is no OTLP trace request, or is cut off") from None
    results = list(_read_spans(request.resource_spans, _protobuf_span, protobuf_attributes))
    has_spans = any(isinstance(result, Span) for result in results)
    if not has_spans and (signal := protobuf_signal(body)):
        raise WrongSignalError.of(signal)
    return results


def _read_protobuf_request(body: bytes) -> Iterable[FactOrError | None]:
    """Return the facts of a request of any signal. Metrics are ignored."""
    try:
        return spans_in_protobuf(body)
    except WrongSignalError:
        return (protobuf_signal(body) == "logs" and logs_in_protobuf(body)) or [None]


def _read_protobuf_file(file: InputFile) -> Iterator[NumberedResult]:
    """Yield the facts of one bare request or of length-prefixed requests, numbered by request."""
    with io.BufferedReader(open_unpacked(file.path)) as stream:
        is_bare, number = stream.peek(1)[:1] == _FIRST_FIELD, 0
        while stream.peek(1):
            number += 1
            size = MAX_DOCUMENT_BYTES + 1 if is_bare else int.from_bytes(stream.read(4))
            body = _read_at_most(stream, min(size, MAX_DOCUMENT_BYTES + 1))
            if len(body) > MAX_DOCUMENT_BYTES or not (is_bare or 0 < len(body) == size):
                yield number, BadEventError("the OTLP request is cut off, or over 256 MiB")
                return
            try:
                yield from ((number, result) for result in _read_protobuf_request(body))
            except BadEventError as problem:
                yield number, problem
                return


def _read_at_most(stream: io.BufferedIOBase, size: int) -> bytes:
    """Read in pieces, because ``read`` reserves all of ``size``, however short the file is."""
    body = io.BytesIO()
    while piece := stream.read(min(MIB, size - body.tell())):
        body.write(piece)
    return body.getvalue()


def _read_spans(
    parts: Iterable[Any],
    read_span: Callable[[Any], tuple[Any, list[Any]]],
    read_attributes: Callable[[Any, Callable[[str], bool]], Attributes],
) -> Iterator[FactOrError]:
    """Yield each span or its error. ``read_span`` returns a span and its exceptions' attributes."""
    for part in parts:
        resource = read_attributes(part.resource.attributes if part.resource else (), is_read)
        for item in (item for scope in part.scope_spans or () for item in scope.spans or ()):
            try:
                raw, exceptions = read_span(item)
                span, attrs = _bare_span(raw), read_attributes(raw.attributes, is_read)
                if span.outcome and exceptions:
                    attrs = Attributes(read_attributes(exceptions[-1], is_read) | attrs)
                yield fill_span(
                    span, raw.name if isinstance(raw.name, str) else "", attrs, resource
                )
            except BadEventError as problem:
                yield problem


def _json_span(item: object) -> tuple[_Span, list[Any]]:
    span = convert_to_struct(item, _Span)
    events = (
        [e for e in span.events if isinstance(e, dict)] if isinstance(span.events, list) else []
    )
    return span, [event.get("attributes") for event in events if event.get("name") == "exception"]


def _protobuf_span(span: Any) -> tuple[Any, list[Any]]:
    return span, [event.attributes for event in span.events if event.name == "exception"]


def _bare_span(raw: Any) -> Span:
    """Build a span from its ids, times and status, without its name or attributes."""
    trace, span_id = _hex_id(raw.trace_id, 16, "traceId"), _hex_id(raw.span_id, 8, "spanId")
    if not (trace and span_id):
        raise BadEventError("a span's traceId or spanId is missing")
    times = raw.start_time_unix_nano, raw.end_time_unix_nano
    span = Span(f"{PRODUCER}:{trace}", span_id, *times, revision=REVISION)
    span.parent_id = _hex_id(raw.parent_span_id, 8, "parentSpanId")
    span.has_remote_parent = bool((raw.flags or 0) & _REMOTE_PARENT)
    span.outcome = "error" if raw.status is not None and raw.status.code in _ERROR else None
    if not all(EARLIEST_MS <= ns // 10**6 < END_MS for ns in times):
        raise BadEventError(
            "a span's start or end is not in the years 2000 to 2099, in nanoseconds"
        )
    return span


def _hex_id(value: str | bytes | None, size: int, field: str) -> str | None:
    """Convert an id from bytes, hex or base64 to hex. An id of all zeros becomes None."""
    try:
        if isinstance(value, str):
            if value.endswith("=") or len(value) > 2 * size:
                value = base64.b64decode(value, altchars="-_", validate=True)
            else:  # Some stores drop an id's leading zeros.
                value = bytes.fromhex(value.zfill(2 * size))
        if value and len(value) != size:
            raise ValueError
    except ValueError:
        raise BadEventError(f"a span's {field} is not {size} bytes, as hex or base64") from None
    return value.hex() if value and any(value) else None


OTLP_JSON = Adapter("OpenTelemetry traces", _recognises, _read_line)
OTLP_PROTOBUF = Adapter("OpenTelemetry (protobuf)", read_file=_read_protobuf_file)
