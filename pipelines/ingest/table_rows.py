"""Read a CSV or Parquet file as a header and rows."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from pipelines.ingest.compression import content_ending, open_unpacked
from pipelines.ingest.csv_rows import Row, read_csv
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import NOT_UTF8


@contextmanager
def open_table(
    path: Path, names: Collection[str], *, refuse_bad_bytes: bool = True
) -> Iterator[tuple[list[str], Iterator[Row]]]:
    """Yield the header, located by ``names``, and the rows. Raises BadEventError if unreadable.

    Without ``refuse_bad_bytes``, a byte that is not UTF-8 invalidates only its own row.
    """
    try:
        with open_unpacked(path) as stream:
            if content_ending(path) == ".parquet":
                yield _read_parquet(stream)
            else:
                text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")
                header, rows = read_csv(text, names)
                yield header, map(_require_utf8, rows) if refuse_bad_bytes else rows
    except UnicodeDecodeError:
        raise BadEventError(NOT_UTF8) from None
    except (pa.ArrowException, OverflowError, ValueError):
        raise BadEventError("the file is not readable Parquet") from None


def _require_utf8(row: Row) -> Row:
    if row.problem == NOT_UTF8:
        raise BadEventError(f"on line {row.line}, {NOT_UTF8}")
    return row


def _read_parquet(stream: Any) -> tuple[list[str], Iterator[Row]]:
    from pyarrow.parquet import ParquetFile  # Slow to import, and few loads need it.

    file = ParquetFile(stream)

    def rows() -> Iterator[Sequence[Any]]:
        for batch in file.iter_batches(2_000):
            yield from zip(*map(_python_values, batch.columns), strict=True)

    return file.schema_arrow.names, (Row(n, row) for n, row in enumerate(rows(), 1))


def _python_values(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type) and column.type.unit == "ns":  # Python has only µs.
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # As text, a time like `infinity` fails only its row.
        return list(column.cast(pa.string()).to_pylist())
