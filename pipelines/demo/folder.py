"""Write the demo into a data folder, without ever overwriting real data."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from pipelines.board.board import Board
from pipelines.board.projects import list_projects
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import BOARD_URL_VARIABLE, DataFolder
from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.times import to_ms
from pipelines.demo.bill import write_bill
from pipelines.demo.delivery import write_executions
from pipelines.demo.developers import DEVELOPERS, write_developers
from pipelines.demo.events import write_events
from pipelines.demo.other_agents import write_other_agents
from pipelines.demo.pull_requests import read_reviews, write_pull_requests
from pipelines.demo.synthetic import write_rows
from pipelines.demo.tracker import PROJECT_IDS, write_tracker
from pipelines.warehouse.atomic_files import atomic_write, temporary_path_of
from pipelines.warehouse.connection import connect, scalar, table_names
from pipelines.warehouse.lock import writer_lock
from pipelines.warehouse.snapshots import PARTS


def fill_with_demo(folder: DataFolder, now: datetime) -> None:
    """Replace an earlier demo, or fill a folder that holds no data."""
    if os.environ.get(BOARD_URL_VARIABLE):
        raise CloseoutError(f"The demo makes a board of its own. Unset {BOARD_URL_VARIABLE}.")
    _refuse_foreign_board(folder)
    _refuse_foreign_files(folder)
    with writer_lock(folder), tempfile.TemporaryDirectory() as scratch:
        _refuse_foreign_loads(folder)
        staged = DataFolder(Path(scratch))
        _write_demo(staged, now)
        for path in [*_data_files(folder), *_derived_files(folder)]:
            path.unlink()
        # The marker goes first, so that an interrupted demo can be run again.
        with atomic_write(folder.demo_marker) as marker:
            marker.write_text(json.dumps(dict(_digests(staged)), indent=1))
        for path in _data_files(staged):
            target = folder.root / path.relative_to(staged.root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target)


def _write_demo(folder: DataFolder, now: datetime) -> None:
    write_events(folder.inbox, now)
    write_other_agents(folder.inbox, to_ms(now))
    write_pull_requests(folder.inbox, read_reviews(folder.inbox, days=45), to_ms(now))
    write_executions(folder, to_ms(now))
    write_bill(folder.inbox, write_developers(folder.inbox, to_ms(now)), to_ms(now))
    people: list[Json] = [
        *({"id": d.id, "name": d.id.title(), "team": d.team, "plan": d.plan} for d in DEVELOPERS),
        # Robin has sent nothing, and so is listed as silent.
        {"id": "robin", "name": "Robin", "team": "growth", "aliases": "github:robin"},
        {"id": "slack:U101"},
        {"id": "slack:U102"},
    ]
    write_rows(folder.people, people)
    recent = read_reviews(folder.inbox, days=2)
    links = (f"https://github.example/{r['repo']}/pull/{r['targetPr']}" for r in recent)
    write_tracker(folder.tracker, now, list(dict.fromkeys(links)))


def _derived_files(folder: DataFolder) -> list[Path]:
    """List the files that Closeout built. Names match exactly, so a user's copy counts as data."""
    built = [place(part) for part in PARTS for place in (folder.snapshot, folder.build_file)]
    fingerprint = folder.builds / "seal"  # Written by format 4.
    files = (*built, folder.warehouse, fingerprint, folder.refresh_record)
    paths = [*files, *map(temporary_path_of, files), folder.board_store, folder.board_marker]
    sides = (Path(f"{p}{end}") for p in paths for end in ("", ".wal", "-wal", "-shm", ".lock"))
    return [path for path in sides if path.exists()]


def _data_files(folder: DataFolder) -> list[Path]:
    """List every file except Closeout's settings, locks, history and built files."""
    own = {
        folder.settings_file,
        folder.lock_file,
        folder.last_refresh,
        folder.last_refresh_lock,
        folder.demo_marker,
        *_derived_files(folder),
        *folder.backups.glob("warehouse-format-*.duckdb"),
    }
    return [
        path
        for path in folder.root.rglob("*")
        if (path.is_file() or path.is_symlink())
        and path not in own
        and not {folder.dagster_home, folder.claims} & {*path.parents}
    ]


def _digests(folder: DataFolder) -> Iterator[tuple[str, str]]:
    for path in _data_files(folder):
        digest = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
        yield str(path.relative_to(folder.root)), digest


def _demo_files(folder: DataFolder) -> dict[str, str]:
    """Return the checksum of each file that the last demo wrote, by name."""
    try:
        return msgspec.json.decode(folder.demo_marker.read_bytes(), type=dict[str, str])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def _refuse_foreign_board(folder: DataFolder) -> None:
    """Raise if the board is not the demo's. Edits to the demo's own projects may be discarded."""
    if not folder.board_store.exists():
        return
    if not folder.is_demo:
        raise _foreign_data_error(folder, "a board")
    with Board(Settings(folder)).reading() as session:
        for project in list_projects(session):
            if project["id"] not in PROJECT_IDS:
                raise _foreign_data_error(folder, f"the board's project {project['id']}")


def _refuse_foreign_files(folder: DataFolder) -> None:
    """Raise if the folder has a file that the demo did not write, or that has changed since."""
    written = _demo_files(folder)
    for name, digest in _digests(folder):
        if written.get(name) != digest:
            raise _foreign_data_error(folder, name)


def _refuse_foreign_loads(folder: DataFolder) -> None:
    """Raise if the warehouse or a snapshot holds data that did not come from the demo."""
    if not folder.warehouse.exists():
        if not folder.is_demo and _derived_files(folder):
            raise _foreign_data_error(folder, "a published snapshot")
        return
    with connect(folder.warehouse) as warehouse:
        tables = table_names(warehouse)
        # The tracker's files were checked already. Look for rows whose file has been deleted.
        for name in ("tasks", "flow_events"):
            is_loaded = f"raw_{name}" in tables and scalar(warehouse, f"select 1 from raw_{name}")
            if is_loaded and not (folder.tracker / f"{name}.csv").exists():
                raise _foreign_data_error(folder, f"the tracker's {name}")
        if "raw_file_reads" not in tables:
            return
        # A demo file that was read at two sizes has been changed, whatever it holds now.
        query = (
            "select file, count(distinct size_bytes) from raw_file_reads"
            " where load_id is not null group by file"  # An export is in no load.
        )
        written = _demo_files(folder)
        for name, versions in warehouse.execute(query).fetchall():
            if name not in written or versions > 1:
                raise _foreign_data_error(folder, f"events loaded from {name}")


def _foreign_data_error(folder: DataFolder, what: str) -> CloseoutError:
    return CloseoutError(
        f"{folder.root} holds data that is not the demo's ({what}). Give the demo an empty folder"
        " with --dir."
    )
