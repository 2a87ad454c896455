"""What each source remembers between pulls, in files that anyone can read at any time."""

from datetime import datetime
from pathlib import Path
from typing import TypeVar

import msgspec

from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.warehouse.drafts import drafted

S = TypeVar("S", bound=msgspec.Struct)


class LastPull(msgspec.Struct, frozen=True):
    at: datetime
    error: str | None = None
    events: int = 0  # Written to the inbox. A pull that failed half-way can have some.
    succeeded_at: datetime | None = None


def configured_sources(settings: Settings) -> list[str]:
    return [name for name, table in msgspec.structs.asdict(settings.sources).items() if table]


def last_pull(folder: DataFolder, name: str) -> LastPull | None:
    return _read(folder.source_state / f"{name}.last_pull.json", LastPull)


def save_last_pull(folder: DataFolder, name: str, record: LastPull) -> None:
    _write(folder.source_state / f"{name}.last_pull.json", record)


def progress(folder: DataFolder, name: str, shape: type[S]) -> S | None:
    """None also when the file is damaged: starting over repeats events, and loses none."""
    return _read(folder.source_state / f"{name}.progress.json", shape)


def save_progress(folder: DataFolder, name: str, record: msgspec.Struct) -> None:
    _write(folder.source_state / f"{name}.progress.json", record)


def _read(path: Path, shape: type[S]) -> S | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except (FileNotFoundError, UnicodeDecodeError, msgspec.DecodeError):
        return None


def _write(path: Path, record: msgspec.Struct) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with drafted(path) as draft:
        draft.write_bytes(msgspec.json.encode(record))
