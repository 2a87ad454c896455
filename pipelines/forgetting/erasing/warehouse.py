"""Remove forgotten people from a warehouse of any format."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from pipelines.core.settings import Settings
from pipelines.core.times import from_ms
from pipelines.flow.load import RAW_TRACKER_TABLES
from pipelines.forgetting.erasing.rewriting import Change, copy_rows, rewriting
from pipelines.forgetting.people import FORGOTTEN, Forgotten
from pipelines.forgetting.rows import TIMES, values_without_people, without_people
from pipelines.ingest.file_values import is_under
from pipelines.producers.formats import RAW_TABLES
from pipelines.producers.inputs import given_by_name
from pipelines.warehouse.connection import Connection, identifier, table_names
from pipelines.warehouse.frames import batches

_TABLES = RAW_TABLES | RAW_TRACKER_TABLES
_QUARANTINE, _VALUES = "raw_quarantine", "raw_file_values"


def rows_that_name(
    warehouse: Connection, forgotten: Forgotten, settings: Settings
) -> dict[str, int]:
    """For each raw table that has any, the rows that forgetting would change."""
    counts = {_VALUES: len(_changed_values(warehouse, forgotten, settings))}
    for table, change in _changes(warehouse, forgotten).items():
        wanted = {*_TABLES[table].personal_columns, *TIMES, "end_ns"} & _columns(warehouse, table)
        columns = "*" if table == _QUARANTINE else ", ".join(map(identifier, wanted))
        counts[table] = sum(
            int(rows.to_struct().ne_missing(change(rows).to_struct()).sum())
            for rows in batches(warehouse, f"select {columns} from {table}")
        )
    return {table: count for table, count in counts.items() if count}


def rewrite(warehouse: Path, forgotten: Forgotten, settings: Settings) -> None:
    """The warehouse keeps its format."""
    with rewriting(warehouse) as connection:
        changes, names = _changes(connection, forgotten), table_names(connection)
        # Format 1 also held built tables. They stay empty, as its migration drops them anyway.
        for name in names:
            if name == _VALUES:
                _copy_values(connection, _changed_values(connection, forgotten, settings))
            elif name.startswith("raw_") or name in ("warehouse_format", "build_log"):
                copy_rows(connection, name, changes.get(name))
        if "raw_users" in names:  # Everyone who was forgotten by id is now the same user.
            same = f"new.raw_users where id = '{FORGOTTEN}'"
            connection.execute(f"delete from {same} and rowid > (select min(rowid) from {same})")


def _changes(warehouse: Connection, forgotten: Forgotten) -> dict[str, Change]:
    changes: dict[str, Change] = {
        name: partial(without_people, table=_TABLES[name], forgotten=forgotten)
        for name in table_names(warehouse) & _TABLES.keys()
        if _TABLES[name].personal_columns.keys() & _columns(warehouse, name)
    }
    if _QUARANTINE in changes:
        changes[_QUARANTINE] = partial(_bad_lines, forgotten)
    return changes


def _columns(warehouse: Connection, table: str) -> set[str]:
    return {row[0] for row in warehouse.execute(f"describe {table}").fetchall()}


def _bad_lines(forgotten: Forgotten, entries: pl.DataFrame) -> pl.DataFrame:
    """Nothing says whose an old bad event is, so retention removes all of its text."""
    is_old = pl.col("quarantined_at") < from_ms(forgotten.before_ms)
    if "tracker_table" in entries.columns:
        is_old &= pl.col("tracker_table").is_null()
    return without_people(entries, _TABLES[_QUARANTINE], forgotten).with_columns(
        reason=pl.when(is_old).then("cause").otherwise("reason"),
        content=pl.when(is_old).then(None).otherwise("content"),
        is_whole_line=pl.when(is_old).then(False).otherwise("is_whole_line"),
    )


def _changed_values(
    warehouse: Connection, forgotten: Forgotten, settings: Settings
) -> dict[tuple[int, str], dict[str, str]]:
    """By revision and file. Those of an input in the settings would only be given again."""
    standing = given_by_name(settings, (), None)
    changed = {}
    for revision, file, given, is_old in _given(warehouse, forgotten):
        is_old = is_old and not any(is_under(file, root) for root in standing)
        if (left := values_without_people(given, forgotten, is_expired=is_old)) != given:
            changed[revision, file] = left
    return changed


def _given(
    warehouse: Connection, forgotten: Forgotten
) -> Iterator[tuple[int, str, dict[str, str], bool]]:
    if _VALUES in table_names(warehouse):
        query = f"""
            select revision, file, given, last_read_at < ? from {_VALUES}
            join (select file, max(loaded_at) as last_read_at from raw_file_reads group by file)
                using (file)
        """
        yield from warehouse.execute(query, [from_ms(forgotten.before_ms)]).fetchall()


def _copy_values(connection: Connection, changed: dict[tuple[int, str], dict[str, str]]) -> None:
    texts = pl.List(pl.String)
    columns = {"revision": pl.Int32(), "file": pl.String(), "names": texts, "texts": texts}
    rows = [(*key, list(given), list(given.values())) for key, given in changed.items()]
    connection.register("changed", pl.DataFrame(rows, columns, orient="row").to_arrow())
    connection.execute(f"""
        insert into new.{_VALUES}
        select kept.* replace (if(names is null, given, map(names, texts)) as given)
        from old.{_VALUES} as kept left join changed using (revision, file)
    """)
