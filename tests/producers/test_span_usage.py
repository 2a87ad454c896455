"""One span's attributes in, and its usage out."""

import json

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData

from pipelines.ingest.errors import BadEventError
from pipelines.producers.facts import Span, Usage
from pipelines.producers.otlp.requests import spans_in_json, spans_in_protobuf
from tests.support.cases import SECRET, content_of, export_request
from tests.support.memory import Memory

INPUT = {"gen_ai.request.model": "big", "gen_ai.usage.input_tokens": 1000}


def request_with(attributes, **fields):
    return export_request([{"trace": 1, "id": 1, "at": [0, 1], "is": attributes, **fields}])


def span_with(attributes, **fields):
    (span,) = spans_in_json(request_with(attributes, **fields))
    return span


@pytest.mark.parametrize(
    "cached",
    [
        {
            "gen_ai.usage.details.cache_read_tokens": 700,
            "gen_ai.usage.details.cache_write_tokens": 200,
        },
        {
            "gen_ai.usage.details.cache_read_input_tokens": 700,
            "gen_ai.usage.details.cache_creation_input_tokens": 200,
        },
        {"gen_ai.usage.cache_read_input_tokens": 700, "gen_ai.usage.cache_write_input_tokens": 200},
        {"gen_ai.usage.input_tokens.cached": 700, "gen_ai.usage.input_tokens.cache_write": 200},
        {"ai.usage.cachedInputTokens": 700, "ai.usage.inputTokenDetails.cacheWriteTokens": 200},
        {
            "gen_ai.usage.input_token_details": str(
                {"audio": None, "cache_read": 700, "cache_creation": 200}
            )
        },
        {
            "gen_ai.usage.raw": json.dumps(
                {"cache_read_input_tokens": 700, "cache_creation_input_tokens": 200}
            )
        },
    ],
    ids=["Pydantic AI", "older Pydantic AI", "Strands", "Sentry", "Vercel", "LangSmith", "Logfire"],
)
def test_cached_tokens_under_each_frameworks_names(cached):
    span = span_with(INPUT | cached)

    assert (span.usage[1:5], span.unread) == ((100, None, 700, 200), ())


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        (
            {"gen_ai.usage.cache_read_input_tokens": 300, "gen_ai.usage.total_tokens": 1300},
            {"input_tokens": 1000},
        ),
        (
            {"gen_ai.usage.cache_read_input_tokens": 300, "gen_ai.usage.total_tokens": 1000},
            {"input_tokens": 700},
        ),
        (
            {
                "gen_ai.usage.output_tokens": 5,
                "gen_ai.usage.reasoning_tokens": 4,
                "gen_ai.usage.total_tokens": 1009,
            },
            {"output_tokens": 9},
        ),
        (
            {
                "gen_ai.usage.output_tokens": 5,
                "gen_ai.usage.reasoning_tokens": 4,
                "gen_ai.usage.total_tokens": 1005,
            },
            {"output_tokens": 5},
        ),
        (
            {"anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 8},
            {"cache_write_1h_tokens": 8},
        ),
        ({"gen_ai.usage.details.ephemeral_1h_input_tokens": 8}, {"cache_write_1h_tokens": 8}),
        ({"gen_ai.usage.details.web_search_requests": 3}, {"web_searches": 3}),
        ({"gen_ai.provider.name": "groq", "gen_ai.system": "openai"}, {"provider": "groq"}),
        ({"llm.provider": "azure", "llm.system": "openai"}, {"provider": "azure"}),
        ({"gen_ai.system": "togetherai.chat"}, {"provider": "together"}),
        ({"gen_ai.system": "strands-agents"}, {"provider": None}),
        (
            {"openai.request.service_tier": "priority", "openai.response.service_tier": "default"},
            {"service_tier": None},
        ),
        ({"anthropic.response.service_tier": "batch"}, {"service_tier": "batch"}),
        (
            {"llm.invocation_parameters": json.dumps({"speed": "fast", "system": SECRET})},
            {"speed": "fast"},
        ),
        ({"llm.invocation_parameters": "{cut off"}, {"speed": None}),
        ({"gen_ai.request.speed": "1.5", "speed": "fast"}, {"speed": None}),
        (
            {
                "gen_ai.usage.raw": json.dumps(
                    {"inference_geo": "us", "server_tool_use": {"web_search_requests": 2}}
                )
            },
            {"inference_geo": "us", "web_searches": 2},
        ),
        ({"llm.cost.total": 0.75}, {"cost_usd": 0.75}),
        ({"llm.cost.prompt": 0.5, "llm.cost.completion": 0.25}, {"cost_usd": 0.75}),
        ({"gen_ai.usage.cost": "0.75"}, {"cost_usd": 0.75}),
        ({"gen_ai.usage.cost": 0}, {"cost_usd": None}),
    ],
)
def test_what_chooses_the_price(attributes, expected):
    span = span_with(INPUT | attributes)

    assert expected.items() <= span.usage._asdict().items()
    assert SECRET not in repr(span)


def test_compaction_is_billed_beside_the_call_and_in_its_mode():
    compaction = {"anthropic.usage.compaction.input_tokens": 9000}

    span = span_with(INPUT | compaction | {"anthropic.response.service_tier": "priority"})

    assert span.extra_usage == (Usage("big", 9000, is_one_call=True, service_tier="priority"),)


def test_claude_code_states_its_speed_and_the_api_has_a_span_for_each_search():
    request = span_with({"model": "big", "speed": "fast"}, name="claude_code.llm_request")
    search = span_with({}, name="anthropic.tool_use web_search")
    failed_search = span_with({}, name="anthropic.tool_use web_search", fails="unavailable")

    assert (request.usage.speed, search.usage.web_searches) == ("fast", 1)
    assert failed_search.usage is None


def test_a_usage_figure_that_is_not_read_is_named(tmp_path):
    attributes = INPUT | {
        "gen_ai.usage.video_tokens": 40,
        "gen_ai.usage.audio.input_tokens": 0,
        "gen_ai.usage.details.reasoning_tokens": 7,
        "gen_ai.usage.token_type": SECRET,
        f"gen_ai.usage.a {SECRET}": 1,
        "llm.cost.total": SECRET,
    }
    memory = Memory(tmp_path)
    memory.write("trace.jsonl", content_of([request_with(attributes)]))
    memory.load()

    words = [row["word"] for row in memory.build().rows("unknown_words")]

    assert words == ["gen_ai.usage.video_tokens", "llm.cost.total"]
    assert SECRET not in memory.everything_stored()


@pytest.mark.parametrize(
    "mistyped",
    [
        {"key": "retries", "value": {"stringValue": 3}},
        {"key": "ratio", "value": {"intValue": 0.5}},
        {"key": "cached", "value": {"boolValue": "maybe"}},
        {"key": "bare", "value": "text"},
        {"key": None, "value": {}},
        "no pair",
    ],
)
def test_a_mistyped_attribute_that_is_not_read_costs_nothing(mistyped):
    request = request_with(INPUT, fails="Timeout")
    resource = request["resourceSpans"][0]["resource"]
    span = request["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
    expected = list(spans_in_json(request))
    for holder in (resource, span, span["events"][0]):
        holder["attributes"].append(mistyped)
    span["events"].append({"name": 7, "attributes": mistyped})

    assert list(spans_in_json(request)) == expected


def test_a_mistyped_span_costs_only_itself():
    request = request_with(INPUT)
    spans = request["resourceSpans"][0]["scopeSpans"][0]["spans"]
    spans.insert(0, spans[0] | {"startTimeUnixNano": "yesterday"})

    assert list(map(type, spans_in_json(request))) == [BadEventError, Span]


def test_logs_and_metrics_in_protobuf_are_named():
    logs, metrics = LogsData(), MetricsData()
    record = logs.resource_logs.add().scope_logs.add().log_records.add(time_unix_nano=10**18)
    record.body.string_value = SECRET
    metric = metrics.resource_metrics.add().scope_metrics.add().metrics.add(name="tokens")
    metric.sum.data_points.add(as_int=3)

    for signal, data in (("logs", logs), ("metrics", metrics)):
        with pytest.raises(BadEventError, match=f"Send them to /v1/{signal}"):
            spans_in_protobuf(data.SerializeToString())


@pytest.mark.parametrize("name", ["signals.jsonl", "signals.json"])
def test_metrics_and_empty_logs_are_ignored(tmp_path, name):
    others = [{"resourceLogs": [{"body": SECRET}]}, {"resourceMetrics": []}] * 3
    memory = Memory(tmp_path)
    memory.write(name, content_of(others))
    memory.write("with-traces.jsonl", content_of([*others, request_with(INPUT)]))
    memory.load()

    assert memory.build().rows("quarantine") == []
    assert len(memory.rows("runs")) == 1
