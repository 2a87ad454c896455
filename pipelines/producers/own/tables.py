"""Reads a CSV or Parquet file whose rows are runs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

from pipelines.core.text import name_key
from pipelines.ingest.compression import UNPACKING_ERRORS
from pipelines.ingest.csv_rows import Row
from pipelines.ingest.discovery import InputFile, ReadOptions
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.table_rows import open_table
from pipelines.producers.adapter import Adapter, NumberedResult, describe_keys, digest
from pipelines.producers.bill_formats import BILL_COLUMNS, bill_with_header
from pipelines.producers.facts import Close, Usage
from pipelines.producers.own import records
from pipelines.producers.own.cells import is_blank
from pipelines.producers.own.keys import FLAT_KEYS

TABLE_ENDINGS = (".csv", ".parquet")
MAX_NOTES = 5
_REQUIRED = ("id", "outcome", "finishedAt")
_UsageByRun = dict[tuple[str | None, int | None], tuple[Usage, ...]]


def table_adapter(file: InputFile) -> Adapter | None:
    """Return the adapter for a table of runs or a bill, and None for any other table."""
    try:
        with open_table(file.path, BILL_COLUMNS) as (header, _):
            if bill := bill_with_header(header):
                return bill
        with _open_table(file) as (header, _):
            return OWN_TABLE if set(_REQUIRED) <= set(_column_keys(header, file.reading)) else None
    except BadEventError:
        return None
    except (OSError, *UNPACKING_ERRORS):
        return OWN_TABLE  # Loading it will quarantine the read error, where the user sees it.


def unused_column_notes(files: Iterable[InputFile]) -> list[str]:
    """Return a sentence for each table of runs that has columns which Closeout does not read."""
    notes = []
    for file in (file for file in files if file.ending in TABLE_ENDINGS):
        with suppress(BadEventError, OSError, *UNPACKING_ERRORS), _open_table(file) as (header, _):
            pairs = zip(header, _validate_header(header, file.reading), strict=True)
            if unused := [column for column, key in pairs if not key and column.strip()]:
                notes.append(
                    f"Unused columns in {file.name}: {describe_keys(unused)}."
                    " To keep a column as a label, name it like label.team."
                )
    return notes[:MAX_NOTES]


def _read_table(file: InputFile) -> Iterator[NumberedResult]:
    line = 0
    try:
        with _open_table(file, refuse_bad_bytes=False) as (header, rows):
            keys = _validate_header(header, file.reading)
            usage_by_run: _UsageByRun = {}
            for row in rows:
                line = row.line
                try:
                    yield (
                        line,
                        _with_earlier_models(_read_row(row, keys, file.reading), usage_by_run),
                    )
                except BadEventError as error:
                    yield line, error
    except BadEventError as error:
        yield error.line or line + 1, error


def _read_row(row: Row, keys: Sequence[str | None], reading: ReadOptions) -> Close:
    """Convert a row to a close. A bad row raises BadEventError with its digest and run id."""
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


def _with_earlier_models(run: Close, usage_by_run: _UsageByRun) -> Close:
    """Add the usage of the run's earlier rows, since each row holds only one model."""
    if run.usage:
        models, key = {usage.model for usage in run.usage}, (run.run_id, run.seen_at)
        others = (usage for usage in usage_by_run.get(key, ()) if usage.model not in models)
        run.usage = usage_by_run[key] = (*others, *run.usage)
    return run


def _column_keys(header: Sequence[str], reading: ReadOptions) -> list[str | None]:
    """Return the format's key for each column, or None for a column that is ignored."""
    configured = {
        name_key(column): records.canonical_key(key) for key, column in reading.columns.items()
    }
    if absent := [c for c in reading.columns.values() if name_key(c) not in map(name_key, header)]:
        raise BadEventError(
            f"the columns of [[inputs]] name {describe_keys(absent)},"
            f" but the file has {describe_keys(header)}"
        )
    keys = [
        configured.get(name_key(column))
        or (
            None
            if records.canonical_key(column) in configured.values()
            else records.canonical_key(column)
        )
        or (column if records.is_unread_usage(column) else None)
        for column in header
    ]
    if reading.is_named and "outcome" not in keys:
        keys = ["outcome" if name_key(c) == "status" else keys[n] for n, c in enumerate(header)]
    if duplicates := [key for key in keys if key and keys.count(key) > 1]:
        raise BadEventError(f"the column {records.shown_key(duplicates[0])} is there twice")
    return keys


def _validate_header(header: Sequence[str], reading: ReadOptions) -> list[str | None]:
    """Return each column's key, refusing an empty file, an export or a missing required column."""
    if not header:
        raise BadEventError("the file is empty")
    if records.is_own_export(header):
        raise BadEventError("the file is Closeout's own export, whose runs never load again")
    keys = _column_keys(header, reading)
    if missing := [key for key in _REQUIRED if key not in keys]:
        problem = BadEventError(
            f"a required column is missing: {', '.join(missing)}."
            f" The file has {describe_keys(header)}. Name yours in the columns of [[inputs]]"
        )
        pairs = ", ".join(f'{key} = "YOUR COLUMN"' for key in missing)
        problem.reason += f" in closeout.toml, like this: columns = {{ {pairs} }}"
        raise problem
    return keys


def _open_table(file: InputFile, **options: bool) -> AbstractContextManager[Any]:
    return open_table(file.path, [*FLAT_KEYS, "status", *file.reading.columns.values()], **options)


OWN_TABLE = Adapter("Closeout runs (table)", read_file=_read_table)
