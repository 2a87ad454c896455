"""Names in Dagster."""

from collections.abc import Sequence
from dataclasses import dataclass

import dagster as dg

from pipelines.engine.stages import MODELS


@dataclass(frozen=True)
class Keys:
    """Gives each asset its key, under an optional prefix."""

    prefix: tuple[str, ...] = ()
    # Built-in tables that came after a user's model of the same name, which keeps its key.
    displaced: frozenset[str] = frozenset()

    @classmethod
    def under(cls, prefix: str | Sequence[str]) -> "Keys":
        return cls(tuple(filter(None, prefix.split("/") if isinstance(prefix, str) else prefix)))

    def asset(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, f"closeout_{name}" if name in self.displaced else name])

    def step(self, name: str) -> str:
        return self.asset(name).to_python_identifier()

    def of_stage(self, stage: str) -> "Keys":
        return Keys(self.prefix) if stage == MODELS else self
