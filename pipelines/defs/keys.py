"""Names in Dagster."""

from dataclasses import dataclass

import dagster as dg

from pipelines.warehouse.tables import Part


@dataclass(frozen=True)
class Keys:
    """Gives each table its asset key, under an optional prefix."""

    prefix: tuple[str, ...] = ()

    def table(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, name])

    def snapshot(self, part: Part) -> dg.AssetKey:
        return self.table(f"{part.name}_snapshot")
