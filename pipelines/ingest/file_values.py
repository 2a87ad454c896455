"""Keeping what was given for a file. It is no part of any event, so it can be corrected."""

import os
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

import polars as pl

from pipelines.warehouse.builds import record_build
from pipelines.warehouse.connection import Connection, scalar, transaction


class Given(NamedTuple):
    values: Mapping[str, str]
    is_standing: bool = False  # It holds for all that its files ever held, not only the present.


# A read that repeats nothing found other content under the same name, as after `> review.json`.
_KNOWN = """
    with contents as (
        select file, coalesce(max(first_event_id) filter (duplicate = 0), 0) as present_from
        from raw_file_reads
        where tracker_table is null
        group by file
    )
    select file, present_from, arg_max(given, revision), arg_max(from_event_id, revision)
    from contents left join raw_file_values using (file)
    group by file, present_from
"""


def record_values(connection: Connection, given: Mapping[str, Given], clock: datetime) -> list[str]:
    """``given`` is by a file's or folder's name in the ledger; the longest name that fits counts.

    It reaches files that are gone, too. Gives the files whose earlier values were replaced.
    """
    if not given:
        return []
    roots = sorted(given, key=len, reverse=True)
    rows, corrected = [], []
    for file, present_from, before, before_from in connection.execute(_KNOWN).fetchall():
        root = next((root for root in roots if is_under(file, root)), None)
        if root and (values := given[root].values) != (before or {}):
            start = 0 if given[root].is_standing else present_from
            rows.append((file, start, list(values), list(values.values())))
            corrected += [file] if before and start <= before_from else []
    if rows:
        with transaction(connection):
            _store(connection, rows)
            record_build(connection, ["raw_file_values"], clock)
    return corrected


def is_under(name: str, root: str) -> bool:
    return name == root or name.startswith(root.rstrip(os.sep) + os.sep)


def _store(connection: Connection, rows: list[tuple[str, int, list[str], list[str]]]) -> None:
    revision = scalar(connection, "select coalesce(max(revision), 0) + 1 from raw_file_values")
    texts = pl.List(pl.String)
    columns = {"file": pl.String(), "start": pl.Int64(), "names": texts, "texts": texts}
    connection.register("given_now", pl.DataFrame(rows, columns, orient="row").to_arrow())
    connection.execute(
        "insert into raw_file_values (revision, file, from_event_id, given)"
        " select ?, file, start, map(names, texts) from given_now",
        [revision],
    )
    connection.unregister("given_now")
