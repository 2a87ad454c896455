"""One run of steps on a data folder. The command, `up` and Dagster's jobs all go through it."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cached_property

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.core.times import utc_now
from pipelines.engine.outcomes import Built, Failed, Outcome, RefreshResult, is_failure
from pipelines.engine.record import (
    Fingerprint,
    Record,
    StageRecord,
    read_record,
    stored_checksums,
    write_record,
)
from pipelines.engine.stages import SOURCES, Request, fingerprint_of, next_midnight, stages_of
from pipelines.engine.steps import Step
from pipelines.engine.storage import open_storage
from pipelines.warehouse.access import DAMAGE_ADVICE
from pipelines.warehouse.build_files import BuildFiles
from pipelines.warehouse.building import Builds, Selected
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.last_refresh import INTERRUPTED, recorded_attempt
from pipelines.warehouse.lock import writer_lock
from pipelines.warehouse.snapshots import PARTS, REVIEWS_PART


class Observer:
    """Receives a run's progress. The command line overrides these; Dagster has its own log."""

    def waiting(self) -> None:
        """Called when another run holds the writer's lock."""

    def starting(self, step: str) -> None:
        """Called before each step."""

    def loading(self, files_done: int, files_to_read: int, events_read: int) -> None:
        """Called often during a load."""

    def building(self, table: str) -> None:
        """Called before each table is built."""

    def failed(self, error: Exception) -> None:
        """Called when a step raises an error."""


class Run:
    """The state that the steps of one refresh share: the lock, the clock and the open files."""

    def __init__(
        self, settings: Settings, observer: Observer | None = None, request: Request | None = None
    ) -> None:
        self.settings, self.observer = settings, observer or Observer()
        self.request, self.result = request or Request(), RefreshResult()
        self.clock, self._is_clock_given = utc_now(), False
        self.stages: dict[str, StageRecord] = {}  # Those that this run has begun.
        self._record, self._held, self._has_opened = Record(), ExitStack(), False
        self._fingerprints: dict[str, Fingerprint] = {}
        self._checksums: Future[list[int]] | None = None

    @contextmanager
    def locked(
        self, as_of: datetime | None, *, is_refresh: bool, is_in_dagster: bool = False
    ) -> Iterator["Run"]:
        """Hold the writer's lock. For a refresh, also record and announce how it ended."""
        folder = self.settings.folder
        with ExitStack() as outer:
            # It begins before any wait for the lock, and ends while the lock is held.
            attempt = outer.enter_context(recorded_attempt(folder)) if is_refresh else None
            outer.enter_context(writer_lock(folder, self.observer.waiting))
            self.clock, self._record = as_of or utc_now(), read_record(folder)
            self._is_clock_given = as_of is not None
            failures = [INTERRUPTED]
            try:
                if attempt:
                    attempt.begin()
                with self._held:
                    yield self
                failures = self._refresh_failures()
            except Exception as error:
                failures = [error_line(error)]
                raise
            finally:
                self._save_record(None if is_in_dagster else time.time())
                if attempt:
                    model_errors = list(self.result.model_errors.values())
                    attempt.end(failures, model_errors)
                    self._announce(failures, model_errors)

    def start_checksums(self) -> Future[list[int]]:
        """Begin to checksum the stored files, which the first use of the warehouse waits for."""
        if self._checksums is None:
            thread = self._held.enter_context(ThreadPoolExecutor(1))
            self._checksums = thread.submit(stored_checksums, self.settings.folder)
        return self._checksums

    @cached_property
    def _storage(self) -> tuple[Connection, BuildFiles]:
        """Open the warehouse and the build files, the first time that a step needs them."""
        may_forget = self.settings.retention.requester_days is not None
        # They must end first: closing a file drops this process's lock on it, even DuckDB's.
        wait([checksums := self.start_checksums()])
        with ExitStack() as opening:
            if may_forget or self.settings.folder.forget_marker.exists():
                from pipelines.forgetting.erasing.steps import forgetting

                opening.enter_context(forgetting(self.settings, self.clock))
            storage = opening.enter_context(open_storage(self.settings, self._record, checksums))
            self._held.push(opening.pop_all())
        self._has_opened = True
        return storage

    @property
    def connection(self) -> Connection:
        """The connection to the warehouse."""
        return self._storage[0]

    def building(self, part: str) -> Connection:
        """The connection that builds this part's tables."""
        return self._storage[1].connection(part)

    @property
    def builds(self) -> Builds:
        """What each table was built from. Valid only once a connection has been opened."""
        return self._record.builds

    def reuse(self, stage: str) -> bool:
        """Reuse a stage's last result if none of its inputs changed. Return whether it did."""
        last = self._record.stages.get(stage)
        now = self._fingerprints[stage] = fingerprint_of(stage, self.settings, self.request)
        if last is None or not last.matches(now):
            return False
        if not (self.clock == last.clock if self._is_clock_given else last.is_valid_at(self.clock)):
            return False
        for step, outcomes in last.outcomes.items():
            for outcome in outcomes:
                self.result.add(step, outcome)
        if stage == REVIEWS_PART:
            self.result.load = last.load
        return True

    def execute(
        self, step: Step, stage_steps: set[str], selected: Selected | None = None
    ) -> Iterator[Outcome]:
        """Run a step, or the selected part of it, and yield its outcomes.

        ``stage_steps`` names all steps of the stage. An error is added to the result and raised
        again.
        """
        self.observer.starting(step.name)
        if step.stage not in self.stages:
            # After a given clock, the next refresh by the real one must replace the result.
            expiry = (
                self.clock if self._is_clock_given else next_midnight(self.settings, self.clock)
            )
            self.stages[step.stage] = StageRecord(self.clock, expiry, set(stage_steps))
        stage = self.stages[step.stage]
        outcomes = stage.outcomes.setdefault(step.name, [])
        try:
            if len(stage.outcomes) == 1 and step.stage != SOURCES:
                stage.fingerprint = self._fingerprints.get(step.stage) or fingerprint_of(
                    step.stage, self.settings, self.request
                )
            for outcome in step.run(self, selected or step.everything):
                self._note(step, outcome)
                yield outcome
        except Exception as error:
            self._note(step, Failed(error_line(error)))
            raise
        if selected in (None, step.everything) and not any(map(is_failure, outcomes)):
            stage.steps_left.discard(step.name)

    def _note(self, step: Step, outcome: Outcome) -> None:
        """Add an outcome to the stage's record and to the result."""
        self.stages[step.stage].outcomes[step.name].append(outcome)
        self.result.add(step.name, outcome)
        if isinstance(outcome, Built):
            self.result.built.append(outcome.asset)

    def _refresh_failures(self) -> list[str]:
        """List why the refresh failed. A broken user model does not count; a cancellation does."""
        result = self.result
        snapshots = {f"{stage}_snapshot" for stage in stages_of(self.settings) if stage in PARTS}
        failures = [line for line in result.failures if line not in result.model_errors]
        return failures or ([] if snapshots <= result.current else [INTERRUPTED])

    def _save_record(self, finished_at: float | None) -> None:
        """Write the stages that ran to the refresh record."""
        ran = {name: stage for name, stage in self.stages.items() if name != SOURCES}
        for name, stage in ran.items():
            stage.finished_at, self._record.stages[name] = finished_at, stage
        if self._has_opened and not ran:  # Its caller may have written anything.
            self._record.stages = {}
        if ran or self._has_opened:
            write_record(self.settings.folder, self._record)

    def _announce(self, failures: list[str], model_errors: list[str]) -> None:
        """Tell the webhook, if there is one, that the refresh failed or has recovered."""
        if not self.settings.alerts.webhook_url:
            return
        from pipelines.notify.announce import announce_refresh

        # On a full disk it cannot be stored, and the run's own error is the one to show.
        with suppress(OSError, CloseoutError):
            if problem := announce_refresh(self.settings, failures, model_errors):
                self.result.warnings.append(problem)


def error_line(error: BaseException) -> str:
    """Describe an error in one line, with advice if the warehouse is damaged."""
    if not isinstance(error, Exception) or "Query interrupted" in str(error):  # DuckDB's Ctrl-C.
        return INTERRUPTED
    line = str(error).strip().partition("\n")[0] or type(error).__name__
    is_damage = "corrupt data" in line.lower()
    return f"The warehouse is damaged. {DAMAGE_ADVICE} ({line})" if is_damage else line
