"""Read a small CSV that the user maintains: ``people.csv`` or a seed. A bad line fails the file."""

from collections.abc import Collection
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.text import normalise_id
from pipelines.ingest.csv_rows import read_csv
from pipelines.ingest.errors import BadEventError


def read_lookup(path: Path, names: Collection[str] = ()) -> tuple[list[str], dict[int, list[str]]]:
    """Return the header and each row's trimmed cells, by line. ``names`` help find the header."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        try:
            header, lines = read_csv(file, names)
            rows = list(lines)
        except BadEventError as error:
            raise bad_line(path, error.line or 1, error.cause) from None
    cells = {}
    for row in rows:
        # A file that was typed by hand often ends with a short row and no line break.
        if row.problem and (row.is_ended or "ends in the middle" not in row.problem):
            raise bad_line(path, row.line, row.problem)
        cells[row.line] = [*map(normalise_id, row.cells), *[""] * len(header)][: len(header)]
    return [*map(normalise_id, header)], cells


def bad_line(path: Path, line: int, problem: str) -> CloseoutError:
    return CloseoutError(f"{path.name}, line {line}: {problem}.")
