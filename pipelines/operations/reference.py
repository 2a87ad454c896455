"""Writes docs/tables.md from the YAML beside each table, for `make docs`."""

from collections.abc import Iterator
from pathlib import Path

from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.operations.parts import every_part
from pipelines.warehouse.tables import Table

_INTRODUCTION = """\
# Published tables

These tables are a stable interface: later releases may add tables and columns, and keep the ones
below. Read them with [`closeout query`, your own models or Parquet](your-models.md). Times are UTC,
and null means not recorded. `make docs` writes this page from the YAML beside each table.
"""
_MOST_QUERIED = (
    *("runs", "run_usage", "run_labels", "reviews", "pull_requests"),
    *("run_states", "quarantine", "file_ledger", "verdicts", "tasks"),
)


def table_reference() -> str:
    return "\n".join([_INTRODUCTION, *_sections()])


def _sections() -> Iterator[str]:
    parts = every_part(Settings(DataFolder(Path())))
    tables = {table.name: table for part in parts for table in part.tables}
    yield "## The ten to start with\n"
    yield " · ".join(f"[{name}](#{name})" for name in _MOST_QUERIED) + "\n"
    for name in _MOST_QUERIED:
        yield from _described(tables[name])
    for part in parts:
        yield f"## The rest of the {part.name} snapshot\n\n{part.description}\n"
        for table in part.tables:
            if table.is_published and table.name not in _MOST_QUERIED:
                yield from _described(table)


def _described(table: Table) -> Iterator[str]:
    grain = f" One row for each `{'`, `'.join(table.grain)}`." if table.grain else ""
    yield f"### {table.name}\n\n{table.description}{grain}\n"
    yield "| Column | Type | Meaning |\n|---|---|---|"
    yield from (f"| `{c.name}` | {c.type} | {c.description} |" for c in table.columns)
    yield ""


if __name__ == "__main__":
    print(table_reference(), end="")
