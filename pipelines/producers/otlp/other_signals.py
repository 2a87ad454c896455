"""Recognises OpenTelemetry logs and metrics where traces were expected."""

from contextlib import suppress

from pipelines.ingest.errors import BadEventError

SIGNALS = {"resourceLogs": "logs", "resourceMetrics": "metrics"}


class WrongSignalError(BadEventError):
    @classmethod
    def of(cls, signal: str) -> "WrongSignalError":
        return cls(f"these are OpenTelemetry {signal}. Send them to /v1/{signal}")


def protobuf_signal(body: bytes) -> str | None:
    """Return `logs` or `metrics` if a body that had no spans parses as that signal.

    Protobuf does not name its message type, so each type has to be tried.
    """
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData

    with suppress(DecodeError):
        for part in LogsData.FromString(body).resource_logs:
            records = (record for scope in part.scope_logs for record in scope.log_records)
            if any(record.time_unix_nano or record.observed_time_unix_nano for record in records):
                return "logs"
    with suppress(DecodeError):
        for resource in MetricsData.FromString(body).resource_metrics:
            if any(m.WhichOneof("data") for scope in resource.scope_metrics for m in scope.metrics):
                return "metrics"
    return None
