"""Remove forgotten people from the copies that migrations and resets put in ``backups/``."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import duckdb

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.forgetting.erasing.rewriting import read_every_block
from pipelines.forgetting.erasing.search import file_contains_ids
from pipelines.forgetting.erasing.warehouse import clean_warehouse
from pipelines.forgetting.people import Forgotten
from pipelines.warehouse.connection import connect, table_names


def warehouse_copies(folder: DataFolder) -> list[Path]:
    patterns = ("warehouse-format-*.duckdb", "reset-*/warehouse.duckdb")
    paths = (path for pattern in patterns for path in folder.backups.glob(pattern))
    return sorted(path for path in paths if path.stat().st_size)


def refuse_unreadable_copies(folder: DataFolder) -> None:
    """Raise if a copy is unreadable. It may be the only history, so only the user may delete it."""
    for path in warehouse_copies(folder):
        if not _is_readable(path):
            raise CloseoutError(
                f"{path} is damaged or in use, so the id cannot be removed from it. Delete it, or"
                " move it out of the data folder, and run the command again."
            )


def clean_copies(settings: Settings, forgotten: Forgotten, ids: Sequence[str]) -> None:
    """Erase people from each copy, keeping its format. Retention (no ids) skips damaged copies."""
    folder = settings.folder
    if ids:
        refuse_unreadable_copies(folder)
    for path in filter(_is_readable, warehouse_copies(folder)):
        clean_warehouse(path, forgotten, settings, always=bool(ids))
    for draft in folder.backups.glob(".warehouse-format-*.draft*"):
        draft.unlink()
    for reset in map(DataFolder, folder.backups.glob("reset-*") if ids else ()):
        shutil.rmtree(reset.builds, ignore_errors=True)  # A cache.
        reset.last_refresh.unlink(missing_ok=True)
        for path in list(reset.snapshots.rglob("*")):
            if path.is_file() and (
                path.suffix != ".duckdb" or file_contains_ids(path, ids) is not False
            ):
                path.unlink()


def _is_readable(path: Path) -> bool:
    try:
        with connect(path, read_only=True) as copy:
            read_every_block(copy, table_names(copy))
    except duckdb.Error:
        return False
    return True
