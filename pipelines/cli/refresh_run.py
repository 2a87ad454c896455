"""A refresh as the terminal shows it: progress while it runs, and a few lines at its end."""

import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from rich.console import Console
from rich.status import Status

from pipelines.cli.output import complain, say, say_waiting
from pipelines.cli.report_text import state_counts
from pipelines.core.given import FIELDS, given_values
from pipelines.core.settings import Settings
from pipelines.core.text import counted
from pipelines.core.wording import unattributed_notice
from pipelines.defs.resources import Observer
from pipelines.defs.sources import PULLED
from pipelines.ingest.discovery import Discovery, canonical, ledger_name
from pipelines.ingest.load import FileRead
from pipelines.ingest.passed_over import files_that_gave_nothing
from pipelines.ingest.unloaded_facts import FACTS_FORMAT
from pipelines.producers.own.records import OWN_EXPORT
from pipelines.producers.switchboard.decode import SWITCHBOARD_EVENTS
from pipelines.refresh import refresh
from pipelines.report.build import data_counts
from pipelines.warehouse.connection import Connection, records, scalar
from pipelines.warehouse.snapshots import FLOW_PART, REVIEWS_PART, open_snapshot

# To the job these are warnings, so that it goes on with what it has.
_ERRORS_TO_THE_COMMAND = (PULLED.name, "exports_accepted")
REASONS_SHOWN = 5
SECONDS_BETWEEN_PROGRESS_LINES = 3


class _Terminal(Observer):
    """A spinner on a terminal; in a log, a line every few seconds of a long load."""

    def __init__(self, *, spin: bool) -> None:
        self._console = Console(stderr=True)
        self._spins = spin and self._console.is_terminal
        self._status = Status("Starting", console=self._console)
        self._last_line_at: float | None = None
        self.discovery = Discovery([], [])
        self.reads: list[FileRead] = []
        self.corrections: list[str] = []
        self.parts_published: set[str] = set()

    def __enter__(self) -> "_Terminal":
        if self._spins:
            self._status.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._status.stop()

    def waiting(self) -> None:
        say_waiting()

    def loading(self, files_done: int, files_to_read: int, events_read: int) -> None:
        line = f"Loading file {files_done + 1:,} of {files_to_read:,}: {events_read:,} events"
        self._status.update(line)
        now = time.monotonic()
        self._last_line_at = self._last_line_at or now
        if not self._spins and now - self._last_line_at >= SECONDS_BETWEEN_PROGRESS_LINES:
            self._last_line_at = now
            complain(line)

    def loaded(self, discovery: Discovery, reads: list[FileRead]) -> None:
        self.discovery, self.reads = discovery, reads

    def corrected(self, changes: list[str]) -> None:
        self.corrections = changes

    def published(self, part: str) -> None:
        self.parts_published.add(part)

    def building(self, table: str) -> None:
        self._status.update(f"Building {table}")


def run_refresh(
    settings: Settings,
    paths: Sequence[Path] = (),
    *,
    as_of: datetime | None,
    reread: Sequence[Path] = (),
    pull: bool = False,
    strict: bool = False,
    verbose: bool = False,
    values: Mapping[str, str] | None = None,
    unset: Sequence[str] = (),
) -> bool:
    """Refresh and print the summary. False when the command should exit non-zero."""
    with _Terminal(spin=not verbose) as terminal:
        result = refresh(
            settings,
            paths,
            as_of=as_of,
            reread=reread,
            pull=pull,
            observer=terminal,
            verbose=verbose,
            values=values,
            unset=unset,
        )
    errors = {
        line: found
        for line, (check, found) in result.findings.items()
        if check in _ERRORS_TO_THE_COMMAND and line in result.warnings
    }
    warnings = [line for line in result.warnings if line not in errors]
    failures = [*result.failures, *errors.values()]
    bad = 0
    if REVIEWS_PART in terminal.parts_published:
        _print_load(terminal.discovery, terminal.reads)
        warnings += _about_inputs(settings, terminal, values or {})
        warnings += [
            f"{path} holds no file that Closeout reads."
            for path in map(canonical, paths)
            if path.is_dir() and not any(path in f.path.parents for f in terminal.discovery.files)
        ]
        named = [ledger_name(settings.folder, canonical(p)) for p in paths if not p.is_dir()]
        seen = [file.name for file in terminal.discovery.files]
        read = [read.file for read in terminal.reads]
        with open_snapshot(settings.folder) as snapshot:
            bad = _print_quarantine(snapshot, seen, read)
            counts = data_counts(snapshot)
            say(state_counts(counts))
            if notice := unattributed_notice(counts):
                say(notice)
            failures += [f"{name} holds no usable event." for name in _useless(snapshot, named)]
            warnings += _still_unloaded(snapshot, [*named, *read])
    if FLOW_PART in terminal.parts_published:
        bad += _print_tracker(settings)
    if strict and bad:
        failures.append(f"--strict: {counted(bad, 'event')} of these files in quarantine.")
    for warning in warnings:
        complain(f"warning: {warning}")
    for failure in failures:
        complain(f"error: {failure}")
    return not failures


def _about_inputs(settings: Settings, terminal: _Terminal, values: Mapping[str, str]) -> list[str]:
    """Says what was corrected, and gives the warnings."""
    for change in terminal.corrections:
        say(change)
    warnings = settings.missing_inputs()
    if empty := files_that_gave_nothing(terminal.reads):
        name, why = next(iter(empty.items()))
        warnings.append(f"{counted(len(empty), 'file')} gave nothing, such as {name}: {why}.")
    has_switchboards = any(read.format == SWITCHBOARD_EVENTS.name for read in terminal.reads)
    if has_switchboards and given_values(values).keys() & FIELDS:
        warnings.append("Of --set, only labels apply to Switchboard's events.")
    return warnings


def _print_tracker(settings: Settings) -> int:
    """Gives the number of its rows in quarantine."""
    with open_snapshot(settings.folder, FLOW_PART) as snapshot:
        tasks = scalar(snapshot, "select count(*) from tasks")
        bad = records(
            snapshot,
            "select file, line, reason from tracker_quarantine"
            " where resolved_at is null order by all",
        )
    say(f"Tracker: {counted(tasks, 'task')}, {counted(len(bad), 'row')} in quarantine.")
    for entry in bad[:REASONS_SHOWN]:
        say(f"  {entry['file']}:{entry['line']}: {entry['reason']}")
    return len(bad)


def _still_unloaded(snapshot: Connection, names: list[str]) -> list[str]:
    unloaded = records(snapshot, "from file_ledger where unloaded_at is not null order by file")
    return [
        f"{row['file']} is unloaded, as it begins with what {row['copy_of']} held."
        " Use `closeout unload --undo` on either, if it should count."
        if row["copy_of"]
        else f"{row['file']} is unloaded, so nothing in it counts. Use `closeout unload --undo`,"
        " or give new content a new name."
        for row in unloaded
        # What the receiver adds to a file after its unload does count.
        if row["file"] in names and row["format"] != FACTS_FORMAT
    ]


def _print_load(discovery: Discovery, reads: list[FileRead]) -> None:
    def total(name: str) -> int:
        return sum(getattr(read, name) for read in reads)

    say(
        f"Files: {len(reads):,} read, {len(discovery.files) - len(reads):,} unchanged,"
        f" {discovery.passed_over:,} passed over."
    )
    say(
        f"Events: {total('events_read'):,} read, {total('accepted'):,} accepted,"
        f" {counted(total('duplicate'), 'duplicate')}, {total('ignored'):,} ignored,"
        f" {total('quarantined'):,} quarantined."
    )


def _print_quarantine(snapshot: Connection, seen: list[str], read: list[str]) -> int:
    """The first few bad events of these files, those just read first. Gives their number."""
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
        say(f"In quarantine from these files: {count:,}. `closeout export quarantine` lists them.")
    for entry in entries:
        say(f"  {entry['file']}:{entry['line']}: {entry['reason']}")
    return count


def _useless(snapshot: Connection, named: list[str]) -> list[str]:
    # A file of a known format can rightly give nothing, as one of runs that are still going.
    usable = """
        select accepted + duplicate > 0
            or (quarantined = 0 and ignored > 0 and format not in $barren)
        from file_ledger where file = $file
    """
    barren = [SWITCHBOARD_EVENTS.name, OWN_EXPORT.name]
    return [
        name for name in named if not scalar(snapshot, usable, {"file": name, "barren": barren})
    ]
