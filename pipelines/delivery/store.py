"""``delivery.sqlite``: the state that processes share. Times are epoch milliseconds."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout

from pipelines.core.folder import DataFolder
from pipelines.delivery.schema import SCHEMA
from pipelines.warehouse.sqlite import open_store, write_transaction

FINISHED = ("success", "failure", "skipped", "cancelled")
# Id prefixes of the rows that a refresh adds. A runner's rows have `opened_at`, whatever their ids.
REVIEW = "review:"  # Followed by the run's id.
WITHDRAWAL = "withdrawal:"  # Followed by the commit, a colon and the id of the withdrawn row.


@dataclass(frozen=True)
class Execution:
    """One CI job or review verdict, and the state of its check. ``run`` is the check's name."""

    id: str
    run: str
    repo: str
    sha: str
    status: str
    started_at: int | None = None
    completed_at: int | None = None
    summary: str | None = None
    installation_id: int | None = None
    check_run_id: int | None = None
    delivered_at: int | None = None
    delivery_refused_at: int | None = None
    opened_at: int | None = None
    create_attempted_at: int | None = None  # The last create that may have made a check.
    position: int | None = None
    bucket_shown: str | None = None
    bucket_written_at: int | None = None
    refusal: str | None = None  # Why GitHub refused the verdict.
    last_error: str | None = None
    first_404_at: int | None = None
    is_summary_refused: bool | None = None

    @property
    def is_withdrawal(self) -> bool:
        """Whether this row only turns an approval's check neutral. It never creates a check."""
        return self.opened_at is None and self.id.startswith(WITHDRAWAL)

    @property
    def external_id(self) -> str:
        """The id by which GitHub lists this row's check."""
        return self.id.split(":", 2)[2] if self.is_withdrawal else self.id

    @property
    def is_settled(self) -> bool:
        """Whether the verdict was delivered or permanently refused, so nothing more is sent."""
        return bool(self.delivered_at or self.delivery_refused_at)


class Store:
    """One SQLite connection, which the delivery sweep's threads share under a lock."""

    def __init__(self, connection: sqlite3.Connection, folder: DataFolder) -> None:
        self._connection, self._folder, self._thread_lock = connection, folder, threading.RLock()

    def query(
        self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()
    ) -> list[sqlite3.Row]:
        with self._thread_lock:
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._thread_lock, write_transaction(self._connection):
            yield

    def find(self, execution_id: str) -> Execution | None:
        rows = self.query("select * from executions where id = ?", [execution_id])
        return Execution(**rows[0]) if rows else None

    def add(self, execution: Execution) -> bool:
        """Insert an execution. Returns False, and changes nothing, if its id already exists."""
        values = vars(execution)
        places = ", ".join(f":{name}" for name in values)
        sql = f"insert into executions ({', '.join(values)}) values ({places})"
        return bool(self.query(f"{sql} on conflict do nothing returning id", values))

    def update(self, execution_id: str, **values: object) -> None:
        changes = ", ".join(f"{name} = :{name}" for name in values)
        self.query(f"update executions set {changes} where id = :id", values | {"id": execution_id})

    def remove(self, execution_id: str) -> None:
        self.query("delete from executions where id = ?", [execution_id])

    def later_than(self, execution_id: str) -> list[Execution]:
        """The executions of the same check on the same commit that started after this one."""
        # Unless both have started, the order of opening decides, as it does in a queue.
        sql = """
            select other.* from executions as own inner join executions as other
                on other.sha = own.sha collate nocase and other.repo = own.repo collate nocase
                and other.run = own.run
            where own.id = ? and coalesce(
                (other.started_at, other.rowid) > (own.started_at, own.rowid),
                (coalesce(other.opened_at, other.started_at, other.completed_at), other.rowid)
                    > (coalesce(own.opened_at, own.started_at, own.completed_at), own.rowid)
            )
        """
        return [Execution(**row) for row in self.query(sql, [execution_id])]

    @contextmanager
    def lease(self, execution_id: str, wait_seconds: float) -> Iterator[Execution | None]:
        """Lock an execution and yield its current row, or None if another process has the lock."""
        name = hashlib.sha256(execution_id.encode()).hexdigest()[:32]
        with self.lock(name, wait_seconds) as is_held:
            yield self.find(execution_id) if is_held else None
        if (row := self.find(execution_id)) and row.is_settled:
            (self._folder.delivery_leases / name).unlink(missing_ok=True)

    @contextmanager
    def lock(self, name: str, wait_seconds: float) -> Iterator[bool]:
        """Yield whether a named OS lock was taken. It never expires, but a kill releases it."""
        self._folder.delivery_leases.mkdir(exist_ok=True)
        lock = FileLock(self._folder.delivery_leases / name, wait_seconds, thread_local=False)
        with suppress(Timeout):
            lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()


@contextmanager
def open_delivery_store(folder: DataFolder) -> Iterator[Store]:
    with open_store(folder.delivery_store, SCHEMA) as connection:
        yield Store(connection, folder)
