"""The user's own SQL models and seeds as steps, one for each, so that each fails alone."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter

from pipelines.core.folder import DataFolder
from pipelines.core.vocabulary import VOCABULARIES
from pipelines.engine.outcomes import MODEL_STEP, Built, Outcome, check_outcome
from pipelines.engine.run import Run
from pipelines.engine.stages import MODELS
from pipelines.engine.steps import Asset, Step
from pipelines.ingest.seeds import publish_seed
from pipelines.models.user_models import UserModel, build_user_model, read_user_models
from pipelines.warehouse.building import Selected
from pipelines.warehouse.parquet import write_parquet
from pipelines.warehouse.published import open_published
from pipelines.warehouse.tables import CheckSpec, Finding, Part

NAME_IS_FREE = CheckSpec(
    "name_is_its_own", "No built-in table has the same name as this model.", False
)


def model_steps(
    folder: DataFolder,
    parts: Sequence[Part],
    taken: Collection[str],
    shadowed_tables: Collection[str],
) -> Iterator[Step]:
    """Yield a step for each user model, in dependency order. ``taken`` are the built-in asset
    names.
    """
    owners = {t.name: part for part in parts for t in part.tables if t.is_published}
    readable = owners.keys() - shadowed_tables
    names = {"snapshot_info", *taken}.difference(shadowed_tables)
    models = {m.table.name: m for m in read_user_models(folder, readable, names, VOCABULARIES)}
    inputs = {name: model.table.depends_on for name, model in models.items()}
    for name in filter(models.__contains__, TopologicalSorter(inputs).static_order()):
        read = [owners[table] for table in inputs[name] if table in readable] or parts[:1]
        asset = Asset.of(models[name].table, *sorted({f"{part.name}_snapshot" for part in read}))
        if name in shadowed_tables:
            asset = replace(asset, checks=(*asset.checks, NAME_IS_FREE))
        yield Step(MODEL_STEP + name, MODELS, (asset,), partial(_build, models[name]))


def _build(model: UserModel, run: Run, selected: Selected) -> Iterator[Outcome]:
    """Build the model from the published tables, check it and publish it."""
    settings, name, stage = run.settings, model.table.name, run.stages[MODELS]
    run.observer.building(name)
    results = []
    if model.seed:
        publish_seed(settings.folder, model.seed, name)
    else:
        results = build_user_model(settings.folder, model, settings.readable_folders)
    stage.watch(snapshot := settings.folder.model_snapshot(name))
    if settings.parquet_dir and snapshot.exists():
        with open_published(settings.folder, [name]) as published:
            stage.watch(*write_parquet(published, [name], settings.parquet_dir))
    yield Built(name)
    yield from (check_outcome(name, check, finding) for check, finding in results)
    if (name, NAME_IS_FREE.name) in selected.checks:
        advice = f"{model.file} hides the built-in table of that name. Rename it to query both"
        yield check_outcome(name, NAME_IS_FREE, Finding(1, [{"advice": advice}]))
