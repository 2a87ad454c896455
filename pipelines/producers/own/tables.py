"""A CSV or Parquet file whose rows are runs."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from pipelines.core.text import spelling
from pipelines.ingest.csv_rows import BadCsvError, read_csv
from pipelines.ingest.discovery import InputFile, Reading
from pipelines.ingest.files import GZIP_ERRORS, open_unpacked
from pipelines.ingest.json_text import NOT_UTF8
from pipelines.ingest.problems import BadEventError
from pipelines.producers.adapter import Adapter, Numbered, listed_keys
from pipelines.producers.own.keys import FLAT_KEYS
from pipelines.producers.own.records import is_own_export, key_of, read_run

TABLE_ENDINGS = (".csv", ".parquet")
_REQUIRED = ("id", "outcome", "finishedAt")

_Rows = Iterator[tuple[int, Sequence[Any], str | None]]  # A line, its cells, and what is wrong.


def holds_runs(file: InputFile) -> bool:
    """Whether a table that nobody named has the required columns."""
    try:
        with _opened(file, errors="replace") as (header, _):
            return not _missing(_keys(header, file.reading))
    except (BadEventError, *GZIP_ERRORS):
        return False
    except OSError:
        return True  # So that the failure to read it is quarantined and seen.


def _read_table(file: InputFile) -> Iterator[Numbered]:
    line = 0
    try:
        with _opened(file) as (header, rows):
            if is_own_export(header):
                raise BadEventError(
                    "the file is Closeout's own export, whose runs never load again"
                )
            keys = _keys(header, file.reading)
            if missing := _missing(keys):
                raise BadEventError(
                    f"a required column is missing: {', '.join(missing)}."
                    f" The file has {listed_keys(header)}. Name yours in `columns` of [[inputs]]"
                )
            for line, cells, problem in rows:
                record = {key: cell for key, cell in zip(keys, cells, strict=False) if key}
                try:
                    if problem:
                        raise BadEventError(problem)
                    yield line, next(read_run(record, file.reading))
                except BadEventError as bad:
                    yield line, bad
    except BadEventError as bad:
        yield line + 1, bad


def _keys(header: Sequence[str], reading: Reading) -> list[str | None]:
    """The key that each column stands for."""
    chosen = {spelling(column): key_of(key) for key, column in reading.columns.items()}
    if absent := [c for c in reading.columns.values() if spelling(c) not in map(spelling, header)]:
        raise BadEventError(
            f"`columns` names {listed_keys(absent)}, but the file has {listed_keys(header)}"
        )
    keys = [
        chosen.get(spelling(column))
        or (None if key_of(column) in chosen.values() else key_of(column))
        for column in header
    ]
    if reading.is_named and "outcome" not in keys:
        keys = [
            "outcome" if spelling(c) == "status" else k for c, k in zip(header, keys, strict=True)
        ]
    if twice := [key for key in keys if key and keys.count(key) > 1]:
        raise BadEventError(f"the column {twice[0][:60]} is there twice")
    return keys


def _missing(keys: Sequence[str | None]) -> list[str]:
    return [key for key in _REQUIRED if key not in keys]


@contextmanager
def _opened(file: InputFile, errors: str = "strict") -> Iterator[tuple[list[str], _Rows]]:
    try:
        with open_unpacked(file.path) as stream:
            if file.ending == ".parquet":
                yield _parquet(stream)
            else:
                text = io.TextIOWrapper(stream, "utf-8-sig", errors, newline="")
                names = [*FLAT_KEYS, "status", *file.reading.columns.values()]
                header, rows = read_csv(text, names)
                yield header, ((row.line, row.cells, row.problem) for row in rows)
    except UnicodeDecodeError:
        raise BadEventError(NOT_UTF8) from None
    except BadCsvError as error:
        raise BadEventError(str(error)) from None
    except (pa.ArrowException, OverflowError, ValueError):
        raise BadEventError("the file is not readable Parquet") from None


def _parquet(stream: Any) -> tuple[list[str], _Rows]:
    stored = pyarrow.parquet.ParquetFile(stream)

    def rows() -> Iterator[Sequence[Any]]:
        for batch in stored.iter_batches(2_000):
            yield from zip(*map(_cells, batch.columns), strict=True)

    return stored.schema_arrow.names, ((n, row, None) for n, row in enumerate(rows(), 1))


def _cells(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type):  # Python's times have no nanoseconds.
        column = column.cast(pa.timestamp("ms", column.type.tz), safe=False)
    return list(column.to_pylist())


OWN_TABLE = Adapter("Closeout runs (table)", read_file=_read_table)
