"""How the last refresh went, in a file that anyone can read at any time."""

from datetime import datetime
from typing import Literal

import msgspec

from pipelines.core.folder import DataFolder
from pipelines.warehouse.drafts import drafted


class LastRefresh(msgspec.Struct, frozen=True):
    result: Literal["running", "succeeded", "failed"]
    started_at: datetime
    inputs: str  # The fingerprint of the files as it found them.
    failures: list[str] = []


def read_last_refresh(folder: DataFolder) -> LastRefresh | None:
    try:
        return msgspec.json.decode(folder.last_refresh.read_bytes(), type=LastRefresh)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def write_last_refresh(folder: DataFolder, record: LastRefresh) -> None:
    with drafted(folder.last_refresh) as draft:
        draft.write_bytes(msgspec.json.encode(record))
