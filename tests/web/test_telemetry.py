"""Claude Code's logs, from the OpenTelemetry SDK's exporter to the runs and the Data tab."""

from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource

from tests.support.cases import SECRET
from tests.support.events import T0
from tests.support.prompts import Prompt
from tests.support.server import client_on, serving
from tests.web.test_senders import token

EVENTS = {
    "user_prompt": {"prompt": SECRET},
    "api_request": {"request_id": "r", "model": "big", "input_tokens": 3, "cost_usd": 0.5},
    "tool_result": {"tool_input": SECRET, "tool_parameters": SECRET, "error": SECRET},
    "assistant_response": {"response": SECRET},
}


def export(url, headers, service, prefix):
    provider = LoggerProvider(Resource({"service.name": service}))
    exporter = OTLPLogExporter(f"{url}/v1/logs", headers=headers, compression=Compression.Gzip)
    provider.add_log_record_processor(BatchLogRecordProcessor(exporter))
    ids = {"session.id": "s", "prompt.id": "exported", "user.email": "lee@example.com"}
    for second, (name, attributes) in enumerate(EVENTS.items()):
        at = (T0 + 1000 * second) * 10**6
        provider.get_logger("test").emit(
            timestamp=at, body=prefix + name, attributes=ids | attributes
        )
    provider.shutdown()


def test_exported_logs_become_runs_and_other_tools_are_counted(folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    shared, reader = token(folder, "managed", "sender", "--shared"), token(folder, "ann", "reader")
    with serving(folder) as url:
        export(url, shared, "claude-code-desktop", "claude_code.")
        export(url, shared, "gemini-cli", "gemini_cli.")
    client, as_json = client_on(folder), shared | {"content-type": "application/json"}
    for body in Prompt("json").logs().splitlines():
        assert client.post("/v1/logs", content=body, headers=as_json).json() == {}
    folder.refresh()

    assert folder.rows("(select requester, outcome, wall_ms, cost_usd from runs)") == [
        {"requester": "kim@example.com", "outcome": "success", "wall_ms": 8000, "cost_usd": 0.75},
        {"requester": "lee@example.com", "outcome": "success", "wall_ms": 3000, "cost_usd": 0.5},
    ]
    card = client.get("/metrics/data", headers=reader).text.partition("Dropped logs")[2]
    assert all(f">{cell}<" in card for cell in ("gemini-cli", "managed", 4))
    files = (path for path in folder.root.rglob("*") if path.is_file())
    assert not [path for path in files if SECRET.encode() in path.read_bytes()]
