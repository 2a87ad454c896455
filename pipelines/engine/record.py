"""The refresh record: the inputs that each stage and each table was last built from.

It lets a refresh skip an unchanged stage and build incrementally, and lets Dagster show refreshes
that ran outside it. It is only a cache. A run deletes it before it writes to the warehouse, so
after a kill everything is built from the raw tables again.
"""

import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from pipelines.core.fingerprints import code_fingerprint, digest_of, signatures
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.engine.outcomes import LoadSummary, Outcome
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.building import Builds

_CHUNK_BYTES = 8 * 1024 * 1024  # Large, because a thread waits for the GIL after each one.


class Fingerprint(msgspec.Struct, frozen=True):
    """Digests of all that a stage's result depends on, other than the clock."""

    inputs: str  # The files whose change calls for a refresh.
    context: str | None  # Code, settings and stores. None when only a run can tell.
    request: str | None = None  # The paths and values that were given on the command line.


class StageRecord(msgspec.Struct):
    """What a stage read and reported when it last ran, and how long that result is valid."""

    clock: datetime
    expires_at: datetime  # From then on, the clock alone can change the result.
    steps_left: set[str]  # Those that have not wholly succeeded.
    fingerprint: Fingerprint | None = None  # From before it read anything.
    is_reusable: bool = True
    deadline: datetime | None = None  # When the clock will next give a run its row.
    watched: dict[str, str | None] = {}  # Further files that it read or wrote, with signatures.
    outcomes: dict[str, list[Outcome]] = {}  # By step.
    load: LoadSummary = msgspec.field(default_factory=LoadSummary)
    # In epoch seconds. None when Dagster ran the stage, and so already shows it.
    finished_at: float | None = None

    def watch(self, *paths: Path) -> None:
        """Remember these files' signatures, so that a change to one reruns the stage."""
        self.watched |= signatures(paths)

    def is_valid_at(self, clock: datetime) -> bool:
        """Whether the result is still valid at this time."""
        return self.clock <= clock < self.expires_at

    def has_succeeded_on(self, inputs: str) -> bool:
        """Whether every step succeeded on the input files with this digest."""
        return not self.steps_left and bool(self.fingerprint and self.fingerprint.inputs == inputs)

    def matches(self, now: Fingerprint) -> bool:
        """Whether nothing but the clock has changed since the stage succeeded."""
        return (
            self.fingerprint is not None
            and self.is_reusable
            and self.has_succeeded_on(now.inputs)
            and now.context is not None
            and now.context == self.fingerprint.context
            and now.request in (None, self.fingerprint.request)
            and signatures(map(Path, self.watched)) == self.watched
        )


class Record(msgspec.Struct):
    stages: dict[str, StageRecord] = {}
    storage: dict[str, str | None] = {}  # `stages` is valid while these signatures match.
    builds: Builds = {}
    contents: str | None = None  # `builds` is valid while `digest_of_contents` returns this.


def read_record(folder: DataFolder) -> Record:
    """Read the record. Its stages are dropped if something else, such as an unload, has written."""
    with suppress(OSError, msgspec.DecodeError):
        record = msgspec.json.decode(folder.refresh_record.read_bytes(), type=Record)
        if record.storage != _storage(folder):
            record.stages = {}
        return record
    return Record()


def write_record(folder: DataFolder, record: Record) -> None:
    """Write the record, once the warehouse is closed. If that fails, the next refresh is a full
    one.
    """
    record.storage = _storage(folder)
    with suppress(OSError):
        folder.builds.mkdir(exist_ok=True)
        folder.refresh_record.unlink(missing_ok=True)
        if not folder.forget_marker.exists():
            with atomic_write(folder.refresh_record) as draft:
                draft.write_bytes(msgspec.json.encode(record))


def warehouse_files(folder: DataFolder) -> list[Path]:
    return [folder.warehouse, Path(f"{folder.warehouse}.wal")]


def build_files(folder: DataFolder) -> list[Path]:
    return sorted(path for path in folder.builds.glob("*.duckdb*") if path.is_file())


def digest_of_people(settings: Settings) -> str | None:
    """Hash ``people.csv`` and the settings by which it is read. None if there is no such file."""
    if not (path := settings.folder.people).is_file():
        return None
    return digest_of(_checksum(path), settings.people.labels, settings.report.time_zone)


def stored_checksums(folder: DataFolder) -> list[int]:
    """Checksum the stored files. Every byte is read, so that silent damage is noticed too."""
    stored = [*warehouse_files(folder), folder.forgotten, *build_files(folder)]
    with ThreadPoolExecutor() as threads:
        return list(threads.map(_checksum, filter(Path.exists, stored)))


def digest_of_contents(settings: Settings, people: str | None, checksums: list[int]) -> str:
    """Hash the code, the settings that affect rows, the digest ``people`` and the stored files."""
    affecting_rows = [
        settings.prices,
        settings.cost.price_list,
        settings.runs,
        settings.retention,
        settings.site,
        settings.labels,
        people,
    ]
    return digest_of(code_fingerprint(), affecting_rows, checksums)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _storage(folder: DataFolder) -> dict[str, str | None]:
    """The signatures of the warehouse and of the files that filter what it loads."""
    notes = (folder.forgotten, folder.forget_marker, folder.saved_unloads)
    return signatures((*warehouse_files(folder), *notes))
