"""A batch of lines to validated frames, one for each raw table. Nothing here touches a file."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import polars as pl
import pyarrow as pa

from pipelines.core.vocabulary import VOCABULARIES
from pipelines.ingest.problems import BadEventError
from pipelines.ingest.tidying import tidy_text, tidy_texts
from pipelines.models.rules import RuleSchema
from pipelines.producers.switchboard import schemas
from pipelines.producers.switchboard.decode import Kind, Row, decode_event
from pipelines.producers.switchboard.point_rows import POINT_ROW
from pipelines.producers.switchboard.points import (
    MAX_BLOB_BYTES,
    REVIEW_POINT,
    RUN_POINT,
    Layout,
    named_columns,
)
from pipelines.producers.switchboard.shapes import close_columns
from pipelines.producers.switchboard.tables import SWITCHBOARD_TABLES
from pipelines.producers.text_columns import SWITCHBOARD_RULES, without_prose

_LINES_AT_ONCE = 1_000  # Few enough that their Python objects stay near the processor.
_LOWER_CASED = {
    *VOCABULARIES,
    *("agent", "repository", "answer_ending", "dominant_friction"),
    *("setup_requested", "setup_seeding", "setup_backend"),
}


@dataclass
class DecodedBatch:
    """Each line is in exactly one of these three, by its position in the batch."""

    frames: dict[Kind, pl.DataFrame] = field(default_factory=dict)
    problems: dict[int, BadEventError] = field(default_factory=dict)
    ignored: list[int] = field(default_factory=list)


def decode_batch(lines: Sequence[bytes]) -> DecodedBatch:
    batch = DecodedBatch()
    positions: defaultdict[Kind, list[int]] = defaultdict(list)
    arrays: defaultdict[Kind, list[pa.RecordBatch]] = defaultdict(list)
    for start in range(0, len(lines), _LINES_AT_ONCE):
        rows: defaultdict[Kind, list[Row]] = defaultdict(list)
        for position, line in enumerate(lines[start : start + _LINES_AT_ONCE], start):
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
        for kind, kept in rows.items():
            arrays[kind].append(_FORMS[kind].columns(kept))
    for kind, pieces in arrays.items():
        batch.frames[kind], broken = _validated(kind, positions[kind], pa.concat_batches(pieces))
        batch.problems |= broken
    return batch


def _validated(
    kind: Kind, positions: list[int], rows: pa.RecordBatch
) -> tuple[pl.DataFrame, dict[int, BadEventError]]:
    form = _FORMS[kind]
    frame = form.tidy(pl.DataFrame(rows)).with_columns(position=pl.Series(positions))
    problems = {
        positions[index]: BadEventError(f"{rule.field} {rule.problem}", value)
        for index, rule, value in form.schema.failures(frame)
    }
    good = frame.filter(~pl.col("position").is_in(list(problems))) if problems else frame
    stored = good.select("position", *SWITCHBOARD_TABLES[kind].identity).with_columns(form.casts)
    return without_prose(stored, SWITCHBOARD_RULES), problems


def _tidy_closes(frame: pl.DataFrame) -> pl.DataFrame:
    def keys(column: str, key: str, *, lower: bool) -> pl.Expr:
        tidied = pl.element().struct.with_fields(tidy_text(pl.field(key), lower=lower).alias(key))
        return pl.col(column).list.eval(tidied)

    return tidy_texts(frame, _LOWER_CASED).with_columns(
        pl.col("finding_severities").list.eval(tidy_text(pl.element(), lower=True)),
        keys("usage_by_model", "model", lower=False),
        keys("frictions", "category", lower=True),
        is_swept=False,
    )


def _tidy_points(layout: Layout) -> Callable[[pl.DataFrame], pl.DataFrame]:
    is_oversized = pl.element().str.strip_chars().str.len_bytes() > MAX_BLOB_BYTES
    measures = [name for name in layout.doubles if name != "finished_at"]

    def tidy(frame: pl.DataFrame) -> pl.DataFrame:
        named = frame.select(
            "weight",
            "is_padded",
            index_count=pl.col("indexes").list.len(),
            blob_count=pl.col("blobs").list.len(),
            double_count=pl.col("doubles").list.len(),
            oversized_text=pl.concat_list("indexes", "blobs")
            .list.filter(is_oversized)
            .list.first(),
            **named_columns(layout),
        )
        return tidy_texts(named, _LOWER_CASED).with_columns(pl.col(measures).fill_null(0))

    return tidy


def _tidy_live_lists(frame: pl.DataFrame) -> pl.DataFrame:
    ids = pl.col("run_ids").list.eval(tidy_text(pl.element(), lower=False))
    return frame.with_columns(ids.list.drop_nulls().list.unique().list.sort())


@dataclass(frozen=True)
class _Form:
    columns: Callable[[list[Row]], pa.RecordBatch]
    tidy: Callable[[pl.DataFrame], pl.DataFrame]
    schema: RuleSchema
    casts: Sequence[pl.Expr] = ()  # Safe only once the schema has passed.


def _typed(row_type: pa.DataType) -> Callable[[list[Row]], pa.RecordBatch]:
    return lambda rows: pa.RecordBatch.from_struct_array(pa.array(rows, row_type))


_OBSERVED = ("observed_at", pa.timestamp("ms"))
_FINISH = pl.col("finished_at").cast(pl.Int64).cast(pl.Datetime("ms"))
_FORMS = {
    Kind.CLOSE: _Form(close_columns, _tidy_closes, schemas.CLOSES),
    Kind.RUN_POINT: _Form(
        _typed(POINT_ROW), _tidy_points(RUN_POINT), schemas.RUN_POINTS, [_FINISH]
    ),
    Kind.REVIEW_POINT: _Form(
        _typed(POINT_ROW),
        _tidy_points(REVIEW_POINT),
        schemas.REVIEW_POINTS,
        [_FINISH, pl.col("pull_request").cast(pl.Int64)],
    ),
    Kind.LIVE_LIST: _Form(
        _typed(pa.struct([_OBSERVED, ("run_ids", pa.list_(pa.string()))])),
        _tidy_live_lists,
        schemas.OBSERVATIONS,
    ),
    Kind.FAILED_WRITES: _Form(
        _typed(pa.struct([_OBSERVED, ("run_rows", pa.int64()), ("review_rows", pa.int64())])),
        lambda frame: frame,
        schemas.OBSERVATIONS,
    ),
}
