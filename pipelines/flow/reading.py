"""Read the recognised columns of an export as batches of text cells."""

import json
import math
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

import msgspec
import polars as pl

from pipelines.core.text import name_key
from pipelines.flow.schemas import TrackerTable
from pipelines.flow.times import naive_utc
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.files import Unreadable, read_events
from pipelines.ingest.json_text import NOT_UTF8, parse_json
from pipelines.ingest.table_rows import open_table

ROWS_PER_BATCH = 50_000
_UUID_BYTES = 16

RefusedExportError = BadEventError


class Row(NamedTuple):
    line: int
    cells: Sequence[str | None]
    content: str
    problem: str | None = None
    ends_in: str | None = None  # The column in which a CSV file ends without a line break.


def truncated_row_error(line: int) -> RefusedExportError:
    return RefusedExportError(
        f"its last row, on line {line}, looks cut off; if it is whole, end it with a line break"
    )


def _column_positions(table: TrackerTable, header: Iterable[str]) -> dict[str, int]:
    """Map each of the table's columns to its index in the header, ignoring case and separators."""
    names = {name_key(column): column for column in table.columns}
    matches = [(names[s], at) for at, h in enumerate(header) if (s := name_key(h)) in names]
    if duplicates := [column for column, at in matches if dict(matches)[column] != at]:
        raise RefusedExportError(f"the column {duplicates[0]} is there twice")
    return dict(matches)


def _require_columns(table: TrackerTable, present: Collection[str]) -> None:
    if missing := [column for column in table.required if column not in present]:
        raise RefusedExportError(f"a required column is missing: {', '.join(missing)}")


def read_export(path: Path, table: TrackerTable) -> Iterator[pl.DataFrame]:
    """Yield an export in batches: the table's columns as text, plus the other ``Row`` fields."""
    rows = (_json_rows if path.suffix.lower() == ".jsonl" else _table_rows)(path, table)
    try:
        while batch := list(islice(rows, ROWS_PER_BATCH)):
            lines, cells, contents, problems, ends = zip(*batch, strict=True)
            texts = dict(zip(table.columns, zip(*cells, strict=True), strict=True))
            texts |= {"content": contents, "problem": problems, "ends_in": ends}
            frame = pl.DataFrame(texts, schema=dict.fromkeys(texts, pl.String))
            yield frame.with_columns(line=pl.Series(lines))
    except UnicodeDecodeError:
        raise RefusedExportError(NOT_UTF8) from None
    except OSError as error:
        raise RefusedExportError(f"it cannot be read: {error.strerror or error}") from None


def _table_rows(path: Path, table: TrackerTable) -> Iterator[Row]:
    """Yield the rows of a CSV or Parquet export."""
    with open_table(path, list(table.columns)) as (header, rows):
        _require_columns(table, places := _column_positions(table, header))
        width, picks = len(header), [places.get(column, -1) for column in table.columns]
        last_column = next((column for column, at in places.items() if at == width - 1), None)
        for row in rows:
            line, cells, text = row.line, row.cells, row.text
            if text:
                if row.problem and not row.is_ended:
                    raise truncated_row_error(line)
                padded = [*cells, *[None] * (max(width - len(cells), 0) + 1)]
                picked = [padded[at] for at in picks]
                ends_in = None if row.is_ended else last_column
                yield Row(line, picked, text.rstrip("\r\n"), row.problem, ends_in)
            elif any((texts := {c: _cell_text(cells[at]) for c, at in places.items()}).values()):
                content = msgspec.json.encode(texts).decode()
                yield Row(line, [*map(texts.get, table.columns)], content)


def _json_rows(path: Path, table: TrackerTable) -> Iterator[Row]:
    """Yield the rows of a JSON Lines export. A bad line becomes a row with a ``problem``."""
    places: dict[tuple[str, ...], dict[str, int]] = {}
    has_bad_lines, last_bad_line = False, None
    for number, text in _numbered_lines(path):
        try:
            last_bad_line = number
            row = parse_json(text.encode())
            last_bad_line = None
            if not isinstance(row, dict):
                raise BadEventError("the line is not a JSON object")
            if (keys := tuple(row)) not in places:
                places[keys] = _column_positions(table, keys)
        except BadEventError as problem:
            has_bad_lines = True
            yield Row(number, [None] * len(table.columns), text, str(problem))
            continue
        values = [*row.values(), None]
        if any(value not in (None, "") for value in values):
            cells = [_cell_text(values[places[keys].get(c, -1)]) for c in table.columns]
            yield Row(number, cells, text)
    if last_bad_line and not _ends_with_line_break(path):
        raise truncated_row_error(last_bad_line)
    if places:
        _require_columns(table, {column for positions in places.values() for column in positions})
    elif has_bad_lines:
        raise RefusedExportError("no line is a JSON object with each column once")


def _ends_with_line_break(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() in (b"\n", b"\r")


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    for piece in read_events(path):
        if isinstance(piece, Unreadable):
            raise piece.problem
        yield from zip(piece.numbers, (line.decode().strip() for line in piece.texts), strict=True)


def _cell_text(value: object) -> str | None:
    """Convert a JSON or Parquet value to the text that a CSV export would contain."""
    match value:
        case None | str():
            return value
        # Data frames write a missing value as NaN, and that column's integers as floats.
        case float() if not math.isfinite(value):
            return None
        case float() if value.is_integer():
            return str(int(value))
        case datetime():
            return f"{naive_utc(value).isoformat(timespec='microseconds')}Z"
        case bytes():
            is_uuid = len(value) == _UUID_BYTES and not value.isascii()
            return str(UUID(bytes=value)) if is_uuid else value.decode()
        case date() | Decimal() | UUID():
            return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)
