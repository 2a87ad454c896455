"""The parts of a close that are stored as lists: findings, usage by model, and frictions."""

from collections.abc import Callable
from typing import Any

from msgspec import UNSET

from pipelines.core.json import Json
from pipelines.ingest.prose import sanitize_code, sanitize_name
from pipelines.producers.adapter import USAGE_KEY_PATTERN
from pipelines.producers.switchboard import values
from pipelines.producers.switchboard.values import AMOUNT, COUNT, DURATION, TEXT, struct

_USAGE_KEYS = {
    **dict.fromkeys(("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"), COUNT),
    "usd": AMOUNT._replace(default=UNSET),
    "turns": values.PRESENCE,  # Not stored, but every entry has it, so it must not be unknown.
}
# An unknown key sends the line to the slow reader, which checks whether it holds tokens or cost.
_USAGE = struct(_USAGE_KEYS, forbid_unknown_fields=True)


def unread_usage_keys(by_model: Json) -> list[str]:
    """Return the keys that look like tokens or cost but are not read, such as `costUSD`."""
    keys = {key for usage in by_model.values() if isinstance(usage, dict) for key in usage}
    return [
        f"usage.byModel.*.{key}"
        for key in keys - _USAGE_KEYS.keys()
        if USAGE_KEY_PATTERN.match(key)
    ]


def _trim_usage(usage: object) -> object:
    if not isinstance(usage, dict):
        return values.trim_scalar(usage)
    return {
        key: values.trim_scalar(item) for key, item in usage.items() if USAGE_KEY_PATTERN.match(key)
    }


def _usage_row(model: str, usage: Any) -> tuple[Any, ...]:
    return (
        model,
        usage.inputTokens,
        usage.outputTokens,
        usage.cacheReadTokens,
        usage.cacheWriteTokens,
        None if usage.usd is UNSET else usage.usd,
        usage.usd is None,
    )


def _rows_in_key_order(as_row: Callable[[str, Any], object]) -> Callable[[Json | None], object]:
    """Return a converter from an object to rows, sorted so key order cannot hide duplicates."""

    def to_cell(entries: Json | None) -> object:
        if not entries:
            return ()
        if len(entries) == 1:  # The usual case, which this makes twice as fast.
            ((key, entry),) = entries.items()
            return [as_row(key, entry)]
        keys = sorted(entries, key=lambda key: key.strip().lower())
        return [as_row(key, entries[key]) for key in keys]

    return to_cell


SEVERITIES = values.array(struct({"severity": TEXT}))._replace(
    sql_type="varchar[]",
    to_cell=lambda findings: [item.severity for item in findings if item] if findings else (),
    description="The `severity` of each item in the close's `{}`.",
)
MODEL_USAGE = values.measures_by_key(_USAGE._replace(trim=_trim_usage), sanitize_name)._replace(
    sql_type="struct(model varchar, input_tokens bigint, output_tokens bigint,"
    " cache_read_tokens bigint, cache_write_tokens bigint, usd double, is_usd_null boolean)[]",
    to_cell=_rows_in_key_order(_usage_row),
)
_FRICTION = struct({"count": COUNT, "durationMs": DURATION})
FRICTIONS = values.measures_by_key(_FRICTION, sanitize_code)._replace(
    sql_type="struct(category varchar, count bigint, duration_ms bigint)[]",
    to_cell=_rows_in_key_order(lambda category, item: (category, item.count, item.durationMs)),
)
