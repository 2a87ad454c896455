"""What the receiver has acknowledged, appended to a few large files in the inbox."""

import errno
import hashlib
import os
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from io import FileIO
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import msgspec
from filelock import FileLock

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.run_values import Change
from pipelines.core.times import to_ms
from pipelines.forgetting.lines import lines_without_people
from pipelines.forgetting.people import read_forgotten
from pipelines.ingest.files import MAX_LINE_BYTES, MIB
from pipelines.ingest.saved_unloads import read_unloads
from pipelines.producers.bundles import Bundle, as_lines
from pipelines.sources.pushed_values import changes_made_by
from pipelines.warehouse.atomic_files import sync_folder

SEGMENT_BYTES = 8 * MIB  # A refresh reads the growing file again from its start.
BUNDLES_REMEMBERED = 100_000
_NUMBER = "[0-9]" * 5


class TooLargeError(CloseoutError):
    pass


class _Written(NamedTuple):
    """One write to a segment. Its last bytes hold the time of receipt, which no other write has."""

    segment: Path
    end: int
    last_bytes: bytes

    def is_on_disk(self) -> bool:
        """The file may have been deleted since, and another may have taken its name."""
        with suppress(FileNotFoundError), self.segment.open("rb") as file:
            file.seek(self.end - len(self.last_bytes))
            return file.read(len(self.last_bytes)) == self.last_bytes
        return False


class Spool:
    """Any number of threads and servers can append to the same data folder."""

    def __init__(self, folder: DataFolder, now: Callable[[], datetime]) -> None:
        self._home, self._now, self._lock = folder.received, now, Lock()
        self._folder, self._received_at = folder, 0
        folder.root.mkdir(parents=True, exist_ok=True)
        # While it is open, no new folder can get the same inode.
        self._root = os.open(folder.root, os.O_RDONLY)
        weakref.finalize(self, os.close, self._root)
        # A folder that is pushed again and again is mostly unchanged, and need not be stored again.
        self._stored: dict[bytes, tuple[object, _Written]] = {}
        self._last_segment: Path | None = None
        self._unloaded: set[Path] = set()
        self._unloads_changed_at: int | None = None

    def append(self, bundles: Sequence[Bundle]) -> Counter[Change]:
        """Store the bundles on disk, and return what they change about their runs' values.

        After an OSError, none of them is kept.
        """
        marks = [hashlib.sha256(msgspec.json.encode(bundle.facts)).digest() for bundle in bundles]
        with self._lock:
            self._refuse_if_moved()
            self._notice_unloads()
            now = self._now()
            # Never the same twice, since the later of two pushes is the one that wins.
            self._received_at = max(to_ms(now), self._received_at + 1)
            stamped = [bundle.received(self._received_at) for bundle in bundles]
            has_values = any(bundle.set is not None for bundle in stamped)
            changes = changes_made_by(stamped, self._segments() if has_values else [])
            new = {
                mark: bundle
                for mark, bundle in zip(marks, stamped, strict=True)
                if changes or not self._is_stored(mark, bundle)
            }
            lines = [as_lines([bundle]) for bundle in new.values()]
            if any(len(line) > MAX_LINE_BYTES for line in lines):
                raise TooLargeError("A thousand of its facts are over 16 MiB. Send fewer at once.")
            if new:
                written = self._write(b"".join(lines), now)
                if len(self._stored) > BUNDLES_REMEMBERED:
                    self._stored.clear()
                self._stored |= {mark: ((b.set, b.unset), written) for mark, b in new.items()}
        return changes

    def _is_stored(self, mark: bytes, bundle: Bundle) -> bool:
        edits, written = self._stored.get(mark, (None, None))
        return written is not None and edits == (bundle.set, bundle.unset) and written.is_on_disk()

    def _refuse_if_moved(self) -> None:
        """No refresh of the moved folder would find what was written at its old path."""
        root = self._folder.root
        if not (root.exists() and os.path.samestat(root.stat(), os.fstat(self._root))):
            raise OSError(errno.ESTALE, "the data folder was moved or deleted; restart the server")

    def _notice_unloads(self) -> None:
        path = self._folder.saved_unloads
        changed_at = path.stat().st_ctime_ns if path.exists() else None
        if changed_at != self._unloads_changed_at:
            self._unloads_changed_at = changed_at
            self._stored.clear()
            with suppress(CloseoutError):  # The next refresh writes a damaged file anew.
                unloaded = (one.file for one in read_unloads(self._folder) if one.unloaded_at)
                self._unloaded = {self._folder.root / name for name in unloaded}

    def _segments(self) -> list[Path]:
        return sorted(set(self._home.glob(f"????-??/????-??-??-{_NUMBER}.jsonl")) - self._unloaded)

    def _segment(self, month: Path, day: str) -> Path:
        """The file to append to. One that was unloaded or deleted is not used again."""
        known = {*month.glob(f"{day}-{_NUMBER}.jsonl"), *self._unloaded, self._last_segment}
        today = (
            path for path in known if path and path.match(f"{month.name}/{day}-{_NUMBER}.jsonl")
        )
        if (last := max(today, key=lambda path: path.name, default=None)) is None:
            return month / f"{day}-00000.jsonl"
        if last in self._unloaded or not last.exists() or last.stat().st_size >= SEGMENT_BYTES:
            return month / f"{day}-{int(last.stem[-5:]) + 1:05}.jsonl"
        return last

    def _write(self, lines: bytes, now: datetime) -> _Written:
        month = self._home / f"{now:%Y-%m}"
        month.mkdir(parents=True, exist_ok=True)
        with FileLock(self._home / ".lock"):
            # Under the lock, so that a `forget` finds either these lines or its own work.
            lines = lines_without_people(lines, read_forgotten(self._folder))
            segment = self._segment(month, f"{now:%Y-%m-%d}")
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
        self._last_segment = segment
        return _Written(segment, size + len(lines), lines[-64:])


def _drop_half_a_line(file: FileIO) -> int:
    """Remove a last line that a kill cut short, which was never acknowledged. Gives the size."""
    size = file.seek(0, os.SEEK_END)
    if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
        file.seek(0)
        size = file.truncate(file.readall().rfind(b"\n") + 1)
    return size
