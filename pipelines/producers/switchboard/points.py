"""Read and write points: Switchboard's positional rows of blobs (text) and doubles (numbers).

Positions never change, and are defined only in this file.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipelines.core.json import Json
from pipelines.core.vocabulary import REVIEW_AGENT, UNKNOWN_AGENT
from pipelines.ingest.errors import BadEventError
from pipelines.producers.switchboard import values

if TYPE_CHECKING:  # The push client recognises points, and has no Polars.
    import polars as pl

MAX_BLOB_BYTES = 96
MAX_WEIGHT = 1_000_000
PADDED_WIDTH = 20
NARROW_RUN_BLOBS = 16
# The keys of the padded form, in which Analytics Engine returns a point.
BLOB_KEYS = [f"blob{n}" for n in range(1, PADDED_WIDTH + 1)]
DOUBLE_KEYS = [f"double{n}" for n in range(1, PADDED_WIDTH + 1)]
POINT = values.struct(
    {
        "indexes": values.array(values.NAME, "index"),
        "blobs": values.array(values.TEXT, "blob"),
        "doubles": values.array(values.DOUBLE, "double"),
        "_sample_interval": values.whole_number(1, MAX_WEIGHT),
    }
)


@dataclass(frozen=True)
class Layout:
    """The column name for each position in one kind of point."""

    schema_id: str
    blobs: tuple[str, ...]  # From blob2 on; blob1 is the schema id.
    doubles: tuple[str, ...]
    blob_widths: tuple[int, ...]  # The allowed numbers of blobs.

    def position(self, column: str) -> str:
        if column in self.blobs:
            return f"blob{self.blobs.index(column) + 2}"
        return f"double{self.doubles.index(column) + 1}"

    def field(self, column: str) -> str:
        """Return the column's name for error messages, such as ``blob5 (status)``."""
        return f"{self.position(column)} ({column})"


RUN_POINT = Layout(
    schema_id="1",
    blobs=(
        "agent",
        "preset",
        "model",
        "status",
        "error_type",
        "dominant_friction",
        "channel",
        "repository",
        "machine_class",
        "route_class",
        "reply",
        "lineage",
        "requester",
        "identity",
        "run_id",
        "surface",
        "workspace",
        "setup_reason",
        "outcome",
    ),
    doubles=(
        "wall_ms",
        "getting_ready_ms",
        "thinking_ms",
        "tools_ms",
        "finishing_up_ms",
        "overhead_ms",
        "not_recorded_ms",
        "not_loaded_ms",
        "turns",
        "input_tokens",
        "output_tokens",
        "cache_read_tokens",
        "cache_write_tokens",
        "cost_usd",
        "steps",
        "tool_calls",
        "events",
        "unpriced_tokens",
        "profile_minutes",
        "finished_at",
    ),
    blob_widths=(NARROW_RUN_BLOBS, 20),
)
REVIEW_POINT = Layout(
    schema_id="review-1",
    blobs=(
        "run_id",
        "repository",
        "pull_request",
        "head_revision",
        "verdict",
        "requester",
        "surface",
    ),
    doubles=(
        "finished_at",
        "duration_ms",
        "findings",
        "blocking_findings",
        "major_findings",
        "minor_findings",
        "nit_findings",
    ),
    blob_widths=(8,),
)

_LAYOUTS = {layout.schema_id: layout for layout in (RUN_POINT, REVIEW_POINT)}


def as_producer_point(event: Json) -> Json | None:
    """Return the point with its blobs and doubles as lists, or None if the event is not a point."""
    if not values.is_absent(event.get("blobs")):
        return event
    if values.is_absent(event.get("blob1")):
        return None
    return {
        "indexes": [event.get("index1")],
        "blobs": list(map(event.get, BLOB_KEYS)),
        "doubles": list(map(event.get, DOUBLE_KEYS)),
        "_sample_interval": event.get("_sample_interval"),
    }


def layout_of(point: Json) -> Layout | None:
    """Return the layout that the point's first blob names, or None for an unknown schema."""
    blobs = point["blobs"]
    if not isinstance(blobs, list):
        raise BadEventError("blobs is not an array", blobs)
    if not blobs or values.is_absent(blobs[0]):
        raise BadEventError("blob1 (schema) is missing")
    return _LAYOUTS.get(values.TEXT.read(blobs[0], "blob1 (schema)", []).strip().lower())


def run_points(runs: pl.DataFrame) -> pl.DataFrame:
    """Convert run rows to points."""
    import polars as pl

    widened = RUN_POINT.blobs[NARROW_RUN_BLOBS - 1 :]
    is_narrow = pl.all_horizontal(pl.col(widened).is_null())
    width = pl.when(is_narrow).then(NARROW_RUN_BLOBS).otherwise(PADDED_WIDTH)
    index = pl.col("agent").fill_null(UNKNOWN_AGENT)
    return _to_points(runs, RUN_POINT, index, width)


def review_points(reviews: pl.DataFrame) -> pl.DataFrame:
    """Convert review rows to points."""
    import polars as pl

    index = pl.repeat(REVIEW_AGENT, pl.len())
    return _to_points(reviews, REVIEW_POINT, index, pl.lit(PADDED_WIDTH))


def _to_points(rows: pl.DataFrame, layout: Layout, index: pl.Expr, width: pl.Expr) -> pl.DataFrame:
    import polars as pl

    blobs = [pl.lit(layout.schema_id), *(_to_blob(pl.col(name)) for name in layout.blobs)]
    doubles = [
        pl.col(name).cast(pl.Float64).fill_null(0).clip(upper_bound=values.MAX_DOUBLE - 1)
        for name in layout.doubles
    ]
    return rows.with_columns(pl.col("finished_at").dt.epoch("ms")).select(
        indexes=pl.concat_list(_to_blob(index)),
        blobs=pl.concat_list(blobs).list.head(width),
        doubles=pl.concat_list(doubles),
        _sample_interval=pl.when(pl.col("weight") > 1).then("weight"),
    )


def _to_blob(value: pl.Expr) -> pl.Expr:
    """Convert to text, cut to the byte limit without splitting a character."""

    import polars as pl

    def cut(texts: pl.Series) -> pl.Series:
        too_long = texts.filter(texts.str.len_bytes() > MAX_BLOB_BYTES).unique()
        cuts = {t: t.encode()[:MAX_BLOB_BYTES].decode(errors="ignore") for t in too_long}
        return texts.replace(cuts) if cuts else texts

    return value.cast(pl.String).fill_null("").map_batches(cut, return_dtype=pl.String)
