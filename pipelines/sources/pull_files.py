"""Writes a pull's event files to the inbox, and saves its progress."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

import msgspec

from pipelines.core.folder import DataFolder
from pipelines.forgetting.lines import lines_without_people
from pipelines.forgetting.people import read_forgotten
from pipelines.sources.state import S, read_state, write_state
from pipelines.warehouse.atomic_files import atomic_write, sync_folder


def fingerprint(value: object) -> str:
    """Hash a JSON value, ignoring the order of its keys."""
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=12).hexdigest()


class PullFiles:
    def __init__(self, folder: DataFolder, name: str, at: datetime) -> None:
        self.folder, self.name, self.at = folder, name, at
        self.events = self._files = 0
        self._directory = folder.inbox / name

    def progress(self, shape: type[S]) -> S | None:
        return read_state(self.folder, f"{self.name}.progress", shape)

    def save_progress(self, record: msgspec.Struct) -> None:
        write_state(self.folder, f"{self.name}.progress", record)

    def clear_drafts(self) -> None:
        """Delete the drafts of a killed pull. Call it only with the source's lock held."""
        for draft in self._directory.glob("*/.*.jsonl.draft"):
            draft.unlink()

    def write(self, events: Sequence[object], count: int | None = None) -> None:
        """Write events to a new file. Pass ``count`` if a line holds more than one event."""
        if not events:
            return
        # Names sort by time. The fingerprint keeps a clock that was set back from replacing a file.
        stem = f"{self.at:%Y%m%dT%H%M%S.%f}"[:-3] + f"Z-{self._files:03}-{fingerprint(events)[:8]}"
        month = self._directory / f"{self.at:%Y-%m}"
        month.mkdir(parents=True, exist_ok=True)
        with atomic_write(month / f"{stem}.jsonl") as draft:
            lines = msgspec.json.Encoder().encode_lines(events)
            draft.write_bytes(lines_without_people(lines, read_forgotten(self.folder)))
        sync_folder(month)
        self._files += 1
        self.events += count or len(events)
