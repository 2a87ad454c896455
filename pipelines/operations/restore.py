"""A backup, brought back into an empty data folder."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pyarrow.parquet

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.operations.backup import FILES, STORES, WAREHOUSE
from pipelines.operations.manifest import NAME, Manifest, Store, verified_manifest
from pipelines.operations.warehouse_format import create_bookkeeping
from pipelines.warehouse.access import has_warehouse
from pipelines.warehouse.connection import connect, identifier
from pipelines.warehouse.drafts import draft_of, drafted
from pipelines.warehouse.lock import writer_lock
from pipelines.warehouse.snapshots import last_clock


def restore(
    backup: Path, folder: DataFolder, publish: Callable[[Manifest], bool] = lambda _: True
) -> Manifest:
    """The warehouse comes back in the backup's format, and migrates when it is next opened.

    Until ``publish`` has succeeded, a marker lets the same call take up one that was cut short.
    """
    manifest = verified_manifest(backup)
    _refuse_if_in_use(folder, backup, manifest)  # Before the lock, which makes the folder.
    with writer_lock(folder):
        _refuse_if_in_use(folder, backup, manifest)
        with drafted(folder.restore_marker) as marker:
            shutil.copyfile(backup / NAME, marker)
        if not has_warehouse(folder):
            _copy_back(backup, manifest, folder)
    if publish(manifest):
        folder.restore_marker.unlink(missing_ok=True)
    return manifest


def _refuse_if_in_use(folder: DataFolder, backup: Path, manifest: Manifest) -> None:
    marker = folder.restore_marker
    if marker.exists():
        is_same = marker.read_bytes() == (backup / NAME).read_bytes()
        is_free = is_same and (
            manifest.clock_at is None or last_clock(folder) in (None, manifest.clock_at)
        )
    else:
        harmless = (folder.lock_file, draft_of(marker))
        is_free = all(path in harmless for path in folder.root.rglob("*") if path.is_file())
    if not is_free:
        raise CloseoutError(f"{folder.root} is not empty. Restore into a new folder, with --dir.")


def _copy_back(backup: Path, manifest: Manifest, folder: DataFolder) -> None:
    listed = [Path(name) for name in manifest.sha256]

    def under(*parts: str) -> list[Path]:
        return [backup / path for path in listed if path.parts[: len(parts)] == parts]

    # Before the settings, without which no command would make a store of its own.
    for name in {path.parts[1] for path in listed if path.parts[0] == STORES}:
        if not (target := folder.root / name).exists():
            _restore_store(under(STORES, name), manifest.stores.get(name), target)
    for path in under(FILES):
        target = folder.root / path.relative_to(backup / FILES)
        target.parent.mkdir(parents=True, exist_ok=True)
        with drafted(target) as draft:
            shutil.copyfile(path, draft)
    # Last: no command writes to the folder until it has its warehouse.
    with drafted(folder.warehouse) as draft, connect(draft) as warehouse:
        create_bookkeeping(warehouse, manifest.format_version)
        for path in under(WAREHOUSE):
            warehouse.execute(
                f"create table {identifier(path.stem)} as"
                " from read_parquet(?, hive_partitioning = false)",
                [str(path)],
            )
        warehouse.execute("checkpoint")


def _restore_store(files: list[Path], as_parquet: Store | None, target: Path) -> None:
    with drafted(target) as draft:
        if not as_parquet:
            shutil.copyfile(files[0], draft)
        with closing(sqlite3.connect(draft)) as database:
            if as_parquet:
                _fill_from_parquet(database, as_parquet, files)
            database.execute("pragma journal_mode = wal")


def _fill_from_parquet(database: sqlite3.Connection, store: Store, tables: list[Path]) -> None:
    for statement in store.statements:
        database.execute(statement)
    for path in tables:
        table = pyarrow.parquet.ParquetFile(path).read()
        places = ", ".join("?" * table.num_columns)
        rows = zip(*table.to_pydict().values(), strict=True)
        database.executemany(f"insert into {identifier(path.stem)} values ({places})", rows)
    database.commit()
    database.execute(f"pragma user_version = {store.version:d}")
