"""Building a part: each table after its inputs, and audited before anything reads it."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import duckdb

from pipelines.core.errors import CloseoutError
from pipelines.warehouse.builds import Build, forget_builds, read_builds, write_builds
from pipelines.warehouse.connection import Connection, transaction
from pipelines.warehouse.incremental import note_published_build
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
    builds, own = read_builds(connection), [table.name for table in part.built_tables]
    note_published_build(connection, builds)
    # The log is written once, at the end. Until then it vouches for nothing.
    forget_builds(connection, own)
    try:
        yield from _turns(connection, part, clock, selected, starting, builds)
    finally:
        with suppress(duckdb.Error):  # After a fatal error, that error is the one to show.
            write_builds(connection, {name: builds[name] for name in own if name in builds})


def _turns(
    connection: Connection,
    part: Part,
    clock: datetime,
    selected: Selected,
    starting: Callable[[str], None],
    builds: dict[str, Build],
) -> Iterator[Turn]:
    blocked: set[str] = set()
    for table in part.built_tables:
        checks = [check for check in table.checks if (table.name, check.name) in selected.checks]
        if blocked.intersection(table.depends_on):
            blocked.add(table.name)
        elif checks or table.name in selected.tables:
            starting(table.name)
            began, seconds = time.perf_counter(), None
            if table.name in selected.tables:
                builds[table.name] = _build(connection, table, clock, builds)
                seconds = time.perf_counter() - began
            findings = [(check, check.run(connection)) for check in checks]
            if build := builds.get(table.name):
                build.passed_checks -= {check.name for check in checks}
                build.passed_checks |= {check.name for check, found in findings if found.passed}
            if seconds and any(c.is_blocking and not found.passed for c, found in findings):
                blocked.add(table.name)
            yield Turn(table, seconds, findings)


def _build(
    connection: Connection, table: Table, clock: datetime, builds: dict[str, Build]
) -> Build:
    if table.build is None:
        raise ValueError(f"{table.name} is loaded, not built")
    if missing := [name for name in table.depends_on if name not in builds]:
        raise CloseoutError(f"{table.name} needs {', '.join(missing)}; materialise that first.")
    with transaction(connection):
        table.build(connection, clock)
    return Build(clock, {name: builds[name].id for name in table.depends_on})
