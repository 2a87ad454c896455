"""The process in which `closeout up` refreshes. It keeps its libraries and models loaded."""

import signal
import sys
import threading
import time

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.process import collect_garbage_rarely
from pipelines.core.settings import load_settings
from pipelines.core.text import printable
from pipelines.engine.plan import Plan
from pipelines.engine.refreshing import refresh_folder
from pipelines.engine.run import error_line
from pipelines.engine.watching import RESIDENT, Watcher
from pipelines.warehouse.lock import is_being_written
from pipelines.warehouse.process_locks import process_lock
from pipelines.warehouse.snapshots import REVIEWS_PART

POLL_SECONDS = 0.5


def keep_refreshing(folder: DataFolder, stopping: threading.Event) -> None:
    """Refresh whenever the watcher says that one is due, until ``stopping`` is set."""
    watcher, printed = Watcher(), list[str]()
    Plan(load_settings(folder.root)).steps(REVIEWS_PART)  # The first run need not wait for this.
    while not stopping.is_set():
        began, problems = time.monotonic(), printed
        try:
            settings = load_settings(folder.root)
            if not is_being_written(folder) and not watcher.reason_to_wait(settings, time.time()):
                problems = refresh_folder(settings).failures
        except (CloseoutError, OSError) as error:
            problems = [error_line(error)]
        for problem in (problem for problem in problems if problem not in printed):
            print(f"error: {printable(problem)}", file=sys.stderr, flush=True)
        printed = problems
        # Resting for a while after long work leaves the machine to the dashboard.
        stopping.wait(max(POLL_SECONDS, (time.monotonic() - began) / 2))


if __name__ == "__main__":
    collect_garbage_rarely()
    folder, stopping = DataFolder.locate(), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())  # A refresh under way is finished.
    (folder.claims / RESIDENT).unlink(missing_ok=True)  # Left by one that was killed.
    with process_lock(folder, RESIDENT):
        keep_refreshing(folder, stopping)
