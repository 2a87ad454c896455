"""Locks that show whether the process that began some work is still alive.

Each is an OS lock on a file of its own, so it is released however its process ends.
"""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum, auto

from pipelines.core.folder import DataFolder


class ProcessLockState(Enum):
    HELD = auto()
    ABANDONED = auto()
    ABSENT = auto()  # Released normally, or never taken.


@contextmanager
def process_lock(folder: DataFolder, name: str) -> Iterator[None]:
    """Hold a named lock. If its file cannot be made, go on: the work will report that error."""
    path, draft = folder.claims / name, folder.claims / f".{name}"
    with ExitStack() as held:
        with suppress(OSError):
            if not path.exists():  # Else a caller further out holds it.
                folder.claims.mkdir(parents=True, exist_ok=True)
                fcntl.flock(held.enter_context(draft.open("wb")), fcntl.LOCK_EX)
                draft.rename(path)  # So that nobody finds it before it is locked.
                held.callback(path.unlink, missing_ok=True)
        yield


def process_lock_state(folder: DataFolder, name: str) -> ProcessLockState:
    try:
        with (folder.claims / name).open("rb") as file:
            # Shared, so that two callers do not mistake each other for the holder.
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return ProcessLockState.HELD
    except OSError:
        return ProcessLockState.ABSENT
    return ProcessLockState.ABANDONED


def abandoned_process_locks(folder: DataFolder) -> list[str]:
    names = (path.name for path in folder.claims.glob("[!.]*"))
    return [
        name for name in names if process_lock_state(folder, name) is ProcessLockState.ABANDONED
    ]
