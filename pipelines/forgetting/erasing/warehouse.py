"""Remove forgotten people from a warehouse of any format."""

from collections import Counter
from functools import partial
from pathlib import Path

import polars as pl

from pipelines.core.settings import Settings
from pipelines.core.times import from_ms
from pipelines.flow.schemas import RAW_TRACKER_TABLES
from pipelines.forgetting.erasing.rewriting import Change, copy_rows, rewriting
from pipelines.forgetting.people import FORGOTTEN, Forgotten
from pipelines.forgetting.rows import TIMES, values_without_people, without_people
from pipelines.ingest.file_values import is_under
from pipelines.producers.formats import RAW_TABLES
from pipelines.producers.inputs import overrides_by_path
from pipelines.warehouse.connection import Connection, connect, identifier, table_names
from pipelines.warehouse.frames import batches

_TABLES = RAW_TABLES | RAW_TRACKER_TABLES
_QUARANTINE, _VALUES = "raw_quarantine", "raw_file_values"


def count_rows_to_erase(
    warehouse: Connection, forgotten: Forgotten, settings: Settings
) -> Counter[str]:
    """Count the rows that forgetting would change in each raw table. Zero counts are omitted."""
    counts: Counter[str] = Counter()
    for table, change in _changes_by_table(warehouse, forgotten, settings).items():
        wanted = {*_TABLES[table].personal_columns, *TIMES, "end_ns"} & _columns(warehouse, table)
        columns = "*" if table in (_QUARANTINE, _VALUES) else ", ".join(map(identifier, wanted))
        for rows in batches(warehouse, f"select {columns} from {table}"):
            counts[table] += int(rows.to_struct().ne_missing(change(rows).to_struct()).sum())
    return +counts


def clean_warehouse(path: Path, forgotten: Forgotten, settings: Settings, *, always: bool) -> None:
    """Rewrite a warehouse without the people. ``always`` also purges ids in freed blocks."""
    with connect(path, read_only=True) as connection:
        if not (always or count_rows_to_erase(connection, forgotten, settings)):
            return
    with rewriting(path) as connection:
        changes, names = _changes_by_table(connection, forgotten, settings), table_names(connection)
        # Format 1 also held built tables. They stay empty, as its migration drops them anyway.
        for name in names:
            if name.startswith("raw_") or name in ("warehouse_format", "build_log"):
                copy_rows(connection, name, changes.get(name))
        if "raw_users" in names:  # Everyone who was forgotten by id is now the same user.
            same = f"new.raw_users where id = '{FORGOTTEN}'"
            connection.execute(f"delete from {same} and rowid > (select min(rowid) from {same})")


def _changes_by_table(
    warehouse: Connection, forgotten: Forgotten, settings: Settings
) -> dict[str, Change]:
    tables = table_names(warehouse)
    changes: dict[str, Change] = {
        name: partial(without_people, table=_TABLES[name], forgotten=forgotten)
        for name in tables & _TABLES.keys()
        if _TABLES[name].personal_columns.keys() & _columns(warehouse, name)
    }
    if _QUARANTINE in changes:
        changes[_QUARANTINE] = partial(_clean_quarantine, forgotten)
    if _VALUES in tables:
        expired = _expired_files(warehouse, forgotten, settings)
        changes[_VALUES] = partial(_clean_file_values, forgotten, expired)
    return changes


def _columns(warehouse: Connection, table: str) -> set[str]:
    return {row[0] for row in warehouse.execute(f"describe {table}").fetchall()}


def _clean_quarantine(forgotten: Forgotten, entries: pl.DataFrame) -> pl.DataFrame:
    """Erase people from quarantine entries. Expired ones lose all text: their owner is unknown."""
    is_old = pl.col("quarantined_at") < from_ms(forgotten.before_ms)
    if "tracker_table" in entries.columns:
        is_old &= pl.col("tracker_table").is_null()
    return without_people(entries, _TABLES[_QUARANTINE], forgotten).with_columns(
        reason=pl.when(is_old).then("cause").otherwise("reason"),
        content=pl.when(is_old).then(None).otherwise("content"),
        is_whole_line=pl.when(is_old).then(False).otherwise("is_whole_line"),
    )


def _expired_files(warehouse: Connection, forgotten: Forgotten, settings: Settings) -> set[str]:
    """Return the files last read before the retention cutoff, except inputs with ``set``."""
    query = "select file from raw_file_reads group by file having max(loaded_at) < ?"
    old = warehouse.execute(query, [from_ms(forgotten.before_ms)]).fetchall()
    inputs = overrides_by_path(settings, (), None)
    return {file for (file,) in old if not any(is_under(file, root) for root in inputs)}


def _clean_file_values(forgotten: Forgotten, expired: set[str], rows: pl.DataFrame) -> pl.DataFrame:
    values = [
        values_without_people(pairs, forgotten, is_expired=file in expired)
        for file, pairs in rows.select("file", "given").iter_rows()
    ]
    return rows.with_columns(pl.Series("given", values, rows["given"].dtype))
