"""Exclude a file's events from all figures, or include them again. No raw event is changed."""

from collections.abc import Sequence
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
_NAMES = "(select unnest($files::varchar[]))"
# Replaces the rows of files that were partly unloaded, but keeps their fingerprints.
_UNLOAD = f"""
    create or replace temp table new_unloads as
    select
        file, $now as unloaded_at, 0 as from_event_id, max(load_id) as content_load_id,
        if(bool_or(format = '{FACTS_FORMAT}'), max(first_event_id + events_read), null)
            as until_event_id,
        any_value(fingerprints) as fingerprints
    from raw_file_reads left join raw_unloaded_files using (file)
    where file in {_NAMES}
    group by file
"""
_DELETE = f"delete from raw_unloaded_files where file in {_NAMES} or copy_of in {_NAMES}"
# For each unloaded file: false when some of its events still count.
_IS_WHOLLY_UNLOADED = """
    select file, from_event_id = 0 and (until_event_id is null or not exists (
        from raw_file_reads as reads
        where reads.file = unloaded.file and first_event_id >= until_event_id and accepted > 0
    ))
    from raw_unloaded_files as unloaded
"""
# Copies of unloaded facts were dropped on load. Reread their files, which may be the only source.
_READ_DROPPED_COPIES_AGAIN = f"""
    update raw_file_reads set signature = null
    where format = '{FACTS_FORMAT}' and duplicate > 0
        and load_id > (select min(content_load_id) from raw_unloaded_files where file in {_NAMES})
"""
_DISTINCT_EVENTS = f"""
    select count(distinct original_event_id)
    from (
        select file, event_id, event_id as original_event_id
        from ({model_sql("staging", "loaded_events")})
        union all
        select file, event_id, original_event_id from raw_duplicates
    )
    left join raw_unloaded_files using (file)
    where file in {_NAMES} and ($unloaded or coalesce(event_id < until_event_id, true))
"""


@dataclass(frozen=True)
class Change:
    """How many events and quarantine entries an unload, or its undoing, affects."""

    file: str  # The file's name, or a description of the files.
    events: int  # Events that are in no other loaded file.
    shared: int  # Events that are also in another loaded file, and so count either way.
    quarantined: int


def set_unloaded(
    connection: Connection, folder: DataFolder, path: Path, *, unloaded: bool, dry_run: bool = False
) -> Change:
    """Unload the file, or undo its unload, and return what changed."""
    name = find_ledger_name(connection, folder, path)
    return set_files_unloaded(connection, folder, [name], name, unloaded=unloaded, dry_run=dry_run)


def set_files_unloaded(
    connection: Connection,
    folder: DataFolder,
    names: Sequence[str],
    description: str,
    *,
    unloaded: bool,
    dry_run: bool = False,
) -> Change:
    """Unload the files with these ledger names in one transaction, or undo their unloads."""
    is_whole = dict(connection.execute(_IS_WHOLLY_UNLOADED).fetchall())
    names = [name for name in names if (not is_whole.get(name) if unloaded else name in is_whole)]
    if not names:
        raise CloseoutError(f"{description} is {'already' if unloaded else 'not'} unloaded.")
    files: dict[str, object] = {"files": names}
    with transaction(connection, commit=not dry_run):
        (before,) = records(connection, _COUNTS)
        affected = scalar(connection, _DISTINCT_EVENTS, files | {"unloaded": unloaded})
        if unloaded:
            connection.execute(_UNLOAD, files | {"now": utc_now()})
            connection.execute(_DELETE, files)
            connection.execute("insert into raw_unloaded_files by name from new_unloads")
            remember_facts(connection, names)
        else:
            connection.execute(_READ_DROPPED_COPIES_AGAIN, files)
            connection.execute(_DELETE, files)
        (after,) = records(connection, _COUNTS)
        events, quarantined = (abs(after[key] - before[key]) for key in ("events", "quarantined"))
    save_unloads(connection, folder)
    return Change(description, events, max(affected - events, 0), quarantined)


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
