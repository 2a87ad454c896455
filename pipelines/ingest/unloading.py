"""Exclude a file's events from all figures, or include them again. No raw event is changed."""

from dataclasses import dataclass
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.format_names import FACTS_FORMAT
from pipelines.core.times import utc_now
from pipelines.ingest.discovery import canonical_path, ledger_name
from pipelines.ingest.saved_unloads import save_unloads
from pipelines.ingest.unloaded_facts import remember_facts, withdrawn_events_sql
from pipelines.models.sql_files import model_sql
from pipelines.warehouse.connection import Connection, records, scalar, table_names, transaction

_EVENT_FILES = "select file from raw_file_reads where tracker_table is null"
_COUNTS = f"""
    select
        (select count(*) from ({withdrawn_events_sql()})) as events,
        (
            select count(*) from ({model_sql("data_quality", "quarantine")})
            where resolved_at is null
        ) as quarantined
"""
_UNLOAD = f"""
    insert into raw_unloaded_files by name
    select
        file, $now as unloaded_at, 0 as from_event_id, max(load_id) as content_load_id,
        if(bool_or(format = '{FACTS_FORMAT}'), max(first_event_id + events_read), null)
            as until_event_id
    from raw_file_reads where file = $file group by file
"""
# Null when the file is not unloaded, and false when some of its events still count.
_IS_WHOLLY_UNLOADED = """
    select from_event_id = 0 and (until_event_id is null or not exists (
        from raw_file_reads as reads
        where reads.file = $file and first_event_id >= until_event_id and accepted > 0
    ))
    from raw_unloaded_files where file = $file
"""
# Copies of unloaded facts were dropped on load. Reread their files, which may be the only source.
_READ_DROPPED_COPIES_AGAIN = f"""
    update raw_file_reads set signature = null
    where format = '{FACTS_FORMAT}' and duplicate > 0
        and load_id > (select content_load_id from raw_unloaded_files where file = ?)
"""


@dataclass(frozen=True)
class Change:
    """How many events and quarantine entries an unload, or its undoing, affects."""

    file: str
    events: int  # Events that are in no other loaded file.
    shared: int  # Events that are also in another loaded file, and so count either way.
    quarantined: int


def set_unloaded(
    connection: Connection, folder: DataFolder, path: Path, *, unloaded: bool, dry_run: bool = False
) -> Change:
    """Unload the file, or undo its unload, and return what changed."""
    name = find_ledger_name(connection, folder, path)
    is_wholly_unloaded = scalar(connection, _IS_WHOLLY_UNLOADED, {"file": name})
    if is_wholly_unloaded if unloaded else is_wholly_unloaded is None:
        raise CloseoutError(f"{name} is {'already' if unloaded else 'not'} unloaded.")
    with transaction(connection, commit=not dry_run):
        (before,) = records(connection, _COUNTS)
        query = "select fingerprints, until_event_id from raw_unloaded_files where file = ?"
        earlier, until = connection.execute(query, [name]).fetchone() or (None, None)
        if not unloaded:
            connection.execute(_READ_DROPPED_COPIES_AGAIN, [name])
        connection.execute("delete from raw_unloaded_files where ? in (file, copy_of)", [name])
        if unloaded:
            connection.execute(_UNLOAD, {"file": name, "now": utc_now()})
            remember_facts(connection, name, earlier or [])
        (after,) = records(connection, _COUNTS)
        events, quarantined = (abs(after[key] - before[key]) for key in ("events", "quarantined"))
    save_unloads(connection, folder)
    affected = _count_distinct_events(connection, name, None if unloaded else until)
    return Change(name, events, max(affected - events, 0), quarantined)


def find_ledger_name(
    connection: Connection, folder: DataFolder, path: Path, among: str = _EVENT_FILES
) -> str:
    """Return the name under which ``path`` was loaded. The file need not exist any more."""
    if path.is_dir():
        raise CloseoutError(f"{path} is a folder. Name one file at a time.")
    if "raw_file_reads" in table_names(connection):
        for name in (ledger_name(folder, canonical_path(path)), ledger_name(folder, path)):
            if scalar(connection, f"select ? in ({among})", [name]):
                return name
    raise CloseoutError(
        f"{path} has not been loaded. `closeout query 'from file_ledger'` lists the loaded files."
    )


def _count_distinct_events(connection: Connection, name: str, until: int | None) -> int:
    query = f"""
        select count(distinct original_event_id)
        from (
            select file, event_id, event_id as original_event_id
            from ({model_sql("staging", "loaded_events")})
            union all
            select file, event_id, original_event_id from raw_duplicates
        )
        where file = ? and coalesce(event_id < ?::bigint, true)
    """
    return int(scalar(connection, query, [name, until]))
