"""What the receiver has acknowledged, appended to a few large files in the inbox."""

import hashlib
import os
from collections.abc import Callable, Sequence
from datetime import datetime
from io import FileIO
from pathlib import Path
from threading import Lock

import msgspec
from filelock import FileLock

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.forgotten import read_forgotten
from pipelines.core.times import to_ms
from pipelines.ingest.files import MAX_LINE_BYTES, MIB
from pipelines.producers.bundles import Bundle, as_lines
from pipelines.producers.forgetting import lines_without_people
from pipelines.warehouse.drafts import sync_folder

SEGMENT_BYTES = 8 * MIB  # A refresh reads the growing file again from its start.
BUNDLES_REMEMBERED = 100_000


class TooLargeError(CloseoutError):
    pass


class Spool:
    """Any number of threads and servers can share one folder's."""

    def __init__(self, folder: DataFolder, now: Callable[[], datetime]) -> None:
        self._home, self._now, self._turn = folder.received, now, Lock()
        self._folder, self._received_at = folder, 0
        # A folder that is pushed again and again is mostly unchanged, and need not be stored again.
        self._stored: dict[bytes, tuple[object, Path]] = {}

    def append(self, bundles: Sequence[Bundle]) -> None:
        """Returns when they are safe on disk. After an OSError, none of them is kept."""
        marks = [hashlib.sha256(msgspec.json.encode(bundle.facts)).digest() for bundle in bundles]
        with self._turn:
            now = self._now()
            # Never the same twice, since the later of two pushes is the one that stands.
            self._received_at = max(to_ms(now), self._received_at + 1)
            new = {
                mark: msgspec.structs.replace(bundle, received_at=self._received_at)
                for mark, bundle in zip(marks, bundles, strict=True)
                if not self._has(mark, bundle)
            }
            lines = [as_lines([bundle]) for bundle in new.values()]
            if any(len(line) > MAX_LINE_BYTES for line in lines):
                raise TooLargeError("A thousand of its facts are over 16 MiB. Send fewer at once.")
            if lines:
                segment = self._write(b"".join(lines), now)
                if len(self._stored) > BUNDLES_REMEMBERED:
                    self._stored.clear()
                self._stored |= {mark: (bundle.set, segment) for mark, bundle in new.items()}

    def _has(self, mark: bytes, bundle: Bundle) -> bool:
        given, segment = self._stored.get(mark, (None, None))
        return segment is not None and given == bundle.set and segment.exists()

    def _write(self, lines: bytes, now: datetime) -> Path:
        month = self._home / f"{now:%Y-%m}"
        month.mkdir(parents=True, exist_ok=True)
        with FileLock(self._home / ".lock"):
            # Under the lock, so that a `forget` finds either these lines or its own work.
            lines = lines_without_people(lines, read_forgotten(self._folder))
            segment = _segment(month, f"{now:%Y-%m-%d}")
            with FileIO(segment, "a+") as file:
                size = _drop_half_a_line(file)
                try:
                    rest = memoryview(lines)
                    while rest:
                        rest = rest[file.write(rest) :]
                    os.fsync(file.fileno())
                except OSError:
                    file.truncate(size)
                    raise
            if not size:
                for directory in (month, *month.parents[:3]):
                    sync_folder(directory)
        return segment


def _segment(month: Path, day: str) -> Path:
    numbers = [int(path.stem[-5:]) for path in month.glob(f"{day}-{'[0-9]' * 5}.jsonl")]
    number = max(numbers, default=0)
    if numbers and (month / f"{day}-{number:05}.jsonl").stat().st_size >= SEGMENT_BYTES:
        number += 1
    return month / f"{day}-{number:05}.jsonl"


def _drop_half_a_line(file: FileIO) -> int:
    """One that a kill cut short was never acknowledged. Gives the size that is left."""
    size = file.seek(0, os.SEEK_END)
    if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
        file.seek(0)
        size = file.truncate(file.readall().rfind(b"\n") + 1)
    return size
