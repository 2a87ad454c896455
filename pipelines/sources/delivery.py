"""One pull's files in the inbox."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from pipelines.core.folder import DataFolder
from pipelines.warehouse.drafts import drafted


def fingerprint(value: object) -> str:
    """Equal for equal JSON, whatever the order of its keys."""
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=12).hexdigest()


class Delivery:
    def __init__(self, folder: DataFolder, name: str, at: datetime) -> None:
        self.folder, self.name, self.at = folder, name, at
        self.events = 0
        self._files = 0
        self._home = folder.inbox / name

    def clear_drafts(self) -> None:
        """Those of a pull that was killed. Call it only with the source's lock held."""
        for draft in self._home.glob("*/.*.jsonl.draft"):
            draft.unlink()

    def write(self, events: Sequence[object]) -> None:
        if not events:
            return
        # Names sort by time. The fingerprint keeps a clock that was set back from replacing a file.
        stem = f"{self.at:%Y%m%dT%H%M%S.%f}"[:-3] + f"Z-{self._files:03}-{fingerprint(events)[:8]}"
        month = self._home / f"{self.at:%Y-%m}"
        month.mkdir(parents=True, exist_ok=True)
        with drafted(month / f"{stem}.jsonl") as draft:
            draft.write_bytes(msgspec.json.Encoder().encode_lines(events))
        _sync(month)
        self._files += 1
        self.events += len(events)


def _sync(directory: Path) -> None:
    """The file's name must be on the disk before the progress that says it was written."""
    with suppress(OSError):  # Not every file system can sync a folder.
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
