"""Remove the private text that formats before 5 stored, wherever Closeout wrote it.

The warehouse is rewritten last. Until then it still shows what to look for, so an upgrade that is
killed starts again without missing anything.
"""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl
from filelock import FileLock

from pipelines.core.folder import DataFolder
from pipelines.core.forgotten import NOBODY
from pipelines.operations.forgetting.files import own_files
from pipelines.operations.forgetting.traces import clean_history, clean_messages
from pipelines.operations.run_titles import remove_run_titles
from pipelines.operations.stored_text import TextRemover, line_without_prose
from pipelines.warehouse.connection import Connection, connect, identifier, literal, records
from pipelines.warehouse.drafts import drafted
from pipelines.warehouse.frames import append, batches

_START_OF_A_QUOTE = 30  # Characters. A message may have cut off the rest.
_TABLES = """
    select
        table_name as name,
        list(column_name order by column_index) as columns,
        list(column_name) filter (data_type = 'VARCHAR') as texts
    from duckdb_columns() semi join duckdb_tables() using (database_name, table_name)
    where database_name = 'old'
    group by table_name
"""


def drop_kept_prompts(folder: DataFolder) -> None:
    """Each file keeps its format. The caller holds the writer's lock, and has checkpointed."""
    resets = sorted(folder.backups.glob("reset-*"))
    copies = [
        *folder.backups.glob("warehouse-format-*.duckdb"),
        *folder.backups.glob(f"reset-*/{folder.warehouse.name}"),
    ]
    remover = TextRemover()
    _remove_titles(folder.warehouse, folder, remover)
    _find_text(folder.warehouse, remover)
    readable = []
    for path in copies:
        with _unless_damaged(path):
            _remove_titles(path, folder, remover)
            _find_text(path, remover)
            readable.append(path)
    if remover.quoted:
        clean_history(folder, sorted({text[:_START_OF_A_QUOTE] for text in remover.quoted}))
        clean_messages(folder, NOBODY.including(remover.quoted))
    if remover.replacements:
        _clean_own_files(folder)
    for root in (folder.root, *resets):
        shutil.rmtree(root / folder.builds.name, ignore_errors=True)
        snapshots = root / folder.snapshots.name
        for draft in snapshots.rglob(".*.draft*"):
            draft.unlink()
        readable += snapshots.rglob("*.duckdb") if remover.replacements else ()
    for path in reversed(readable):
        with _unless_damaged(path):
            _rewrite(path, remover)
    _rewrite(folder.warehouse, remover)


@contextmanager
def _unless_damaged(path: Path) -> Iterator[None]:
    """A reset often sets a damaged warehouse aside. That must not stop the upgrade."""
    try:
        yield
    except duckdb.Error:
        logging.getLogger(__name__).warning(
            "%s cannot be read, so it may still hold private text. Delete it if you can.", path
        )


@contextmanager
def _reading(path: Path) -> Iterator[Connection]:
    with connect() as connection:
        connection.execute(f"attach {literal(path)} as old (read_only); use old")
        yield connection


def _remove_titles(path: Path, folder: DataFolder, remover: TextRemover) -> None:
    with connect(path) as warehouse:
        titles = remove_run_titles(warehouse, folder)
        warehouse.execute("checkpoint")  # Also of a write-ahead log that a reset moved with it.
    remover.replacements |= titles
    remover.quoted |= {title for title in titles if " " in title}


def _find_text(path: Path, remover: TextRemover) -> None:
    with _reading(path) as connection:
        for table in records(connection, _TABLES):
            if change := remover.change_for(table["name"]):
                for rows in batches(connection, f"from {identifier(table['name'])}"):
                    change(rows)


def _rewrite(path: Path, remover: TextRemover) -> None:
    """Into a new file, since an update would leave the text in the blocks that it freed."""
    with drafted(path) as draft, _reading(path) as connection:
        tables = records(connection, _TABLES)
        connection.execute(f"""
            attach {literal(draft)} as new; copy from database old to new (schema); use new;
            create temp table replacements (old_text varchar, new_text varchar)
        """)
        pairs = list(remover.replacements.items())
        schema = {"old_text": pl.String, "new_text": pl.String}
        append(connection, "replacements", pl.DataFrame(pairs, schema, orient="row"))
        for table in tables:
            name = identifier(table["name"])
            if change := remover.change_for(table["name"]):
                for rows in batches(connection, f"from old.{name}"):
                    append(connection, table["name"], change(rows))
            else:
                is_built = bool(pairs) and not table["name"].startswith("raw_")
                texts = (table["texts"] or []) if is_built else []
                columns = (_replaced(c) if c in texts else identifier(c) for c in table["columns"])
                connection.execute(
                    f"insert into {name} select {', '.join(columns)} from old.{name}"
                )
        connection.execute("use memory; detach new; detach old")


def _replaced(column: str) -> str:
    name = identifier(column)
    return f"coalesce((select new_text from replacements where old_text = {name}), {name})"


def _clean_own_files(folder: DataFolder) -> None:
    for path, lock in own_files(folder):
        with FileLock(lock):
            lines = path.read_bytes().split(b"\n")
            if (cleaned := list(map(line_without_prose, lines))) != lines:
                with drafted(path) as draft:
                    draft.write_bytes(b"\n".join(cleaned))
