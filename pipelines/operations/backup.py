"""Make a consistent backup of everything that cannot be rebuilt."""

import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.flow.exports import export_files
from pipelines.forgetting.people import UNFINISHED_FORGET_MESSAGE, has_unfinished_forget
from pipelines.ingest.discovery import discover
from pipelines.ingest.people_file import without_private_columns
from pipelines.operations.manifest import NAME, Manifest, checksums
from pipelines.operations.warehouse_format import format_version, open_warehouse
from pipelines.warehouse.atomic_files import sync_folder, sync_tree
from pipelines.warehouse.connection import Connection, identifier, table_names
from pipelines.warehouse.parquet import copy_out
from pipelines.warehouse.snapshots import last_clock

WAREHOUSE, STORES, FILES = "warehouse", "stores", "files"
NO_WEBHOOK, NO_WEBHOOK_URL = "# webhook_url is not backed up", "https://not-backed-up.invalid"
_DRAFT = ".draft"
_WEBHOOK = re.compile(r"^(?=[ \t]*(alerts\.)?webhook_url\b).*$", re.MULTILINE)


def back_up(settings: Settings, destination: Path, on_wait: Callable[[], None]) -> Manifest:
    folder = settings.folder
    _refuse_if_in_use(destination)
    if folder.inbox in destination.resolve().parents:
        raise CloseoutError("A backup cannot go in the inbox. Choose another folder.")
    locked = open_warehouse(folder, on_wait, may_create=folder.board_store.exists())
    with locked as warehouse, _atomic_folder(destination) as backup:
        if has_unfinished_forget(folder):
            raise CloseoutError(f"{UNFINISHED_FORGET_MESSAGE} Then back up.")
        for path in filter(Path.is_file, _files_to_copy(folder, warehouse)):
            target = backup / FILES / path.relative_to(folder.root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        _copy_settings(settings, backup)
        warnings = _copy_people(settings, backup)
        for table in sorted(name for name in table_names(warehouse) if name.startswith("raw_")):
            target = backup / WAREHOUSE / f"{table}.parquet"
            copy_out(warehouse, f"from {identifier(table)}", target)
        for path in folder.root.glob("*.sqlite"):
            _copy_store(path, backup / STORES / path.name)
        manifest = Manifest(
            format_version(), last_clock(folder), checksums(backup), warnings=warnings
        )
        (backup / NAME).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


def _refuse_if_in_use(destination: Path) -> None:
    """Raise unless the destination is empty or holds only the remains of a killed backup."""
    names = {path.name for path in destination.iterdir()} if destination.is_dir() else set()
    drafts = {name for name in names if name.startswith(_DRAFT)}
    leftovers = {*drafts, WAREHOUSE, STORES, FILES, NAME} if drafts else set()
    if names - leftovers or destination.is_file():
        raise CloseoutError(f"{destination} is not an empty folder. Choose a new folder.")


@contextmanager
def _atomic_folder(destination: Path) -> Iterator[Path]:
    """Yield a draft folder whose files move into the destination only if the block succeeds."""
    destination = destination.resolve()
    destination.mkdir(parents=True, exist_ok=True)
    _refuse_if_in_use(destination)  # Again: another backup may have ended while this one waited.
    # Inside the destination, which may be a mount point.
    draft = destination / _DRAFT
    draft.mkdir(exist_ok=True)
    _delete_contents(destination, draft)
    try:
        yield draft
        sync_tree(draft)
        for path in sorted(draft.iterdir(), key=Path.is_file):  # The manifest moves last.
            path.rename(destination / path.name)
        sync_folder(destination)
    except BaseException:
        _delete_contents(destination, draft)
        raise
    finally:
        draft.rmdir()


def _delete_contents(destination: Path, draft: Path) -> None:
    """Delete the manifest first and keep the draft folder, so a killed backup can be retried."""
    (destination / NAME).unlink(missing_ok=True)
    for path in {*destination.iterdir(), *draft.iterdir()} - {draft}:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _files_to_copy(folder: DataFolder, warehouse: Connection) -> Iterator[Path]:
    """Yield the state files, inbox files not yet loaded, models, seeds and tracker exports."""
    # Source state goes before the inbox, so it never refers to a file that the backup lacks.
    yield from folder.source_state.glob("*.json")
    has_ledger = "raw_file_reads" in table_names(warehouse)
    query = "select file, signature from raw_file_reads"
    loaded = set(warehouse.execute(query).fetchall() if has_ledger else [])
    yield from (f.path for f in discover(folder).files if (f.name, f.signature) not in loaded)
    yield from (*folder.user_models.rglob("*"), *folder.seeds.rglob("*"))
    yield from (*export_files(folder), folder.forgotten, folder.board_marker, folder.tokens_marker)


def _copy_settings(settings: Settings, backup: Path) -> None:
    """Copy the settings file without the webhook URL, which is a secret."""
    source, secret = settings.folder.settings_file, settings.alerts.webhook_url
    if not source.exists():
        return
    text = _WEBHOOK.sub(NO_WEBHOOK, source.read_text(encoding="utf-8-sig"))
    if secret:  # Written another way, such as in an inline table.
        text = text.replace(secret, NO_WEBHOOK_URL)
    (backup / FILES).mkdir(exist_ok=True)
    (backup / FILES / source.name).write_text(text, encoding="utf-8")


def _copy_people(settings: Settings, backup: Path) -> list[str]:
    """Copy people.csv without its private columns. Return a warning if it cannot be read."""
    if not (source := settings.folder.people).exists():
        return []
    try:
        content = without_private_columns(settings)
    except CloseoutError as error:
        return [f"{source.name} is not in the backup. {error}"]
    (backup / FILES).mkdir(exist_ok=True)
    (backup / FILES / source.name).write_bytes(content)
    return []


def _copy_store(path: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    try:
        with closing(sqlite3.connect(path)) as store, closing(sqlite3.connect(target)) as copy:
            copy.execute("pragma locking_mode = exclusive")  # A network disk has no shared memory.
            store.backup(copy)
            # Pages are copied unread. The vacuum finds damage, and drops what was deleted.
            copy.executescript("pragma journal_mode = delete; vacuum")
    except sqlite3.DatabaseError as error:
        raise CloseoutError(f"{path} cannot be backed up: {error}.") from error
