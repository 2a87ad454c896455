"""Restore a backup into an empty data folder."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pyarrow.parquet

from pipelines.board.store import sqlite_store
from pipelines.board.tokens import suspend_tokens
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.settings import load_settings
from pipelines.core.times import utc_now
from pipelines.operations.backup import FILES, NO_WEBHOOK, NO_WEBHOOK_URL, STORES, WAREHOUSE
from pipelines.operations.boards import open_tokens
from pipelines.operations.manifest import NAME, Manifest, Store, read_verified_manifest
from pipelines.operations.warehouse_format import create_format_table
from pipelines.warehouse.access import has_warehouse
from pipelines.warehouse.atomic_files import atomic_write, temporary_path_of
from pipelines.warehouse.connection import Connection, connect, identifier, records, table_names
from pipelines.warehouse.lock import writer_lock
from pipelines.warehouse.snapshots import last_clock


def restore(
    backup: Path, folder: DataFolder, publish: Callable[[Manifest], bool] = lambda _: True
) -> Manifest:
    """Restore a backup in its own format.

    The warehouse is migrated when it is next opened. Until ``publish`` succeeds, a marker lets the
    same call resume an interrupted restore.
    """
    manifest = read_verified_manifest(backup)
    _refuse_if_in_use(folder, backup, manifest)  # Before the lock, which makes the folder.
    with writer_lock(folder):
        _refuse_if_in_use(folder, backup, manifest)
        with atomic_write(folder.restore_marker) as marker:
            shutil.copyfile(backup / NAME, marker)
        if not has_warehouse(folder):
            _copy_back(backup, manifest, folder)
    if folder.has_tokens:
        try:
            open_tokens(load_settings(folder.root))
        except CloseoutError as error:
            raise CloseoutError(f"{error} Then run the same restore again.") from None
    if publish(manifest):
        folder.restore_marker.unlink(missing_ok=True)
    return manifest


def steps_after_restore(folder: DataFolder) -> list[str]:
    """Return instructions for turning on what a restore leaves off: tokens and alerts."""
    steps = []
    if folder.board_store.exists():
        steps.append(
            "The tokens are suspended, because some may have been revoked since the backup."
            " `closeout token resume` lists them and turns them on."
        )
    text = folder.settings_file.read_text("utf-8") if folder.settings_file.exists() else ""
    if NO_WEBHOOK in text or NO_WEBHOOK_URL in text:
        steps.append(f"Alerts are not sent until you set webhook_url in {folder.settings_file}.")
    return steps


def _refuse_if_in_use(folder: DataFolder, backup: Path, manifest: Manifest) -> None:
    """Raise unless the folder is empty or holds an interrupted restore of the same backup."""
    marker = folder.restore_marker
    if marker.exists():
        is_same = marker.read_bytes() == (backup / NAME).read_bytes()
        is_free = is_same and (
            manifest.clock_at is None or last_clock(folder) in (None, manifest.clock_at)
        )
    else:
        harmless = (folder.lock_file, temporary_path_of(marker))
        is_free = all(path in harmless for path in folder.root.rglob("*") if path.is_file())
    if not is_free:
        raise CloseoutError(f"{folder.root} is not empty. Restore into a new folder, with --dir.")


def _copy_back(backup: Path, manifest: Manifest, folder: DataFolder) -> None:
    listed = [Path(name) for name in manifest.sha256]

    def under(*parts: str) -> list[Path]:
        return [backup / path for path in listed if path.parts[: len(parts)] == parts]

    # Stores go first: once the settings exist, another command could create an empty store.
    for name in {path.parts[1] for path in listed if path.parts[0] == STORES}:
        if not (target := folder.root / name).exists():
            _restore_store(under(STORES, name), manifest.stores.get(name), target, folder)
    for path in under(FILES):
        target = folder.root / path.relative_to(backup / FILES)
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(target) as draft:
            shutil.copyfile(path, draft)
    # Last: no command writes to the folder until it has its warehouse.
    with atomic_write(folder.warehouse) as draft, connect(draft) as warehouse:
        create_format_table(warehouse, manifest.format_version)
        for path in under(WAREHOUSE):
            warehouse.execute(
                f"create table {identifier(path.stem)} as"
                " from read_parquet(?, hive_partitioning = false)",
                [str(path)],
            )
        warehouse.execute("checkpoint")
        # An earlier release's backup has no marker, so only its ledger shows that it had a board.
        if _has_read_a_board(warehouse) and not folder.board_store.exists():
            folder.board_marker.write_text("postgresql")


def _has_read_a_board(warehouse: Connection) -> bool:
    query = "from raw_file_reads where file = 'board: tasks'"
    return "raw_file_reads" in table_names(warehouse) and bool(records(warehouse, query))


def _restore_store(
    files: list[Path], as_parquet: Store | None, target: Path, folder: DataFolder
) -> None:
    with atomic_write(target) as draft:
        if not as_parquet:
            shutil.copyfile(files[0], draft)
        if target == folder.board_store:  # In the draft, so that no kill leaves the tokens on.
            board = sqlite_store(draft)
            with board.writing() as connection:
                suspend_tokens(connection, utc_now())
            board.engine.dispose()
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
