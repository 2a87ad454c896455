"""Which build made each table, from which inputs, and which checks it has passed.

Anyone can materialise a subset of the graph in Dagster, so publishing relies on this log and
not on the order of steps in one run. Each database file logs its own tables.
"""

import json
from collections.abc import Iterable
from datetime import datetime
from uuid import uuid4

from pipelines.core.errors import CloseoutError
from pipelines.warehouse.connection import Connection, records, transaction
from pipelines.warehouse.tables import Check, Finding, Part, Table

BUILD_LOG = """
create table if not exists build_log (
    table_name varchar, build_id varchar, clock_at timestamp, inputs json, passed_checks varchar[],
    is_published boolean
)
"""
_BOTH_LOGS = "(from build_log union all by name from warehouse.build_log)"


def build_table(connection: Connection, table: Table, clock: datetime) -> None:
    if table.build is None:
        raise ValueError(f"{table.name} is loaded, not built")
    with transaction(connection):
        current = _build_ids(connection)
        if missing := [name for name in table.depends_on if name not in current]:
            raise CloseoutError(f"{table.name} needs {', '.join(missing)}; materialise that first.")
        table.build(connection, clock)
        record_build(connection, [table.name], clock, {n: current[n] for n in table.depends_on})


def record_build(
    connection: Connection,
    names: Iterable[str],
    clock: datetime,
    inputs: dict[str, str] | None = None,
) -> None:
    tables = list(names)
    connection.execute("delete from build_log where table_name in ?", [tables])
    connection.execute(
        "insert into build_log (table_name, build_id, clock_at, inputs, passed_checks)"
        " select unnest(?), ?, ?, ?, []",
        [tables, uuid4().hex, clock, json.dumps(inputs or {})],
    )


def audit_table(
    connection: Connection, table: Table, checks: Iterable[Check]
) -> list[tuple[Check, Finding]]:
    """Run checks, and note which of them the table's present build passes."""
    results = [(check, check.run(connection)) for check in checks]
    if results:
        connection.execute(
            "update build_log"
            " set passed_checks = list_filter(passed_checks, lambda name: name not in $ran)"
            " || $passed::varchar[] where table_name = $table",
            {
                "ran": [check.name for check, _ in results],
                "passed": [check.name for check, finding in results if finding.passed],
                "table": table.name,
            },
        )
    return results


def record_publish(connection: Connection) -> None:
    connection.execute("update build_log set is_published = true")


def reasons_not_to_publish(connection: Connection, part: Part) -> list[str]:
    """Empty when every table was built from the present inputs and passed its blocking checks."""
    log = {row["table_name"]: row for row in records(connection, f"from {_BOTH_LOGS}")}
    current = _build_ids(connection)
    reasons = []
    for table in part.tables:
        if table.name not in log:
            reasons.append(f"{table.name} has not been built")
            continue
        inputs = json.loads(log[table.name]["inputs"])
        reasons += [
            f"{table.name} is older than its input {name}"
            for name in table.depends_on
            if inputs.get(name) != current.get(name)
        ]
        reasons += [
            f"{table.name} has not passed its check {check.name}"
            for check in table.checks
            if check.is_blocking and check.name not in log[table.name]["passed_checks"]
        ]
    return reasons


def _build_ids(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(f"select table_name, build_id from {_BOTH_LOGS}").fetchall())
