"""Stores each source's state between pulls, in files that can be read without a lock."""

from datetime import datetime
from typing import TypeVar

import msgspec

from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.warehouse.atomic_files import atomic_write

S = TypeVar("S", bound=msgspec.Struct)


class LastPull(msgspec.Struct, frozen=True):
    at: datetime
    error: str | None = None
    events: int = 0  # Written to the inbox. A pull that failed half-way can have some.
    succeeded_at: datetime | None = None


def configured_sources(settings: Settings) -> list[str]:
    return [name for name, table in msgspec.structs.asdict(settings.sources).items() if table]


def last_pull(folder: DataFolder, name: str) -> LastPull | None:
    return read_state(folder, f"{name}.last_pull", LastPull)


def read_state(folder: DataFolder, stem: str, shape: type[S]) -> S | None:
    """Return saved state, or None if it is missing or damaged. Starting over loses no events."""
    try:
        return msgspec.json.decode((folder.source_state / f"{stem}.json").read_bytes(), type=shape)
    except (FileNotFoundError, UnicodeDecodeError, msgspec.DecodeError):
        return None


def write_state(folder: DataFolder, stem: str, record: msgspec.Struct) -> None:
    with atomic_write(folder.source_state / f"{stem}.json") as draft:
        draft.write_bytes(msgspec.json.encode(record))
