"""Decode a batch of Switchboard's lines into validated frames, one for each raw table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
import polars as pl
import pyarrow as pa
from msgspec.structs import astuple

from pipelines.core.vocabulary import VOCABULARIES
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import MAX_NESTING
from pipelines.ingest.tidying import tidy_text, tidy_texts
from pipelines.producers.fact_tables import arrow_rows, arrow_type
from pipelines.producers.switchboard.close_fields import CLOSE_FIELDS, OBJECT_PATHS, object_at
from pipelines.producers.switchboard.decode import Kind, Row, decode_clean_close, decode_event
from pipelines.producers.switchboard.points import MAX_BLOB_BYTES, REVIEW_POINT, RUN_POINT, Layout
from pipelines.producers.switchboard.schemas import SCHEMAS
from pipelines.producers.switchboard.tables import SWITCHBOARD_TABLES
from pipelines.producers.switchboard.values import Value
from pipelines.producers.text_columns import SWITCHBOARD_RULES, without_prose

_LINES_PER_CHUNK = 1_000  # Few enough that their Python objects stay in the CPU cache.
_LOWER_CASED = {
    *VOCABULARIES,
    *("agent", "repository", "answer_ending", "dominant_friction"),
    *("setup_requested", "setup_seeding", "setup_backend"),
}
_LAYOUTS = {Kind.RUN_POINT: RUN_POINT, Kind.REVIEW_POINT: REVIEW_POINT}
_POINT_ROW = (
    "indexes varchar[], blobs varchar[], doubles double[], weight bigint, is_padded boolean"
)
_ROW_COLUMNS = {
    **dict.fromkeys(_LAYOUTS, _POINT_ROW),
    Kind.LIVE_LIST: "observed_at timestamp, run_ids varchar[]",
    Kind.FAILED_WRITES: "observed_at timestamp, run_rows bigint, review_rows bigint",
}


@dataclass
class DecodedBatch:
    """A batch's results. Each line is in exactly one field, under its position in the batch."""

    frames: dict[Kind, pl.DataFrame] = field(default_factory=dict)
    problems: dict[int, BadEventError] = field(default_factory=dict)
    ignored: list[int] = field(default_factory=list)


def decode_batch(lines: Sequence[bytes]) -> DecodedBatch:
    """Decode, tidy and validate the lines. Bad lines are returned as problems, not raised."""
    batch = DecodedBatch()
    positions: defaultdict[Kind, list[int]] = defaultdict(list)
    arrays: defaultdict[Kind, list[pa.RecordBatch]] = defaultdict(list)
    for start in range(0, len(lines), _LINES_PER_CHUNK):
        chunk = lines[start : start + _LINES_PER_CHUNK]
        if closes := _decode_if_all_clean(chunk):
            positions[Kind.CLOSE] += range(start, start + len(chunk))
            arrays[Kind.CLOSE].append(closes)
            continue
        rows: defaultdict[Kind, list[Row]] = defaultdict(list)
        for position, line in enumerate(chunk, start):
            try:
                event = decode_event(line)
            except BadEventError as problem:
                batch.problems[position] = problem.detached()
                continue
            if event is None:
                batch.ignored.append(position)
            else:
                positions[event[0]].append(position)
                rows[event[0]].append(event[1])
        for kind, kind_rows in rows.items():
            arrays[kind].append(_to_arrow(kind, kind_rows))
    for kind, pieces in arrays.items():
        frame = _tidy_frame(kind, pl.DataFrame(pa.concat_batches(pieces)))
        problems = {
            positions[kind][index]: BadEventError(f"{rule.field} {rule.problem}", value)
            for index, rule, value in SCHEMAS[kind].failures(frame)
        }
        frame = frame.with_columns(position=pl.Series(positions[kind]))
        valid = frame.filter(~pl.col("position").is_in(list(problems))) if problems else frame
        batch.frames[kind] = _to_stored_columns(kind, valid)
        batch.problems |= problems
    return batch


def _decode_if_all_clean(lines: Sequence[bytes]) -> pa.RecordBatch | None:
    """Decode the usual chunk, in which every line is a clean close, with one check of its text."""
    with suppress(pl.exceptions.ComputeError, msgspec.DecodeError):
        text = pl.Series(lines).cast(pl.String).str  # Raises unless every line is UTF-8.
        if (text.count_matches(r"[{\[]") <= MAX_NESTING).all():
            return _closes_to_arrow(list(map(decode_clean_close, lines)), [()] * len(lines))
    return None


def _to_arrow(kind: Kind, rows: Sequence[Row]) -> pa.RecordBatch:
    if kind is Kind.CLOSE:
        return _closes_to_arrow(*zip(*rows, strict=True))
    return arrow_rows(rows, arrow_type(f"struct({_ROW_COLUMNS[kind]})"))


def _closes_to_arrow(records: Sequence[Any], unreadable: Sequence[Sequence[str]]) -> pa.RecordBatch:
    """Take the closes' records, and for each the names of the measures that could not be read."""
    values = dict(_values_by_path(records))
    columns = {
        "has_setup": pa.array(list(map(bool, values["setup"])), pa.bool_()),
        "unreadable_measures": pa.array(unreadable, pa.list_(pa.string())),
    }
    for column, path, kind, *_ in CLOSE_FIELDS:
        columns[column] = _to_column(values[path], kind)
    return pa.record_batch(columns)


def _to_column(values: Sequence[Any], kind: Value) -> pa.Array:
    if len(values) > 1 and values[0] is None and values.count(None) == len(values):
        return pa.repeat(_to_column([None], kind)[0], len(values))  # Many keys are seldom set.
    cells = list(map(kind.to_cell, values)) if kind.to_cell else values
    return pa.array(cells, arrow_type(kind.sql_type))


def _values_by_path(objects: Sequence[Any], path: str = "") -> Iterator[tuple[str, Sequence[Any]]]:
    """Transpose objects of one type, and the objects inside them, into one column per key."""
    empty, prefix = object_at(path).clean(), path and f"{path}."
    cells: list[Any] = []
    for item in objects:
        cells += astuple(item or empty)
    for position, key in enumerate(empty.__struct_fields__):
        yield prefix + key, (values := cells[position :: len(cells) // len(objects)])
        if prefix + key in OBJECT_PATHS:
            yield from _values_by_path(values, prefix + key)


def _tidy_frame(kind: Kind, frame: pl.DataFrame) -> pl.DataFrame:
    """Normalise the frame's text, and turn a point's positional values into named columns."""

    def tidy_field(column: str, key: str, *, lower: bool) -> pl.Expr:
        tidied = pl.element().struct.with_fields(tidy_text(pl.field(key), lower=lower).alias(key))
        return pl.col(column).list.eval(tidied)

    if kind is Kind.CLOSE:
        return tidy_texts(frame, _LOWER_CASED).with_columns(
            pl.col("finding_severities").list.eval(tidy_text(pl.element(), lower=True)),
            tidy_field("usage_by_model", "model", lower=False),
            tidy_field("frictions", "category", lower=True),
            is_swept=False,
        )
    if kind is Kind.LIVE_LIST:
        ids = pl.col("run_ids").list.eval(tidy_text(pl.element(), lower=False))
        return frame.with_columns(ids.list.drop_nulls().list.unique().list.sort())
    return _with_named_positions(frame, _LAYOUTS[kind]) if kind in _LAYOUTS else frame


def _with_named_positions(points: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Expand the points' blobs and doubles into named columns, plus the counts to validate."""
    is_oversized = pl.element().str.strip_chars().str.len_bytes() > MAX_BLOB_BYTES
    blobs, doubles = pl.col("blobs").list, pl.col("doubles").list
    named = points.select(
        "weight",
        "is_padded",
        index_count=pl.col("indexes").list.len(),
        blob_count=blobs.len(),
        double_count=doubles.len(),
        oversized_text=pl.concat_list("indexes", "blobs").list.filter(is_oversized).list.first(),
        **{name: blobs.get(i, null_on_oob=True) for i, name in enumerate(layout.blobs, start=1)},
        **{name: doubles.get(i, null_on_oob=True) for i, name in enumerate(layout.doubles)},
    )
    measures = [name for name in layout.doubles if name != "finished_at"]
    return tidy_texts(named, _LOWER_CASED).with_columns(pl.col(measures).fill_null(0))


def _to_stored_columns(kind: Kind, rows: pl.DataFrame) -> pl.DataFrame:
    """Select and cast the raw table's columns, without prose. The rows must be validated first."""
    rows = rows.select("position", *SWITCHBOARD_TABLES[kind].identity)
    if kind in _LAYOUTS:
        rows = rows.with_columns(pl.col("finished_at").cast(pl.Int64).cast(pl.Datetime("ms")))
    if kind is Kind.REVIEW_POINT:
        rows = rows.cast({"pull_request": pl.Int64})
    return without_prose(rows, SWITCHBOARD_RULES)
