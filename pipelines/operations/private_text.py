"""Remove the private text that formats before 5 stored, wherever Closeout wrote it.

The warehouses are rewritten last. Until then they still show what to look for, so an upgrade that
is killed starts again without missing anything.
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
from pipelines.forgetting.erasing.rewriting import copy_rows, rewriting
from pipelines.forgetting.erasing.traces import clean_history, clean_messages
from pipelines.forgetting.people import NOBODY
from pipelines.operations.run_titles import AgentNames
from pipelines.operations.stored_text import TextRemover, line_without_prose
from pipelines.warehouse.access import has_warehouse
from pipelines.warehouse.connection import connect, identifier, scalar, table_names

FIRST_CLEAN_FORMAT = 5
_QUOTE_PREFIX_LENGTH = 30  # Characters. A message may have cut off the rest.
_REPLACED = "coalesce((select new_text from replacements where old_text = {0}), {0}) as {0}"


def remove_private_text(folder: DataFolder) -> None:
    """Rewrite old stores without private text, keeping their format. Needs the writer's lock."""
    remover, warehouses = TextRemover(), dict[Path, AgentNames]()
    for path in warehouse_copies(folder) + [folder.warehouse] * has_warehouse(folder):
        with _skip_if_damaged(path, folder), connect(path, read_only=True) as warehouse:
            if scalar(warehouse, "from warehouse_format") < FIRST_CLEAN_FORMAT:
                warehouses[path] = remover.examine(warehouse, folder)
    if not warehouses:
        return
    if remover.quoted:
        clean_history(folder, sorted({text[:_QUOTE_PREFIX_LENGTH] for text in remover.quoted}))
        clean_messages(folder, NOBODY.including(remover.quoted))
    agents = {run_id: name for names in warehouses.values() for run_id, name in names.items()}

    def clean_lines(path: Path) -> bytes:
        lines = path.read_bytes().split(b"\n")
        return b"\n".join(line_without_prose(line, agents) for line in lines)

    if remover.replacements or agents:
        rewrite_own_files(folder, clean_lines)
    snapshots: list[Path] = []
    for place in (folder, *map(DataFolder, folder.backups.glob("reset-*"))):
        shutil.rmtree(place.builds, ignore_errors=True)
        for draft in place.snapshots.rglob(".*.draft*"):
            draft.unlink()
        snapshots += place.snapshots.rglob("*.duckdb") if remover.replacements else ()
    for path in (*snapshots, *warehouses):
        with _skip_if_damaged(path, folder):
            _rewrite(path, remover, warehouses.get(path, {}))


@contextmanager
def _skip_if_damaged(path: Path, folder: DataFolder) -> Iterator[None]:
    """Warn about a damaged copy and go on. A reset often leaves one, and the upgrade must work."""
    try:
        yield
    except duckdb.Error:
        if path == folder.warehouse:
            raise
        logging.getLogger(__name__).warning(
            "%s cannot be read, so it may still hold private text. Delete it if you can.", path
        )


def _rewrite(path: Path, remover: TextRemover, agents: AgentNames) -> None:
    """Apply the text rules to a file's raw tables, and replace the same texts in built tables."""
    schema = {"old_text": pl.String, "new_text": pl.String}
    replacements = pl.DataFrame(list(remover.replacements.items()), schema, orient="row")
    with rewriting(path) as connection:
        connection.register("replacements", replacements.to_arrow())
        for table in table_names(connection):
            name = identifier(table)
            columns = connection.execute(f"describe {name}").fetchall()
            texts = [identifier(column) for column, kind, *_ in columns if kind == "VARCHAR"]
            if table.startswith("raw_") or not texts:
                copy_rows(connection, table, remover.change_for(table, agents))
            else:
                new = ", ".join(map(_REPLACED.format, texts))
                connection.execute(f"insert into new.{name} select * replace ({new}) from {name}")
