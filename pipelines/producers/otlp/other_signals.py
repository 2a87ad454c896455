"""OpenTelemetry's logs and metrics. They are not read yet, and are recognised only to say so."""

import re
from collections.abc import Iterable
from contextlib import suppress

from pipelines.ingest.errors import BadEventError
from pipelines.ingest.files import Lines, Piece

SIGNALS = {"resourceLogs": "logs", "resourceMetrics": "metrics"}

_OPENING = re.compile(rb'\s*\{\s*"(resourceLogs|resourceMetrics)"')


def not_read_yet(signals: Iterable[str]) -> BadEventError:
    return BadEventError(
        f"these are OpenTelemetry {' and '.join(sorted(signals))}, which Closeout does not read"
        " yet. It reads traces: turn on the trace exporter, or load the agent's own files"
    )


def logs_or_metrics_error(pieces: Iterable[Piece]) -> BadEventError | None:
    """The message for a JSON file without traces. A Collector can write all three to one file."""
    signals = set()
    for piece in pieces:
        for text in piece.texts if isinstance(piece, Lines) else [piece.start]:
            if not (opening := _OPENING.match(text)):
                return None
            signals.add(SIGNALS[opening[1].decode()])
    return not_read_yet(signals) if signals else None


def other_signal_in_protobuf(body: bytes) -> BadEventError | None:
    """Protobuf does not say what it holds, so this is asked once the body has given no span."""
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData

    with suppress(DecodeError):
        for part in LogsData.FromString(body).resource_logs:
            records = (record for scope in part.scope_logs for record in scope.log_records)
            if any(record.time_unix_nano or record.observed_time_unix_nano for record in records):
                return not_read_yet(["logs"])
    with suppress(DecodeError):
        for resource in MetricsData.FromString(body).resource_metrics:
            if any(m.WhichOneof("data") for scope in resource.scope_metrics for m in scope.metrics):
                return not_read_yet(["metrics"])
    return None
