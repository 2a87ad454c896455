"""Each kind of value in a close: how it is read, and the column that it becomes."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa
from msgspec import UNSET, UnsetType

from pipelines.core.json import Json
from pipelines.producers.adapter import LIKE_USAGE
from pipelines.producers.fact_tables import ARROW_TYPES
from pipelines.producers.switchboard import values
from pipelines.producers.switchboard.values import Amount, Count, Duration, Fields, Measures


class Kept(NamedTuple):
    read_as: Any
    sql_type: str
    column: Callable[[Sequence[Any]], pa.Array]
    told: str = "`{}`"  # In the docs, around the field's path.


class Finding(Fields):
    severity: str | None = None


# An unknown key sends the line the slower way, which looks whether it holds tokens or cost.
class ModelUsage(Measures, forbid_unknown_fields=True):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    usd: Amount | UnsetType | None = UNSET
    turns: values.Unread = None  # Every entry has it, so it must not count as unknown.


@lru_cache(1024)
def is_unread_usage(key: str) -> bool:
    """Whether a key looks like tokens or cost and is not read, such as `costUSD`."""
    return key not in ModelUsage.__struct_encode_fields__ and bool(LIKE_USAGE.match(key))


def unread_usage_keys(by_model: Json) -> list[str]:
    keys = {key for usage in by_model.values() if isinstance(usage, dict) for key in usage}
    return [f"usage.byModel.*.{key}" for key in keys if is_unread_usage(key)]


class Friction(Measures):
    count: Count | None = None
    duration_ms: Duration | None = None


def _plain(read_as: Any, sql_type: str) -> Kept:
    return Kept(read_as, sql_type, lambda found: pa.array(found, ARROW_TYPES[sql_type]))


def _presence(found: Sequence[Any]) -> pa.Array:
    present = [v is not None and v is not False and not values.is_absent(v) for v in found]
    return pa.array(present, pa.bool_())


def _severities(found: Sequence[list[Finding | None] | None]) -> pa.Array:
    words = [[one.severity for one in findings if one] if findings else () for findings in found]
    return pa.array(words, pa.list_(pa.string()))


def _entries(read_as: Any, as_row: Callable[[str, Any], tuple[Any, ...]], **types: str) -> Kept:
    """An object that is stored as a list of structs, whose fields have these SQL types."""
    entry_type = pa.struct({name: ARROW_TYPES[sql_type] for name, sql_type in types.items()})

    def column(found: Sequence[dict[str, Any] | None]) -> pa.Array:
        objects = [one if one and len(one) == 1 else _in_key_order(one or {}) for one in found]
        rows = [as_row(key, entry) for one in objects for key, entry in one.items()]
        offsets = pa.array([0, *accumulate(map(len, objects))], pa.int32())
        return pa.ListArray.from_arrays(offsets, pa.array(rows, entry_type))

    fields = ", ".join(f"{name} {sql_type}" for name, sql_type in types.items())
    return Kept(dict[str, read_as], f"struct({fields})[]", column)


def _in_key_order(entries: dict[str, Any]) -> dict[str, Any]:
    """So that the order of keys does not tell two equal events apart."""
    return dict(sorted(entries.items(), key=lambda entry: entry[0].strip().lower()))


def _usage_row(model: str, usage: ModelUsage) -> tuple[Any, ...]:
    return (
        model,
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
        None if usage.usd is UNSET else usage.usd,
        usage.usd is None,
    )


TEXT = _plain(str, "varchar")
TIME = _plain(values.Time, "timestamp")
COUNT = _plain(Count, "bigint")
DURATION = _plain(Duration, "bigint")
PULL_REQUEST = _plain(values.PullRequest, "bigint")
AMOUNT = _plain(Amount, "double")
FLAG = _plain(bool, "boolean")
SWITCH = Kept(bool, "boolean", lambda found: FLAG.column(list(map(bool, found))))
PRESENCE = Kept(Any, "boolean", _presence, "Whether there is a `{}`.")
SEVERITIES = Kept(list[Finding], "varchar[]", _severities, "`{}[].severity`")

MODEL_USAGE = _entries(
    ModelUsage,
    _usage_row,
    model="varchar",
    input_tokens="bigint",
    output_tokens="bigint",
    cache_read_tokens="bigint",
    cache_write_tokens="bigint",
    usd="double",
    is_usd_null="boolean",
)
FRICTIONS = _entries(
    Friction,
    lambda category, friction: (category, friction.count, friction.duration_ms),
    category="varchar",
    count="bigint",
    duration_ms="bigint",
)
