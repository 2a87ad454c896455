"""Read CSV as people save it: any common separator, a title above the header, empty rows."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import Any, NamedTuple, TextIO

from pipelines.core.text import encodable, name_key
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import NOT_UTF8

MAX_CELL_CHARACTERS = 16 * 1024 * 1024
_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 100
_BAD_BYTE = re.compile("[\udc80-\udcff]")  # An undecodable byte, after `surrogateescape`.

csv.field_size_limit(MAX_CELL_CHARACTERS)


class Row(NamedTuple):
    line: int
    cells: Sequence[Any]
    text: str = ""  # The row as written. Empty for Parquet.
    problem: str | None = None

    @property
    def is_ended(self) -> bool:
        return self.text.endswith(("\n", "\r"))


def read_csv(file: TextIO, names: Collection[str]) -> tuple[list[str], Iterator[Row]]:
    """Return the header, which is the line with most of ``names``, and the rows below it."""
    skipped, separator = _find_header(list(islice(file, _LINES_BEFORE_HEADER)), names)
    file.seek(0)
    records = _parse_rows(islice(file, skipped, None), separator, skipped + 1)
    header = next(records, Row(1, []))
    return list(header.cells), _rows_below(header, records)


def _rows_below(header: Row, records: Iterator[Row]) -> Iterator[Row]:
    if header.problem == NOT_UTF8 or "\0" in header.text:  # Report UTF-16 once.
        raise _error_at(header.line, NOT_UTF8)
    yield from (
        _check_width(row, len(header.cells)) for row in records if row.cells != header.cells
    )


def _error_at(line: int, cause: str) -> BadEventError:
    problem = BadEventError(cause)
    problem.line = line
    return problem


def _check_width(row: Row, width: int) -> Row:
    """Return the row, with a problem set if it has extra cells or was cut off."""
    if len(row.cells) > width and "".join(row.cells[width:]).strip():
        return row._replace(problem=row.problem or "the row has more cells than the header")
    if len(row.cells) < width and not row.is_ended:
        return row._replace(problem=row.problem or "the file ends in the middle of the row")
    return row


def _find_header(lines: list[str], names: Collection[str]) -> tuple[int, str]:
    """Return the index of the line, and the separator, that match the most names."""
    keys = set(map(name_key, names))

    def score(choice: tuple[int, str]) -> tuple[int, int, int]:
        cells = lines[choice[0]].split(choice[1])
        return len(keys.intersection(map(name_key, cells))), -choice[0], len(cells)

    return max(product(range(len(lines)), _SEPARATORS), key=score, default=(0, ","))


def _parse_rows(lines: Iterable[str], separator: str, line: int) -> Iterator[Row]:
    """Yield the non-empty rows. ``line`` is the number of the first line."""
    row_lines: list[str] = []

    def record_lines() -> Iterator[str]:
        for text in lines:
            row_lines.append(text)
            yield text

    reader = csv.reader(record_lines(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            cells, problem = next(reader, None), None
        except csv.Error as error:
            # An open quote that spans lines may have swallowed any number of rows.
            if len(row_lines) > 1 or len(row_lines[0]) > MAX_CELL_CHARACTERS:
                cause = f"the row on line {line} is not valid CSV: {error}"
                raise _error_at(line, cause) from None
            cells = next(csv.reader(row_lines, delimiter=separator, skipinitialspace=True))
            problem = f"the row has a stray quote: {error}"
        if cells is None:
            return
        if bad_lines := [n for n, text in enumerate(row_lines, line) if _BAD_BYTE.search(text)]:
            yield Row(
                bad_lines[0], [*map(encodable, cells)], encodable("".join(row_lines)), NOT_UTF8
            )
        elif problem or "".join(cells).strip():
            yield Row(line, cells, "".join(row_lines), problem)
        line += len(row_lines)
        row_lines.clear()
