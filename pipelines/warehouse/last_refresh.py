"""How the last attempt to refresh went, in a file that anyone can read at any time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Literal
from uuid import uuid4

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from pipelines.core.folder import DataFolder
from pipelines.core.times import from_ms, utc_now
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.process_locks import ProcessLockState, process_lock, process_lock_state

INTERRUPTED = "The refresh was interrupted."
_KILLED = "The refresh was killed before it ended."
_UNRECORDED = (
    "The refresh could not record how it ended. This usually means that the disk was full."
)


class LastRefresh(msgspec.Struct, frozen=True):
    result: Literal["running", "succeeded", "failed"]
    started_at: datetime
    # While a refresh is running, these are the previous attempt's: nothing has fixed them yet.
    failures: list[str] = []
    failed_at: datetime | None = None
    claim: str | None = None  # The name of its process lock.
    # One sentence for each of the user's models that was not published. They fail no refresh.
    model_errors: list[str] = []


def read_last_refresh(folder: DataFolder) -> LastRefresh | None:
    """Read the last refresh's status. A running one whose process is gone is reported as failed."""
    last = _stored(folder)
    if last is None or last.result != "running":
        return last
    if last.claim and process_lock_state(folder, last.claim) is ProcessLockState.HELD:
        return last
    if _stored(folder) != last:  # It ended between the two looks.
        return read_last_refresh(folder)
    return replace(last, result="failed", failures=[_KILLED], failed_at=last.started_at)


def write_last_refresh(folder: DataFolder, record: LastRefresh) -> None:
    """Write the status, and never raise. On a full disk, empty the file, which means failure."""
    try:
        folder.root.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.last_refresh_lock), atomic_write(folder.last_refresh) as draft:
            draft.write_bytes(msgspec.json.encode(record))
    except OSError:
        with suppress(OSError):
            folder.last_refresh.write_bytes(b"")


class Attempt:
    """Records the start and the end of one refresh."""

    def __init__(self, folder: DataFolder, claim: str) -> None:
        self._folder, self._record = folder, LastRefresh("running", utc_now(), claim=claim)

    def begin(self) -> None:
        """Record that the refresh is running, and keep the previous failures until it ends."""
        before = read_last_refresh(self._folder) or self._record
        failed_at = (before.failed_at or before.started_at) if before.failures else None
        self._write(failures=before.failures, failed_at=failed_at, model_errors=before.model_errors)

    def end(self, failures: Sequence[str], model_errors: Sequence[str] = ()) -> None:
        """Record that the refresh succeeded, or why it failed."""
        if failures:
            self._write(result="failed", failures=list(failures), failed_at=self._record.started_at)
        else:
            self._write(result="succeeded", model_errors=list(model_errors))

    @property
    def is_unended(self) -> bool:
        """Whether the file still shows this attempt as running."""
        last = _stored(self._folder)
        return last is not None and (last.result, last.claim) == ("running", self._record.claim)

    def _write(self, **values: object) -> None:
        write_last_refresh(self._folder, replace(self._record, **values))


@contextmanager
def recorded_attempt(folder: DataFolder) -> Iterator[Attempt]:
    """Record the block as a refresh attempt, which fails unless the block records its success."""
    claim = f"attempt-{uuid4().hex}"
    attempt, failure = Attempt(folder, claim), "The refresh ended before it began to load."
    with process_lock(folder, claim):
        attempt.begin()
        try:
            yield attempt
        except BaseException as error:
            line = str(error).partition("\n")[0] or type(error).__name__
            failure = line if isinstance(error, Exception) else INTERRUPTED
            raise
        finally:
            if attempt.is_unended:
                attempt.end([failure])


def _stored(folder: DataFolder) -> LastRefresh | None:
    """Read the status file as it is. An unreadable file means a failed refresh."""
    try:
        return msgspec.json.decode(folder.last_refresh.read_bytes(), type=LastRefresh)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:
        at = from_ms(folder.last_refresh.stat().st_mtime_ns // 10**6)
        return LastRefresh("failed", at, failures=[_UNRECORDED], failed_at=at)
