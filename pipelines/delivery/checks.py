"""The calls that a CI runner makes. Each stores the change first, and then sends it to GitHub."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Literal

from filelock import FileLock, Timeout

from pipelines.core.errors import CloseoutError, NotFoundError
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.core.text import encodable
from pipelines.delivery.budget import Budget
from pipelines.delivery.check_runs import CheckRuns, Result, result_of, timestamp
from pipelines.delivery.clock import MINUTE, Clock
from pipelines.delivery.github import TIMEOUT_SECONDS, GitHub
from pipelines.delivery.last_sweep import record_sweep
from pipelines.delivery.store import FINISHED, Execution, open_delivery_store
from pipelines.delivery.sweep import MAX_THREADS, Tick, sweep

LEASE_WAIT_SECONDS = 120
REPOSITORY = re.compile(r"[A-Za-z0-9_-]+/(?!\.\.?$)[A-Za-z0-9_.-]+")
_SHA = re.compile(r"[0-9a-fA-F]{4,64}")
_BUCKETS = ((1, "1"), (5, "2-5"), (20, "6-20"))


def bucket(position: int) -> str:
    """Return the range that a check shows for a queue position, such as `2-5`."""
    return next((name for upper, name in _BUCKETS if position <= upper), "over 20")


class Checks:
    """A runner's API. An invalid call raises CloseoutError; GitHub's failures become a Result."""

    def __init__(self, runs: CheckRuns, folder: DataFolder) -> None:
        self._runs, self._store, self._clock, self._folder = runs, runs.store, runs.clock, folder

    def open(
        self, execution_id: str, *, name: str, repo: str, sha: str, installation: int
    ) -> Result:
        """Record a queued execution and create its check. Opening it again is harmless."""
        _require(
            0 < len(execution_id) <= 255 and execution_id.isprintable(),
            "The id must be 1 to 255 printable characters.",
        )
        _require(bool(name.strip()) and name.isprintable(), "The name must be printable text.")
        _require(REPOSITORY.fullmatch(repo), f"The repo must be owner/name, not {repo!r}.")
        _require(_SHA.fullmatch(sha), f"The sha must be hexadecimal, not {sha!r}.")
        _require(0 < installation < 2**63, "The installation must be a positive number.")
        new = Execution(execution_id, name, repo, sha, "queued", installation_id=installation)
        self._store.add(replace(new, opened_at=self._clock.now_ms()))
        row = self._require_execution(execution_id)
        stored = (row.run, row.repo, row.sha, row.installation_id)
        is_same = stored == (name, repo, sha, installation)
        _require(is_same, f"{execution_id!r} was already opened with other values.")
        with self._store.lease(execution_id, LEASE_WAIT_SECONDS) as current:
            if current is None:
                return Result.UNDELIVERED
            if current.check_run_id is not None or current.status != "queued":
                return Result.SKIPPED
            return result_of(self._runs.write(current, {"status": "queued"}))

    def position(self, execution_id: str, position: int) -> Result:
        """Show the queue position on the check, if worth a request. Never waits or retries."""
        _require(0 < position < 2**63, "The position must be 1 or more.")
        self._store.update(self._require_execution(execution_id).id, position=position)
        now, shown, budget = self._clock.now_ms(), bucket(position), self._runs.budget
        with self._store.lease(execution_id, wait_seconds=0) as row:
            if (
                row is None
                or row.status != "queued"
                or row.check_run_id is None
                or row.installation_id is None
                or row.bucket_shown == shown
                or now - (row.bucket_written_at or 0) < MINUTE
                or budget.is_in_reserve(row.installation_id)
                or budget.wait_ms(row.installation_id)
            ):
                return Result.SKIPPED
            output = {
                "title": f"Queued: position {shown}",
                "summary": f"Position in the queue: {shown}.",
            }
            error = self._runs.write(row, {"output": output}, attempts=1, lock_wait_seconds=0)
            self._store.update(
                execution_id,
                bucket_written_at=self._clock.now_ms(),
                bucket_shown=row.bucket_shown if error else shown,
            )
            return result_of(error)

    def start(self, execution_id: str) -> Result:
        """Mark the execution running, and its check in progress if it has one."""
        with self._store.transaction():
            if self._require_execution(execution_id).status == "queued":
                self._store.update(execution_id, status="running", started_at=self._clock.now_ms())
        with self._store.lease(execution_id, LEASE_WAIT_SECONDS) as row:
            if row is None:
                return Result.UNDELIVERED
            if row.status != "running" or row.check_run_id is None:
                return Result.SKIPPED
            fields = {
                "status": "in_progress",
                "started_at": timestamp(row.started_at or self._clock.now_ms()),
                "output": {"title": "Running", "summary": "The execution has started."},
            }
            return result_of(self._runs.write(row, fields))

    def conclude(
        self,
        execution_id: str,
        status: Literal["success", "failure", "skipped", "cancelled"],
        summary: str | None = None,
    ) -> Result:
        """Record the verdict and deliver it. The delivery sweep retries an undelivered verdict."""
        _require(status in FINISHED, f"The status must be one of {', '.join(FINISHED)}.")
        with self._store.transaction():
            before = self._require_execution(execution_id).status
            if before not in FINISHED:
                text, now = summary and encodable(summary), self._clock.now_ms()
                self._store.update(execution_id, status=status, summary=text, completed_at=now)
            else:
                _require(before == status, f"{execution_id!r} has already concluded as {before}.")
        with self._store.lease(execution_id, LEASE_WAIT_SECONDS) as row:
            if row is None:
                return Result.UNDELIVERED
            if row.is_settled:
                return Result.DELIVERED if row.delivered_at else Result.REFUSED
            return result_of(self._runs.conclude(row, row.summary))

    def sweep(self, *, max_threads: int = MAX_THREADS) -> Tick:
        """Run one tick of the delivery sweep, unless another tick is already running."""
        try:
            with FileLock(self._folder.root / "sweep.lock", blocking=False):
                tick = sweep(self._runs, max_threads)
                record_sweep(self._folder, self._clock.now_ms())
                return tick
        except Timeout:
            return Tick(was_already_running=True)

    def last_error(self, execution_id: str) -> str | None:
        return self._require_execution(execution_id).last_error

    def _require_execution(self, execution_id: str) -> Execution:
        if (row := self._store.find(encodable(execution_id))) is None:
            raise NotFoundError(f"No execution has the id {execution_id!r}. Open it first.")
        return row


@contextmanager
def open_checks(
    settings: Settings, clock: Clock | None = None, *, timeout: float = TIMEOUT_SECONDS
) -> Iterator[Checks]:
    folder, clock = settings.folder, clock or Clock()
    if settings.delivery is None:
        raise CloseoutError(f"Delivery is off. Add [delivery] to {folder.settings_file}.")
    if folder.is_demo:
        raise CloseoutError("This folder holds the demo's synthetic rows, which are never sent.")
    with open_delivery_store(folder) as store:
        budget = Budget(store, clock)
        with closing(GitHub(settings.delivery, budget, clock, timeout)) as github:
            yield Checks(CheckRuns(store, budget, github, clock), folder)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise CloseoutError(problem)
