"""The lock that allows one writer at a time, however the writer was started."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from pipelines.core.folder import DataFolder


@contextmanager
def writer_lock(folder: DataFolder, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold the writer's lock, waiting if needed. It is an OS lock, so a killed process frees it."""
    folder.inbox.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.lock_file, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_being_written(folder: DataFolder) -> bool:
    if not folder.root.exists():
        return False
    try:
        with FileLock(folder.lock_file, blocking=False):
            return False
    except Timeout:
        return True
