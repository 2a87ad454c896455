"""A point, in either of its two forms, as a row of lists, and the Arrow type of that row."""

from typing import Any

import msgspec
import pyarrow as pa

from pipelines.ingest.problems import BadEventError
from pipelines.producers.switchboard import shapes
from pipelines.producers.switchboard.points import PADDED_WIDTH, REVIEW_POINT, RUN_POINT, Layout
from pipelines.producers.switchboard.values import is_absent, read_fields

POINT_ROW = pa.struct(
    [
        ("indexes", pa.list_(pa.string())),
        ("blobs", pa.list_(pa.string())),
        ("doubles", pa.list_(pa.float64())),
        ("weight", pa.int64()),
        ("is_padded", pa.bool_()),
    ]
)

_LAYOUTS = {layout.schema_word: layout for layout in (RUN_POINT, REVIEW_POINT)}
_BLOB_KEYS = [f"blob{n}" for n in range(1, PADDED_WIDTH + 1)]
_DOUBLE_KEYS = [f"double{n}" for n in range(1, PADDED_WIDTH + 1)]


def as_producer_point(event: dict[str, Any]) -> dict[str, Any] | None:
    """The event with its positions in lists, or None when it is no point."""
    if not is_absent(event.get("blobs")):
        return event
    if is_absent(event.get("blob1")):
        return None
    return {
        "indexes": [event.get("index1")],
        "blobs": list(map(event.get, _BLOB_KEYS)),
        "doubles": list(map(event.get, _DOUBLE_KEYS)),
        "_sample_interval": event.get("_sample_interval"),
    }


def layout_of(point: dict[str, Any]) -> Layout | None:
    """None for a schema word that is not ours."""
    blobs = point["blobs"]
    if not isinstance(blobs, list):
        raise BadEventError("blobs is not an array", blobs)
    word = blobs[0] if blobs else None
    if is_absent(word):
        raise BadEventError("blob1 (schema) is missing")
    if not isinstance(word, str):
        raise BadEventError("blob1 (schema) is not text", word)
    return _LAYOUTS.get(word.strip().lower())


def point_row(point: dict[str, Any], *, is_padded: bool) -> tuple[Any, ...]:
    try:
        read = msgspec.convert(point, shapes.Point)
    except msgspec.ValidationError:
        read = read_fields(shapes.Point, point, [])
    return read.indexes or [], read.blobs, read.doubles or [], read.weight or 1, is_padded
