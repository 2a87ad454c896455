"""A backup, brought back into an empty data folder."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pyarrow.parquet

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.operations.backup import FILES, STORES, WAREHOUSE
from pipelines.operations.manifest import Manifest, Store, verified_manifest
from pipelines.warehouse.connection import connect, identifier
from pipelines.warehouse.drafts import drafted
from pipelines.warehouse.format import create_bookkeeping
from pipelines.warehouse.lock import writer_lock


def restore(backup: Path, folder: DataFolder) -> Manifest:
    """The warehouse comes back in the backup's format, and migrates when it is next opened."""
    manifest = verified_manifest(backup)
    if any(path.is_file() and path != folder.lock_file for path in folder.root.rglob("*")):
        raise CloseoutError(f"{folder.root} is not empty. Restore into a new folder, with --dir.")
    listed = [Path(name) for name in manifest.sha256]

    def under(*parts: str) -> list[Path]:
        return [backup / path for path in listed if path.parts[: len(parts)] == parts]

    with writer_lock(folder):
        for path in under(FILES):
            target = folder.root / path.relative_to(backup / FILES)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        for name, store in manifest.stores.items():
            _restore_store(store, under(STORES, name), folder.root / Path(name).name)
        with drafted(folder.warehouse) as draft, connect(draft) as warehouse:
            create_bookkeeping(warehouse, manifest.format_version)
            for path in under(WAREHOUSE):
                warehouse.execute(
                    f"create table {identifier(path.stem)} as"
                    " from read_parquet(?, hive_partitioning = false)",
                    [str(path)],
                )
            warehouse.execute("checkpoint")
    return manifest


def _restore_store(store: Store, tables: list[Path], target: Path) -> None:
    with drafted(target) as draft, closing(sqlite3.connect(draft)) as database:
        for statement in store.statements:
            database.execute(statement)
        for path in tables:
            table = pyarrow.parquet.ParquetFile(path).read()
            places = ", ".join("?" * table.num_columns)
            rows = zip(*table.to_pydict().values(), strict=True)
            database.executemany(f"insert into {identifier(path.stem)} values ({places})", rows)
        database.commit()
        database.execute(f"pragma user_version = {store.version:d}")
        database.execute("pragma journal_mode = wal")
