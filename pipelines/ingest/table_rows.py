"""Read a CSV or Parquet file as a header and rows."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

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
                from pipelines.ingest.parquet_rows import open_parquet  # PyArrow is slow to import.

                with open_parquet(stream) as table:
                    yield table
            else:
                text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")
                header, rows = read_csv(text, names)
                yield header, map(_require_utf8, rows) if refuse_bad_bytes else rows
    except UnicodeDecodeError:
        raise BadEventError(NOT_UTF8) from None
    except ModuleNotFoundError:
        raise BadEventError("Parquet needs Closeout's full install") from None


def _require_utf8(row: Row) -> Row:
    if row.problem == NOT_UTF8:
        raise BadEventError(f"on line {row.line}, {NOT_UTF8}")
    return row
