"""All steps of a data folder, by stage."""

from functools import cached_property

from pipelines.core.settings import Settings
from pipelines.engine.outside_steps import alert_steps, site_step, source_steps
from pipelines.engine.stages import ALERTS, MODELS, SITE, SOURCES, stages_of
from pipelines.engine.steps import Step
from pipelines.warehouse.published import user_model_files
from pipelines.warehouse.snapshots import PARTS
from pipelines.warehouse.tables import Part

# Before this format, a model could not have a built-in table's name.
_FIRST_FORMAT_TO_YIELD = 3


class Plan:
    """Lists each stage's steps. It imports and compiles a stage only when that is asked for."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.stages = settings, stages_of(settings)
        self._parts: dict[str, Part] = {}

    def steps(self, stage: str) -> list[Step]:
        settings = self.settings
        if stage == SOURCES:
            return list(source_steps(settings))
        if stage == ALERTS:
            return list(alert_steps(settings))
        if stage == SITE:
            return [site_step()]
        if stage == MODELS:
            from pipelines.engine.model_steps import model_steps

            others = (self.steps(other) for other in (SOURCES, *self.stages) if other != MODELS)
            taken = {asset.name for steps in others for step in steps for asset in step.assets}
            return list(
                model_steps(settings.folder, self._active_parts(), taken, self.shadowed_tables)
            )
        from pipelines.engine.part_steps import part_steps

        sources = [step.name for step in self.steps(SOURCES)]
        return list(part_steps(settings, self._part(stage), sources, self.shadowed_tables))

    @cached_property
    def shadowed_tables(self) -> frozenset[str]:
        """Built-in tables that are newer than a user's model of the same name, which keeps the
        name.
        """
        names = {path.stem.lower() for path in user_model_files(self.settings.folder)}
        tables = (table for part in self._active_parts() for table in part.tables) if names else ()
        return frozenset(
            t.name for t in tables if t.added_in >= _FIRST_FORMAT_TO_YIELD and t.name in names
        )

    def _active_parts(self) -> list[Part]:
        return [self._part(stage) for stage in self.stages if stage in PARTS]

    def _part(self, name: str) -> Part:
        from pipelines.operations.parts import PART_BUILDERS

        if name not in self._parts:
            self._parts[name] = PART_BUILDERS[name](self.settings)
        return self._parts[name]
