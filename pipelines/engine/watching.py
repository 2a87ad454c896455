"""Deciding when a refresh is due. Dagster's sensor and `closeout up` both ask here."""

from datetime import datetime

import msgspec

from pipelines.core.fingerprints import digest_of
from pipelines.core.settings import Settings
from pipelines.core.times import to_ms
from pipelines.engine.record import read_record
from pipelines.engine.stages import MODELS, Request, default_inputs, fingerprint_of, stages_of
from pipelines.flow.exports import export_files
from pipelines.ingest.discovery import stat_input_file
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.warehouse.published import seed_files
from pipelines.warehouse.snapshots import FLOW_PART, REVIEWS_PART

RESIDENT = "resident"  # The process lock that the refresher of `closeout up` holds.
SETTLE_SECONDS = 20
MAX_WAIT_SECONDS = 600  # A file that is always being appended to never settles.
FIRST_RETRY_SECONDS = 30
MAX_RETRY_SECONDS = 3600


class Watcher(msgspec.Struct):
    """Decides when to refresh. Dagster's sensor saves it as its cursor between ticks."""

    launched_for: str | None = None
    waiting_since: float | None = None
    launched_at: float = 0
    launches: int = 0  # For the same work, in a row.

    def reason_to_wait(self, settings: Settings, now: float) -> str | None:
        """Say why no refresh should start now, or return None if one should.

        A refresh is due when new input has stopped changing, when a run's deadline has passed, or
        when the last refresh failed. Retries back off.
        """
        work, last = _pending_work(settings, now), read_last_refresh(settings.folder)
        if not work and not (last and (last.result == "failed" or last.model_errors)):
            self.launched_for, self.waiting_since, self.launches = None, None, 0
            return "The inbox has not changed."
        launches = self.launches if work in (None, self.launched_for) else 0
        wait = min(FIRST_RETRY_SECONDS * 2.0 ** min(launches - 1, 20), MAX_RETRY_SECONDS)
        if launches and (seconds := self.launched_at + wait - now) > 0:
            return f"The last refresh did not publish this input. Trying again in {seconds:.0f} s."
        self.waiting_since = self.waiting_since or now
        since = to_ms(last.started_at) / 1000 if last else 0
        if now - self.waiting_since < MAX_WAIT_SECONDS and _is_settling(settings, since, now):
            return "Waiting for the files to settle."
        self.launched_for, self.waiting_since = work, None
        self.launched_at, self.launches = now, launches + 1
        return None


def is_up_to_date(settings: Settings, now: datetime) -> bool:
    """Whether a refresh would skip every stage."""
    stages = read_record(settings.folder).stages
    return all(
        (last := stages.get(stage))
        and last.is_valid_at(now)
        and last.matches(fingerprint_of(stage, settings, Request()))
        for stage in stages_of(settings)
    )


def _pending_work(settings: Settings, now: float) -> str | None:
    """Hash the unpublished input and any passed deadline. Return None if there is neither."""
    stages, work = read_record(settings.folder).stages, list[object]()
    if not stages and not (default_inputs(settings).files or export_files(settings.folder)):
        return None
    for stage in {REVIEWS_PART, FLOW_PART, MODELS}.intersection(stages_of(settings)):
        inputs, last = fingerprint_of(stage, settings, Request()).inputs, stages.get(stage)
        if not (last and last.has_succeeded_on(inputs)):
            work.append(inputs)
        elif last.deadline and to_ms(last.deadline) < now * 1000:
            work.append(last.deadline)
    return digest_of(sorted(map(str, work))) if work else None


def _is_settling(settings: Settings, since: float, now: float) -> bool:
    """Whether a new file may still be being written.

    Received files never count as such: the receiver writes whole lines, and under steady traffic it
    never pauses.
    """
    folder = settings.folder
    files = [
        *default_inputs(settings).files,
        *(stat_input_file(folder, p) for p in [*export_files(folder), *seed_files(folder)]),
        *(stat_input_file(folder, p) for p in [folder.people] if p.exists()),
    ]
    new = [file for file in files if file.changed_ns / 1e9 >= min(since, now) - 1]
    return not any(file.path.is_relative_to(folder.received) for file in new) and any(
        now - file.changed_ns / 1e9 < SETTLE_SECONDS for file in new
    )
