"""Child processes that are restarted when they die, and that end with their parent."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pipelines.cli.output import warn

SECONDS_TO_FINISH = 45  # Enough for a refresh that is under way.
SECONDS_TO_STOP = 10
FIRST_RESTART_SECONDS = 1
MAX_RESTART_SECONDS = 60
# Stops a child when its standard input closes, which happens even if this process is killed.
_STOP_AT_END_OF_INPUT = 'exec 3<&0; (read _ <&3; kill $$) 2>/dev/null & exec "$@" </dev/null 3<&-'


@contextmanager
def supervised(
    services: Mapping[str, Sequence[str]], environment: Mapping[str, str], home: Path
) -> Iterator[None]:
    """Keep each service's command running until the block ends."""
    stopping = threading.Event()
    keepers = [
        threading.Thread(target=_keep_running, args=(name, command, environment, home, stopping))
        for name, command in services.items()
    ]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep_running(
    name: str,
    command: Sequence[str],
    environment: Mapping[str, str],
    home: Path,
    stopping: threading.Event,
) -> None:
    pause = FIRST_RESTART_SECONDS
    while not stopping.is_set():
        began = time.monotonic()
        try:
            with _child_process(command, environment, home) as child:
                while child.poll() is None and not stopping.wait(0.2):
                    pass
            ending = f"ended with status {child.returncode}"
        except OSError as error:
            ending = f"could not start: {error.strerror}"
        if time.monotonic() - began > MAX_RESTART_SECONDS:
            pause = FIRST_RESTART_SECONDS
        if not stopping.is_set():
            warn(f"{name} {ending}. It starts again in {pause} s.")
        stopping.wait(pause)
        pause = min(2 * pause, MAX_RESTART_SECONDS)


@contextmanager
def _child_process(
    command: Sequence[str], environment: Mapping[str, str], home: Path
) -> Iterator[subprocess.Popen[bytes]]:
    # A process group of its own lets us stop the child's descendants too.
    child = subprocess.Popen(
        ["/bin/sh", "-c", _STOP_AT_END_OF_INPUT, "sh", *command],
        env=environment,
        cwd=home,
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        yield child
    finally:
        has_died = child.poll() is not None
        if child.stdin:
            child.stdin.close()
        if not _wait_for_group(child, 0 if has_died else SECONDS_TO_FINISH):
            _signal_group(child.pid, signal.SIGTERM)
            if not _wait_for_group(child, SECONDS_TO_STOP):
                _signal_group(child.pid, signal.SIGKILL)
        child.wait()


def _wait_for_group(leader: subprocess.Popen[bytes], seconds: float) -> bool:
    """Wait up to ``seconds`` for the process group to end, and return whether it did."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        leader.poll()  # Until it is reaped, it still counts as a member.
        try:
            os.killpg(leader.pid, 0)
        except ProcessLookupError:
            return True
        time.sleep(0.1)
    return False


def _signal_group(group: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, number)
