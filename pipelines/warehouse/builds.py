"""Which build made each table, from which inputs, and which checks it has passed.

Anyone can materialise a subset of the graph in Dagster, so publishing relies on this log and
not on the order of steps in one run. Each database file logs its own tables.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from uuid import uuid4

from pipelines.warehouse.connection import Connection
from pipelines.warehouse.tables import Part

BUILD_LOG = """
create table if not exists build_log (
    table_name varchar, build_id varchar, clock_at timestamp, inputs json, passed_checks varchar[],
    is_published boolean
)
"""
_COLUMNS = "table_name, build_id, clock_at, inputs, passed_checks, is_published"


@dataclass
class Build:
    clock: datetime
    inputs: dict[str, str] = field(default_factory=dict)  # Each input table's build.
    passed_checks: set[str] = field(default_factory=set)
    is_published: bool = False
    id: str = field(default_factory=lambda: uuid4().hex)


def read_builds(connection: Connection) -> dict[str, Build]:
    """Those of the part that the connection builds, and of the warehouse's raw tables."""
    query = f"select {_COLUMNS} from (from build_log union all by name from warehouse.build_log)"
    return {
        name: Build(clock, json.loads(inputs), set(passed), bool(is_published), id)
        for name, id, clock, inputs, passed, is_published in connection.execute(query).fetchall()
    }


def forget_builds(connection: Connection, names: Iterable[str]) -> None:
    connection.execute("delete from build_log where table_name in ?", [list(names)])


def write_builds(connection: Connection, builds: dict[str, Build]) -> None:
    rows = [
        [
            name,
            one.id,
            str(one.clock),
            json.dumps(one.inputs),
            [*one.passed_checks],
            one.is_published,
        ]
        for name, one in builds.items()
    ]
    forget_builds(connection, builds)
    connection.execute(
        f"insert into build_log ({_COLUMNS})"
        " select row->>0, row->>1, row->>2, row->>3, (row->4)::varchar[], row->5"
        " from (select unnest(?::json::json[]) as row)",
        [json.dumps(rows)],
    )


def record_build(connection: Connection, names: Iterable[str], clock: datetime) -> None:
    """For raw tables, which one load fills together."""
    write_builds(connection, dict.fromkeys(names, Build(clock)))


def record_publish(connection: Connection) -> None:
    connection.execute("update build_log set is_published = true")


def reasons_not_to_publish(connection: Connection, part: Part) -> list[str]:
    """Empty when every table was built from the present inputs and passed its blocking checks."""
    builds, reasons = read_builds(connection), []
    for table in part.tables:
        if (build := builds.get(table.name)) is None:
            reasons.append(f"{table.name} has not been built")
            continue
        reasons += [
            f"{table.name} is older than its input {name}"
            for name in table.depends_on
            if name not in builds or build.inputs.get(name) != builds[name].id
        ]
        reasons += [
            f"{table.name} has not passed its check {check.name}"
            for check in table.checks
            if check.is_blocking and check.name not in build.passed_checks
        ]
    return reasons
