"""Finding the tracker's exports."""

from pathlib import Path

from pipelines.core.folder import DataFolder
from pipelines.flow.vocabulary import TABLES

ENDINGS = (".csv", ".jsonl", ".parquet")


def export_files(folder: DataFolder) -> list[Path]:
    """The files of ``tracker/`` that are named for a table, in any letter case."""
    found = sorted(folder.tracker.iterdir()) if folder.tracker.is_dir() else []
    return [p for p in found if p.stem.lower() in TABLES and p.suffix.lower() in ENDINGS]


def has_flow(folder: DataFolder) -> bool:
    return folder.has_board or bool(export_files(folder))
