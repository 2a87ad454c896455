"""Writes docs/tables.md from the YAML beside each table, for `make docs`."""

from collections.abc import Iterator
from pathlib import Path

from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.operations.parts import every_part

_INTRODUCTION = """\
# Published tables

These tables are a stable interface: later releases may add tables and columns, and keep the ones
below. Read them with [`closeout query`, your own models or Parquet](your-models.md). Times are UTC,
and null means not recorded. `make docs` writes this page from the YAML beside each table.
"""


def table_reference() -> str:
    return "\n".join([_INTRODUCTION, *_sections()])


def _sections() -> Iterator[str]:
    for part in every_part(Settings(DataFolder(Path()))):
        yield f"## The {part.name} snapshot\n\n{part.description}\n"
        for table in (table for table in part.tables if table.is_published):
            grain = f" One row for each `{'`, `'.join(table.grain)}`." if table.grain else ""
            yield f"### {table.name}\n\n{table.description}{grain}\n"
            yield "| Column | Type | Meaning |\n|---|---|---|"
            yield from (f"| `{c.name}` | {c.type} | {c.description} |" for c in table.columns)
            yield ""


if __name__ == "__main__":
    print(table_reference(), end="")
