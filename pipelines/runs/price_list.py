"""Look up models and their prices in the price list that is bundled with genai-prices."""

import re
from datetime import datetime
from functools import cache
from typing import Any

# Claude Code's `[1m]`, the Gemini API's `models/` and Vertex AI's `@20260101`.
_DECORATIONS = re.compile(r"^(.*/)?models/|\[\w+\]$|@(\d{8}|default|latest)(?=\[|$)")
# A tag such as Ollama's `:8b`, or a file of weights. Bedrock's `v1:0` and `ft:` are neither.
_LOCAL_NAME = re.compile(r"^(?!ft:|arn:).*:(?!\d+(:\d+k)?$)|\.gguf$|^ollama(_chat)?/")
_LOCAL_PROVIDER = re.compile(r"ollama|lm.?studio|vllm|llama.?cpp|sglang|mlx|^local|^oss$")
# These often name only a protocol: their clients are also used to call other providers' models.
_PROTOCOLS = ("", "openai", "anthropic", "litellm")
# Hosts of these models charge the maker's prices. Open weights cost what their host asks.
_CLOSED_WEIGHTS = re.compile(r"claude|gemini|grok|gpt-(?!oss)|^o\d")
# A gateway puts its provider before the model's name, and a cloud has names of its own.
_PROVIDERS_TO_TRY = (None, "litellm", "aws")
# Cursor reports display names, such as `Opus 4.6 1M Thinking`, whose settings change no rate.
_DISPLAY_NAME = re.compile(r"(Cursor )?(Claude|Opus|Sonnet|Haiku|GPT|Codex|Gemini|Grok|Composer)\b")
_DISPLAY_SETTING = re.compile(r"cursor|1m|\d{3}k|none|low|medium|extra|high|max|no|thinking")
_DISPLAY_SPELLINGS = (
    (r"^(?:claude-)?([\d.]+)-(opus|sonnet|haiku)", r"claude-\2-\1"),
    (r"^(opus|sonnet|haiku)", r"claude-\1"),
    (r"^codex-([\d.]+)", r"gpt-\1-codex"),
)


def base_model_name(model: str) -> str:
    """Return the model's name without additions such as ``[1m]`` or ``@20260101``."""
    return _DECORATIONS.sub("", model)


@cache
def find_list_entry(model: str, provider: str) -> Any:
    """Return the price list's entry for a model at a provider, or None if no price is known."""
    if _LOCAL_PROVIDER.search(provider):
        return None
    name = base_model_name(model).lower()
    providers: list[str | None] = [] if provider in _PROTOCOLS else [provider]
    if not _LOCAL_NAME.search(name) and (not providers or _CLOSED_WEIGHTS.search(name)):
        providers += _PROVIDERS_TO_TRY
    spellings = _ids_of_display_name(model) if _DISPLAY_NAME.match(model) else (model, name)
    entries = (_look_up(spelling, host) for host in providers for spelling in spellings)
    # The list matches some names by their start, and a fast model costs more than the plain one.
    return next((e for e in entries if e and ("Fast" not in model or "fast" in e.id)), None)


def _ids_of_display_name(model: str) -> tuple[str, ...]:
    """Return the ids that the price list may have for a display name."""
    words = re.split(r"[ -]+", base_model_name(model).lower())
    plain = name = "-".join(word for word in words if not _DISPLAY_SETTING.fullmatch(word))
    for pattern, replacement in _DISPLAY_SPELLINGS:
        name = re.sub(pattern, replacement, name)
    return name, plain, f"{name}-preview"


def _look_up(model: str, provider: str | None) -> Any:
    """Return the price list's entry for this spelling of a model, or None."""
    from genai_prices import Usage, calc_price  # Slow to load, and Switchboard never needs it.

    try:
        return calc_price(Usage(), model, provider_id=provider).model
    except LookupError:
        return None


def listed_prices(entry: Any, mode: str, at: datetime) -> Any:
    """Return the entry's prices in a mode such as `fast` or `batch`, or None if it has none."""
    if not mode:
        return entry.get_prices(at)
    for variant in entry.price_variants or ():
        is_active = variant.constraint is None or variant.constraint.active(at)
        if is_active and list(variant.when.values()) == [mode]:
            return entry.get_prices(at, variant.when)
    return None
