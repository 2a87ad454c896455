"""Synthetic files in the two formats that are not text."""

import base64
import io
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.cases import export_request


def request_with_base64_ids(trace):
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 5}
    request = export_request(
        [{"trace": trace, "id": 1, "at": [0, 2], "is": agent, "fails": "Oops"}]
    )
    for span in request["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for key in ("traceId", "spanId"):
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
        span["status"]["code"] = "STATUS_CODE_ERROR"
    return request


def as_protobuf(trace=1):
    return ParseDict(
        request_with_base64_ids(trace), ExportTraceServiceRequest()
    ).SerializeToString()


def as_parquet():
    finish = datetime.fromisoformat("2026-10-09T10:00:00")
    table = {
        "id": [1.0, 2.0],
        "outcome": pa.array(["ok", "failed"]).dictionary_encode(),
        "finished_at": pa.array([finish, finish], pa.timestamp("ns")),
        "dollars": [Decimal("0.25"), None],
        "input_tokens": [float("nan"), 7.0],
        "labels": pa.array([[("team", "pay")], None], pa.map_(pa.string(), pa.string())),
    }
    pyarrow.parquet.write_table(pa.table(table), content := io.BytesIO())
    return content.getvalue()
