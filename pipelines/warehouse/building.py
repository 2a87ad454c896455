"""Building a part: each table after its inputs, and audited before anything reads it."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from pipelines.warehouse.builds import audit_table, build_table
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.tables import Check, Finding, Part, Table


@dataclass(frozen=True)
class Selected:
    """Tables to build, and (table, check) pairs to run. Either can be had without the other."""

    tables: Collection[str]
    checks: Collection[tuple[str, str]]

    @classmethod
    def all_of(cls, part: Part) -> "Selected":
        tables = part.built_tables
        return cls({t.name for t in tables}, {(t.name, c.name) for t in tables for c in t.checks})


@dataclass(frozen=True)
class Turn:
    table: Table
    build_seconds: float | None  # None when it was only checked.
    findings: list[tuple[Check, Finding]]


def build_part(
    connection: Connection,
    part: Part,
    clock: datetime,
    selected: Selected | None = None,
    starting: Callable[[str], None] = lambda _name: None,
) -> Iterator[Turn]:
    """Nothing is built on a table that failed a blocking check; the other tables go on."""
    selected = selected or Selected.all_of(part)
    blocked: set[str] = set()
    for table in part.built_tables:
        checks = [check for check in table.checks if (table.name, check.name) in selected.checks]
        if blocked.intersection(table.depends_on):
            blocked.add(table.name)
        elif checks or table.name in selected.tables:
            starting(table.name)
            began, seconds = time.perf_counter(), None
            if table.name in selected.tables:
                build_table(connection, table, clock)
                seconds = time.perf_counter() - began
            findings = audit_table(connection, table, checks)
            if seconds and any(c.is_blocking and not found.passed for c, found in findings):
                blocked.add(table.name)
            yield Turn(table, seconds, findings)
