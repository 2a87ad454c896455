"""Tables that Python fills, documented in a YAML file like the SQL models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from pipelines.models.catalog import (
    Vocabularies,
    declared_checks,
    documented_table,
    read_entries,
)
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.tables import Check, Lineage, Table

Fill = Callable[[Connection, datetime], None]


@dataclass(frozen=True)
class PythonTables:
    documentation: Path
    group: str
    vocabularies: Vocabularies = field(default_factory=dict)

    def table(
        self,
        name: str,
        fill: Fill,
        lineage: Lineage | None = None,
        checks: Sequence[Check] = (),
        kind: str = "polars",
    ) -> Table:
        """Define a table that is created empty from its documented columns, then filled."""
        table = self.described(name, lineage, checks, kind)

        def build(connection: Connection, clock: datetime) -> None:
            connection.execute(f"create or replace table {table.definition}")
            fill(connection, clock)

        return replace(table, build=build)

    def described(
        self,
        name: str,
        lineage: Lineage | None = None,
        checks: Sequence[Check] = (),
        kind: str = "polars",
    ) -> Table:
        """Define a table without a build function. Its lineage determines its inputs."""
        entry, sources = read_entries(self.documentation)[name], lineage or {}
        return replace(
            documented_table(name, entry, self.group, kind),
            depends_on=tuple(sorted({source for pairs in sources.values() for source, _ in pairs})),
            lineage=lambda: sources,
            checks=(*checks, *declared_checks(name, entry, self.vocabularies)),
        )

    def clock(self, name: str) -> Table:
        """Define a one-row table of the build's clock, so that a part can be rebuilt alone."""

        def fill(connection: Connection, clock: datetime) -> None:
            connection.execute(f"insert into {name} values (?)", [clock])

        return self.table(name, fill, kind="python")
