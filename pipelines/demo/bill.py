"""A synthetic bill for the developers' metered use, in the shape of Anthropic's cost report."""

import os
from collections import defaultdict
from pathlib import Path

import msgspec

from pipelines.core.json import Json
from pipelines.demo.developers import OPUS, SONNET
from pipelines.demo.synthetic import DAY_MS, stamp

DISCOUNT, MISSING_DAYS_AGO = 0.15, 4
_DAYS = 75
_DOLLARS_A_MILLION_INPUT_TOKENS = {SONNET: 3, OPUS: 5}
# For each count in a transcript: its name on the bill, and its price relative to input.
_TOKEN_TYPES = {
    "input_tokens": ("uncached_input_tokens", 1),
    "output_tokens": ("output_tokens", 5),
    "cache_read_input_tokens": ("cache_read_input_tokens", 0.1),
    "cache_creation_input_tokens": ("cache_creation.ephemeral_5m_input_tokens", 1.25),
}


def write_bill(inbox: Path, transcript_lines: list[Json], now_ms: int) -> None:
    """Bill the lines' tokens up to yesterday, at a discount, and leave one day out."""
    cents: dict[str, dict[tuple[str, str], float]] = defaultdict(lambda: defaultdict(float))
    for line in transcript_lines:
        day, message = line["timestamp"][:10], line["message"]
        for key, tokens in message.get("usage", {}).items():
            token_type, factor = _TOKEN_TYPES[key]
            price = _DOLLARS_A_MILLION_INPUT_TOKENS[message["model"]] * factor * (1 - DISCOUNT)
            cents[day][message["model"], token_type] += tokens * price / 10_000

    def bucket(start_ms: int) -> Json:
        results = [
            {
                "amount": f"{amount:.4f}",
                "currency": "USD",
                "workspace_id": None,
                "description": f"{model} {token_type}",
                "cost_type": "tokens",
                "model": model,
                "token_type": token_type,
                "service_tier": "standard",
            }
            for (model, token_type), amount in cents[stamp(start_ms)[:10]].items()
        ]
        times = {"starting_at": stamp(start_ms), "ending_at": stamp(start_ms + DAY_MS)}
        return times | {"results": results}

    days_ago = (ago for ago in range(_DAYS, 0, -1) if ago != MISSING_DAYS_AGO)
    buckets = [bucket((now_ms // DAY_MS - ago) * DAY_MS) for ago in days_ago]
    page = {"data": buckets, "has_more": False, "next_page": None}
    path = inbox / "anthropic-cost-report.json"
    path.write_bytes(msgspec.json.encode(page))
    os.utime(path, (now_ms / 1000, now_ms / 1000))  # A bill's time says which days are whole.
