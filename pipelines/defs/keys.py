"""Map table names to Dagster asset keys."""

from dataclasses import dataclass

import dagster as dg

from pipelines.engine.stages import MODELS


@dataclass(frozen=True)
class Keys:
    """Gives each asset its key, under an optional prefix."""

    prefix: tuple[str, ...] = ()
    # Built-in tables added after a user's model of the same name. The model keeps the plain key.
    shadowed_tables: frozenset[str] = frozenset()

    def asset(self, name: str) -> dg.AssetKey:
        return dg.AssetKey(
            [*self.prefix, f"closeout_{name}" if name in self.shadowed_tables else name]
        )

    def of_stage(self, stage: str) -> "Keys":
        """Return the keys for a stage. Users' models never get the ``closeout_`` prefix."""
        return Keys(self.prefix) if stage == MODELS else self
