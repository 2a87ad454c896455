"""The whole graph."""

from collections.abc import Sequence

import dagster as dg

from pipelines.defs.alerts import alerts_asset
from pipelines.defs.assets import part_assets, raw_event_assets
from pipelines.defs.jobs import refresh_job
from pipelines.defs.keys import Keys
from pipelines.defs.resources import Observer, resources
from pipelines.defs.schedules import daily_refresh
from pipelines.defs.sensors import inbox_sensor
from pipelines.parts import reviews_part
from pipelines.settings import Settings, load_settings


def build_definitions(
    settings: Settings,
    *,
    key_prefix: str | Sequence[str] = (),
    automation: bool = True,
    observer: Observer | None = None,
) -> dg.Definitions:
    """With ``automation`` false, the schedules and the sensor are there but start stopped."""
    folder, keys, reviews = settings.folder, Keys.under(key_prefix), reviews_part(settings)
    assets = [
        raw_event_assets(folder, keys),
        *part_assets(reviews, folder, keys),
        alerts_asset(settings, reviews, keys),
    ]
    refresh = refresh_job(assets)
    return dg.Definitions(
        assets=assets,
        jobs=[refresh],
        schedules=[daily_refresh(refresh, is_on=automation)],
        sensors=[inbox_sensor(folder, refresh, is_on=automation)],
        resources=resources(settings, observer or Observer()),
        # The steps share one connection, and a process for each would take ten times as long.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    """The code location, on the data folder in ``CLOSEOUT_DIR`` or ``./data``."""
    return build_definitions(load_settings())
