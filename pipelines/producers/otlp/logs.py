"""Parses OTLP log requests, as JSON or protobuf. Other tools' records are only counted."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct

from pipelines.core.json import Json
from pipelines.core.times import EARLIEST_MS, END_MS
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.prose import sanitize_name
from pipelines.producers.adapter import Adapter, FactOrError, convert_to_struct, digest
from pipelines.producers.facts import MAX_SHORT_TEXT_LENGTH, DroppedLogs
from pipelines.producers.otlp import claude_code_events as claude_code
from pipelines.producers.otlp.attributes import Attributes, json_attributes, protobuf_attributes
from pipelines.producers.otlp.other_signals import WrongSignalError


# The fields have protobuf's names, so the same code walks both encodings.
class _Body(Struct, rename="camel", gc=False):
    string_value: Any = None


class _Record(Struct, rename="camel", gc=False):
    time_unix_nano: int | None = None
    observed_time_unix_nano: int | None = None
    body: _Body | None = None
    attributes: list[Any] | None = None


class _Source(Struct, gc=False):  # A resource or a scope.
    name: Any = None
    attributes: list[Any] | None = None


class _ScopeLogs(Struct, rename="camel", gc=False):
    scope: _Source | None = None
    log_records: list[Any] | None = None


class _ResourceLogs(Struct, rename="camel", gc=False):
    resource: _Source | None = None
    scope_logs: list[_ScopeLogs] | None = None


def _has_logs(record: Json) -> bool:
    return isinstance(record.get("resourceLogs"), list)


def logs_in_json(request: Json, _reading: object = None) -> Iterator[FactOrError]:
    """Yield the facts of a request, and an error for each bad record. Raises BadEventError."""
    if "resource_logs" in request:
        raise BadEventError("the keys are in snake_case; OTLP's JSON has them in camelCase")
    if "resourceSpans" in request and not _has_logs(request):
        raise WrongSignalError.of("traces")
    parts = convert_to_struct(request.get("resourceLogs") or [], list[_ResourceLogs])
    yield from _read_logs(parts, lambda item: convert_to_struct(item, _Record), json_attributes)


def logs_in_protobuf(body: bytes) -> list[FactOrError]:
    """Return the facts of a request, and an error for each bad record. Raises BadEventError."""
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

    try:
        parts = LogsData.FromString(body).resource_logs
    except DecodeError:
        raise BadEventError("the data is no OTLP logs request, or is cut off") from None
    return list(_read_logs(parts, lambda record: record, protobuf_attributes))


def _read_logs(
    parts: Iterable[Any],
    read_record: Callable[[Any], Any],
    read_attributes: Callable[[Any, Callable[[str], bool]], Attributes],
) -> Iterator[FactOrError]:
    """Yield the facts of Claude Code's events, and one count of each resource's other records."""
    for part in parts:
        resource = read_attributes(part.resource.attributes if part.resource else (), bool)
        values = claude_code.resource_values(resource)
        dropped: list[int] = []
        for scope in part.scope_logs or ():
            is_claude_code = bool(scope.scope and scope.scope.name == claude_code.SCOPE)
            for item in scope.log_records or ():
                try:
                    record = read_record(item)
                    body, at = str(record.body and record.body.string_value), _time_of(record)
                    if is_claude_code or body.startswith(claude_code.EVENT_PREFIX):
                        event = read_attributes(record.attributes, claude_code.is_read)
                        event.setdefault("event.name", body)
                        yield from claude_code.read_event(Attributes(resource | event), at, values)
                    else:
                        dropped.append(at or 0)
                except BadEventError as problem:
                    yield problem
        if dropped:
            service = sanitize_name(resource.text("service.name") or "")[:MAX_SHORT_TEXT_LENGTH]
            yield DroppedLogs(service or None, len(dropped), max(dropped) or None, digest(dropped))


def _time_of(record: Any) -> int | None:
    """Return a record's time in epoch milliseconds, or None if it has no plausible time."""
    at: int = (record.time_unix_nano or record.observed_time_unix_nano or 0) // 10**6
    return at if EARLIEST_MS <= at < END_MS else None


OTLP_LOGS = Adapter("OpenTelemetry logs", _has_logs, logs_in_json)
