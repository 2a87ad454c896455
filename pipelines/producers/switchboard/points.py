"""The producer's positional form. Positions never change, and exist only in this file."""

from dataclasses import dataclass

import polars as pl

from pipelines.core.vocabulary import REVIEW_AGENT, UNKNOWN_AGENT

MAX_BLOB_BYTES = 96
MAX_DOUBLE = 10**13
MAX_WEIGHT = 1_000_000
PADDED_WIDTH = 20
NARROW_RUN_BLOBS = 16


@dataclass(frozen=True)
class Layout:
    schema_word: str
    blobs: tuple[str, ...]  # From the second on; the first is the schema word.
    doubles: tuple[str, ...]
    blob_widths: tuple[int, ...]

    def position(self, column: str) -> str:
        if column in self.blobs:
            return f"blob{self.blobs.index(column) + 2}"
        return f"double{self.doubles.index(column) + 1}"

    def field(self, column: str) -> str:
        """A column as the producer knows it, such as ``blob5 (status)``."""
        return f"{self.position(column)} ({column})"


RUN_POINT = Layout(
    schema_word="1",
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
    schema_word="review-1",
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


def named_columns(layout: Layout) -> dict[str, pl.Expr]:
    """Each position of the ``blobs`` and ``doubles`` lists under its name."""
    blobs, doubles = pl.col("blobs").list, pl.col("doubles").list
    return {
        **{name: blobs.get(i, null_on_oob=True) for i, name in enumerate(layout.blobs, start=1)},
        **{name: doubles.get(i, null_on_oob=True) for i, name in enumerate(layout.doubles)},
    }


def run_points(runs: pl.DataFrame) -> pl.DataFrame:
    widened = RUN_POINT.blobs[NARROW_RUN_BLOBS - 1 :]
    is_narrow = pl.all_horizontal(pl.col(widened).is_null())
    width = pl.when(is_narrow).then(NARROW_RUN_BLOBS).otherwise(PADDED_WIDTH)
    index = pl.col("agent").fill_null(UNKNOWN_AGENT)
    return _positional(runs, RUN_POINT, index, width)


def review_points(reviews: pl.DataFrame) -> pl.DataFrame:
    index = pl.repeat(REVIEW_AGENT, pl.len())
    return _positional(reviews, REVIEW_POINT, index, pl.lit(PADDED_WIDTH))


def _positional(rows: pl.DataFrame, layout: Layout, index: pl.Expr, width: pl.Expr) -> pl.DataFrame:
    blobs = [pl.lit(layout.schema_word), *(_blob(pl.col(name)) for name in layout.blobs)]
    doubles = [
        pl.col(name).cast(pl.Float64).fill_null(0).clip(upper_bound=MAX_DOUBLE - 1)
        for name in layout.doubles
    ]
    return rows.with_columns(pl.col("finished_at").dt.epoch("ms")).select(
        indexes=pl.concat_list(_blob(index)),
        blobs=pl.concat_list(blobs).list.head(width),
        doubles=pl.concat_list(doubles),
        _sample_interval=pl.when(pl.col("weight") > 1).then("weight"),
    )


def _blob(value: pl.Expr) -> pl.Expr:
    """Cut to the byte limit without splitting a character."""

    def cut(texts: pl.Series) -> pl.Series:
        too_long = texts.filter(texts.str.len_bytes() > MAX_BLOB_BYTES).unique()
        cuts = {t: t.encode()[:MAX_BLOB_BYTES].decode(errors="ignore") for t in too_long}
        return texts.replace(cuts) if cuts else texts

    return value.cast(pl.String).fill_null("").map_batches(cut, return_dtype=pl.String)
