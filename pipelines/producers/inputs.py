"""What a refresh reads: the inbox, the inputs of the settings, and the paths that it is given."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.fingerprints import signatures
from pipelines.core.run_values import normalise_values, parse_edits
from pipelines.core.settings import Input, Settings
from pipelines.forgetting.people import read_forgotten
from pipelines.ingest.decoding import SIDE_FILE_FORMAT
from pipelines.ingest.discovery import (
    Discovery,
    InputFile,
    ReadOptions,
    canonical_path,
    discover,
    ledger_name,
    stat_input_file,
)
from pipelines.ingest.file_values import FileValues, is_under, record_values
from pipelines.ingest.load import FileRead, Progress, load_files
from pipelines.ingest.saved_unloads import restore_unloads, save_unloads
from pipelines.ingest.skipped_files import record_skipped_files, skip_side_files
from pipelines.producers.formats import FORMATS
from pipelines.producers.own.keys import FLAT_KEYS
from pipelines.producers.own.records import canonical_key
from pipelines.producers.own.tables import TABLE_ENDINGS, has_run_columns
from pipelines.warehouse.connection import Connection, table_names


@dataclass(frozen=True)
class Loaded:
    found: Discovery
    reads: list[FileRead]
    corrected: list[str]  # A sentence for each given value that changed.
    # Files with open entries, wherever they lie, and their signatures from before the load.
    retried: dict[str, str | None]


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
) -> Loaded:
    """``values`` and ``unset`` are what ``--set`` and ``--unset`` say of ``paths``."""
    given = overrides_by_path(settings, paths, values, unset)
    found = find_inputs(settings, paths)
    restore_unloads(connection, settings.folder)
    is_delivering = settings.delivery and settings.delivery.review_check
    reread = {*reread, *(_with_unread_posts(connection, clock) if is_delivering else ())}
    pending = _pending_files(connection)
    before = signatures(settings.folder.root / name for name in pending)
    files = [*found.files, *_to_try_again(connection, settings, found, reread | pending)]
    forgotten = read_forgotten(settings.folder)
    reads = load_files(
        connection, files, clock, FORMATS, reread=reread, progress=progress, forgotten=forgotten
    )
    save_unloads(connection, settings.folder)
    found = skip_side_files(connection, replace(found, files=files))
    record_skipped_files(connection, settings.folder, found.others)
    given = {name: one.without_people(forgotten) for name, one in given.items()}
    corrected = record_values(connection, given, clock, {read.first_event_id for read in reads})
    before |= {str(file.path): file.signature for file in files}
    paths = [settings.folder.root / name for name in _pending_files(connection)]
    retried = {str(path): before.get(str(path)) for path in paths}
    return Loaded(found, [r for r in reads if r.format != SIDE_FILE_FORMAT], corrected, retried)


def find_inputs(settings: Settings, paths: Sequence[Path] = ()) -> Discovery:
    found = discover(settings.folder, [*filter(Path.exists, settings.input_paths), *paths])
    return _with_readings(settings, found, paths)


def find_named(settings: Settings, paths: Sequence[Path]) -> Discovery:
    """The given paths alone."""
    return _with_readings(settings, discover(settings.folder, paths, with_inbox=False), paths)


def _with_readings(settings: Settings, found: Discovery, paths: Sequence[Path]) -> Discovery:
    """Say how each file is to be read, and pass over the tables that hold no runs."""
    named = {_name(settings, path) for path in paths}
    readings = {_name(settings, path): _reading(one) for path, one in settings.input_paths.items()}
    roots = sorted(readings, key=len, reverse=True)
    files, others = [], list(found.others)
    for file in found.files:
        root = next((root for root in roots if is_under(file.name, root)), None)
        reading = readings[root] if root else file.reading
        if file.name in named or (root and (root == file.name or file.ending in TABLE_ENDINGS)):
            reading = replace(reading, is_named=True)
        file = file if reading is file.reading else replace(file, reading=reading)
        if reading.is_named or file.ending not in TABLE_ENDINGS or has_run_columns(file):
            files.append(file)
        else:
            others.append(file.path)
    return Discovery(files, others)


def overrides_by_path(
    settings: Settings,
    paths: Sequence[Path],
    values: Mapping[str, str] | None,
    unset: Sequence[str] = (),
) -> dict[str, FileValues]:
    given = {
        _name(settings, path): FileValues(normalise_values(one.set))
        for path, one in settings.input_paths.items()
        if one.set is not None
    }
    if edits := parse_edits(values, unset):
        for name in (_name(settings, path) for path in paths):
            given[name] = replace(given.get(name, FileValues()), edits=edits)
    return given


def _name(settings: Settings, path: Path) -> str:
    return ledger_name(settings.folder, canonical_path(path))


def _reading(one: Input) -> ReadOptions:
    if unknown := [key for key in one.columns if canonical_key(key) is None]:
        raise CloseoutError(
            f"`columns` of the input {one.path} names `{unknown[0]}`, which is none of"
            f" {', '.join(dict.fromkeys(FLAT_KEYS))} or label.NAME."
        )
    return ReadOptions(False, one.columns, one.outcomes, one.time_zone)


def _with_unread_posts(connection: Connection, clock: datetime) -> set[str]:
    """Formats before 4 did not read `reviewPost`, which can withhold a verdict that is due."""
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


def _to_try_again(
    connection: Connection, settings: Settings, found: Discovery, wanted: set[str]
) -> list[InputFile]:
    """Those of the wanted files that lie outside the folders that this refresh reads."""
    names = wanted - {file.name for file in found.files}
    paths = (settings.folder.root / name for name in sorted(names))
    files = [stat_input_file(settings.folder, path) for path in paths if path.is_file()]
    # Read with other options than before, as after its input was removed, it would be misread.
    query = "select file from raw_file_reads group by 1 having max_by(reading is null, load_id)"
    plain = {file for (file,) in connection.execute(query).fetchall()} if files else set()
    return [replace(f, reading=ReadOptions(is_named=True)) for f in files if f.name in plain]
