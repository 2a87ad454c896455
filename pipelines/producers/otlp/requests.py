"""An export request to its spans. JSON is given protobuf's field names, so one walk serves both."""

import base64
import binascii
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError
from msgspec import Struct
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from pipelines.core.json import Json
from pipelines.ingest.discovery import InputFile, Reading
from pipelines.ingest.files import MAX_DOCUMENT_BYTES, open_unpacked
from pipelines.ingest.problems import BadEventError
from pipelines.producers.adapter import Adapter, Found, Numbered, shaped
from pipelines.producers.facts import Span
from pipelines.producers.otlp.conventions import Attributes, describe, is_read

PRODUCER = "otel"

_REMOTE_PARENT = 512
_ERROR = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_REQUEST_KEYS = ("resourceSpans", "resource_spans", "batches")
_SCOPE_KEYS = ("scopeSpans", "instrumentationLibrarySpans")
_OTHER_SIGNALS = ("resourceLogs", "resourceMetrics")  # A collector can write all to one file.
_FIRST_FIELD = b"\n"  # How a bare request starts. As a length's first byte, it would be 160 MiB.


class _Shape(Struct, rename="camel", gc=False):
    pass


class _Value(_Shape, gc=False):
    string_value: str | None = None
    int_value: int | str | None = None
    double_value: float | str | None = None
    bool_value: bool | None = None


class _Attribute(_Shape, gc=False):
    key: str = ""
    value: _Value | None = None


class _Described(_Shape, gc=False):
    name: str | None = None
    attributes: list[_Attribute] | None = None


class _Status(_Shape, gc=False):
    code: int | str | None = None


class _Span(_Described, gc=False):
    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str | None = None
    flags: int | None = None
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    status: _Status | None = None
    events: list[_Described] | None = None


class _ScopeSpans(_Shape, gc=False):
    spans: list[_Span] | None = None


class _ResourceSpans(_Shape, gc=False):
    resource: _Described | None = None
    scope_spans: list[_ScopeSpans] | None = None
    instrumentation_library_spans: list[_ScopeSpans] | None = None

    def __post_init__(self) -> None:
        self.scope_spans = self.scope_spans or self.instrumentation_library_spans


def _recognises(record: Json) -> bool:
    request = record["trace"] if isinstance(record.get("trace"), dict) else record
    keys = (*_REQUEST_KEYS, *_SCOPE_KEYS, *_OTHER_SIGNALS)
    return any(isinstance(request.get(key), list) for key in keys)


def spans_in_json(record: Json, _reading: Reading | None = None) -> Iterator[Found]:
    """Takes a request, Tempo's answer, or one resource's part of either."""
    request = record["trace"] if isinstance(record.get("trace"), dict) else record
    if "resource_spans" in request:
        raise BadEventError("the keys are in snake_case; OTLP's JSON has them in camelCase")
    parts = next((request[key] for key in _REQUEST_KEYS if key in request), [request])
    return _spans(shaped(parts, list[_ResourceSpans]), _json_value)


def spans_in_protobuf(body: bytes) -> Iterator[Found]:
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise BadEventError("the data is no OTLP trace request, or is cut off") from None
    return _spans(request.resource_spans, _protobuf_value)


def _read_protobuf_file(file: InputFile) -> Iterator[Numbered]:
    """One bare request, or several that are each behind their length. A "line" is a request."""
    with open_unpacked(file.path) as stream:
        is_bare, number = stream.peek(1)[:1] == _FIRST_FIELD, 0
        while stream.peek(1):
            number += 1
            size = MAX_DOCUMENT_BYTES + 1 if is_bare else int.from_bytes(stream.read(4))
            body = stream.read(min(size, MAX_DOCUMENT_BYTES + 1))
            if len(body) > MAX_DOCUMENT_BYTES or not (is_bare or 0 < len(body) == size):
                yield number, BadEventError("the OTLP request is cut off, or over 256 MiB")
                return
            try:
                yield from ((number, found) for found in spans_in_protobuf(body))
            except BadEventError as problem:
                yield number, problem
                return


def _spans(parts: Iterable[Any], value_of: Callable[[Any], object]) -> Iterator[Found]:
    def attributes(holder: Any) -> Attributes:
        pairs = (holder and holder.attributes) or ()
        found = ((pair.key, value_of(pair.value)) for pair in pairs if is_read(pair.key))
        return {key: value for key, value in found if value is not None}

    for part in parts:
        resource = attributes(part.resource)
        for span in (span for scope in part.scope_spans or () for span in scope.spans or ()):
            has_failed = span.status is not None and span.status.code in _ERROR
            exceptions = [e for e in span.events or () if has_failed and e.name == "exception"]
            own = {**attributes(exceptions[-1] if exceptions else None), **attributes(span)}
            try:
                yield describe(_placed(span), own, resource, has_failed=has_failed)
            except BadEventError as problem:
                yield problem


def _placed(span: Any) -> Span:
    trace, own = _hex(span.trace_id, 16, "traceId"), _hex(span.span_id, 8, "spanId")
    if not (trace and own):
        raise BadEventError("a span's traceId or spanId is missing")
    return Span(
        f"{PRODUCER}:{trace}",
        own,
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        _hex(span.parent_span_id, 8, "parentSpanId"),
        bool((span.flags or 0) & _REMOTE_PARENT),
    )


def _hex(written: str | bytes | None, size: int, field: str) -> str | None:
    """From bytes, hex or base64. An id of nothing but zeros is none."""
    try:
        if isinstance(written, str):
            is_hex = not written.endswith("=") and len(written) <= 2 * size
            # Some stores drop an id's leading zeros.
            written = bytes.fromhex(written.zfill(2 * size)) if is_hex else _from_base64(written)
        if written and len(written) != size:
            raise ValueError
    except (ValueError, binascii.Error):
        raise BadEventError(f"a span's {field} is not {size} bytes, as hex or base64") from None
    return written.hex() if written and any(written) else None


def _from_base64(text: str) -> bytes:
    return base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)


def _json_value(value: _Value | None) -> object:
    held = (
        (value.string_value, value.int_value, value.double_value, value.bool_value) if value else ()
    )
    return next((one for one in held if one is not None), None)


def _protobuf_value(value: Any) -> object:
    kind = value.WhichOneof("value")
    return getattr(value, kind) if kind in _Value.__struct_fields__ else None


OTLP_JSON = Adapter("OpenTelemetry traces", _recognises, spans_in_json)
OTLP_PROTOBUF = Adapter("OpenTelemetry traces (protobuf)", read_file=_read_protobuf_file)
