"""Keeping what was given for a file. It is no part of any event, so it can be corrected."""

import os
from collections.abc import Mapping
from datetime import datetime

import polars as pl

from pipelines.warehouse.builds import record_build
from pipelines.warehouse.connection import Connection, scalar, transaction

Given = Mapping[str, str]


def record_values(connection: Connection, given: Mapping[str, Given], clock: datetime) -> list[str]:
    """``given`` is by a file's or folder's name in the ledger; the longest name that fits counts.

    It reaches files that are gone, too. Gives the files whose earlier values were replaced.
    """
    if not given:
        return []
    known = connection.execute("""
        select file, arg_max(given, revision)
        from (select distinct file from raw_file_reads) left join raw_file_values using (file)
        group by file
    """).fetchall()
    roots = sorted(given, key=len, reverse=True)
    changes = {
        file: (before, given[root])
        for file, before in known
        if (root := next((r for r in roots if is_under(file, r)), None))
        and given[root] != (before or {})
    }
    if changes:
        with transaction(connection):
            _store(connection, {file: after for file, (_, after) in changes.items()})
            record_build(connection, ["raw_file_values"], clock)
    return [file for file, (before, _) in changes.items() if before]


def is_under(name: str, root: str) -> bool:
    return name == root or name.startswith(root.rstrip(os.sep) + os.sep)


def _store(connection: Connection, values: Mapping[str, Given]) -> None:
    revision = scalar(connection, "select coalesce(max(revision), 0) + 1 from raw_file_values")
    texts = pl.List(pl.String)
    rows = [(file, list(given), list(given.values())) for file, given in values.items()]
    frame = pl.DataFrame(rows, {"file": pl.String, "names": texts, "texts": texts}, orient="row")
    connection.register("given_now", frame.to_arrow())
    connection.execute(
        "insert into raw_file_values select ?, file, map(names, texts) from given_now", [revision]
    )
    connection.unregister("given_now")
