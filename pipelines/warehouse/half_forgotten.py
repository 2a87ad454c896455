"""The note that a `forget` has begun. It stays until a run has published without the person."""

import msgspec

from pipelines.core.folder import DataFolder
from pipelines.warehouse.drafts import drafted, sync_folder

HALF_FORGOTTEN = "A `forget` has not finished. `closeout refresh` finishes it."


class Unfinished(msgspec.Struct, frozen=True):
    ids: list[str] = []  # In the clear, like the data that still holds them.
    since_ms: int | None = None  # For retention: where its last finished pass ended.


def unfinished(folder: DataFolder) -> Unfinished | None:
    try:
        return msgspec.json.decode(folder.being_forgotten.read_bytes(), type=Unfinished)
    except FileNotFoundError:
        return None


def note_unfinished(folder: DataFolder, work: Unfinished) -> None:
    """The caller holds the writer's lock."""
    with drafted(folder.being_forgotten) as draft:
        draft.write_bytes(msgspec.json.encode(work))
    sync_folder(folder.root)


def is_someone_half_forgotten(folder: DataFolder) -> bool:
    return bool((unfinished(folder) or Unfinished()).ids)
