"""A CSV or Parquet file whose rows are runs."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from pipelines.core.text import name_key
from pipelines.ingest.compression import UNPACKING_ERRORS
from pipelines.ingest.csv_rows import Row
from pipelines.ingest.discovery import InputFile, ReadOptions
from pipelines.ingest.errors import BadEventError
from pipelines.producers.adapter import Adapter, Numbered, digest, listed_keys
from pipelines.producers.facts import Close, Usage
from pipelines.producers.own import records
from pipelines.producers.own.cells import is_blank
from pipelines.producers.own.keys import FLAT_KEYS

TABLE_ENDINGS = (".csv", ".parquet")
_REQUIRED = ("id", "outcome", "finishedAt")
_Bills = dict[tuple[str | None, int | None], tuple[Usage, ...]]


def has_run_columns(file: InputFile) -> bool:
    """Whether a table that nobody named has the required columns."""
    try:
        with _opened(file) as (header, _):
            return set(_REQUIRED) <= set(_keys(header, file.reading))
    except BadEventError:
        return False
    except (OSError, *UNPACKING_ERRORS):
        return True  # So that the failure to read it is quarantined and seen.


def _read_table(file: InputFile) -> Iterator[Numbered]:
    line = 0
    try:
        with _opened(file, refuse_bad_bytes=False) as (header, rows):
            keys = _checked_keys(header, file.reading)
            bills: _Bills = {}
            for row in rows:
                line = row.line
                try:
                    yield line, _with_earlier_models(_run(row, keys, file.reading), bills)
                except BadEventError as bad:
                    yield line, bad
    except BadEventError as bad:
        yield bad.line or line + 1, bad


def _run(row: Row, keys: Sequence[str | None], reading: ReadOptions) -> Close:
    record = {key: cell for key, cell in zip(keys, row.cells, strict=False) if key}
    try:
        if row.problem:
            raise BadEventError(row.problem)
        run = next(records.read_run(record, reading))
    except BadEventError as problem:
        # Only the cells that are read identify the row, so it may move or gain other columns.
        filled = sorted((key, repr(cell)) for key, cell in record.items() if not is_blank(cell))
        problem.digest = digest(filled, problem.cause)
        if row.text:
            is_whole = len(row.cells) >= len(keys)
            problem.run_id = records.run_id_of_row(record, reading, has_every_cell=is_whole)
            if problem.run_id is None and "id" in dict(filled) and len(row.cells) != len(keys):
                problem.reason = problem.cause
        raise
    if row.text and keys[-1]:  # Only a row of text can be cut off.
        run.row_start = digest([cell for key, cell in record.items() if key != keys[-1]])
        run.may_be_cut = not row.is_ended
    return run


def _with_earlier_models(run: Close, bills: _Bills) -> Close:
    """A row has room for one model, so further rows of the same run add to its usage."""
    if run.usage:
        models, ending = {used.model for used in run.usage}, (run.run_id, run.seen_at)
        others = (used for used in bills.get(ending, ()) if used.model not in models)
        run.usage = bills[ending] = (*others, *run.usage)
    return run


def _keys(header: Sequence[str], reading: ReadOptions) -> list[str | None]:
    """The key that each column stands for."""
    chosen = {
        name_key(column): records.canonical_key(key) for key, column in reading.columns.items()
    }
    if absent := [c for c in reading.columns.values() if name_key(c) not in map(name_key, header)]:
        raise BadEventError(
            f"the columns of [[inputs]] name {listed_keys(absent)},"
            f" but the file has {listed_keys(header)}"
        )
    keys = [
        chosen.get(name_key(column))
        or (
            None
            if records.canonical_key(column) in chosen.values()
            else records.canonical_key(column)
        )
        or (column if records.is_unread_usage(column) else None)
        for column in header
    ]
    if reading.is_named and "outcome" not in keys:
        keys = ["outcome" if name_key(c) == "status" else keys[n] for n, c in enumerate(header)]
    if twice := [key for key in keys if key and keys.count(key) > 1]:
        raise BadEventError(f"the column {records.shown_key(twice[0])} is there twice")
    return keys


def _checked_keys(header: Sequence[str], reading: ReadOptions) -> list[str | None]:
    if not header:
        raise BadEventError("the file is empty")
    if records.is_own_export(header):
        raise BadEventError("the file is Closeout's own export, whose runs never load again")
    keys = _keys(header, reading)
    if missing := [key for key in _REQUIRED if key not in keys]:
        raise BadEventError(
            f"a required column is missing: {', '.join(missing)}."
            f" The file has {listed_keys(header)}. Name yours in the columns of [[inputs]]"
        )
    return keys


def _opened(file: InputFile, **options: bool) -> AbstractContextManager[Any]:
    from pipelines.ingest.table_rows import open_table  # It loads PyArrow, which JSON never needs.

    return open_table(file.path, [*FLAT_KEYS, "status", *file.reading.columns.values()], **options)


OWN_TABLE = Adapter("Closeout runs (table)", read_file=_read_table)
