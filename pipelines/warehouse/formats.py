"""Rows as CSV or JSON Lines."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from pipelines.core.text import spreadsheet_safe
from pipelines.core.times import iso
from pipelines.warehouse.connection import Readable

Row = Sequence[Any]


def stream(
    connection: Readable, query: str, parameters: object = None
) -> tuple[list[str], Iterator[Row]]:
    """Return a query's column names, and an iterator that fetches its rows in batches."""
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    return names, (row for rows in iter(lambda: result.fetchmany(10_000), []) for row in rows)


def to_json_value(value: Any) -> Any:
    """Convert a value to a JSON type. Times become ISO 8601 text."""
    match value:
        case None | bool() | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case datetime():
            return iso(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value)
        case list() | tuple():
            return [to_json_value(item) for item in value]
        case dict():
            return {str(key): to_json_value(item) for key, item in value.items()}
    return str(value)


def as_json(row: Mapping[str, Any], *columns: str) -> dict[str, Any]:
    """Pick these columns of a row, under camelCase keys and as JSON types."""
    return {_camel(column): to_json_value(row[column]) for column in columns}


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)


def as_object(names: Sequence[str], row: Row) -> dict[str, Any]:
    """Pair a row's values with the column names, as JSON types."""
    return dict(zip(names, map(to_json_value, row), strict=True))


def csv_lines(names: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    yield _csv_line(names)
    yield from map(_csv_line, rows)


def json_lines(names: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    for row in rows:
        yield json.dumps(as_object(names, row)) + "\n"


def _csv_line(row: Row) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, row))
    return line.getvalue()


def _cell(value: Any) -> Any:
    """Convert a value for CSV, so that a spreadsheet does not run text as a formula."""
    if isinstance(value, str):
        return spreadsheet_safe(value)
    return (
        json.dumps(to_json_value(value)) if isinstance(value, list | dict) else to_json_value(value)
    )
