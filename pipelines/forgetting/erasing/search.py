"""Find the user's files that contain an id. Closeout lists these files and never changes them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb

from pipelines.core.settings import Settings
from pipelines.forgetting.erasing.files import own_files
from pipelines.forgetting.people import json_spellings
from pipelines.ingest.compression import UNPACKING_ERRORS, open_unpacked
from pipelines.warehouse.connection import Connection, connect, identifier, literal, table_names

_CHUNK_BYTES = 4 * 1024 * 1024
_OVERLAP_BYTES = 4096  # More than the longest spelling of an id.


def users_files_with(settings: Settings, ids: Sequence[str], warehouse: Connection) -> list[Path]:
    """List the user's files that contain an id: in the data folder, the inputs or the ledger."""
    folder = settings.folder
    own_folders = [folder.builds, folder.snapshots, folder.dagster_home, settings.parquet_dir]
    rewritten = {path for path, _ in own_files(folder)} | {folder.forget_marker}
    own_stores = (folder.warehouse, folder.alert_store, folder.delivery_store, folder.board_store)
    roots = [folder.root, folder.tracker, folder.inbox, *settings.input_paths]
    candidates = {path for root in roots for path in (root, *root.rglob("*"))}
    if "raw_file_reads" in table_names(warehouse):
        loaded = warehouse.execute("select distinct file from raw_file_reads").fetchall()
        candidates |= {folder.root / name for (name,) in loaded}

    def is_own_file(path: Path) -> bool:
        backup = path.relative_to(folder.backups).parts[0] if folder.backups in path.parents else ""
        return (
            path in rewritten
            or any(home in path.parents for home in own_folders)
            or str(path).startswith(tuple(map(str, own_stores)))
            or (backup.startswith(("warehouse-format-", "reset-")) and "sources" not in path.parts)
        )

    return sorted(
        p for p in candidates if p.is_file() and not is_own_file(p) and file_contains_ids(p, ids)
    )


def file_contains_ids(path: Path, ids: Sequence[str]) -> bool | None:
    """Whether the file has one of the ids as a whole word. None when it cannot be read."""
    texts = "|".join(re.escape(text) for person in ids for text in json_spellings(person))
    flags = re.IGNORECASE if len(ids) > 1 or "@" in ids[0] else 0
    pattern = re.compile(rf"(?:{texts})(?!\w|[-./@]\w)", flags)
    try:
        for text in _row_texts(path) if path.suffix in (".parquet", ".duckdb") else _chunks(path):
            # Check the left boundary separately, because a leading look-behind is slow.
            for match in pattern.finditer(text):
                before = text[max(match.start() - 2, 0) : match.start()]
                if not re.search(r"(?<!\\)\w\Z|\w[-./@]\Z", before):
                    return True
    except (OSError, duckdb.Error, *UNPACKING_ERRORS):
        return None
    return False


def _row_texts(path: Path) -> Iterator[str]:
    is_parquet = path.suffix == ".parquet"
    with connect() if is_parquet else connect(path, read_only=True) as connection:
        tables = [literal(path)] if is_parquet else map(identifier, table_names(connection))
        for table in tables:
            connection.execute(f"select whole_row::varchar from {table} as whole_row")
            while rows := connection.fetchmany(10_000):
                yield "\n".join(text for (text,) in rows)


def _chunks(path: Path) -> Iterator[str]:
    with open_unpacked(path) as file:
        tail = b""
        while chunk := file.read(_CHUNK_BYTES):
            # Without its zero bytes, UTF-16 reads as ASCII.
            yield (tail + chunk).replace(b"\0", b"").decode(errors="replace")
            tail = chunk[-_OVERLAP_BYTES:]
