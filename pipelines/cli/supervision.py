"""A child process that lives exactly as long as its parent needs it."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pipelines.core.errors import CloseoutError

SECONDS_TO_FINISH = 45  # Enough for a refresh that is under way.
SECONDS_TO_STOP = 10


@contextmanager
def supervised(
    name: str,
    command: Sequence[str],
    environment: Mapping[str, str],
    home: Path,
    on_end: Callable[[], None],
) -> Iterator[None]:
    """``on_end`` is called if it ends by itself, and the block then ends in an error."""
    # In a group of its own, so that all it has started can be found and stopped.
    child = subprocess.Popen(
        command, env=environment, cwd=home, stdin=subprocess.DEVNULL, start_new_session=True
    )

    # Its input ends only if this process is killed outright, and so cannot stop the child itself.
    sentry = subprocess.Popen(
        ["/bin/sh", "-c", 'read _; kill "$0"', str(child.pid)],
        stdin=subprocess.PIPE,
        start_new_session=True,
    )

    def watch() -> None:
        child.wait()
        on_end()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
        if child.returncode is not None:
            raise CloseoutError(f"{name} ended by itself, with status {child.returncode}.")
    finally:
        child.terminate()
        if not _has_ended(child.pid, SECONDS_TO_FINISH):
            _signal_group(child.pid, signal.SIGTERM)
            if not _has_ended(child.pid, SECONDS_TO_STOP):
                _signal_group(child.pid, signal.SIGKILL)
        sentry.kill()
        sentry.communicate()


def _has_ended(group: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            os.killpg(group, 0)
        except ProcessLookupError:
            return True
        time.sleep(0.1)
    return False


def _signal_group(group: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, number)
