"""`closeout board import`: build a tracker export in a scratch folder, then fill the board."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from pipelines.board.board import Board
from pipelines.board.importing import ImportCounts, import_tracker
from pipelines.board.schema import flow_events, tasks
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.text import pluralize
from pipelines.core.times import utc_now
from pipelines.flow.exports import may_be_an_export, table_named_by
from pipelines.flow.load import load_tracker, prepare_tracker_tables
from pipelines.flow.published_warnings import read_flow_warnings
from pipelines.forgetting.people import read_forgotten
from pipelines.operations.parts import flow_part
from pipelines.operations.warehouse_format import open_warehouse
from pipelines.warehouse.access import has_warehouse
from pipelines.warehouse.build_files import BuildFiles
from pipelines.warehouse.building import build_part
from pipelines.warehouse.connection import Connection, connect, records, scalar, table_names
from pipelines.warehouse.frames import append, read_frame

MAX_BAD_ROWS_SHOWN = 5
_DROP_STATUSES_OF_OTHER_PROJECTS = (
    "delete from raw_statuses where project_id not in (select project_id from raw_tasks)"
)


@dataclass(frozen=True)
class ImportReport:
    imported: ImportCounts
    statuses: list[Json]  # How each of the tracker's statuses was mapped.
    skipped: list[str]  # Each bad row's place and reason.
    warnings: list[Json]
    kept: int  # The export's tasks that the board already had.


def import_export(
    settings: Settings,
    source: Path,
    *,
    skip_bad_rows: bool = False,
    on_wait: Callable[[], None] = lambda: None,
) -> ImportReport:
    """Import a tracker export. The board is created only after the export passes its checks."""
    with tempfile.TemporaryDirectory(prefix="closeout-import-") as scratch:
        staging, clock = DataFolder(Path(scratch)), utc_now()
        _link_export(staging, source.expanduser().resolve())
        staging.forgotten.symlink_to(settings.folder.forgotten)
        staging.builds.mkdir()
        with connect(staging.warehouse) as connection:
            prepare_tracker_tables(connection)
            append(connection, "raw_flow_events", _earlier_flow_events(settings, on_wait))
            issues = load_tracker(connection, staging, clock)
            if not records(connection, "from raw_tracker_files where tracker_table = 'tasks'"):
                raise CloseoutError(
                    f"{source} must be a folder with a tasks.csv, .jsonl or .parquet, or an export"
                    " of Jira, Linear or GitHub."
                )
            if issues:  # One `statuses` file can serve several exports.
                connection.execute(_DROP_STATUSES_OF_OTHER_PROJECTS)
            skipped = _check_bad_rows(connection, skip_bad_rows)
            part = flow_part(settings)
            built = BuildFiles(connection, staging).connection(part.name)
            for turn in build_part(built, part, clock):
                for check, finding in turn.findings:
                    if check.is_blocking and not finding.passed:
                        raise CloseoutError(f"Nothing was imported: {check.name} failed.")
            forgotten, board = read_forgotten(staging), Board(settings, may_create=True)
            descriptions = {issue.id: forgotten.scrub(issue.description) for issue in issues}
            imported, statuses = import_tracker(built, board, descriptions)
            kept = scalar(built, "select count(*) from raw_tasks") - imported.tasks
            return ImportReport(imported, statuses, skipped, read_flow_warnings(built), kept)


def _link_export(staging: DataFolder, source: Path) -> None:
    """Make ``source`` the tracker's folder. A single file brings the `statuses` file beside it."""
    if not source.is_file():
        staging.tracker.symlink_to(source)
        return
    staging.tracker.mkdir()
    is_found = table_named_by(source) or may_be_an_export(source)
    (staging.tracker / (source.name if is_found else f"{source.name}.txt")).symlink_to(source)
    for path in source.parent.iterdir():
        if table_named_by(path) == "statuses" and path != source:
            (staging.tracker / path.name).symlink_to(path)


def _earlier_flow_events(settings: Settings, on_wait: Callable[[], None]) -> pl.DataFrame:
    """Return the warehouse's flow events, except those on the board or about the board's tasks."""
    if not has_warehouse(settings.folder):
        return pl.DataFrame()
    with open_warehouse(settings.folder, on_wait) as warehouse:
        if "raw_flow_events" not in table_names(warehouse):
            return pl.DataFrame()
        history = read_frame(warehouse, "from raw_flow_events")
    if not settings.folder.has_board:
        return history
    with Board(settings, may_create=True).reading() as session:
        event_ids = session.connection.scalars(sa.select(flow_events.c.id)).all()
        own_tasks = session.connection.scalars(sa.select(tasks.c.id)).all()
    return history.filter(~pl.col("id").is_in(event_ids), ~pl.col("task_id").is_in(own_tasks))


def _check_bad_rows(connection: Connection, may_skip: bool) -> list[str]:
    """List bad rows, or raise unless ``may_skip``."""
    for export in records(connection, "from raw_tracker_files where refusal is not null"):
        name = Path(export["file"]).name
        raise CloseoutError(f"Nothing was imported: {name} was refused, as {export['refusal']}.")
    bad = [
        f"{Path(row['file']).name}, line {row['line']}: {row['reason']}"
        for row in records(connection, "from raw_tracker_quarantine order by file, line")
    ]
    if bad and not may_skip:
        raise CloseoutError(
            f"Nothing was imported: the export has {pluralize(len(bad), 'bad row')}."
            f" {'; '.join(bad[:MAX_BAD_ROWS_SHOWN])}. Fix the export, or give --skip-bad-rows."
        )
    return bad
