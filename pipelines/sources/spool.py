"""Appends what the receiver accepts to segments: a few large files in the inbox.

Each token has segments of its own, so that one sender's data can be unloaded.
"""

import errno
import hashlib
import os
import secrets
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
from pipelines.warehouse.atomic_files import atomic_write, sync_folder

SEGMENT_BYTES = 8 * MIB  # A refresh reads the growing file again from its start.
MAX_CACHED_BUNDLES = 100_000
_NUMBER = "[0-9]" * 5


class TooLargeError(CloseoutError):
    pass


class _Write(NamedTuple):
    """The position of one write. Its last bytes hold the time of receipt, which is unique."""

    segment: Path
    end: int
    last_bytes: bytes

    def is_on_disk(self) -> bool:
        """Whether the write is still there. Its file may have been deleted or replaced."""
        with suppress(FileNotFoundError), self.segment.open("rb") as file:
            file.seek(self.end - len(self.last_bytes))
            return file.read(len(self.last_bytes)) == self.last_bytes
        return False


class Spool:
    """Stores received bundles. Any number of threads and servers can share a data folder."""

    def __init__(self, folder: DataFolder, now: Callable[[], datetime]) -> None:
        self._folder, self._now, self._lock, self._received_at = folder, now, Lock(), 0
        self._root: int | None = None
        self.refuse_if_moved()
        # A folder that is pushed again and again is mostly unchanged, and need not be stored again.
        self._stored: dict[bytes, tuple[object, _Write]] = {}
        self._last_segments: dict[Path, Path] = {}
        self._unloaded: set[Path] = set()
        self._unloads_changed_at: int | None = None

    def append(self, bundles: Sequence[Bundle], token_id: str | None = None) -> Counter[Change]:
        """Store the bundles on disk, and return what they change about their runs' values.

        After an OSError, none of them is kept.
        """
        directory = self._folder.received_with(token_id)
        digests = [
            hashlib.sha256(msgspec.json.encode((token_id, bundle.facts))).digest()
            for bundle in bundles
        ]
        with self._lock:
            self.refuse_if_moved()
            self._reload_unloads()
            now = self._now()
            # Strictly increasing, since the later of two pushes wins.
            self._received_at = max(to_ms(now), self._received_at + 1)
            stamped = [bundle.received(self._received_at) for bundle in bundles]
            has_values = any(bundle.set is not None for bundle in stamped)
            changes = changes_made_by(stamped, self._segments(directory) if has_values else [])
            new = {
                digest: bundle
                for digest, bundle in zip(digests, stamped, strict=True)
                if changes or not self._is_stored(digest, bundle)
            }
            lines = [as_lines([bundle]) for bundle in new.values()]
            if any(len(line) > MAX_LINE_BYTES for line in lines):
                raise TooLargeError("A bundle of facts is over 16 MiB. Send fewer facts at once.")
            if new:
                written = self._write(directory, b"".join(lines), now)
                if len(self._stored) > MAX_CACHED_BUNDLES:
                    self._stored.clear()
                self._stored |= {digest: ((b.set, b.unset), written) for digest, b in new.items()}
        return changes

    def history_id(self) -> str:
        """Return an id that a reset or a restore changes, so that clients send everything again."""
        path = self._folder.history_id
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock"):
                if not path.exists():
                    with atomic_write(path) as draft:
                        draft.write_text(secrets.token_hex(16))
        return path.read_text(errors="replace")

    def _is_stored(self, digest: bytes, bundle: Bundle) -> bool:
        edits, written = self._stored.get(digest, (None, None))
        return written is not None and edits == (bundle.set, bundle.unset) and written.is_on_disk()

    def refuse_if_moved(self) -> None:
        """Raise OSError if the data folder has moved, since no refresh would see the writes."""
        root = self._folder.root
        if self._root is None and root.exists():
            # Holding the folder open stops a new folder from reusing its inode.
            self._root = os.open(root, os.O_RDONLY)
            weakref.finalize(self, os.close, self._root)
        if self._root is None:  # The first write creates the folder.
            return
        if not (root.exists() and os.path.samestat(root.stat(), os.fstat(self._root))):
            raise OSError(errno.ESTALE, "the data folder was moved or deleted; restart the server")

    def _reload_unloads(self) -> None:
        """Reread the list of unloaded files if it has changed, and clear the duplicate cache."""
        path = self._folder.saved_unloads
        changed_at = path.stat().st_ctime_ns if path.exists() else None
        if changed_at != self._unloads_changed_at:
            self._unloads_changed_at = changed_at
            self._stored.clear()
            with suppress(CloseoutError):  # The next refresh rewrites a damaged file.
                unloaded = (entry.file for entry in read_unloads(self._folder) if entry.unloaded_at)
                self._unloaded = {self._folder.root / name for name in unloaded}

    def _segments(self, directory: Path) -> list[Path]:
        return sorted(set(directory.glob(f"????-??/????-??-??-{_NUMBER}.jsonl")) - self._unloaded)

    def _current_segment(self, month: Path, day: str) -> Path:
        """Return the file to append to, never one that is full, unloaded or deleted."""
        pattern = f"{day}-{_NUMBER}.jsonl"
        known = {*month.glob(pattern), *self._unloaded, self._last_segments.get(month.parent)}
        today = (path for path in known if path and path.parent == month and path.match(pattern))
        if (last := max(today, key=lambda path: path.name, default=None)) is None:
            return month / f"{day}-00000.jsonl"
        if last in self._unloaded or not last.exists() or last.stat().st_size >= SEGMENT_BYTES:
            return month / f"{day}-{int(last.stem[-5:]) + 1:05}.jsonl"
        return last

    def _write(self, directory: Path, lines: bytes, now: datetime) -> _Write:
        """Append and sync the lines, without forgotten people. A failed write is rolled back."""
        month = directory / f"{now:%Y-%m}"
        month.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder.received / ".lock"):
            # Under the lock, a `forget` either sees these lines or has already listed the person.
            lines = lines_without_people(lines, read_forgotten(self._folder))
            segment = self._current_segment(month, f"{now:%Y-%m-%d}")
            with FileIO(segment, "a+") as file:
                size = _drop_partial_line(file)
                try:
                    rest = memoryview(lines)
                    while rest:
                        rest = rest[file.write(rest) :]
                    os.fsync(file.fileno())
                except OSError:
                    file.truncate(size)
                    raise
            if not size:
                for parent in segment.relative_to(self._folder.root).parents:
                    sync_folder(self._folder.root / parent)
        self._last_segments[directory] = segment
        return _Write(segment, size + len(lines), lines[-64:])


def _drop_partial_line(file: FileIO) -> int:
    """Remove an incomplete last line, which was never acknowledged, and return the file size."""
    size = file.seek(0, os.SEEK_END)
    if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
        file.seek(0)
        size = file.truncate(file.readall().rfind(b"\n") + 1)
    return size
