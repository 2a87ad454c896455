"""Load a refresh's inputs: the inbox, the configured inputs and any named paths."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from pipelines.core.fingerprints import signatures
from pipelines.core.run_values import normalise_values, parse_edits
from pipelines.core.settings import Settings
from pipelines.forgetting.people import read_forgotten
from pipelines.ingest.decoding import SIDE_FILE_FORMAT
from pipelines.ingest.discovery import (
    Discovery,
    InputFile,
    ReadOptions,
    stat_input_file,
)
from pipelines.ingest.file_values import FileValues, record_values
from pipelines.ingest.load import FileRead, Progress, load_files
from pipelines.ingest.saved_unloads import restore_unloads, save_unloads
from pipelines.ingest.skipped_files import record_skipped_files, skip_side_files
from pipelines.producers.formats import FORMATS
from pipelines.producers.input_files import find_inputs, ledger_name_of
from pipelines.producers.own.tables import unused_column_notes
from pipelines.warehouse.connection import Connection, table_names


@dataclass(frozen=True)
class LoadResult:
    discovery: Discovery
    reads: list[FileRead]
    value_changes: list[str]  # A sentence for each `--set` value that changed, or unused column.
    # Files with open entries, wherever they lie, and their signatures from before the load.
    pending_signatures: dict[str, str | None]


def load_inputs(
    connection: Connection,
    settings: Settings,
    clock: datetime,
    paths: Sequence[Path] = (),
    *,
    values: Mapping[str, str] | None = None,
    unset: Sequence[str] = (),
    reread: Collection[str] = (),
    progress: Progress = lambda *_: None,
) -> LoadResult:
    """Load new and changed inputs, and apply `--set` (``values``) and `--unset` to ``paths``."""
    overrides = overrides_by_path(settings, paths, values, unset)
    discovery = find_inputs(settings, paths)
    restore_unloads(connection, settings.folder)
    is_delivering = settings.delivery and settings.delivery.review_check
    reread = {*reread, *(_files_with_unread_posts(connection, clock) if is_delivering else ())}
    pending = _pending_files(connection)
    old_signatures = signatures(settings.folder.root / name for name in pending)
    files = [*discovery.files, *_files_to_retry(connection, settings, discovery, reread | pending)]
    forgotten = read_forgotten(settings.folder)
    reads = load_files(
        connection, files, clock, FORMATS, reread=reread, progress=progress, forgotten=forgotten
    )
    save_unloads(connection, settings.folder)
    discovery = skip_side_files(connection, replace(discovery, files=files))
    record_skipped_files(connection, settings.folder, discovery.skipped)
    overrides = {name: override.without_people(forgotten) for name, override in overrides.items()}
    corrected = record_values(connection, overrides, clock, {read.first_event_id for read in reads})
    old_signatures |= {str(file.path): file.signature for file in files}
    paths = [settings.folder.root / name for name in _pending_files(connection)]
    retried = {str(path): old_signatures.get(str(path)) for path in paths}
    read_names = {read.file for read in reads}
    corrected += unused_column_notes(file for file in files if file.name in read_names)
    return LoadResult(
        discovery, [r for r in reads if r.format != SIDE_FILE_FORMAT], corrected, retried
    )


def overrides_by_path(
    settings: Settings,
    paths: Sequence[Path],
    values: Mapping[str, str] | None,
    unset: Sequence[str] = (),
) -> dict[str, FileValues]:
    """Return the values from the settings, `--set` and `--unset`, keyed by ledger name."""
    overrides = {
        ledger_name_of(settings, path): FileValues(normalise_values(entry.set))
        for path, entry in settings.input_paths.items()
        if entry.set is not None
    }
    if edits := parse_edits(values, unset):
        for name in (ledger_name_of(settings, path) for path in paths):
            overrides[name] = replace(overrides.get(name, FileValues()), edits=edits)
    return overrides


def _files_with_unread_posts(connection: Connection, clock: datetime) -> set[str]:
    """Return files with recent verdicts that were loaded before warehouse format 4.

    Those formats did not read `reviewPost`, which can withhold a verdict that is due.
    """
    if "raw_closes" not in table_names(connection):
        return set()
    query = """
        select distinct file from raw_closes
        where verdict is not null and finished_at > ?::timestamp - interval 14 day
            and file not in (select file from raw_file_reads where checksum is not null)
    """
    return {file for (file,) in connection.execute(query, [clock]).fetchall()}


def _pending_files(connection: Connection) -> set[str]:
    """Files with open entries, and those that a migration marked to be read again."""
    if "raw_quarantine" not in table_names(connection):
        return set()
    query = """
        select file from raw_file_reads group by file having max_by(signature = 'outdated', load_id)
        union select file from raw_quarantine where resolved_at is null and tracker_table is null
    """
    return {file for (file,) in connection.execute(query).fetchall()}


def _files_to_retry(
    connection: Connection, settings: Settings, discovery: Discovery, wanted: set[str]
) -> list[InputFile]:
    """Return the ``wanted`` files that lie outside the folders that this refresh reads."""
    names = wanted - {file.name for file in discovery.files}
    paths = (settings.folder.root / name for name in sorted(names))
    files = [stat_input_file(settings.folder, path) for path in paths if path.is_file()]
    # Skip files last read with options, such as a removed input's: without them they are misread.
    query = "select file from raw_file_reads group by 1 having max_by(reading is null, load_id)"
    without_options = {file for (file,) in connection.execute(query).fetchall()} if files else set()
    return [
        replace(f, reading=ReadOptions(is_named=True)) for f in files if f.name in without_options
    ]
