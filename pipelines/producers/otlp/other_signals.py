"""Recognises OpenTelemetry logs and metrics, in order to report that they are not supported."""

import re
from collections.abc import Iterable
from contextlib import suppress

from pipelines.ingest.errors import BadEventError
from pipelines.ingest.files import Lines, Piece

SIGNALS = {"resourceLogs": "logs", "resourceMetrics": "metrics"}

_OPENING = re.compile(rb'\s*\{\s*"(resourceLogs|resourceMetrics)"')


def unsupported_signal_error(signals: Iterable[str]) -> BadEventError:
    return BadEventError(
        f"these are OpenTelemetry {' and '.join(sorted(signals))}, which Closeout does not read"
        " yet. It reads traces: turn on the trace exporter, or load the agent's own files"
    )


def logs_or_metrics_error(pieces: Iterable[Piece]) -> BadEventError | None:
    """Return an error if a JSON file has only logs or metrics. Collectors can mix in traces."""
    signals = set()
    for piece in pieces:
        for text in piece.texts if isinstance(piece, Lines) else [piece.start]:
            if not (opening := _OPENING.match(text)):
                return None
            signals.add(SIGNALS[opening[1].decode()])
    return unsupported_signal_error(signals) if signals else None


def protobuf_signal_error(body: bytes) -> BadEventError | None:
    """Return an error if a body that had no spans parses as logs or metrics.

    Protobuf does not name its message type, so each type has to be tried.
    """
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData

    with suppress(DecodeError):
        for part in LogsData.FromString(body).resource_logs:
            records = (record for scope in part.scope_logs for record in scope.log_records)
            if any(record.time_unix_nano or record.observed_time_unix_nano for record in records):
                return unsupported_signal_error(["logs"])
    with suppress(DecodeError):
        for resource in MetricsData.FromString(body).resource_metrics:
            if any(m.WhichOneof("data") for scope in resource.scope_metrics for m in scope.metrics):
                return unsupported_signal_error(["metrics"])
    return None
