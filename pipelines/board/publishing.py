"""Copy the board into the warehouse's tracker tables, in place of the exports."""

from datetime import datetime

import polars as pl
import sqlalchemy as sa

from pipelines.board import schema
from pipelines.board.board import Board
from pipelines.flow.load import HISTORY, prepare_tracker_tables, replace_export_records
from pipelines.flow.schemas import TRACKER_TABLES
from pipelines.warehouse.connection import Connection, transaction
from pipelines.warehouse.frames import ROWS_PER_BATCH, append, read_frame

# The tracker's columns that the board names differently.
_RENAMED: dict[str, sa.ColumnElement[str]] = {
    "is_completed": schema.statuses.c.is_done,
    "from_task_id": schema.links.c.blocker_id,
    "to_task_id": schema.links.c.task_id,
}


def load_board(warehouse: Connection, board: Board, clock: datetime) -> None:
    """Copy a consistent view of the board in one transaction, keeping warehouse-only events."""
    prepare_tracker_tables(warehouse)
    with board.reading() as session, transaction(warehouse):
        counts = {name: _copy_table(session.connection, warehouse, name) for name in TRACKER_TABLES}
        replace_export_records(warehouse, "board", counts, clock)


def _copy_table(store: sa.Connection, warehouse: Connection, name: str) -> int:
    """Copy one board table into its raw table, and return the number of rows."""
    columns, table = list(TRACKER_TABLES[name].columns), schema.METADATA.tables[name]
    query = sa.select(*(_RENAMED.get(c, table.c.get(c, sa.literal("BLOCKS"))) for c in columns))
    warehouse.execute(f"create or replace temp table board_rows as from raw_{name} limit 0")
    types, count = read_frame(warehouse, "from board_rows").select(columns).schema, 0
    with store.execute(query.execution_options(yield_per=ROWS_PER_BATCH)) as result:
        for rows in result.partitions():
            count += len(rows)
            append(warehouse, "board_rows", pl.DataFrame(map(tuple, rows), types, orient="row"))
    replaced = "id in (select id from board_rows)" if name == HISTORY else "true"
    warehouse.execute(f"""
        delete from raw_{name} where {replaced};
        insert into raw_{name} from board_rows;
        drop table board_rows
    """)
    return count
