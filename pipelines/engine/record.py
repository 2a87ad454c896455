"""What each stage of the last refresh read and reported.

It lets a refresh skip a stage whose inputs have not changed, and lets Dagster show refreshes that
ran outside it. It is only a cache: without it, every stage runs.
"""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from pipelines.core.fingerprints import signatures
from pipelines.core.folder import DataFolder
from pipelines.engine.outcomes import LoadSummary, Outcome
from pipelines.warehouse.drafts import drafted


class Fingerprint(msgspec.Struct, frozen=True):
    """Digests of all that a stage's result depends on, other than the clock."""

    inputs: str  # The files whose change calls for a refresh.
    context: str | None  # Code, settings and stores. None when only a run can tell.
    request: str | None = None  # The paths and values that were given on the command line.


class StageRecord(msgspec.Struct):
    fingerprint: Fingerprint | None  # None unless the whole stage succeeded.
    clock: datetime
    expires_at: datetime  # From then on, the clock alone can change the result.
    deadline: datetime | None = None  # When the clock will next give a run its row.
    watched: dict[str, str | None] = {}  # Further files that it read or wrote, with signatures.
    outcomes: dict[str, list[Outcome]] = {}  # By step.
    load: LoadSummary = msgspec.field(default_factory=LoadSummary)
    # In epoch seconds. None when Dagster ran the stage, and so already shows it.
    finished_at: float | None = None

    def matches(self, now: Fingerprint) -> bool:
        before = self.fingerprint
        return (
            before is not None
            and now.context is not None
            and (now.inputs, now.context) == (before.inputs, before.context)
            and now.request in (None, before.request)
            and not self.has_changed_files()
        )

    def has_changed_files(self) -> bool:
        return signatures(map(Path, self.watched)) != self.watched


class Record(msgspec.Struct):
    storage: dict[str, str | None] = {}  # The signatures of the files that the refresh left.
    stages: dict[str, StageRecord] = {}


def read_record(folder: DataFolder) -> Record:
    """Empty when anything else has touched the warehouse since, such as an unload or a kill."""
    with suppress(OSError, msgspec.DecodeError):
        record = msgspec.json.decode(folder.refresh_record.read_bytes(), type=Record)
        if record.storage == _storage(folder):
            return record
    return Record()


def write_record(folder: DataFolder, record: Record) -> None:
    """Call it after the warehouse is closed. Going without a record costs one full refresh."""
    record.storage = _storage(folder)
    with suppress(OSError):
        folder.builds.mkdir(exist_ok=True)
        folder.refresh_record.unlink(missing_ok=True)
        if not folder.being_forgotten.exists():
            with drafted(folder.refresh_record) as draft:
                draft.write_bytes(msgspec.json.encode(record))


def _storage(folder: DataFolder) -> dict[str, str | None]:
    stores = (folder.warehouse, Path(f"{folder.warehouse}.wal"), folder.seal)
    return signatures((*stores, folder.forgotten, folder.being_forgotten, folder.saved_unloads))
