"""Runs a refresh for a command, and prints its progress and a summary."""

import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pipelines.cli.output import print_error, print_line, print_waiting, warn
from pipelines.core.format_names import FACTS_FORMAT, OWN_EXPORT_FORMAT, SWITCHBOARD_FORMAT
from pipelines.core.process import block_unused_imports
from pipelines.core.run_values import FIELDS, normalise_values
from pipelines.core.settings import Settings
from pipelines.core.text import pluralize
from pipelines.core.wording import state_counts, unattributed_notice
from pipelines.engine.outcomes import PULLED, LoadSummary
from pipelines.engine.refreshing import build_models
from pipelines.engine.run import Observer
from pipelines.flow.vocabulary import CATEGORIES
from pipelines.ingest.discovery import canonical_path, ledger_name
from pipelines.refresh import refresh
from pipelines.report.data_quality import data_counts
from pipelines.warehouse.connection import Connection, records, scalar
from pipelines.warehouse.snapshots import FLOW_PART, open_snapshot

# These checks only warn, so the refresh continues, but they make the command fail.
_CHECKS_THAT_FAIL_COMMAND = (PULLED.name, "exports_accepted")
REASONS_SHOWN = 5
_STATUSES_FROM_TOOLS = """
    select category, string_agg(distinct status, ', ' order by status) from tasks
    where project_id in (select project_id from status_meanings where is_from_tool)
    group by category
"""
SECONDS_BETWEEN_PROGRESS_LINES = 3


class _ProgressPrinter(Observer):
    """Shows a spinner on a terminal, or logs a line every few seconds during a long load."""

    def __init__(self, *, verbose: bool) -> None:
        self._verbose, self._spins = verbose, sys.stderr.isatty() and not verbose
        self._status: Any = None
        self._last_line_at: float | None = None

    def __enter__(self) -> "_ProgressPrinter":
        return self

    def __exit__(self, *_: object) -> None:
        if self._status:
            self._status.stop()

    def _show(self, line: str) -> None:
        if self._spins and not self._status:
            from rich.console import Console  # A refresh with nothing to do never needs it.

            self._status = Console(stderr=True).status(line)
            self._status.start()
        if self._status:
            self._status.update(line)

    def starting(self, step: str) -> None:
        self._show("Starting")
        if self._verbose:
            print_error(f"Starting {step}")

    def failed(self, error: Exception) -> None:
        if self._verbose:
            traceback.print_exception(error)

    def waiting(self) -> None:
        print_waiting()

    def loading(self, files_done: int, files_to_read: int, events_read: int) -> None:
        line = f"Loading file {files_done + 1:,} of {files_to_read:,}: {events_read:,} events"
        self._show(line)
        now = time.monotonic()
        self._last_line_at = self._last_line_at or now
        if not self._spins and now - self._last_line_at >= SECONDS_BETWEEN_PROGRESS_LINES:
            self._last_line_at = now
            print_error(line)

    def building(self, table: str) -> None:
        self._show(f"Building {table}")
        if self._verbose:
            print_error(f"Building {table}")


def run_models(settings: Settings, names: Sequence[str], *, verbose: bool) -> bool:
    """Build the user's named models and print the result. Return False if any failed."""
    block_unused_imports()
    with _ProgressPrinter(verbose=verbose) as progress:
        result = build_models(settings, names, progress)
    if result.built and not result.failures:
        print_line(f"Published {', '.join(result.built)}.")
    return _print_problems(result.warnings, result.failures)


def run_refresh(
    settings: Settings,
    paths: Sequence[Path] = (),
    *,
    strict: bool = False,
    verbose: bool = False,
    **request: Any,
) -> bool:
    """Call ``refresh`` with ``request`` and print a summary. Return whether it succeeded."""
    if not settings.site:  # The embedded ClickHouse needs pandas.
        block_unused_imports()
    with _ProgressPrinter(verbose=verbose) as progress:
        result = refresh(settings, paths, observer=progress, **request)
    errors = {
        line: finding
        for line, (check, finding) in result.findings.items()
        if check in _CHECKS_THAT_FAIL_COMMAND and line in result.warnings
    }
    warnings = [line for line in result.warnings if line not in errors]
    failures = [*result.failures, *errors.values()]
    bad = 0
    if "reviews_snapshot" in result.current:
        load, folder = result.load, settings.folder
        _print_load(load)
        warnings += _report_inputs(settings, load, request.get("values") or {})
        for path in filter(Path.is_dir, map(canonical_path, paths)):
            start = "" if path == folder.root else f"{ledger_name(folder, path)}/"
            if not any(name.startswith(start) for name in load.files):
                warnings.append(f"{path} holds no file that Closeout reads.")
        named = [ledger_name(folder, canonical_path(p)) for p in paths if not p.is_dir()]
        seen, read = load.files, [read.file for read in load.reads]
        with open_snapshot(settings.folder) as snapshot:
            bad = _print_quarantine(snapshot, seen, read)
            counts = data_counts(snapshot)
            print_line(state_counts(counts))
            if notice := unattributed_notice(counts):
                print_line(notice)
            failures += [
                f"{name} holds no usable event."
                for name in _files_without_usable_events(snapshot, named)
            ]
            warnings += _unloaded_file_warnings(snapshot, [*named, *read])
    if "flow_snapshot" in result.current:
        bad += _print_tracker(settings)
    if strict and bad:
        failures.append(f"--strict: {pluralize(bad, 'event')} of these files in quarantine.")
    return _print_problems(warnings, failures)


def _print_problems(warnings: list[str], failures: list[str]) -> bool:
    warn(*warnings)
    for failure in failures:
        print_error(f"error: {failure}")
    return not failures


def _report_inputs(settings: Settings, load: LoadSummary, values: Mapping[str, str]) -> list[str]:
    """Print the load's corrections, and return warnings about its input files."""
    for change in load.corrections:
        print_line(change)
    warnings = settings.missing_inputs()
    if not load.reads:
        return warnings
    from pipelines.ingest.skipped_files import empty_file_reasons

    if empty := empty_file_reasons(load.reads):
        name, reason = next(iter(empty.items()))
        warnings.append(f"{pluralize(len(empty), 'file')} had no events, such as {name}: {reason}.")
    has_switchboard_events = any(read.format == SWITCHBOARD_FORMAT for read in load.reads)
    if has_switchboard_events and normalise_values(values).keys() & FIELDS:
        warnings.append("On Switchboard's events, --set can add only labels.")
    return warnings


def _print_tracker(settings: Settings) -> int:
    """Print a summary of the tracker's exports, and return the number of quarantined rows."""
    with open_snapshot(settings.folder, FLOW_PART) as snapshot:
        tasks = scalar(snapshot, "select count(*) from tasks")
        entries = "select file, line, reason from tracker_quarantine where resolved_at is null"
        bad = records(snapshot, f"{entries} order by all")
        statuses = dict(snapshot.execute(_STATUSES_FROM_TOOLS).fetchall())
    print_line(f"Tracker: {pluralize(tasks, 'task')}, {pluralize(len(bad), 'row')} in quarantine.")
    for category in (category for category in CATEGORIES if category in statuses):
        print_line(f"  Read as {CATEGORIES[category].lower()}: {statuses[category]}")
    for entry in bad[:REASONS_SHOWN]:
        print_line(f"  {entry['file']}:{entry['line']}: {entry['reason']}")
    return len(bad)


def _unloaded_file_warnings(snapshot: Connection, names: list[str]) -> list[str]:
    unloaded = records(snapshot, "from file_ledger where unloaded_at is not null order by file")
    return [
        f"{row['file']} is unloaded, because it starts as a copy of {row['copy_of']}."
        " To count it, run `closeout unload --undo` on either file."
        if row["copy_of"]
        else f"{row['file']} is unloaded, so nothing in it counts. Use `closeout unload --undo`,"
        " or rename the file to load new content."
        for row in unloaded
        # What the receiver adds to a file after its unload does count.
        if row["file"] in names and row["format"] != FACTS_FORMAT
    ]


def _print_load(load: LoadSummary) -> None:
    reads = load.reads

    def total(name: str) -> int:
        return sum(getattr(read, name) for read in reads)

    print_line(
        f"Files: {len(reads):,} read, {len(load.files) - len(reads):,} unchanged,"
        f" {load.skipped_count:,} skipped."
    )
    print_line(
        f"Events: {total('events_read'):,} read, {total('accepted'):,} accepted,"
        f" {pluralize(total('duplicate'), 'duplicate')}, {total('ignored'):,} ignored,"
        f" {total('quarantined'):,} quarantined."
    )


def _print_quarantine(snapshot: Connection, seen: list[str], read: list[str]) -> int:
    """Print a few quarantined lines of the ``seen`` files, ``read`` first. Return the total."""
    entries = records(
        snapshot,
        f"""
        select file, line, reason, count(*) over () as entries
        from quarantine
        where resolved_at is null and file in (select unnest($seen::varchar[]))
        order by
            file not in (select unnest($read::varchar[])),
            row_number() over (partition by cause order by event_id),
            event_id
        limit {REASONS_SHOWN}
        """,
        {"seen": seen, "read": read},
    )
    count: int = entries[0]["entries"] if entries else 0
    if entries:
        print_line(
            f"In quarantine from these files: {count:,}. `closeout export quarantine` lists them."
        )
    for entry in entries:
        print_line(f"  {entry['file']}:{entry['line']}: {entry['reason']}")
    return count


def _files_without_usable_events(snapshot: Connection, named: list[str]) -> list[str]:
    # A valid file can yield no events, for example when all its runs are still going.
    usable = """
        select accepted + duplicate > 0
            or (quarantined = 0 and ignored > 0 and format not in $never_empty)
        from file_ledger where file = $file
    """
    never_empty = [SWITCHBOARD_FORMAT, OWN_EXPORT_FORMAT]
    return [
        name
        for name in named
        if not scalar(snapshot, usable, {"file": name, "never_empty": never_empty})
    ]
