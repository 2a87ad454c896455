"""The flow tables that Python builds, and the only flow check that is not a SQL query."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pipelines.core.settings import Flow
from pipelines.flow.transitions import order_events
from pipelines.models.catalog import EXAMPLES_SHOWN
from pipelines.models.python_tables import PythonTables
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.frames import append, read_frame
from pipelines.warehouse.tables import Check, Finding, Lineage, Table

_TABLES = PythonTables(Path(__file__).with_name("tables.yml"), "flow")
_ORDER_LINEAGE: Lineage = {
    "event_id": [("raw_flow_events", "id")],
    "task_id": [("raw_flow_events", "task_id")],
    "position": [
        ("raw_flow_events", c) for c in ("sequence", "occurred_at", "from_status", "to_status")
    ],
}
_LABELS = "select task_id, label from tasks where task_id in (select unnest(?::varchar[]))"


def flow_tables(settings: Flow) -> list[Table]:
    return [
        _TABLES.table("flow_settings", partial(_fill_settings, settings), kind="python"),
        _TABLES.table("transition_order", _fill_transition_order, _ORDER_LINEAGE),
    ]


def warnings_table(tables: Sequence[Table]) -> Table:
    """Return the table that stores these tables' warnings, so that readers need not ask Dagster."""
    checks = [(t, check) for t in tables for check in t.checks if not check.is_blocking]
    columns = sorted({(table.name, column) for table, _ in checks for column in table.grain})
    fill = partial(_fill_warnings, [check for _, check in checks])
    return _TABLES.table("flow_warnings", fill, {"findings": columns}, kind="python")


def _fill_warnings(checks: Sequence[Check], connection: Connection, _clock: datetime) -> None:
    for check in checks:
        if not (result := check.run(connection)).passed:
            findings = [example["finding"] for example in result.examples]
            connection.execute(
                "insert into flow_warnings values (?, ?, ?, ?)",
                [check.name, check.description, result.bad_rows, findings],
            )


def _fill_settings(settings: Flow, connection: Connection, clock: datetime) -> None:
    hours = settings.deadline_hours
    row = [clock, settings.agent_domain, settings.agent_wip_limit]
    row += [hours.urgent, hours.high, hours.medium, hours.low, settings.cancelled_blocks]
    connection.execute("insert into flow_settings values (?, ?, ?, ?, ?, ?, ?, ?)", row)


def _fill_transition_order(connection: Connection, _clock: datetime) -> None:
    query = """
        select
            id as event_id, task_id, sequence, occurred_at,
            lower(from_status) as origin, lower(to_status) as target
        from raw_flow_events
        where type = 'STATUS_TRANSITION'
    """
    append(connection, "transition_order", order_events(read_frame(connection, query)))


def _find_cycles(connection: Connection) -> Finding:
    """Find cycles of blockers. In Python, because a recursive query is quadratic on long chains."""
    query = "select task_id, list(blocker_id order by blocker_id) from blockers group by all"
    blockers = dict(connection.execute(f"{query} order by task_id").fetchall())
    cycles: list[dict[str, str]] = []
    while len(cycles) < EXAMPLES_SHOWN:
        try:
            TopologicalSorter(blockers).prepare()
        except CycleError as error:
            labels = dict(connection.execute(_LABELS, [error.args[1]]).fetchall())
            cycles.append({"finding": " blocks ".join(labels.get(t, t) for t in error.args[1])})
            for task in error.args[1]:
                blockers.pop(task, None)
        else:
            break
    return Finding(len(cycles), cycles)


NO_CYCLE = Check(
    "no_cycle_of_blockers", "Tasks that block each other in a cycle.", False, run=_find_cycles
)
