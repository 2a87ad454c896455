"""The tracker's exports as raw assets."""

import dagster as dg

from pipelines.core.folder import DataFolder
from pipelines.defs.assets import Results
from pipelines.defs.keys import Keys
from pipelines.defs.metadata import asset_spec, materialisation
from pipelines.defs.resources import Warehouse
from pipelines.flow.load import RAW_TRACKER_TABLES, load_tracker


def raw_tracker_assets(folder: DataFolder, keys: Keys) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name="load_tracker",
        specs=[asset_spec(table, keys) for table in RAW_TRACKER_TABLES.values()],
        op_tags={"dagster/priority": -1},  # After the review report.
    )
    def load(warehouse: Warehouse) -> Results:
        """Load the exports that have changed. A refused one leaves its table as it was."""
        warehouse.observer.building("the tracker's tables")
        load_tracker(warehouse.connection, folder, warehouse.clock)
        for table in RAW_TRACKER_TABLES.values():
            yield materialisation(warehouse.connection, table, keys)

    return load
