"""Narrow the snapshot to one requester, so that no query on it can show another person's runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from pipelines.core.folder import DataFolder
from pipelines.forgetting.people import FORGOTTEN
from pipelines.models.sql_files import model_sql
from pipelines.warehouse.connection import Connection, identifier, literal, scalar
from pipelines.warehouse.snapshots import open_snapshot

_OF_REQUESTER = "lower(requester) = lower({requester})" + f" and requester <> '{FORGOTTEN}'"
_OF_OWN_RUN = "run_id in (select run_id from own.runs)"
# The rows to keep of each table. Any other table does not exist for this reader.
_CONDITIONS = {
    **dict.fromkeys(("runs", "reviews", "unattributed_usage"), _OF_REQUESTER),
    **dict.fromkeys(("run_usage", "run_labels", "run_states", "run_events"), _OF_OWN_RUN),
    "run_calls": _OF_OWN_RUN,
    **dict.fromkeys(("refresh_clock", "vocabulary"), "true"),
    # Without `report_scope`'s windows, the stored aggregates of all runs are never read.
    **dict.fromkeys(("report_scope", "pull_requests", "quarantine", "ids_by_state"), "false"),
    **dict.fromkeys(("failed_writes", "unattributed_tokens", "loads"), "false"),
}


@contextmanager
def open_own_runs(folder: DataFolder, requester: str) -> Iterator[Connection]:
    """Open the snapshot as views that hold only this requester's rows."""
    with open_snapshot(folder) as snapshot:
        whole = identifier(scalar(snapshot, "select current_database()"))
        snapshot.execute("attach ':memory:' as own; use own")
        for table, condition in _CONDITIONS.items():
            kept = condition.format(requester=literal(requester))
            snapshot.execute(f"create view {table} as from {whole}.{table} where {kept}")
        by_agent = model_sql("data_quality", "runs_by_agent")
        snapshot.execute(f"create view runs_by_agent as {by_agent}")
        yield snapshot
