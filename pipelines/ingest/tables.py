"""Definitions of the raw tables, from which everything else is rebuilt."""

from dataclasses import dataclass
from pathlib import Path

from pipelines.models.catalog import documented_table, read_entries
from pipelines.warehouse.tables import Table


def raw_tables(documentation: Path) -> dict[str, Table]:
    """Read table definitions from a YAML file."""
    return {
        name: documented_table(name, entry, "raw", "python")
        for name, entry in read_entries(documentation).items()
    }


LEDGER_TABLES = raw_tables(Path(__file__).with_name("tables.yml"))
ARRIVAL_COLUMNS = LEDGER_TABLES["raw_quarantine"].columns[:4]


@dataclass(frozen=True)
class EventTable:
    """A raw table of events. Its first columns are ``ARRIVAL_COLUMNS``."""

    table: Table
    key: str  # A few comma-separated columns that narrow the search for duplicates.
    incidental: tuple[str, ...] = ()  # Columns that are ignored when comparing events.

    @property
    def identity(self) -> list[str]:
        """The columns that decide whether two events are duplicates."""
        own = self.table.columns[len(ARRIVAL_COLUMNS) :]
        return [column.name for column in own if column.name not in self.incidental]
