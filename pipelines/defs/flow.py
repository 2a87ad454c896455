"""The tracker's exports, or the board, as raw assets."""

import dagster as dg

from pipelines.board.board import Board
from pipelines.board.publishing import load_board
from pipelines.core.settings import Settings
from pipelines.defs.assets import Results
from pipelines.defs.keys import Keys
from pipelines.defs.metadata import asset_spec, materialisation
from pipelines.defs.resources import Warehouse
from pipelines.flow.load import RAW_TRACKER_TABLES, load_tracker
from pipelines.notify.decisions import announce_decisions


def raw_tracker_assets(settings: Settings, keys: Keys) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name="load_tracker",
        specs=[asset_spec(table, keys) for table in RAW_TRACKER_TABLES.values()],
        op_tags={"dagster/priority": -1},  # After the review report.
    )
    def load(warehouse: Warehouse) -> Results:
        """Load the board, else the changed exports. A refused one leaves its table as it was."""
        warehouse.observer.building("the tracker's tables")
        if settings.folder.has_board:
            board = Board(settings)
            load_board(warehouse.connection, board, warehouse.clock)
            announce_decisions(board)  # Any that a server died before sending.
        else:
            load_tracker(warehouse.connection, settings.folder, warehouse.clock)
        for table in RAW_TRACKER_TABLES.values():
            yield materialisation(warehouse.connection, table, keys)

    return load
