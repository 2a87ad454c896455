"""A CSV file as people save it: any usual separator, a title above the header, empty rows."""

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
_BAD_BYTE = re.compile("[\udc80-\udcff]")  # As the error handler `surrogateescape` leaves it.

csv.field_size_limit(MAX_CELL_CHARACTERS)


class Row(NamedTuple):
    line: int
    cells: Sequence[Any]
    text: str = ""  # As it was written. A row of Parquet has none.
    problem: str | None = None

    @property
    def is_ended(self) -> bool:
        return self.text.endswith(("\n", "\r"))


def read_csv(file: TextIO, names: Collection[str]) -> tuple[list[str], Iterator[Row]]:
    """The header, which is the line with most of these names, and the rows below it."""
    skipped, separator = _find_header(list(islice(file, _LINES_BEFORE_HEADER)), names)
    file.seek(0)
    records = _records(islice(file, skipped, None), separator, skipped + 1)
    header = next(records, Row(1, []))
    return list(header.cells), _rows_below(header, records)


def _rows_below(header: Row, records: Iterator[Row]) -> Iterator[Row]:
    if header.problem == NOT_UTF8 or "\0" in header.text:  # One entry for a file in UTF-16.
        raise stopped_at(header.line, NOT_UTF8)
    yield from (_measured(row, len(header.cells)) for row in records if row.cells != header.cells)


def stopped_at(line: int, cause: str) -> BadEventError:
    problem = BadEventError(cause)
    problem.line = line
    return problem


def _measured(row: Row, width: int) -> Row:
    if len(row.cells) > width and "".join(row.cells[width:]).strip():
        return row._replace(problem=row.problem or "the row has more cells than the header")
    if len(row.cells) < width and not row.is_ended:
        return row._replace(problem=row.problem or "the file ends in the middle of the row")
    return row


def _find_header(lines: list[str], names: Collection[str]) -> tuple[int, str]:
    """The line and separator that give the most known names. A title may stand above it."""
    known = set(map(name_key, names))

    def fit(choice: tuple[int, str]) -> tuple[int, int, int]:
        cells = lines[choice[0]].split(choice[1])
        return len(known.intersection(map(name_key, cells))), -choice[0], len(cells)

    return max(product(range(len(lines)), _SEPARATORS), key=fit, default=(0, ","))


def _records(lines: Iterable[str], separator: str, line: int) -> Iterator[Row]:
    """Without the empty ones. ``line`` is the number of the first line."""
    taken: list[str] = []

    def tapped() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    reader = csv.reader(tapped(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            cells, problem = next(reader, None), None
        except csv.Error as error:
            # Past one line, there is no telling which rows an open quote has swallowed.
            if len(taken) > 1 or len(taken[0]) > MAX_CELL_CHARACTERS:
                cause = f"the row on line {line} is not valid CSV: {error}"
                raise stopped_at(line, cause) from None
            cells = next(csv.reader(taken, delimiter=separator, skipinitialspace=True))
            problem = f"the row has a stray quote: {error}"
        if cells is None:
            return
        if bad_lines := [n for n, text in enumerate(taken, line) if _BAD_BYTE.search(text)]:
            yield Row(bad_lines[0], [*map(encodable, cells)], encodable("".join(taken)), NOT_UTF8)
        elif problem or "".join(cells).strip():
            yield Row(line, cells, "".join(taken), problem)
        line += len(taken)
        taken.clear()
