"""Publish a CSV file in ``seeds/`` as a table for the user's models."""

import csv
import re
import tempfile
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.forgetting.people import read_forgotten
from pipelines.ingest.lookup_files import bad_line, read_lookup
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.connection import connect, identifier

# Only ISO 8601 is a day, so that 01/02/2026 stays text and is never guessed.
_READ_CLEAN_CSV = """
    read_csv(
        ?, header = true, skip = 0, delim = ',', quote = '"', escape = '"', comment = '',
        sample_size = -1, dateformat = '%Y-%m-%d', timestampformat = 'iso',
        auto_type_candidates = ['boolean', 'bigint', 'double', 'date', 'timestamp']
    )
"""
_DECIMAL_COMMA = re.compile(r"-?[0-9.]+,[0-9]{1,2}")
_THOUSANDS_POINT = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def publish_seed(folder: DataFolder, path: Path, name: str) -> None:
    """Publish the file's rows without forgotten people. DuckDB infers each column's type."""
    header, rows = read_lookup(path)
    _refuse_misreading(path, header, rows)
    forgotten, target = read_forgotten(folder), folder.model_snapshot(name)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="closeout-") as scratch:
        clean = Path(scratch, "seed.csv")
        with clean.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(map(forgotten.scrub, r) for r in (header, *rows.values()))
        with atomic_write(target) as draft, connect(draft) as connection:
            create = f"create table {identifier(name)} as from {_READ_CLEAN_CSV}"
            connection.execute(create, [str(clean)])


def _refuse_misreading(path: Path, header: list[str], rows: dict[int, list[str]]) -> None:
    """Raise CloseoutError if a title would become the header, or a number could mean two things."""
    if not header:
        raise CloseoutError(f"{path.name} is empty. A seed needs a header.")
    has_decimal_comma = any(_DECIMAL_COMMA.fullmatch(cell) for row in rows.values() for cell in row)
    for line, row in rows.items():
        for index, cell in enumerate(row):
            if cell and index and not header[index]:  # pandas leaves the first column unnamed.
                problem = f"column {index + 1} has no name; put the header on the first line"
                raise bad_line(path, line, problem)
            if has_decimal_comma and _THOUSANDS_POINT.fullmatch(cell):
                problem = f"the point in {cell} may separate thousands, as other cells have a"
                raise bad_line(path, line, f"{problem} decimal comma; write numbers as in 1200.5")
