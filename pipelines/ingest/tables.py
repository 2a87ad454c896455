"""The raw tables: the record that everything else is rebuilt from."""

from pathlib import Path

from pipelines.warehouse.catalog import documented_table, read_entries
from pipelines.warehouse.tables import Table

ARRIVAL_COLUMNS = ("event_id", "load_id", "file", "line")

RAW_TABLES: dict[str, Table] = {
    name: documented_table(name, entry, "raw", "python")
    for name, entry in read_entries(Path(__file__).with_name("tables.yml")).items()
}


def decoded_columns(table: str) -> list[str]:
    """The columns that come from the event, and so decide whether two are duplicates."""
    return [c.name for c in RAW_TABLES[table].columns if c.name not in ARRIVAL_COLUMNS]
