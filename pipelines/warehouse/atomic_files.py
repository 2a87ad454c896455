"""Writing a file atomically, so that no reader sees part of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipelines.core.errors import CloseoutError


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yield a temporary path beside the target, and rename it over the target on success."""
    if target.is_dir():
        raise CloseoutError(f"{target} is a folder; name a file.")
    if target.exists() and not target.is_file():  # Such as /dev/stdout, which must stay what it is.
        yield target
        return
    if not target.parent.is_dir():
        raise CloseoutError(f"The folder {target.parent} does not exist.")
    target = target.resolve()
    draft = temporary_path_of(target)
    _discard(draft)  # Left by a killed run.
    try:
        yield draft
        # Rename only what has reached the disk, so a power cut leaves the old file or the new.
        _sync_file(draft)
        draft.replace(target)
    finally:
        _discard(draft)


def temporary_path_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.draft")


def _discard(draft: Path) -> None:
    for ending in (".wal", "-journal", ""):  # DuckDB or SQLite may have been writing it.
        draft.with_name(draft.name + ending).unlink(missing_ok=True)


def sync_folder(directory: Path) -> None:
    """Flush a folder's entries to the disk, so that a new file's name survives a power cut."""
    with suppress(OSError):  # Not every file system can sync a folder.
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sync_tree(directory: Path) -> None:
    for path in directory.rglob("*"):
        if path.is_dir():
            sync_folder(path)
        else:
            _sync_file(path)


def _sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
