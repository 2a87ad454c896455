"""A span's tokens, cost and pricing mode, under the names that each framework gives them.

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


def _under(prefix: str, names: str) -> tuple[str, ...]:
    return tuple(prefix + name for name in names.split())


_INPUT = (
    *_under(_GEN_AI, "input_tokens prompt_tokens"),
    *_under(_OPENINFERENCE, "prompt"),
    *_under(_VERCEL, "inputTokens promptTokens tokens"),
)
_OUTPUT = (
    *_under(_GEN_AI, "output_tokens completion_tokens"),
    *_under(_OPENINFERENCE, "completion"),
    *_under(_VERCEL, "outputTokens completionTokens"),
)
_CACHE_READ = (
    *_under(_GEN_AI, "cache_read.input_tokens cache_read_input_tokens cache_read_tokens"),
    *_under(_GEN_AI, "cached_tokens cached_input_tokens input_tokens.cached"),
    *_under(_PYDANTIC_AI, "cache_read_tokens cache_read_input_tokens"),
    *_under(_PYDANTIC_AI, "cached_tokens cached_content_tokens prompt_cache_hit_tokens"),
    *_under(_OPENINFERENCE, "prompt_details.cache_read"),
    *_under(_VERCEL, "inputTokenDetails.cacheReadTokens cachedInputTokens"),
    *_under(_LANGCHAIN, "cache_read"),
    *_under(_LOGFIRE, "cache_read_input_tokens"),
    *_under(_LOGFIRE, "prompt_tokens_details.cached_tokens input_tokens_details.cached_tokens"),
)
_CACHE_WRITE = (
    *_under(_GEN_AI, "cache_write.input_tokens cache_write_input_tokens cache_write_tokens"),
    *_under(_GEN_AI, "cache_creation.input_tokens cache_creation_input_tokens"),
    *_under(_GEN_AI, "cache_creation_tokens input_tokens.cache_write"),
    *_under(_PYDANTIC_AI, "cache_write_tokens cache_creation_input_tokens"),
    *_under(_OPENINFERENCE, "prompt_details.cache_write"),
    *_under(_VERCEL, "inputTokenDetails.cacheWriteTokens"),
    *_under(_LANGCHAIN, "cache_creation"),
    *_under(_LOGFIRE, "cache_creation_input_tokens"),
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
    *_under(_GEN_AI, "reasoning.output_tokens reasoning_tokens"),
    *_under(_PYDANTIC_AI, "reasoning_tokens thinking_tokens thoughts_tokens"),
    *_under(_OPENINFERENCE, "completion_details.reasoning"),
    *_under(_VERCEL, "outputTokenDetails.reasoningTokens reasoningTokens"),
    "llm.usage.reasoning_tokens",
)
_TOTAL = (
    *(f"{_GEN_AI}total_tokens", f"{_OPENINFERENCE}total", f"{_VERCEL}totalTokens"),
    "llm.usage.total_tokens",
)
_COST = (
    *("llm.cost.total", "operation.cost", "gen_ai.cost.total_cost"),
    *_under(_GEN_AI, "cost total_cost"),
)
_COST_PARTS = _under("llm.cost.", "prompt completion")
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
# What the provider answered wins over what was asked for.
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
_TIER += _under(_VERCEL_METADATA, ".openai.serviceTier .azure.serviceTier")
# Attributes whose text is an object with some of the names above in it.
_OBJECTS = (_LOGFIRE[:-1], _LANGCHAIN[:-1], "llm.invocation_parameters", _VERCEL_METADATA)

NAMES = {
    *(*_INPUT, *_OUTPUT, *_CACHE_READ, *_CACHE_WRITE, *_CACHE_WRITE_1H, *_WEB_SEARCHES),
    *(*_REASONING, *_TOTAL, *_COST, *_COST_PARTS, *_MODELS, *_PROVIDERS, *_OBJECTS),
    *(*_SPEED, *_TIER, *_GEO, *_CLAUDE_CODE, "model", "speed"),
    *(name for prefix in _EXTRA_WORK for name in _under(prefix, _EXTRA_COUNTS)),
}
PREFIXES = (_GEN_AI, _OPENINFERENCE, _VERCEL, _ANTHROPIC, "llm.usage.")

# Counts that are part of one that is read, and have its rate.
_INCLUDED = re.compile(
    r".*(\.text[._T].*|\.noCacheTokens|ephemeral_5m_input_tokens|_iterations|_prediction_tokens"
    r"|\.details\.(input_tokens|output_tokens|prompt_cache_miss_tokens|compaction_(?!eph)\w+))"
)
_MOST_UNREAD = 20


def read_usage(attributes: Attributes, *, is_claude_code: bool) -> list[Usage]:
    """The span's own usage, and then any billed work that this leaves out."""
    attributes = Attributes(_values_in_objects(attributes), **attributes)
    usage = _tokens(attributes)
    model, speed = attributes.word(*_MODELS), attributes.mode(*_SPEED)
    if is_claude_code:
        model, speed = model or attributes.word("model"), attributes.mode("speed") or speed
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
    for prefix, own_model in _EXTRA_WORK.items():
        if (extra := _counts(attributes, _under(prefix, _EXTRA_COUNTS))).tokens:
            usages.append(extra._replace(model=own_model or model, **pricing))
    return usages


def unread_numbers(attributes: Attributes) -> tuple[str, ...]:
    """The names of the usage figures that are in no total, and of costs that are not numbers."""
    unknown = (name for name in attributes.keys() - NAMES if name.startswith(PREFIXES))
    figures = [n for n in unknown if attributes.number(n) and error_code(n)]
    unread = [name for name in figures if not _INCLUDED.fullmatch(name)]
    unread += (name for name in attributes.keys() & _COST if as_number(attributes[name]) is None)
    return tuple(sorted(unread)[:_MOST_UNREAD])


def _tokens(attributes: Attributes) -> Usage:
    kinds = _INPUT, _OUTPUT, _CACHE_READ, _CACHE_WRITE, _CACHE_WRITE_1H
    counts: list[Any] = [attributes.count(*names) for names in kinds]
    usage = Usage(None, *counts)
    # By the conventions, input includes the cached tokens and output includes the reasoning.
    # A stated total gives away the frameworks that count them apart.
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
    """Several frameworks write 0 for a model whose price they do not know, so 0 is no cost."""
    prompt, completion = map(attributes.number, _COST_PARTS)
    parts = None if prompt is None or completion is None else as_number(prompt + completion)
    return attributes.number(*_COST) or parts or None


def _values_in_objects(attributes: Attributes) -> Iterator[tuple[str, object]]:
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
