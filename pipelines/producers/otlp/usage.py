"""Reads a span's tokens, cost and pricing mode from each framework's attribute names.

Names are listed in order of preference, because some spans have old and new names side by side.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from pipelines.producers.adapter import error_code, subtract_cached_input
from pipelines.producers.billing import billing_mode
from pipelines.producers.facts import Usage
from pipelines.producers.otlp.attributes import Attributes, as_number

_GEN_AI = "gen_ai.usage."
_PYDANTIC_AI = "gen_ai.usage.details."
_LOGFIRE = "gen_ai.usage.raw."  # The provider's own usage object.
_LANGCHAIN = "gen_ai.usage.input_token_details."
_OPENINFERENCE = "llm.token_count."
_VERCEL = "ai.usage."
_ANTHROPIC = "anthropic.usage."


def _prefixed(prefix: str, names: str) -> tuple[str, ...]:
    return tuple(prefix + name for name in names.split())


_INPUT = (
    *_prefixed(_GEN_AI, "input_tokens prompt_tokens"),
    *_prefixed(_OPENINFERENCE, "prompt"),
    *_prefixed(_VERCEL, "inputTokens promptTokens tokens"),
)
_OUTPUT = (
    *_prefixed(_GEN_AI, "output_tokens completion_tokens"),
    *_prefixed(_OPENINFERENCE, "completion"),
    *_prefixed(_VERCEL, "outputTokens completionTokens"),
)
_CACHE_READ = (
    *_prefixed(_GEN_AI, "cache_read.input_tokens cache_read_input_tokens cache_read_tokens"),
    *_prefixed(_GEN_AI, "cached_tokens cached_input_tokens input_tokens.cached"),
    *_prefixed(_PYDANTIC_AI, "cache_read_tokens cache_read_input_tokens"),
    *_prefixed(_PYDANTIC_AI, "cached_tokens cached_content_tokens prompt_cache_hit_tokens"),
    *_prefixed(_OPENINFERENCE, "prompt_details.cache_read"),
    *_prefixed(_VERCEL, "inputTokenDetails.cacheReadTokens cachedInputTokens"),
    *_prefixed(_LANGCHAIN, "cache_read"),
    *_prefixed(_LOGFIRE, "cache_read_input_tokens"),
    *_prefixed(_LOGFIRE, "prompt_tokens_details.cached_tokens input_tokens_details.cached_tokens"),
)
_CACHE_WRITE = (
    *_prefixed(_GEN_AI, "cache_write.input_tokens cache_write_input_tokens cache_write_tokens"),
    *_prefixed(_GEN_AI, "cache_creation.input_tokens cache_creation_input_tokens"),
    *_prefixed(_GEN_AI, "cache_creation_tokens input_tokens.cache_write"),
    *_prefixed(_PYDANTIC_AI, "cache_write_tokens cache_creation_input_tokens"),
    *_prefixed(_OPENINFERENCE, "prompt_details.cache_write"),
    *_prefixed(_VERCEL, "inputTokenDetails.cacheWriteTokens"),
    *_prefixed(_LANGCHAIN, "cache_creation"),
    *_prefixed(_LOGFIRE, "cache_creation_input_tokens"),
)
_CACHE_WRITE_1H = (
    *(f"{p}cache_creation.ephemeral_1h_input_tokens" for p in (_ANTHROPIC, _GEN_AI, _LOGFIRE)),
    *(f"{p}ephemeral_1h_input_tokens" for p in (_PYDANTIC_AI, _LANGCHAIN)),
)
_WEB_SEARCHES = tuple(
    prefix + name
    for prefix in (_GEN_AI, _PYDANTIC_AI, _ANTHROPIC, _LOGFIRE)
    for name in ("web_search_requests", "server_tool_use.web_search_requests")
)
_REASONING = (
    *_prefixed(_GEN_AI, "reasoning.output_tokens reasoning_tokens"),
    *_prefixed(_PYDANTIC_AI, "reasoning_tokens thinking_tokens thoughts_tokens"),
    *_prefixed(_OPENINFERENCE, "completion_details.reasoning"),
    *_prefixed(_VERCEL, "outputTokenDetails.reasoningTokens reasoningTokens"),
    "llm.usage.reasoning_tokens",
)
_TOTAL = (
    *(f"{_GEN_AI}total_tokens", f"{_OPENINFERENCE}total", f"{_VERCEL}totalTokens"),
    "llm.usage.total_tokens",
)
_COST = (
    *("llm.cost.total", "operation.cost", "gen_ai.cost.total_cost"),
    *_prefixed(_GEN_AI, "cost total_cost"),
)
_COST_PARTS = _prefixed("llm.cost.", "prompt completion")
# Claude Code's own spans. Its input count leaves out the cached tokens.
_CLAUDE_CODE = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens")
# Billed work that the figures above leave out, by prefix. An advisor's model is not stated.
_EXTRA_WORK = {f"{_ANTHROPIC}compaction.": None, f"{_PYDANTIC_AI}advisor_": "advisor"}
_EXTRA_COUNTS = "input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens"

_MODELS = (
    *("gen_ai.response.model", "llm.response.model_name", "ai.response.model"),
    *("gen_ai.request.model", "llm.model_name", "llm.request.model_name", "ai.model.id"),
)
_PROVIDERS = (
    *("gen_ai.provider.name", "llm.provider", "ai.model.provider", "gen_ai.system", "llm.system"),
)
_NOT_PROVIDERS = ("strands-agents", "langchain", "crewai", "gcp.vertex.agent", "gateway")
# Vercel's AI SDK adds the API's name, as in `groq.chat`, and calls Together `togetherai`.
_API_ENDING = re.compile(r"((?<=^together)ai)?\.(chat|completion|embedding|messages|responses)$")
# The mode in the response wins over the mode in the request.
_MODE_OWNERS = ("gen_ai", "anthropic", "openai", "gen_ai.openai")
_MODE_PREFIXES = (
    *(f"{owner}.response." for owner in _MODE_OWNERS),
    *(_GEN_AI, _ANTHROPIC, _LOGFIRE),
    *(f"{owner}.request." for owner in _MODE_OWNERS),
    "llm.invocation_parameters.",
)
_SPEED, _TIER, _GEO = (
    tuple(prefix + mode for prefix in _MODE_PREFIXES)
    for mode in ("speed", "service_tier", "inference_geo")
)
_VERCEL_METADATA = "ai.response.providerMetadata"
_TIER += _prefixed(_VERCEL_METADATA, ".openai.serviceTier .azure.serviceTier")
# Attributes whose text is an object with some of the names above in it.
_OBJECTS = (_LOGFIRE[:-1], _LANGCHAIN[:-1], "llm.invocation_parameters", _VERCEL_METADATA)

NAMES = {
    *(*_INPUT, *_OUTPUT, *_CACHE_READ, *_CACHE_WRITE, *_CACHE_WRITE_1H, *_WEB_SEARCHES),
    *(*_REASONING, *_TOTAL, *_COST, *_COST_PARTS, *_MODELS, *_PROVIDERS, *_OBJECTS),
    *(*_SPEED, *_TIER, *_GEO, *_CLAUDE_CODE, "model", "speed"),
    *(name for prefix in _EXTRA_WORK for name in _prefixed(prefix, _EXTRA_COUNTS)),
}
PREFIXES = (_GEN_AI, _OPENINFERENCE, _VERCEL, _ANTHROPIC, "llm.usage.")

# Counts that are already part of another count, at the same price.
_INCLUDED = re.compile(
    r".*(\.text[._T].*|\.noCacheTokens|ephemeral_5m_input_tokens|_iterations|_prediction_tokens"
    r"|\.details\.(input_tokens|output_tokens|prompt_cache_miss_tokens|compaction_(?!eph)\w+))"
)
_MAX_UNREAD = 20


def read_usage(attributes: Attributes, *, is_claude_code: bool) -> list[Usage]:
    """Return the span's own usage, followed by any extra billed work such as compaction."""
    attributes = Attributes(_values_in_objects(attributes), **attributes)
    usage = _tokens(attributes)
    model, speed = attributes.short_name(*_MODELS), attributes.mode(*_SPEED)
    if is_claude_code:
        model, speed = model or attributes.short_name("model"), attributes.mode("speed") or speed
        usage = usage if usage.tokens else _counts(attributes, _CLAUDE_CODE)
    providers = (_API_ENDING.sub("", attributes.mode(name) or "") for name in _PROVIDERS)
    pricing: dict[str, Any] = {
        "provider": next((p for p in providers if p and p.lower() not in _NOT_PROVIDERS), None),
        "speed": billing_mode(speed),
        "service_tier": billing_mode(attributes.mode(*_TIER)),
        "inference_geo": billing_mode(attributes.mode(*_GEO)),
    }
    cost, searches = _cost(attributes), attributes.count(*_WEB_SEARCHES)
    usages = [usage._replace(model=model, cost_usd=cost, web_searches=searches, **pricing)]
    for prefix, extra_model in _EXTRA_WORK.items():
        if (extra := _counts(attributes, _prefixed(prefix, _EXTRA_COUNTS))).tokens:
            usages.append(extra._replace(model=extra_model or model, **pricing))
    return usages


def unread_numbers(attributes: Attributes) -> tuple[str, ...]:
    """Return the names of usage attributes that no total includes, and of non-numeric costs."""
    unknown = (name for name in attributes.keys() - NAMES if name.startswith(PREFIXES))
    figures = [n for n in unknown if attributes.number(n) and error_code(n)]
    unread = [name for name in figures if not _INCLUDED.fullmatch(name)]
    unread += (name for name in attributes.keys() & _COST if as_number(attributes[name]) is None)
    return tuple(sorted(unread)[:_MAX_UNREAD])


def _tokens(attributes: Attributes) -> Usage:
    """Return the span's token counts, with the cached tokens separated from the input."""
    kinds = _INPUT, _OUTPUT, _CACHE_READ, _CACHE_WRITE, _CACHE_WRITE_1H
    counts: list[Any] = [attributes.count(*names) for names in kinds]
    usage = Usage(None, *counts)
    # By the conventions, input includes the cached tokens and output includes the reasoning.
    # Some frameworks count them separately, which their total reveals.
    total, reasoning = attributes.number(*_TOTAL), int(attributes.number(*_REASONING) or 0)
    if total == usage.tokens:
        return usage
    output = (usage.output_tokens or 0) + reasoning
    if reasoning and total == (usage.input_tokens or 0) + output:
        usage = usage._replace(output_tokens=output)
    return subtract_cached_input(usage)


def _counts(attributes: Attributes, names: tuple[str, ...]) -> Usage:
    input_tokens, output, cache_read, cache_write = map(attributes.count, names)
    return Usage(None, input_tokens, output, cache_read, cache_write)


def _cost(attributes: Attributes) -> float | None:
    """Return the span's cost. 0 becomes None, since frameworks write 0 for an unknown price."""
    prompt, completion = map(attributes.number, _COST_PARTS)
    parts = None if prompt is None or completion is None else as_number(prompt + completion)
    return attributes.number(*_COST) or parts or None


def _values_in_objects(attributes: Attributes) -> Iterator[tuple[str, object]]:
    """Yield the values inside JSON-valued attributes, under dotted names."""
    for name in _OBJECTS:
        if not isinstance(text := attributes.get(name), str):
            continue
        if text.startswith("{'"):  # LangSmith writes Python's repr of a dict.
            text = text.replace("'", '"').replace("None", "null")
        with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
            for key, value in msgspec.json.decode(text, type=dict[str, object]).items():
                inner = value if isinstance(value, dict) else {}
                pairs = [(key, value), *((f"{key}.{k}", v) for k, v in inner.items())]
                yield from ((f"{name}.{k}", v) for k, v in pairs if isinstance(v, str | int))
