"""Polars frames in and out of DuckDB."""

from collections.abc import Iterator

import polars as pl

from pipelines.warehouse.connection import Connection, identifier

ROWS_PER_BATCH = 245_760  # Two of DuckDB's row groups.


def append(connection: Connection, table: str, frame: pl.DataFrame) -> None:
    if frame.is_empty():
        return
    connection.register("incoming_frame", frame.to_arrow())
    connection.execute(f"insert into {identifier(table)} by name select * from incoming_frame")
    connection.unregister("incoming_frame")


def read_frame(connection: Connection, query: str, *parameters: object) -> pl.DataFrame:
    frame: pl.DataFrame = connection.sql(query, params=parameters).pl()
    return frame


def batches(connection: Connection, query: str) -> Iterator[pl.DataFrame]:
    """Stream committed rows through a cursor of their own, so the caller can write meanwhile."""
    with connection.cursor() as cursor:
        for batch in cursor.sql(query).to_arrow_reader(ROWS_PER_BATCH):
            yield pl.DataFrame(batch)
