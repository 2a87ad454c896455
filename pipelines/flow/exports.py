"""Find the issue tracker's export files."""

from pathlib import Path

from pipelines.core.folder import DataFolder
from pipelines.flow.vocabulary import TABLES

SUFFIXES = (".csv", ".jsonl", ".parquet")


def export_files(folder: DataFolder) -> list[Path]:
    """The files of ``tracker/`` that are named for a table, in any letter case."""
    paths = sorted(folder.tracker.iterdir()) if folder.tracker.is_dir() else []
    return [p for p in paths if p.stem.lower() in TABLES and p.suffix.lower() in SUFFIXES]


def has_flow(folder: DataFolder) -> bool:
    """Whether the folder has any task data: a board, or a tracker's export."""
    return folder.has_board or bool(export_files(folder))
