"""The producer's events, key by key. A key that is not here is never parsed or stored."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import pyarrow as pa
from msgspec import defstruct
from msgspec import field as renamed
from msgspec.structs import astuple

from pipelines.producers.switchboard.close_fields import CLOSE_FIELDS, MEASURES
from pipelines.producers.switchboard.kept_values import FLAG
from pipelines.producers.switchboard.values import (
    Double,
    Fields,
    Measures,
    StrictCount,
    Time,
    Weight,
)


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
    return defstruct(path or "record", fields, bases=(base,))


Record = shape_at()
# A bare or enveloped close that needs no tidying. Any other kind fails to decode as one.
CleanClose: Any = defstruct(
    "CleanClose",
    [
        ("record", Record | None, None),
        *((key, None, None) for key in ("blobs", "blob1", "liveRunIds", "failedWrites", "outcome")),
    ],
    bases=(Record,),
)


def close_columns(rows: Sequence[tuple[Any, ...]]) -> pa.RecordBatch:
    """Each row is a record, and the names of its measures that could not be read."""
    records, unreadable = zip(*rows, strict=True)
    found = dict(_values_by_path(records))
    columns = {field.column: field.kept.column(found[field.path]) for field in CLOSE_FIELDS}
    columns["has_setup"] = FLAG.column([setup is not None for setup in found["setup"]])
    columns["unreadable_measures"] = pa.array(unreadable, pa.list_(pa.string()))
    return pa.record_batch(columns)


def _values_by_path(objects: Sequence[Any], path: str = "") -> Iterator[tuple[str, Sequence[Any]]]:
    """Transpose the objects at ``path``, and the objects inside them, into one column per key."""
    empty, prefix = shape_at(path)(), path and f"{path}."
    # A record from the fast decoder has further fields at its end, which are cut off here.
    columns = zip(*map(astuple, [one or empty for one in objects]), strict=False)
    for key, values in zip(empty.__struct_fields__, columns, strict=False):
        yield prefix + key, values
        if shape_at(prefix + key).__struct_fields__:
            yield from _values_by_path(values, prefix + key)


class Envelope(Fields):
    record: Any  # Read apart, so that its fields have one name, with or without an envelope.
    written_at: Time | None = None


class Point(Fields):
    indexes: list[str | None] | None = None
    blobs: list[str | None] | None = None
    doubles: list[Double | None] | None = None
    weight: Weight | None = renamed(default=None, name="_sample_interval")


class LiveList(Fields):
    live_run_ids: list[str | None]
    at: Time | None = None


class FailedCounts(Fields):
    run: StrictCount | None = None
    review: StrictCount | None = None


class FailedWrites(Fields):
    failed_writes: FailedCounts
    at: Time | None = None
