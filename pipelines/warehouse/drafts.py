"""Writing a file so that nobody ever sees half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipelines.core.errors import CloseoutError


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """A hidden path beside the target, renamed over it when the block ends well."""
    if target.is_dir():
        raise CloseoutError(f"{target} is a folder; name a file.")
    if target.exists() and not target.is_file():  # Such as /dev/stdout, which must stay what it is.
        yield target
        return
    if not target.parent.is_dir():
        raise CloseoutError(f"The folder {target.parent} does not exist.")
    target = target.resolve()
    draft = target.with_name(f".{target.name}.draft")
    _discard(draft)  # Left by a killed run.
    try:
        yield draft
        # Rename only what has reached the disk, so a power cut leaves the old file or the new.
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        _discard(draft)


def _discard(draft: Path) -> None:
    draft.unlink(missing_ok=True)
    draft.with_name(f"{draft.name}.wal").unlink(missing_ok=True)  # If DuckDB was writing it.


def sync_folder(directory: Path) -> None:
    """A new file's name must be on the disk before anyone is told that it was written."""
    with suppress(OSError):  # Not every file system can sync a folder.
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
