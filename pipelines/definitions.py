"""The whole graph."""

import dagster as dg

from pipelines.defs.assets import part_assets, raw_event_assets
from pipelines.defs.jobs import refresh_job
from pipelines.defs.keys import Keys
from pipelines.defs.resources import Clock, Observer, Warehouse
from pipelines.defs.schedules import daily_refresh
from pipelines.parts import reviews_part
from pipelines.settings import Settings, load_settings
from pipelines.warehouse.connection import CONNECTION_CONFIG


def build_definitions(settings: Settings, *, observer: Observer | None = None) -> dg.Definitions:
    folder, keys, clock = settings.folder, Keys(), Clock.configure_at_launch()
    return dg.Definitions(
        assets=[raw_event_assets(folder, keys), *part_assets(reviews_part(settings), folder, keys)],
        jobs=[refresh_job],
        schedules=[daily_refresh],
        resources={
            "clock": clock,
            "warehouse": Warehouse(
                database=str(folder.warehouse),
                connection_config=CONNECTION_CONFIG,
                observer=observer or Observer(),
                run_clock=clock,
            ),
        },
        # The steps share one connection, and a process for each would take ten times as long.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    """The code location, on the data folder in ``CLOSEOUT_DIR`` or ``./data``."""
    return build_definitions(load_settings())
