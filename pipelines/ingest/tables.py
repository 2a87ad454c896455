"""The raw tables: the record that everything else is rebuilt from."""

from dataclasses import dataclass
from pathlib import Path

from pipelines.models.catalog import documented_table, read_entries
from pipelines.warehouse.tables import Table


def raw_tables(documentation: Path) -> dict[str, Table]:
    return {
        name: documented_table(name, entry, "raw", "python")
        for name, entry in read_entries(documentation).items()
    }


LEDGER_TABLES = raw_tables(Path(__file__).with_name("tables.yml"))
ARRIVAL_COLUMNS = LEDGER_TABLES["raw_quarantine"].columns[:4]


@dataclass(frozen=True)
class EventTable:
    """A raw table that a format fills. It starts with the columns of arrival."""

    table: Table
    key: str  # A few columns, as SQL, in which different events rarely agree.
    incidental: tuple[str, ...] = ()  # Columns that say nothing of the event itself.

    @property
    def identity(self) -> list[str]:
        """The columns that decide whether two events are duplicates."""
        own = self.table.columns[len(ARRIVAL_COLUMNS) :]
        return [column.name for column in own if column.name not in self.incidental]
