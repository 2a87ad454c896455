"""Read a Parquet file as a header and rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from pipelines.ingest.csv_rows import Row
from pipelines.ingest.errors import BadEventError


@contextmanager
def open_parquet(stream: Any) -> Iterator[tuple[list[str], Iterator[Row]]]:
    """Yield the column names and the rows. Raises BadEventError if the file is unreadable."""
    try:
        file = ParquetFile(stream)
        yield file.schema_arrow.names, (Row(n, row) for n, row in enumerate(_rows(file), 1))
    except UnicodeDecodeError:
        raise  # The caller has a more exact reason.
    except (pa.ArrowException, OverflowError, ValueError):
        raise BadEventError("the file is not readable Parquet") from None


def _rows(file: ParquetFile) -> Iterator[Sequence[Any]]:
    for batch in file.iter_batches(2_000):
        yield from zip(*map(_python_values, batch.columns), strict=True)


def _python_values(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type) and column.type.unit == "ns":  # Python has only µs.
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # As text, a time like `infinity` fails only its row.
        return list(column.cast(pa.string()).to_pylist())
