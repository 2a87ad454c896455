"""What follows from the close's fields: the decoder's struct, and decoded closes as columns."""

from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa

from pipelines.producers.switchboard.close_fields import CLOSE_FIELDS, MEASURES
from pipelines.producers.switchboard.kept_values import FLAG
from pipelines.producers.switchboard.values import Fields, Measures


@cache
def shape_at(path: str = "") -> Any:
    """The struct of the record, or of an object inside it. Its fields have the producer's names."""
    prefix = path and f"{path}."
    keys: dict[str, Any] = {}
    for field in CLOSE_FIELDS:
        if field.path.startswith(prefix):
            key, is_deeper, _ = field.path.removeprefix(prefix).partition(".")
            kind = shape_at(prefix + key) if is_deeper else field.kept.read_as
            keys[key] = kind if kind is Any else kind | None
    fields = [(key, kind, None) for key, kind in keys.items()]
    base = Measures if path in MEASURES else Fields
    return msgspec.defstruct(path or "record", fields, bases=(base,))


def close_columns(rows: Sequence[tuple[Any, ...]]) -> pa.RecordBatch:
    """Each row is a record, and the names of its measures that could not be read."""

    @cache
    def found_at(path: str) -> list[Any]:
        parent, _, key = path.rpartition(".")
        return list(map(attrgetter(key), objects_at(parent)))

    @cache
    def objects_at(path: str) -> list[Any]:
        empty = shape_at(path)()
        return [one or empty for one in found_at(path)] if path else [row[0] for row in rows]

    columns = {field.column: field.kept.column(found_at(field.path)) for field in CLOSE_FIELDS}
    columns["has_setup"] = FLAG.column([setup is not None for setup in found_at("setup")])
    columns["unreadable_measures"] = pa.array([row[1] for row in rows], pa.list_(pa.string()))
    # Each refers to the other, and would keep the batch until the collector came.
    found_at.cache_clear()
    objects_at.cache_clear()
    return pa.record_batch(columns)
