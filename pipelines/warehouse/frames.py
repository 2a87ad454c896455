"""Polars frames in and out of DuckDB."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain

import polars as pl
import pyarrow as pa

from pipelines.warehouse.connection import Connection, cursor_like, identifier

ROWS_PER_BATCH = 122_880  # One of DuckDB's row groups.
ROWS_PER_READ = ROWS_PER_BATCH // 4  # As fast as a whole row group, in less memory.
MAX_GATHERED_BYTES = 128 * 1024 * 1024


def append(connection: Connection, table: str, frame: pl.DataFrame) -> None:
    append_all(connection, table, [frame])


def append_all(connection: Connection, table: str, frames: Iterable[pl.DataFrame]) -> None:
    """Insert frames as one stream, so that DuckDB stores one while Python makes the next."""
    newest = pl.CompatLevel.newest()  # Hands over Polars' own string buffers without a copy.
    tables = (frame.to_arrow(compat_level=newest) for frame in frames if not frame.is_empty())
    if (first := next(tables, None)) is None:
        return
    # Each of DuckDB's threads compresses whole batches.
    pieces = (batch for part in chain([first], tables) for batch in part.to_batches(ROWS_PER_BATCH))
    connection.register("incoming", pa.RecordBatchReader.from_batches(first.schema, pieces))
    connection.execute(f"insert into {identifier(table)} by name select * from incoming")
    connection.unregister("incoming")


class BackgroundWriter(ThreadPoolExecutor):
    """Inserts frames in a thread. Call ``wait`` before using the connection for anything else.

    It gathers whole row groups, which DuckDB compresses at once. Smaller ones wait for the commit.
    """

    def __init__(self, connection: Connection) -> None:
        super().__init__(max_workers=1)
        self._connection = connection
        self._pending: Future[None] | None = None
        self._gathered: dict[str, pl.DataFrame] = {}

    def append(self, table: str, frame: pl.DataFrame) -> None:
        if table in self._gathered:
            frame = self._gathered.pop(table).vstack(frame)
        is_heavy = frame.estimated_size() > MAX_GATHERED_BYTES
        ready = frame.height if is_heavy else frame.height - frame.height % ROWS_PER_BATCH
        self._gathered[table] = frame.slice(ready)
        if ready:
            self.wait()
            # In several chunks it would be stored as ragged groups, and rewritten at the close.
            whole = frame.head(ready).rechunk()
            self._pending = self.submit(append, self._connection, table, whole)

    def wait(self) -> None:
        if self._pending:
            self._pending.result()

    def finish(self) -> None:
        """Insert the rows that are still gathered, and wait for every insert."""
        self.wait()
        while self._gathered:
            append(self._connection, *self._gathered.popitem())


def read_frame(connection: Connection, query: str, *parameters: object) -> pl.DataFrame:
    frame: pl.DataFrame = connection.sql(query, params=parameters).pl()
    return frame


def batches(connection: Connection, query: str) -> Iterator[pl.DataFrame]:
    """Stream committed rows through a cursor of their own, so the caller can write meanwhile."""
    with cursor_like(connection) as cursor:
        for batch in cursor.sql(query).to_arrow_reader(ROWS_PER_READ):
            yield pl.DataFrame(batch)
