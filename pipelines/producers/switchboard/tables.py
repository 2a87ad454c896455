"""The raw tables of Switchboard's five kinds of event."""

from pathlib import Path

from pipelines.ingest.tables import EventTable, raw_tables

SWITCHBOARD_TABLES = {
    name: EventTable(
        table, "run_id, finished_at" if "closes" in name or "points" in name else "observed_at"
    )
    for name, table in raw_tables(Path(__file__).with_name("tables.yml")).items()
}
