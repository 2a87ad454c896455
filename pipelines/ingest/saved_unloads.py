"""Keep a copy of the unloads outside the warehouse, so they survive `closeout init --reset`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.connection import Connection, records, scalar, table_names, transaction

# Files that had the same content and were not unloaded are listed too, so that they keep counting.
_CONTENTS = """
    with unloaded as (
        select
            file, loaded_at, size_bytes, checksum, format, unloaded_at, copy_of,
            list_sort(fingerprints) as fingerprints, until_event_id is not null as is_by_fact
        from raw_unloaded_files inner join raw_file_reads using (file)
        where load_id = content_load_id
    )
    from unloaded
    union all by name
    select file, min(loaded_at) as loaded_at, size_bytes, checksum, false as is_by_fact
    from raw_file_reads
    semi join unloaded using (size_bytes, checksum)
    anti join raw_unloaded_files using (file)
    group by file, size_bytes, checksum
    qualify size_bytes = max(size_bytes) over (partition by file)
    order by file
"""
# Load 0 represents everything before the reset. It holds no events.
_RESTORE_READ = """
    insert into raw_file_reads (
        load_id, first_event_id, events_read, accepted, duplicate, ignored, quarantined,
        file, loaded_at, size_bytes, checksum, format
    )
    values (0, 1, 0, 0, 0, 0, 0, ?, ?, ?, ?, ?)
"""
_RESTORE_UNLOAD = """
    insert into raw_unloaded_files (
        content_load_id, from_event_id, until_event_id, file, unloaded_at, copy_of, fingerprints
    )
    values (0, 0, if(?, 1, null), ?, ?, ?, ?)
"""


class SavedFile(msgspec.Struct, omit_defaults=True):
    file: str
    loaded_at: datetime
    size_bytes: int
    checksum: int | None = None
    format: str | None = None
    unloaded_at: datetime | None = None
    copy_of: str | None = None
    fingerprints: list[str] | None = None
    is_by_fact: bool = False  # Only the facts with these fingerprints are unloaded.


class _SavedUnloads(msgspec.Struct):
    format: Literal[1]
    files: list[SavedFile]


def save_unloads(connection: Connection, folder: DataFolder) -> None:
    """Copy the warehouse's unloads to `unloaded.json`."""
    if "raw_unloaded_files" in table_names(connection):
        write_unloads(folder, [SavedFile(**row) for row in records(connection, _CONTENTS)])


def write_unloads(folder: DataFolder, files: Sequence[SavedFile]) -> None:
    path, content = folder.saved_unloads, msgspec.json.encode(_SavedUnloads(1, list(files)))
    if not files:
        path.unlink(missing_ok=True)
    elif not path.exists() or path.read_bytes() != content:
        with atomic_write(path) as draft:
            draft.write_bytes(content)


def read_unloads(folder: DataFolder) -> list[SavedFile]:
    try:
        return msgspec.json.decode(folder.saved_unloads.read_bytes(), type=_SavedUnloads).files
    except FileNotFoundError:
        return []
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise CloseoutError(
            f"{folder.saved_unloads} is damaged, or is from a later release. If you delete it,"
            " the files that were unloaded count again."
        ) from None


def restore_unloads(connection: Connection, folder: DataFolder) -> None:
    """Put the saved unloads into a warehouse that has not loaded any events yet."""
    if not folder.saved_unloads.exists():
        return
    for table in LEDGER_TABLES.values():
        connection.execute(f"create table if not exists {table.definition}")
    if scalar(connection, "select count(*) from raw_file_reads where tracker_table is null"):
        return
    with transaction(connection):
        for saved in read_unloads(folder):
            content = [saved.size_bytes, saved.checksum, saved.format]
            connection.execute(_RESTORE_READ, [saved.file, saved.loaded_at, *content])
            if saved.unloaded_at:
                unload = [saved.file, saved.unloaded_at, saved.copy_of, saved.fingerprints]
                connection.execute(_RESTORE_UNLOAD, [saved.is_by_fact, *unload])
