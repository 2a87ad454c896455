"""A CSV file as people save it: any usual separator, a title above the header, empty rows."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import Any, NamedTuple, TextIO

from pipelines.core.text import spelling
from pipelines.ingest.problems import BadEventError

MAX_CELL_CHARACTERS = 16 * 1024 * 1024
_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 100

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
    header = next((list(row.cells) for row in records), [])
    return header, (_measured(row, len(header)) for row in records if row.cells != header)


def _measured(row: Row, width: int) -> Row:
    if len(row.cells) > width and "".join(row.cells[width:]).strip():
        return row._replace(problem=row.problem or "the row has more cells than the header")
    if len(row.cells) < width and not row.is_ended:
        return row._replace(problem=row.problem or "the file ends in the middle of the row")
    return row


def _find_header(lines: list[str], names: Collection[str]) -> tuple[int, str]:
    """The line and separator that give the most known names. A title may stand above it."""
    known = set(map(spelling, names))

    def fit(choice: tuple[int, str]) -> tuple[int, int, int]:
        cells = lines[choice[0]].split(choice[1])
        return len(known.intersection(map(spelling, cells))), -choice[0], len(cells)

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
                message = f"the row on line {line} is not valid CSV: {error}"
                raise BadEventError(message) from None
            cells = next(csv.reader(taken, delimiter=separator, skipinitialspace=True))
            problem = f"the row has a stray quote: {error}"
        if cells is None:
            return
        if "".join(cells).strip():
            yield Row(line, cells, "".join(taken), problem)
        line += len(taken)
        taken.clear()
