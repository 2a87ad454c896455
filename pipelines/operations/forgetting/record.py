"""Forgotten people out of the warehouse."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from pipelines.core.forgotten import FORGOTTEN, Forgotten
from pipelines.core.settings import Settings
from pipelines.core.times import from_ms
from pipelines.ingest.file_values import is_under
from pipelines.ingest.forgetting import (
    LABEL_LISTS,
    PEOPLE,
    TIMES,
    values_without_people,
    without_people,
)
from pipelines.ingest.tracker_people import tracker_without_people
from pipelines.producers.formats import FORMATS
from pipelines.producers.inputs import given_by_name
from pipelines.warehouse.connection import Connection, connect, identifier, literal, table_names
from pipelines.warehouse.drafts import drafted
from pipelines.warehouse.frames import append, batches

_TELLING = {*PEOPLE, *LABEL_LISTS, "channel"}
_QUARANTINE, _VALUES = "raw_quarantine", "raw_file_values"
TRACKER_TABLES = (
    *("raw_users", "raw_projects", "raw_tasks", "raw_flow_events", "raw_decisions"),
    "raw_tracker_quarantine",  # A table only up to format 3.
)

Change = Callable[[pl.DataFrame], pl.DataFrame]


def rows_that_name(
    warehouse: Connection, forgotten: Forgotten, settings: Settings
) -> dict[str, int]:
    """For each raw table that has any, the rows that forgetting would change."""
    counts = {_VALUES: len(_changed_values(warehouse, forgotten, settings))}
    for table, change in _changes(warehouse, forgotten).items():
        wanted = {*_TELLING, *TIMES, "end_ns"} & _columns(warehouse, table)
        columns = "*" if table in (_QUARANTINE, *TRACKER_TABLES) else ", ".join(sorted(wanted))
        counts[table] = sum(
            int(rows.to_struct().ne_missing(change(rows).to_struct()).sum())
            for rows in batches(warehouse, f"select {columns} from {table}")
        )
    return {table: count for table, count in counts.items() if count}


def rewrite(warehouse: Path, forgotten: Forgotten, settings: Settings) -> None:
    """Into a new file, since an update would leave the id in the blocks that it freed.

    The warehouse can have any format, and keeps it.
    """
    with drafted(warehouse) as draft, connect() as connection:
        connection.execute(f"attach {literal(warehouse)} as old (read_only); use old")
        changes, names = _changes(connection, forgotten), table_names(connection)
        values = _changed_values(connection, forgotten, settings)
        connection.execute(
            f"attach {literal(draft)} as new; copy from database old to new (schema)"
        )
        connection.execute("use new")
        # Format 1 also held built tables. They stay empty, as its migration drops them anyway.
        kept = {n for n in names if n.startswith("raw_") or n in ("warehouse_format", "build_log")}
        for name in kept - changes.keys() - {_VALUES}:
            connection.execute(f"insert into {identifier(name)} from old.{identifier(name)}")
        for name, change in changes.items():
            for rows in batches(connection, f"from old.{name}"):
                append(connection, name, change(rows))
        if _VALUES in names:
            _copy_values(connection, values)
        if "raw_users" in names:  # Everyone who was forgotten by id is now the same user.
            same = f"raw_users where id = '{FORGOTTEN}'"
            connection.execute(f"delete from {same} and rowid > (select min(rowid) from {same})")
        connection.execute("use memory; detach new; detach old")


def _changes(warehouse: Connection, forgotten: Forgotten) -> dict[str, Change]:
    present = table_names(warehouse)
    changes: dict[str, Change] = {
        table: partial(without_people, forgotten=forgotten)
        for table in present & FORMATS.tables.keys()
        if _TELLING & _columns(warehouse, table)
    }
    for table in present.intersection(TRACKER_TABLES) if forgotten.lengths else ():
        changes[table] = partial(tracker_without_people, forgotten=forgotten)
    if _QUARANTINE in present:
        changes[_QUARANTINE] = partial(_bad_lines, forgotten)
    return changes


def _columns(warehouse: Connection, table: str) -> set[str]:
    return {row[0] for row in warehouse.execute(f"describe {table}").fetchall()}


def _bad_lines(forgotten: Forgotten, entries: pl.DataFrame) -> pl.DataFrame:
    """Nothing says whose an old bad event is, so retention removes all of its text."""
    is_old = pl.col("quarantined_at") < from_ms(forgotten.before_ms)
    if "tracker_table" in entries.columns:
        is_old &= pl.col("tracker_table").is_null()
    causes = [text and forgotten.scrubbed(text) for text in entries["cause"]]
    # It has the same `reason` and `content` as the tracker's bad rows.
    entries = tracker_without_people(entries, forgotten)
    return entries.with_columns(cause=pl.Series(causes, dtype=pl.String)).with_columns(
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
        if (left := values_without_people(given, forgotten, is_old=is_old)) != given:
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
        insert into {_VALUES}
        select kept.* replace (if(names is null, given, map(names, texts)) as given)
        from old.{_VALUES} as kept left join changed using (revision, file)
    """)
