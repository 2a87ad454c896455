"""What a call costs in each mode. The list's rates are those of genai-prices."""

import json
from datetime import datetime

import pytest

from pipelines.core.settings import load_settings
from pipelines.operations.inspection import build_rows
from pipelines.operations.parts import reviews_part
from pipelines.runs.price_list import find_list_entry
from tests.support.memory import Memory

AT = "2026-12-01T10:00:00Z"
OPUS = "claude-opus-5-5"  # $4 a million input tokens, and $8 in fast mode.
PRICES = """
[prices]
ours = [{ input = 10, webSearches = 500 }, { input = 30, mode = "fast" }]
claude-opus-5 = { input = 1 }
"""
COMPACTION = [{"type": "compaction", "input_tokens": 50_000}, {"type": "message"}]
# The model, what its usage adds to 100,000 input tokens, and the dollars.
CLAUDE = {
    "standard": (OPUS, {"speed": "standard", "service_tier": "auto", "inference_geo": ""}, 0.4),
    "global": (OPUS, {"inference_geo": "global"}, 0.4),
    "fast": (OPUS, {"speed": "fast"}, 0.8),
    "batch": (OPUS, {"service_tier": "batch"}, 0.2),
    "us": (OPUS, {"inference_geo": "us"}, 0.44),
    "fast-in-the-us": (OPUS, {"speed": "fast", "inference_geo": "us"}, 0.88),
    "unknown-region": (OPUS, {"inference_geo": "mars"}, None),
    "unknown-tier": (OPUS, {"service_tier": "priority"}, None),
    "no-fast-rate": ("claude-haiku-4-5", {"speed": "fast"}, None),
    "searches": (OPUS, {"server_tool_use": {"web_search_requests": 3}}, 0.43),
    "compaction": (OPUS, {"iterations": COMPACTION}, 0.6),
    "fast-compaction": (OPUS, {"iterations": COMPACTION, "speed": "fast"}, 1.2),
    "long-context": (f"{OPUS}[1m]", {}, 0.4),
    "models-prefix": (f"models/{OPUS}", {}, 0.4),
    "dated": (f"{OPUS}@20261001", {}, 0.4),
    "bedrock": ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", {}, 0.33),
    "ollama-tag": ("mistral-small:24b", {}, None),
    "ollama-prefix": ("ollama/deepseek-r1", {}, None),
    "own": ("ours[1m]", {"server_tool_use": {"web_search_requests": 2}}, 2),
    "own-fast": ("ours", {"speed": "fast"}, 3),
    "own-without-that-mode": ("ours", {"service_tier": "batch"}, None),
    "own-with-listed-searches": (
        "claude-opus-5",
        {"server_tool_use": {"web_search_requests": 1}},
        0.11,
    ),
}
# The thread's provider and tier, and the dollars of 100,000 input tokens of gpt-5.4.
CODEX = {
    "default": ("openai", "default", 0.25),
    "priority": ("openai", "priority", 0.5),
    "flex": ("openai", "flex", 0.125),
    "local": ("ollama", None, None),
}


def transcript(name, model, usage):
    shared = {"sessionId": name, "timestamp": AT}
    message = {"id": name, "model": model, "stop_reason": "end_turn"}
    message["usage"] = {"input_tokens": 100_000} | usage
    yield shared | {"type": "user", "uuid": name, "message": {"content": "x"}}
    yield shared | {"type": "assistant", "requestId": name, "message": message}


def rollout(name, provider, tier):
    tokens = {"input_tokens": 100_000}
    for kind, payload in (
        ("session_meta", {"id": name, "model_provider": provider}),
        (
            "event_msg",
            {"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}},
        ),
        ("turn_context", {"turn_id": name, "model": "gpt-5.4"}),
        ("token_usage_record", {"turn_id": name, "response_id": name, "usage": tokens}),
        ("event_msg", {"type": "task_complete", "turn_id": name}),
    ):
        yield {"type": kind, "timestamp": AT, "payload": payload}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    memory = Memory(tmp_path_factory.mktemp("rates"))
    (memory.settings.folder.root / "closeout.toml").write_text(PRICES)
    files = {
        **{f"claude-{n}": transcript(n, model, usage) for n, (model, usage, _) in CLAUDE.items()},
        **{f"codex-{n}": rollout(n, provider, tier) for n, (provider, tier, _) in CODEX.items()},
    }
    for name, lines in files.items():
        memory.write(f"{name}.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines).encode())
    memory.load()
    part = reviews_part(load_settings(memory.settings.folder.root))
    build_rows(memory.connection, part, datetime.fromisoformat("2026-12-03"))
    return {run["run_id"]: run for run in memory.rows("runs")}


@pytest.mark.parametrize(
    ("run_id", "dollars"),
    [
        *((f"claude-code:{name}", case[-1]) for name, case in CLAUDE.items()),
        *((f"codex:{name}", case[-1]) for name, case in CODEX.items()),
    ],
)
def test_a_call_has_its_modes_rate_or_no_price(runs, run_id, dollars):
    run = runs[run_id]

    assert run["cost_usd"] == (dollars and pytest.approx(dollars))
    assert run["unpriced_tokens"] == (0 if dollars else 100_000)


@pytest.mark.parametrize(
    ("display_name", "listed_id"),
    [
        ("Claude 4.5 Sonnet", "claude-sonnet-4-5"),
        ("Claude 3.5 Sonnet", "claude-3-5-sonnet"),
        ("Claude Opus 5 300K High", "claude-opus-5"),
        ("Opus-4.8-1M-Extra-High-Thinking", "claude-opus-4-8"),
        ("GPT-5.4 Mini None", "gpt-5.4-mini"),
        ("Codex 5.3 Extra High", "gpt-5.3-codex"),
        ("Gemini 3 Flash", "gemini-3-flash-preview"),
        ("Composer 2.5 Fast", "composer-2.5-fast"),
        ("Cursor Grok 4.6 Medium", "grok-4.6"),
        ("Claude-Opus-4.8-1M-Max-Thinking-Fast", None),
        ("Auto", None),
    ],
)
def test_a_display_name_has_its_models_price(display_name, listed_id):
    assert getattr(find_list_entry(display_name, ""), "id", None) == listed_id
