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

from pipelines.core.folder import DataFolder
from pipelines.forgetting.erasing.copies import warehouse_copies
from pipelines.forgetting.erasing.files import rewrite_own_files
from pipelines.forgetting.erasing.rewriting import copy_rows, reading, rewriting
from pipelines.forgetting.erasing.traces import clean_history, clean_messages
from pipelines.forgetting.people import NOBODY
from pipelines.operations.run_titles import remove_run_titles
from pipelines.operations.stored_text import TextRemover, line_without_prose
from pipelines.warehouse.connection import connect, identifier, records
from pipelines.warehouse.frames import append, batches

_START_OF_A_QUOTE = 30  # Characters. A message may have cut off the rest.
_TABLES = """
    select
        table_name as name,
        list(column_name) filter (data_type = 'VARCHAR') as texts
    from duckdb_columns() semi join duckdb_tables() using (database_name, table_name)
    where database_name = 'old'
    group by table_name
"""


def drop_kept_prompts(folder: DataFolder) -> None:
    """Each file keeps its format. The caller holds the writer's lock, and has checkpointed."""
    resets = sorted(folder.backups.glob("reset-*"))
    remover = TextRemover()
    _remove_titles(folder.warehouse, folder, remover)
    _find_text(folder.warehouse, remover)
    readable = []
    for path in warehouse_copies(folder):
        with _unless_damaged(path):
            _remove_titles(path, folder, remover)
            _find_text(path, remover)
            readable.append(path)
    if remover.quoted:
        clean_history(folder, sorted({text[:_START_OF_A_QUOTE] for text in remover.quoted}))
        clean_messages(folder, NOBODY.including(remover.quoted))
    if remover.replacements:
        rewrite_own_files(folder, _without_prose)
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


def _remove_titles(path: Path, folder: DataFolder, remover: TextRemover) -> None:
    with connect(path) as warehouse:
        titles = remove_run_titles(warehouse, folder)
        warehouse.execute("checkpoint")  # Also of a write-ahead log that a reset moved with it.
    remover.replacements |= titles
    remover.quoted |= {title for title in titles if " " in title}


def _find_text(path: Path, remover: TextRemover) -> None:
    with reading(path) as connection:
        for table in records(connection, _TABLES):
            if change := remover.change_for(table["name"]):
                for rows in batches(connection, f"from {identifier(table['name'])}"):
                    change(rows)


def _rewrite(path: Path, remover: TextRemover) -> None:
    with rewriting(path) as connection:
        tables, pairs = records(connection, _TABLES), list(remover.replacements.items())
        connection.execute("create temp table replacements (old_text varchar, new_text varchar)")
        schema = {"old_text": pl.String, "new_text": pl.String}
        append(connection, "replacements", pl.DataFrame(pairs, schema, orient="row"))
        for table in tables:
            change, name = remover.change_for(table["name"]), identifier(table["name"])
            if change or table["name"].startswith("raw_") or not (pairs and table["texts"]):
                copy_rows(connection, table["name"], change)
            else:
                texts = ", ".join(f"{_replaced(c)} as {identifier(c)}" for c in table["texts"])
                connection.execute(f"insert into new.{name} select * replace ({texts}) from {name}")


def _replaced(column: str) -> str:
    name = identifier(column)
    return f"coalesce((select new_text from replacements where old_text = {name}), {name})"


def _without_prose(path: Path) -> bytes:
    return b"\n".join(map(line_without_prose, path.read_bytes().split(b"\n")))
