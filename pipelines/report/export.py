"""Export published rows as CSV, JSON Lines or Parquet."""

from collections.abc import Iterator
from typing import BinaryIO

import polars as pl
import pyarrow.parquet

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import SWITCHBOARD
from pipelines.producers.switchboard.points import review_points, run_points
from pipelines.report.scope import exported_labels
from pipelines.warehouse.connection import Connection, identifier, literal, scalar
from pipelines.warehouse.formats import csv_lines, json_lines, stream
from pipelines.warehouse.frames import read_frame

_QUERIES = {
    "runs": "select * from runs order by finished_at, run_id",
    "reviews": "select * from reviews order by finished_at, run_id",
    "quarantine": "select * exclude (event_id) from quarantine order by event_id",
}
_HAS_TRACKER = "select 1 from duckdb_views() where view_name = 'tracker_quarantine'"
_TRACKER_QUARANTINE = (
    "select file, line, reason, content, resolved_at from tracker_quarantine order by all"
)


def export(
    snapshot: Connection,
    subject: str,
    file_format: str,
    output: BinaryIO,
    settings: Settings,
) -> None:
    """Write the runs, reviews, quarantine or points to ``output``."""
    query = _QUERIES.get(subject, "")
    if subject == "runs":
        labels = "".join(
            f", (select value from run_labels where run_id = runs.run_id"
            f" and name = {literal(name)}) as {identifier(f'label.{name}')}"
            for name in exported_labels(snapshot, settings)
        )
        query = query.replace("*", f"*{labels}")
    if subject == "quarantine" and scalar(snapshot, _HAS_TRACKER):
        query = f"({query}) union all by name ({_TRACKER_QUARANTINE})"
    if subject == "points":
        _export_points(snapshot, file_format, output)
    elif file_format == "parquet":
        reader = snapshot.sql(query).to_arrow_reader()
        with pyarrow.parquet.ParquetWriter(output, reader.schema) as writer:
            for batch in reader:
                writer.write_batch(batch)
    else:
        lines = csv_lines if file_format == "csv" else json_lines
        output.writelines(line.encode() for line in lines(*stream(snapshot, query)))


def _export_points(snapshot: Connection, file_format: str, output: BinaryIO) -> None:
    def switchboard_rows(table: str) -> pl.DataFrame:
        """Read only Switchboard's rows: other producers' ids and values do not fit a point."""
        return read_frame(snapshot, f"from ({_QUERIES[table]}) where producer = ?", SWITCHBOARD)

    points = pl.concat(
        [
            run_points(switchboard_rows("runs")),
            review_points(switchboard_rows("reviews")),
        ]
    )
    if file_format == "parquet":
        pyarrow.parquet.write_table(points.to_arrow(), output)
    else:
        lines = (
            csv_lines(points.columns, points.iter_rows())
            if file_format == "csv"
            else _point_lines(points)
        )
        output.writelines(line.encode() for line in lines)


def _point_lines(points: pl.DataFrame) -> Iterator[str]:
    """Yield JSON lines as Switchboard writes them: no ".0" on whole numbers, and no weight of 1."""
    for indexes, blobs, doubles, weight in points.iter_rows():
        numbers = [int(double) if double.is_integer() else double for double in doubles]
        row = [indexes, blobs, numbers, *([weight] if weight else [])]
        yield from json_lines(points.columns[: len(row)], [row])
