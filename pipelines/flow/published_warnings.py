"""The warnings that the last refresh published about the tracker's tasks."""

from pipelines.core.json import Json
from pipelines.warehouse.connection import Connection, records, table_names


def read_flow_warnings(snapshot: Connection) -> list[Json]:
    if "flow_warnings" not in table_names(snapshot):  # Published by an earlier release.
        return []
    query = 'select check_name as "check", description, found, findings from flow_warnings'
    return records(snapshot, f"{query} order by check_name")
