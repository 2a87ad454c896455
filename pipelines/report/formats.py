"""Rows as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

from pipelines.text import spreadsheet_safe
from pipelines.times import iso
from pipelines.warehouse.connection import Connection

Row = Sequence[Any]


def stream(
    connection: Connection, query: str, parameters: object = None
) -> tuple[list[str], Iterator[Row]]:
    """A query's column names, and its rows a few at a time."""
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    return names, (row for rows in iter(lambda: result.fetchmany(10_000), []) for row in rows)


def plain(value: Any) -> Any:
    """A value as JSON can hold it, with times as ISO 8601."""
    if isinstance(value, datetime):
        return iso(value)
    return str(value) if isinstance(value, date) else value


def csv_lines(names: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    yield _csv_line(names)
    yield from map(_csv_line, rows)


def json_lines(names: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    for row in rows:
        yield json.dumps(dict(zip(names, map(plain, row), strict=True)), default=str) + "\n"


def _csv_line(row: Row) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, row))
    return line.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_safe(value)
    return json.dumps(value, default=str) if isinstance(value, list | dict) else plain(value)
