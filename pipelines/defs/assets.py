"""Tables as assets. Each is a few lines around a plain function."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import dagster as dg
from pydantic import Field

from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.defs.checks import check_result, check_spec
from pipelines.defs.keys import Keys
from pipelines.defs.metadata import asset_spec, materialisation
from pipelines.defs.resources import Warehouse
from pipelines.ingest.discovery import canonical, ledger_name
from pipelines.producers.formats import RAW_TABLES
from pipelines.producers.inputs import load_inputs
from pipelines.warehouse.building import Selected, build_part
from pipelines.warehouse.parquet import write_parquet
from pipelines.warehouse.publish import publish
from pipelines.warehouse.snapshots import REVIEWS_PART, STALE_AFTER, open_snapshot
from pipelines.warehouse.tables import Part

OVERDUE_AFTER = timedelta(hours=25)
LOAD_STEP = "load_events"
Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


class LoadConfig(dg.Config):
    paths: list[str] = Field(default=[], description="Files and folders to load besides the inbox.")
    reread: list[str] = Field(default=[], description="Files to decode even if they are unchanged.")
    set: dict[str, str] = Field(default={}, description="Fields and labels for the paths' runs.")
    unset: list[str] = Field(default=[], description="Names of values to remove from those runs.")


def raw_event_assets(keys: Keys, after: Sequence[dg.AssetKey]) -> dg.AssetsDefinition:
    @dg.multi_asset(name=LOAD_STEP, specs=[asset_spec(t, keys, after) for t in RAW_TABLES.values()])
    def load_events(config: LoadConfig, warehouse: Warehouse) -> Results:
        """Load new and changed files. One pass over a file fills all the raw tables."""
        folder = warehouse.settings.folder
        loaded = load_inputs(
            warehouse.connection,
            warehouse.settings,
            warehouse.clock,
            [Path(path) for path in (*config.paths, *config.reread)],
            values=config.set,
            unset=config.unset,
            reread={ledger_name(folder, canonical(Path(path))) for path in config.reread},
            progress=warehouse.observer.loading,
        )
        reads = loaded.reads
        warehouse.observer.loaded(loaded.found, reads)
        if loaded.corrected:
            warehouse.observer.corrected(loaded.corrected)
        counts = {
            f"load/{name}": sum(getattr(read, name) for read in reads)
            for name in ("events_read", "accepted", "duplicate", "ignored", "quarantined")
        }
        for table in RAW_TABLES.values():
            extra = counts if table.name == "raw_file_reads" else {}
            yield materialisation(warehouse.connection, table, keys, **extra)

    return load_events


def table_assets(part: Part, keys: Keys) -> dg.AssetsDefinition:
    """One step, as for a dbt project. Any of its tables and checks can be run by itself."""
    tables = {keys.table(table.name): table for table in part.built_tables}
    # The report goes first. The other parts do not depend on it, so that each can fail alone.
    priority = 0 if part.name == REVIEWS_PART else -1

    @dg.multi_asset(
        name=keys.step(f"build_{part.name}"),
        specs=[asset_spec(table, keys, skippable=True) for table in tables.values()],
        check_specs=[check_spec(c, key) for key, table in tables.items() for c in table.checks],
        can_subset=True,
        op_tags={"dagster/priority": priority},
    )
    def build_and_audit(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
        selected = Selected(
            {tables[key].name for key in context.selected_asset_keys},
            {(tables[key.asset_key].name, key.name) for key in context.selected_asset_check_keys},
        )
        connection, starting = warehouse.building(part.name), warehouse.observer.building
        for turn in build_part(connection, part, warehouse.clock, selected, starting):
            if turn.build_seconds is not None:
                yield materialisation(connection, turn.table, keys, seconds=turn.build_seconds)
            for check, finding in turn.findings:
                yield check_result(check, finding, keys.table(turn.table.name))

    return build_and_audit


def snapshot_asset(part: Part, folder: DataFolder, keys: Keys) -> dg.AssetsDefinition:
    @dg.asset(
        key=keys.snapshot(part),
        deps=[keys.table(table.name) for table in part.tables if table.is_published],
        description=f"{part.description} Published only when every table was built from the"
        " present inputs and has passed its blocking checks.",
        group_name="published",
        kinds={"duckdb"},
        freshness_policy=dg.FreshnessPolicy.time_window(STALE_AFTER, warn_window=OVERDUE_AFTER),
    )
    def snapshot(warehouse: Warehouse) -> dg.MaterializeResult[None]:
        warehouse.observer.building(f"the {part.name} snapshot")
        target = folder.snapshot(part.name)
        tables = publish(warehouse.building(part.name), part, target)
        warehouse.observer.published(part.name)
        return dg.MaterializeResult(
            metadata={
                "path": dg.MetadataValue.path(target),
                "size_bytes": target.stat().st_size,
                "tables": ", ".join(tables),
            }
        )

    return snapshot


def parquet_asset(
    part: Part, folder: DataFolder, directory: Path, keys: Keys
) -> dg.AssetsDefinition:
    @dg.asset(
        key=keys.table(f"{part.name}_parquet"),
        deps=[keys.snapshot(part)],
        description=f"The tables of the {part.name} snapshot as Parquet, for other tools.",
        group_name="published",
        kinds={"parquet"},
        required_resource_keys={"warehouse"},  # For its lock.
    )
    def parquet() -> dg.MaterializeResult[None]:
        with open_snapshot(folder, part.name) as snapshot:
            names = (t.name for t in part.tables if t.is_published)
            write_parquet(snapshot, [n for n in names if n not in keys.displaced], directory)
        return dg.MaterializeResult(metadata={"path": dg.MetadataValue.path(directory)})

    return parquet


def part_assets(part: Part, settings: Settings, keys: Keys) -> list[dg.AssetsDefinition]:
    assets = [table_assets(part, keys), snapshot_asset(part, settings.folder, keys)]
    if settings.parquet_dir:
        assets.append(parquet_asset(part, settings.folder, settings.parquet_dir, keys))
    return assets
