"""The producer's events, key by key. A key that is not here is never parsed or stored."""

from typing import Any

from msgspec import defstruct, field

from pipelines.producers.switchboard.close_rows import shape_at
from pipelines.producers.switchboard.values import (
    Double,
    Fields,
    StrictCount,
    Time,
    Weight,
)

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


class Envelope(Fields):
    record: Any  # Read apart, so that its fields have one name, with or without an envelope.
    written_at: Time | None = None


class Point(Fields):
    indexes: list[str | None] | None = None
    blobs: list[str | None] | None = None
    doubles: list[Double | None] | None = None
    weight: Weight | None = field(default=None, name="_sample_interval")


class LiveList(Fields):
    live_run_ids: list[str | None]
    at: Time | None = None


class FailedCounts(Fields):
    run: StrictCount | None = None
    review: StrictCount | None = None


class FailedWrites(Fields):
    failed_writes: FailedCounts
    at: Time | None = None
