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
_REMOVE_QUOTES = {
    "event_logs": "delete from {} where quotes(event) and is_over(run_id)",
    "asset_check_executions": "delete from {} where quotes(evaluation_event) and is_over(run_id)",
    "asset_keys": "update {} set last_materialization = null where quotes(last_materialization)",
    "job_ticks": "delete from {} where quotes(tick_body)",
}


def clean_messages(folder: DataFolder, forgotten: Forgotten) -> None:
    _scrub(folder.alert_store, "messages", ["text", "marker"], forgotten)


def clean_verdicts(folder: DataFolder, forgotten: Forgotten) -> None:
    _scrub(folder.delivery_store, "executions", ["summary", "refusal", "last_error"], forgotten)


def _scrub(path: Path, table: str, columns: Sequence[str], forgotten: Forgotten) -> None:
    if path.exists():
        with secure_delete_connection(path) as store:
            store.create_function("scrubbed", 1, lambda text: text and forgotten.scrubbed(text))
            if table in _tables(store):
                changes = ", ".join(f"{column} = scrubbed({column})" for column in columns)
                store.execute(f"update {table} set {changes}")


def clean_history(folder: DataFolder, ids: Sequence[str]) -> None:
    """A run that quotes the id is deleted whole: an edit could leave what Dagster cannot read."""
    home = folder.dagster_home
    # Dagster keeps JSON, and a message in it may quote JSON again.
    texts = {twice for one in ids for text in json_spellings(one) for twice in json_spellings(text)}
    quoted = re.compile(b"|".join(re.escape(text.encode()) for text in texts))
    runs_file, logs = home / "history" / "runs.db", home / "history" / "runs"
    shared = [runs_file, logs / "index.db", home / "schedules" / "schedules.db"]
    active, to_delete = _runs(runs_file, texts)
    others = [
        path
        for path in home.rglob("*")
        if path.is_file()
        and path.suffix != ".yaml"
        and not any(str(path).startswith(str(database)) for database in shared)
        and path.name.partition(".")[0] not in active
    ]
    holding = {path for path in others if quoted.search(path.read_bytes())}
    to_delete |= {path.name.partition(".")[0] for path in holding if path.parent == logs}
    for database in filter(Path.exists, shared):
        _delete_rows(database, to_delete, texts, active)
    for path in others:
        if path in holding or path.name.partition(".")[0] in to_delete:
            path.unlink(missing_ok=True)


def _runs(runs_file: Path, texts: Collection[str]) -> tuple[set[str], set[str]]:
    """The runs that have not ended, and the ended runs whose settings hold one of the texts."""
    if not runs_file.exists():
        return set(), set()
    query = "select run_id, status in ('SUCCESS', 'FAILURE', 'CANCELED'), run_body from runs"
    with closing(sqlite3.connect(runs_file, timeout=BUSY_SECONDS)) as database:
        runs = database.execute(query).fetchall()
    active = {run for run, has_ended, _ in runs if not has_ended}
    return active, {run for run, _, body in runs if any(text in body for text in texts)} - active


def _delete_rows(path: Path, runs: set[str], texts: Collection[str], active: set[str]) -> None:
    with secure_delete_connection(path) as database:
        database.create_function("quotes", 1, lambda v: any(text in str(v) for text in texts))
        database.create_function("is_over", 1, lambda run: run not in active)
        tables = _tables(database)
        for table in tables.intersection(_RUN_TABLES):
            database.executemany(f"delete from {table} where run_id = ?", [(run,) for run in runs])
        for table in tables.intersection(_REMOVE_QUOTES):
            database.execute(_REMOVE_QUOTES[table].format(table))


@contextmanager
def secure_delete_connection(path: Path) -> Iterator[sqlite3.Connection]:
    """Neither a free page nor the write-ahead log keeps what the block removes."""
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as database:
            with database:
                yield database
            database.execute("vacuum")
            if database.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
                raise sqlite3.OperationalError("another program is reading it")
    except sqlite3.DatabaseError as error:
        raise CloseoutError(f"{path} could not be cleared of the forgotten id: {error}.") from error


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("select tbl_name from sqlite_master")}
