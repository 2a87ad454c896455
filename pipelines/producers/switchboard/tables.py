"""The raw tables of Switchboard's five kinds of event."""

from dataclasses import replace
from pathlib import Path

from pipelines.ingest.tables import EventTable, raw_tables
from pipelines.producers.switchboard.close_fields import CLOSE_FIELDS
from pipelines.warehouse.tables import Column

_TABLES = raw_tables(Path(__file__).with_name("tables.yml"))
_FIELDS = [
    Column(f.column, f.kept.sql_type, f.kept.told.format(f.path), f.holds) for f in CLOSE_FIELDS
]
_CLOSES = _TABLES["raw_closes"]
_TABLES["raw_closes"] = replace(_CLOSES, columns=(*_CLOSES.columns, *_FIELDS))

SWITCHBOARD_TABLES = {
    name: EventTable(
        table, "run_id, finished_at" if "closes" in name or "points" in name else "observed_at"
    )
    for name, table in _TABLES.items()
}
