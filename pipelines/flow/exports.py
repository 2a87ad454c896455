"""Find the issue tracker's export files."""

from pathlib import Path

from pipelines.core.folder import DataFolder
from pipelines.flow.vocabulary import TABLES

TABLE_SUFFIXES = (".csv", ".jsonl", ".parquet")
# A workbook is listed so that it gets a message, and is not silently skipped.
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", "")


def export_files(folder: DataFolder) -> list[Path]:
    """The files of ``tracker/`` that are named for a table, or may be a tool's own export."""
    paths = sorted(folder.tracker.iterdir()) if folder.tracker.is_dir() else []
    return [path for path in paths if table_named_by(path) or may_be_an_export(path)]


def table_named_by(path: Path) -> str | None:
    """Return the table that a file is named for, in any letter case."""
    name = path.stem.lower()
    return name if name in TABLES and path.suffix.lower() in TABLE_SUFFIXES else None


def may_be_an_export(path: Path) -> bool:
    is_hidden = path.name.startswith((".", "~$"))  # Excel names its lock files with ~$.
    return path.suffix.lower() in SUFFIXES and not is_hidden and path.is_file()


def has_flow(folder: DataFolder) -> bool:
    """Whether the folder has any task data: a board, or a tracker's export."""
    return folder.has_board or bool(export_files(folder))
