"""Real processes that a test can follow, hold up, limit and kill."""

import os
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.command import COMMAND, Result
from tests.support.folder import AS_OF

GIVE_UP_AFTER_SECONDS = 300


def refresh_command(folder, *options):
    return [*COMMAND, "refresh", "--dir", str(folder.root), "--as-of", AS_OF, *options]


class Running:
    def __init__(self, process):
        self.process, self.output = process, ""

    def read_until(self, text):
        for line in self.process.stdout:
            self.output += line
            if text in line:
                return
        pytest.fail(f"The process ended without saying {text!r}:\n{self.output}")

    def assert_succeeds(self):
        self.output += self.process.stdout.read()
        assert self.process.wait() == 0, self.output


@contextmanager
def started(command, **options):
    """Its pipe is small, so a talkative process stands still until the test reads on."""
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        pipesize=4096,
        start_new_session=True,
        **options,
    ) as process:

        def end_with_its_children():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        watchdog = threading.Timer(GIVE_UP_AFTER_SECONDS, end_with_its_children)
        watchdog.start()
        try:
            yield Running(process)
        finally:
            watchdog.cancel()
            end_with_its_children()


def kill_with_descendants(pid):
    """As a power cut would: the children too, although they are in groups of their own."""
    family = [pid]
    for member in family:
        with suppress(OSError):
            os.kill(member, signal.SIGSTOP)
            for thread in Path(f"/proc/{member}/task").iterdir():
                family += map(int, (thread / "children").read_text().split())
    for member in family:
        with suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def limited_refresh(folder, limit):
    """A refresh under one of `prlimit`'s limits, and bound by file modes even as root."""
    if not all(map(shutil.which, ("prlimit", "setpriv", "taskset"))):
        pytest.skip("needs util-linux")
    # Each thread's stack counts as memory, so the number of cores must not vary.
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    wrappers = ["prlimit", limit, "taskset", "--cpu-list", cores]
    if os.geteuid() == 0:
        powers = "-dac_override,-dac_read_search"
        wrappers += ["setpriv", f"--bounding-set={powers}", f"--inh-caps={powers}"]
    done = subprocess.run(
        [*wrappers, *refresh_command(folder)],
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},  # A size limit would cut a .pyc short.
        capture_output=True,
        text=True,
        timeout=GIVE_UP_AFTER_SECONDS,
    )
    return Result(done.returncode, done.stdout, done.stderr)
