"""Remove a person's id from sent alerts, from checks' summaries and from Dagster's history."""

import re
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.forgetting.people import Forgotten, json_spellings
from pipelines.warehouse.sqlite import BUSY_SECONDS

_RUN_TABLES = ("event_logs", "asset_check_executions", "run_tags", "runs")
_DELETE_MENTIONS = {
    "event_logs": "delete from {} where has_id(event) and is_over(run_id)",
    "asset_check_executions": "delete from {} where has_id(evaluation_event) and is_over(run_id)",
    "asset_keys": "update {} set last_materialization = null where has_id(last_materialization)",
    "job_ticks": "delete from {} where has_id(tick_body)",
}


def clean_messages(folder: DataFolder, forgotten: Forgotten) -> None:
    _scrub_columns(folder.alert_store, "messages", ["text", "marker"], forgotten)


def clean_verdicts(folder: DataFolder, forgotten: Forgotten) -> None:
    _scrub_columns(
        folder.delivery_store, "executions", ["summary", "refusal", "last_error"], forgotten
    )


def _scrub_columns(path: Path, table: str, columns: Sequence[str], forgotten: Forgotten) -> None:
    if path.exists():
        with secure_delete_connection(path) as store:
            store.create_function("scrub", 1, lambda text: text and forgotten.scrub(text))
            if table in _tables(store):
                changes = ", ".join(f"{column} = scrub({column})" for column in columns)
                store.execute(f"update {table} set {changes}")


def clean_history(folder: DataFolder, ids: Sequence[str]) -> None:
    """Delete the Dagster runs that mention an id. Editing them could make them unreadable."""
    home = folder.dagster_home
    # Dagster keeps JSON, and a message in it may quote JSON again.
    texts = {
        twice for person in ids for text in json_spellings(person) for twice in json_spellings(text)
    }
    pattern = re.compile(b"|".join(re.escape(text.encode()) for text in texts))
    runs_file, logs = home / "history" / "runs.db", home / "history" / "runs"
    shared = [runs_file, logs / "index.db", home / "schedules" / "schedules.db"]
    active, to_delete = _active_and_matching_runs(runs_file, texts)
    others = [
        path
        for path in home.rglob("*")
        if path.is_file()
        and path.suffix != ".yaml"
        and not any(str(path).startswith(str(database)) for database in shared)
        and path.name.partition(".")[0] not in active
    ]
    matching = {path for path in others if pattern.search(path.read_bytes())}
    to_delete |= {path.name.partition(".")[0] for path in matching if path.parent == logs}
    for database in filter(Path.exists, shared):
        _delete_rows(database, to_delete, texts, active)
    for path in others:
        if path in matching or path.name.partition(".")[0] in to_delete:
            path.unlink(missing_ok=True)


def _active_and_matching_runs(runs_file: Path, texts: Collection[str]) -> tuple[set[str], set[str]]:
    """Return the unfinished runs, and the finished runs whose config contains one of the texts."""
    if not runs_file.exists():
        return set(), set()
    query = "select run_id, status in ('SUCCESS', 'FAILURE', 'CANCELED'), run_body from runs"
    with closing(sqlite3.connect(runs_file, timeout=BUSY_SECONDS)) as database:
        runs = database.execute(query).fetchall()
    active = {run for run, has_ended, _ in runs if not has_ended}
    return active, {run for run, _, body in runs if any(text in body for text in texts)} - active


def _delete_rows(path: Path, runs: set[str], texts: Collection[str], active: set[str]) -> None:
    with secure_delete_connection(path) as database:
        database.create_function("has_id", 1, lambda v: any(text in str(v) for text in texts))
        database.create_function("is_over", 1, lambda run: run not in active)
        tables = _tables(database)
        for table in tables.intersection(_RUN_TABLES):
            database.executemany(f"delete from {table} where run_id = ?", [(run,) for run in runs])
        for table in tables.intersection(_DELETE_MENTIONS):
            database.execute(_DELETE_MENTIONS[table].format(table))


@contextmanager
def secure_delete_connection(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a SQLite file, and on exit purge deleted data from its free pages and its WAL."""
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as database:
            with database:
                yield database
            database.execute("vacuum")
            if database.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
                raise sqlite3.OperationalError("another program is reading it")
    except sqlite3.DatabaseError as error:
        raise CloseoutError(
            f"The forgotten id could not be removed from {path}: {error}."
        ) from error


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("select tbl_name from sqlite_master")}
