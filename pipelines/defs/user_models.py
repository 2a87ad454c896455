"""The user's own SQL models as assets."""

from collections.abc import Sequence
from dataclasses import replace

import dagster as dg

from pipelines.defs.assets import Results
from pipelines.defs.checks import check_result, check_spec
from pipelines.defs.keys import Keys
from pipelines.defs.metadata import asset_spec, materialisation
from pipelines.runs.vocabulary import VOCABULARIES
from pipelines.settings import Settings
from pipelines.warehouse.parquet import write_parquet
from pipelines.warehouse.published import open_published
from pipelines.warehouse.tables import Part
from pipelines.warehouse.user_models import UserModel, built, lineage_of, read_user_models


def user_model_assets(
    settings: Settings, parts: Sequence[Part], built_in: Sequence[dg.AssetsDefinition], keys: Keys
) -> list[dg.AssetsDefinition]:
    owners = {t.name: part for part in parts for t in part.tables if t.is_published}
    taken = {"snapshot_info", *(key.path[-1] for asset in built_in for key in asset.keys)}

    def snapshots(model: UserModel) -> set[dg.AssetKey]:
        read = [owners[name] for name in model.table.depends_on if name in owners]
        return {keys.snapshot(part) for part in read or parts[:1]}

    return [
        _asset(settings, model, snapshots(model), keys)
        for model in read_user_models(settings.folder, owners, taken, VOCABULARIES)
    ]


def _asset(
    settings: Settings, model: UserModel, snapshots: set[dg.AssetKey], keys: Keys
) -> dg.AssetsDefinition:
    table, key = model.table, keys.table(model.table.name)

    @dg.multi_asset(
        name=keys.step(f"your_model_{table.name}"),
        specs=[asset_spec(table, keys, after=sorted(snapshots))],
        check_specs=[check_spec(check, key) for check in table.checks],
        required_resource_keys={"warehouse"},  # For its lock.
    )
    def build_audit_publish() -> Results:
        with built(settings.folder, model) as (connection, results):
            lineage = lineage_of(connection, table)
            made = materialisation(connection, replace(table, lineage=lambda: lineage), keys)
        if settings.parquet_dir and settings.folder.model_snapshot(table.name).exists():
            with open_published(settings.folder, [table.name]) as published:
                write_parquet(published, [table.name], settings.parquet_dir)
        yield made
        yield from (check_result(check, finding, key) for check, finding in results)

    return build_audit_publish
