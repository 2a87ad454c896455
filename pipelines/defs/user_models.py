"""The user's own SQL models as assets."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import dagster as dg

from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.core.vocabulary import VOCABULARIES
from pipelines.defs.assets import Results
from pipelines.defs.checks import check_result, check_spec
from pipelines.defs.keys import Keys
from pipelines.defs.metadata import asset_spec, materialisation
from pipelines.defs.run_result import MODEL_STEP
from pipelines.models.user_models import UserModel, built, lineage_of, read_user_models
from pipelines.warehouse.parquet import write_parquet
from pipelines.warehouse.published import open_published, user_model_files
from pipelines.warehouse.tables import Finding, Part, Promise

NAME_IS_FREE = Promise(
    "name_is_its_own", "No built-in table has come to have this model's name.", False
)
# Before this format, a model could not have a built-in table's name.
_FIRST_FORMAT_TO_YIELD = 3


def displaced_tables(folder: DataFolder, parts: Sequence[Part]) -> frozenset[str]:
    newer = {t.name for part in parts for t in part.tables if t.added_in >= _FIRST_FORMAT_TO_YIELD}
    return frozenset(newer.intersection(path.stem.lower() for path in user_model_files(folder)))


def user_model_assets(
    settings: Settings, parts: Sequence[Part], built_in: Sequence[dg.AssetsDefinition], keys: Keys
) -> list[dg.AssetsDefinition]:
    owners = {
        t.name: part
        for part in parts
        for t in part.tables
        if t.is_published and t.name not in keys.displaced
    }
    taken = {"snapshot_info", *(key.path[-1] for asset in built_in for key in asset.keys)}

    def snapshots(model: UserModel) -> set[dg.AssetKey]:
        read = [owners[name] for name in model.table.depends_on if name in owners]
        return {keys.snapshot(part) for part in read or parts[:1]}

    return [
        _asset(settings, model, snapshots(model), Keys(keys.prefix), keys.displaced)
        for model in read_user_models(settings.folder, owners, taken, VOCABULARIES)
    ]


def _asset(
    settings: Settings,
    model: UserModel,
    snapshots: set[dg.AssetKey],
    keys: Keys,
    displaced: Collection[str],
) -> dg.AssetsDefinition:
    table, key = model.table, keys.table(model.table.name)
    warnings = [NAME_IS_FREE] * (table.name in displaced)

    @dg.multi_asset(
        name=keys.step(MODEL_STEP + table.name),
        specs=[asset_spec(table, keys, after=sorted(snapshots))],
        check_specs=[check_spec(check, key) for check in (*table.checks, *warnings)],
        required_resource_keys={"warehouse"},  # For its lock.
        op_tags={"dagster/priority": -2},  # After every built-in part.
    )
    def build_audit_publish() -> Results:
        with built(settings.folder, model, settings.readable_folders) as (connection, results):
            lineage = lineage_of(connection, table)
            made = materialisation(connection, replace(table, lineage=lambda: lineage), keys)
        if settings.parquet_dir and settings.folder.model_snapshot(table.name).exists():
            with open_published(settings.folder, [table.name]) as published:
                write_parquet(published, [table.name], settings.parquet_dir)
        yield made
        yield from (check_result(check, finding, key) for check, finding in results)
        advice = f"{model.file} hides the built-in table of that name. Rename it to query both"
        yield from (check_result(one, Finding(1, [{"advice": advice}]), key) for one in warnings)

    return build_audit_publish
