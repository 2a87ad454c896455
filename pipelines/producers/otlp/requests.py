"""An export request, as JSON or protobuf, to its spans."""

import base64
import binascii
import io
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from pipelines.core.json import Json
from pipelines.ingest.compression import open_unpacked
from pipelines.ingest.discovery import InputFile, Reading
from pipelines.ingest.files import MAX_DOCUMENT_BYTES
from pipelines.ingest.problems import BadEventError
from pipelines.producers.adapter import Adapter, Found, Numbered, shaped
from pipelines.producers.facts import Span
from pipelines.producers.otlp.attributes import Attributes
from pipelines.producers.otlp.conventions import describe, is_read
from pipelines.producers.otlp.other_signals import SIGNALS, not_read_yet, other_signal_in_protobuf

PRODUCER = "otel"

_REMOTE_PARENT = 512
_ERROR = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_REQUEST_KEYS = ("resourceSpans", "resource_spans", "batches")
_SCOPE_KEYS = ("scopeSpans", "instrumentationLibrarySpans")
_SCALARS = ("string_value", "int_value", "double_value", "bool_value")
_JSON_SCALARS = ("stringValue", "intValue", "doubleValue", "boolValue")
_FIRST_FIELD = b"\n"  # How a bare request starts. As a length's first byte, it would be 160 MiB.


class _Shape(Struct, rename="camel", gc=False):
    pass


# Attributes and events stay untyped, so that a fault in one that is not read costs nothing.
class _Resource(_Shape, gc=False):
    attributes: list[Any] | None = None


class _Status(_Shape, gc=False):
    code: int | str | None = None


class _Span(_Shape, gc=False):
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


class _ScopeSpans(_Shape, gc=False):
    spans: list[Any] | None = None


class _ResourceSpans(_Shape, gc=False):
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


def _read_line(record: Json, _reading: Reading) -> Iterator[Found]:
    """Logs and metrics between a file's traces are ignored."""
    return spans_in_json(record) if _has_spans(record) else iter(())


def spans_in_json(record: Json) -> Iterator[Found]:
    """Takes a request, Tempo's answer, or one resource's part of either."""
    request = _request_in(record)
    if "resource_spans" in request:
        raise BadEventError("the keys are in snake_case; OTLP's JSON has them in camelCase")
    if not _has_spans(record) and (signals := [SIGNALS[key] for key in SIGNALS if key in record]):
        raise not_read_yet(signals)
    parts = next((request[key] for key in _REQUEST_KEYS if key in request), [request])
    for part in shaped(parts, list[_ResourceSpans]):
        resource = _json_attributes(part.resource.attributes if part.resource else None)
        for item in (item for scope in part.scope_spans or () for item in scope.spans or ()):
            try:
                span = shaped(item, _Span)
            except BadEventError as problem:
                yield problem
                continue
            events = span.events if isinstance(span.events, list) else []
            exceptions = [e for e in events if isinstance(e, dict) and e.get("name") == "exception"]
            exception = _json_attributes(exceptions[-1].get("attributes") if exceptions else None)
            yield _described(span, _json_attributes(span.attributes), exception, resource)


def spans_in_protobuf(body: bytes) -> list[Found]:
    # Protobuf is slow to import, and most loads have no use for it.
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        problem = BadEventError("the data is no OTLP trace request, or is cut off")
        raise other_signal_in_protobuf(body) or problem from None
    found = []
    for part in request.resource_spans:
        resource = _protobuf_attributes(part.resource)
        for span in (span for scope in part.scope_spans for span in scope.spans):
            exceptions = [event for event in span.events if event.name == "exception"]
            exception = _protobuf_attributes(exceptions[-1]) if exceptions else {}
            found.append(_described(span, _protobuf_attributes(span), exception, resource))
    if not any(isinstance(one, Span) for one in found) and (
        other := other_signal_in_protobuf(body)
    ):
        raise other
    return found


def _read_protobuf_file(file: InputFile) -> Iterator[Numbered]:
    """One bare request, or several that are each behind their length. A "line" is a request."""
    with io.BufferedReader(open_unpacked(file.path)) as stream:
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


def _described(span: Any, own: Attributes, exception: Attributes, resource: Attributes) -> Found:
    has_failed = span.status is not None and span.status.code in _ERROR
    name = span.name if isinstance(span.name, str) else ""
    attributes = {**exception, **own} if has_failed else own
    try:
        return describe(_placed(span), name, attributes, resource, has_failed=has_failed)
    except BadEventError as problem:
        return problem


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


def _json_attributes(pairs: object) -> Attributes:
    attributes = {}
    for pair in pairs if isinstance(pairs, list) else ():
        if isinstance(pair, dict) and isinstance(key := pair.get("key"), str) and is_read(key):
            value = pair.get("value")
            if isinstance(value, dict):
                value = next((v for v in map(value.get, _JSON_SCALARS) if v is not None), None)
            if isinstance(value, str | int | float):
                attributes[key] = value
    return attributes


def _protobuf_attributes(holder: Any) -> Attributes:
    return {
        pair.key: getattr(pair.value, kind)
        for pair in holder.attributes
        if is_read(pair.key) and (kind := pair.value.WhichOneof("value")) in _SCALARS
    }


OTLP_JSON = Adapter("OpenTelemetry traces", _recognises, _read_line)
OTLP_PROTOBUF = Adapter("OpenTelemetry traces (protobuf)", read_file=_read_protobuf_file)
