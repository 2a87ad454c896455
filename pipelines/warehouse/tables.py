"""What a table is: its documentation, its inputs, how it is built and how it is checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:  # The push client imports this module, and has no DuckDB.
    from pipelines.warehouse.connection import Connection

# For each column, the (table, column) pairs that it is made from.
Lineage = Mapping[str, Sequence[tuple[str, str]]]

# How a column can name a person, which tells `forget` and retention what to do with it.
Holds = Literal[
    "person",  # The id of a run's requester or of a pull request's author.
    "channel",  # A direct message's channel is its requester's id.
    "labels",  # Any label's value may be an id.
    "branch",  # The name of a branch or a fork, which often includes a user name.
    "user",  # The id of a user of the tracker or the board.
    "email",  # In a table of users.
    "user_name",  # In a table of users.
    "text",  # Free text, which may quote an id.
]
PersonalColumns = Mapping[str, Holds]

# What a build reports that it wrote, so that its checks can skip the other rows.
Written = Literal["no rows", "new rows"]

_UNCOMPRESSED = " using compression uncompressed"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str
    holds: Holds | None = None
    is_compressed: bool = True  # A random id shrinks by only half, and takes five times as long.


@dataclass(frozen=True)
class Finding:
    """What a check found: how many rows are bad, and the first few."""

    bad_rows: int
    examples: Sequence[Mapping[str, Any]] = ()

    @property
    def passed(self) -> bool:
        return self.bad_rows == 0


@dataclass(frozen=True)
class CheckSpec:
    """A check's name and description, without the code that runs it."""

    name: str
    description: str
    is_blocking: bool = True


@dataclass(frozen=True, kw_only=True)
class Check(CheckSpec):
    run: Callable[["Connection"], Finding]
    needs_rows: bool = False  # It cannot fail on an empty table.


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    group: str
    kinds: frozenset[str]
    grain: tuple[str, ...]
    columns: tuple[Column, ...]
    is_published: bool
    checks: tuple[Check, ...] = ()
    depends_on: tuple[str, ...] = ()
    # Takes the refresh's clock. A raw table has none: its part's loader fills it.
    build: Callable[["Connection", datetime], Written | None] | None = None
    lineage: Callable[[], Lineage] = field(default=dict)
    sql: str | None = None
    added_in: int = 1

    @property
    def personal_columns(self) -> PersonalColumns:
        return {column.name: column.holds for column in self.columns if column.holds}

    @property
    def definition(self) -> str:
        """The name and typed columns, as CREATE TABLE takes them."""
        from pipelines.warehouse.connection import identifier

        columns = ", ".join(
            f"{identifier(c.name)} {c.type}{'' if c.is_compressed else _UNCOMPRESSED}"
            for c in self.columns
        )
        return f"{identifier(self.name)} ({columns})"


@dataclass(frozen=True)
class Part:
    """Tables that are published together, as one snapshot."""

    name: str
    description: str
    tables: tuple[Table, ...]

    @cached_property
    def by_name(self) -> Mapping[str, Table]:
        return {table.name: table for table in self.tables}

    @property
    def raw_tables(self) -> list[Table]:
        return [table for table in self.tables if table.build is None]

    @cached_property
    def built_tables(self) -> list[Table]:
        """The tables that are rebuilt, each after its inputs."""
        order = TopologicalSorter({t.name: t.depends_on for t in self.tables}).static_order()
        return [self.by_name[n] for n in order if n in self.by_name and self.by_name[n].build]
