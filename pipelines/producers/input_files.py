"""Find the input files, and the options with which each is read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Input, Settings
from pipelines.ingest.discovery import (
    Discovery,
    ReadOptions,
    canonical_path,
    discover,
    is_under,
    ledger_name,
)
from pipelines.producers.own.keys import FLAT_KEYS
from pipelines.producers.own.records import canonical_key
from pipelines.producers.own.tables import TABLE_ENDINGS, table_adapter


def find_inputs(settings: Settings, paths: Sequence[Path] = ()) -> Discovery:
    discovery = discover(settings.folder, [*filter(Path.exists, settings.input_paths), *paths])
    return _with_read_options(settings, discovery, paths)


def find_named_files(settings: Settings, paths: Sequence[Path]) -> Discovery:
    """Find the files under ``paths`` only, without the inbox or the configured inputs."""
    return _with_read_options(settings, discover(settings.folder, paths, with_inbox=False), paths)


def _with_read_options(
    settings: Settings, discovery: Discovery, paths: Sequence[Path]
) -> Discovery:
    """Attach each file's read options, and skip CSV and Parquet files of other things."""
    named = {ledger_name_of(settings, path) for path in paths}
    readings = {
        ledger_name_of(settings, path): _read_options(entry)
        for path, entry in settings.input_paths.items()
    }
    roots = sorted(readings, key=len, reverse=True)
    files, others = [], list(discovery.skipped)
    for file in discovery.files:
        root = next((root for root in roots if is_under(file.name, root)), None)
        reading = readings[root] if root else file.reading
        if file.name in named or (root and (root == file.name or file.ending in TABLE_ENDINGS)):
            reading = replace(reading, is_named=True)
        file = file if reading is file.reading else replace(file, reading=reading)
        if reading.is_named or file.ending not in TABLE_ENDINGS or table_adapter(file):
            files.append(file)
        else:
            others.append(file.path)
    return Discovery(files, others)


def ledger_name_of(settings: Settings, path: Path) -> str:
    return ledger_name(settings.folder, canonical_path(path))


def _read_options(entry: Input) -> ReadOptions:
    if unknown := [key for key in entry.columns if canonical_key(key) is None]:
        raise CloseoutError(
            f"`columns` of the input {entry.path} has the unknown field `{unknown[0]}`. Use one of"
            f" {', '.join(dict.fromkeys(FLAT_KEYS))} or label.NAME."
        )
    return ReadOptions(False, entry.columns, entry.outcomes, entry.time_zone)
