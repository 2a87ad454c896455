"""Small SQLite stores for live state, which must not wait for a refresh."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from pipelines.core.errors import CloseoutError

BUSY_SECONDS = 60


@contextmanager
def open_store(path: Path, versions: Sequence[Sequence[str]]) -> Iterator[sqlite3.Connection]:
    """Open a store in autocommit mode. ``versions[n]`` are the statements that make version n+1."""
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(
        path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    with closing(connection) as store:
        store.row_factory = sqlite3.Row
        try:
            _migrate(store, path, versions)
            yield store
        except sqlite3.DatabaseError as error:
            raise CloseoutError(f"{path} cannot be used: {error}.") from error


@contextmanager
def write_transaction(store: sqlite3.Connection) -> Iterator[None]:
    """A transaction that holds the write lock from its start, so what it reads stays true."""
    store.execute("begin immediate")
    with store:
        yield


def _migrate(store: sqlite3.Connection, path: Path, versions: Sequence[Sequence[str]]) -> None:
    """Bring the store to the latest version, or raise if a later release wrote it."""

    def stored() -> int:
        return int(store.execute("pragma user_version").fetchone()[0])

    if stored() > len(versions):
        raise CloseoutError(f"{path} was written by a later release. Upgrade Closeout.")
    if stored() == len(versions):
        return
    # Switching to WAL does not wait for other connections, so first uses take turns.
    with FileLock(f"{path}.lock"):
        store.execute("pragma journal_mode = wal")
        with write_transaction(store):
            for statement in (s for version in versions[stored() :] for s in version):
                store.execute(statement)
            store.execute(f"pragma user_version = {len(versions)}")
