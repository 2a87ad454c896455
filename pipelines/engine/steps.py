"""What a step is. The engine runs steps in turn, and Dagster wraps each one as assets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipelines.engine.outcomes import Outcome
from pipelines.warehouse.building import Selected
from pipelines.warehouse.tables import CheckSpec, Table

if TYPE_CHECKING:
    from pipelines.engine.run import Run


@dataclass(frozen=True)
class Asset:
    name: str
    description: str
    group: str
    kinds: frozenset[str]
    depends_on: tuple[str, ...] = ()
    checks: tuple[CheckSpec, ...] = ()
    table: Table | None = None

    @classmethod
    def of(cls, table: Table, *after: str) -> "Asset":
        """Describe a table as an asset, which also depends on the assets in ``after``."""
        inputs = (*table.depends_on, *after)
        return cls(
            table.name, table.description, table.group, table.kinds, inputs, table.checks, table
        )


@dataclass(frozen=True)
class Step:
    name: str
    stage: str
    assets: tuple[Asset, ...]
    run: Callable[["Run", Selected], Iterator[Outcome]]
    can_subset: bool = False  # Any of its assets and checks can be run by itself.

    @property
    def everything(self) -> Selected:
        """A selection of all the step's assets and checks."""
        checks = {(asset.name, check.name) for asset in self.assets for check in asset.checks}
        return Selected({asset.name for asset in self.assets}, checks)
