"""Each kind of value in a close: how it is read, and the column that it becomes."""

from collections.abc import Callable
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any, NamedTuple

import pyarrow as pa
from msgspec import UNSET, UnsetType

from pipelines.producers.switchboard import values
from pipelines.producers.switchboard.values import Amount, Count, Duration, Fields, Measures


class Kept(NamedTuple):
    read_as: Any
    sql_type: str
    column: Callable[[list[Any]], pa.Array]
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


class Friction(Measures):
    count: Count | None = None
    duration_ms: Duration | None = None


def _plain(read_as: Any, sql_type: str, arrow_type: pa.DataType) -> Kept:
    return Kept(read_as, sql_type, lambda found: pa.array(found, arrow_type))


def _presence(found: list[Any]) -> pa.Array:
    present = [v is not None and v is not False and not values.is_absent(v) for v in found]
    return pa.array(present, pa.bool_())


def _lists(lengths: list[int], items: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array([0, *accumulate(lengths)], pa.int32()), items)


def _severities(found: list[list[Finding | None] | None]) -> pa.Array:
    words = [[one.severity for one in findings if one] if findings else () for findings in found]
    return pa.array(words, pa.list_(pa.string()))


def _entries(
    key: str,
    counts: tuple[str, ...],
    more: Callable[[list[Any]], dict[str, pa.Array]] | None = None,
) -> Callable[[list[Any]], pa.Array]:
    def column(found: list[dict[str, Any] | None]) -> pa.Array:
        maps = [one if one and len(one) == 1 else _in_key_order(one) for one in found]
        entries = list(chain.from_iterable(map(dict.values, maps)))
        parts = {
            key: pa.array(list(chain.from_iterable(maps)), pa.string()),
            **{name: COUNT.column(list(map(attrgetter(name), entries))) for name in counts},
            **(more(entries) if more else {}),
        }
        structs = pa.StructArray.from_arrays(list(parts.values()), list(parts))
        return _lists(list(map(len, maps)), structs)

    return column


def _in_key_order(entries: dict[str, Any] | None) -> dict[str, Any]:
    """So that the order of keys does not tell two equal events apart."""
    return dict(sorted(entries.items(), key=lambda e: e[0].strip().lower())) if entries else {}


def _dollars(usages: list[ModelUsage]) -> dict[str, pa.Array]:
    return {
        "usd": AMOUNT.column([None if one.usd is UNSET else one.usd for one in usages]),
        "is_usd_null": FLAG.column([one.usd is None for one in usages]),
    }


TEXT = _plain(str, "varchar", pa.string())
TIME = _plain(values.Time, "timestamp", pa.timestamp("ms"))
COUNT = _plain(Count, "bigint", pa.int64())
DURATION = _plain(Duration, "bigint", pa.int64())
PULL_REQUEST = _plain(values.PullRequest, "bigint", pa.int64())
AMOUNT = _plain(Amount, "double", pa.float64())
FLAG = _plain(bool, "boolean", pa.bool_())
SWITCH = Kept(bool, "boolean", lambda found: FLAG.column(list(map(bool, found))))
PRESENCE = Kept(Any, "boolean", _presence, "Whether there is a `{}`.")
SEVERITIES = Kept(list[Finding], "varchar[]", _severities, "`{}[].severity`")

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
MODEL_USAGE = Kept(
    dict[str, ModelUsage],
    f"struct(model varchar, {' bigint, '.join(_TOKENS)} bigint, usd double, is_usd_null boolean)[]",
    _entries("model", _TOKENS, _dollars),
)
FRICTIONS = Kept(
    dict[str, Friction],
    "struct(category varchar, count bigint, duration_ms bigint)[]",
    _entries("category", ("count", "duration_ms")),
)
