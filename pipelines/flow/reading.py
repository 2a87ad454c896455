"""An export as batches of text cells, whichever of the three formats it is in."""

import json
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from uuid import UUID

import polars as pl

from pipelines.core.text import spelling
from pipelines.ingest.csv_rows import BadCsvError, read_csv
from pipelines.ingest.json_text import parse_json
from pipelines.ingest.problems import BadEventError

ROWS_PER_BATCH = 50_000
_UUID_BYTES = 16


class RefusedExportError(Exception):
    """The file as a whole cannot be used."""


@dataclass(frozen=True)
class Wanted:
    columns: Sequence[str]
    required: Collection[str]

    def match(self, header: Iterable[str]) -> dict[str, int]:
        """Where each column is, however its name is spelt."""
        names = {spelling(column): column for column in self.columns}
        found = [(names[s], at) for at, h in enumerate(header) if (s := spelling(h)) in names]
        if twice := [column for column, at in found if dict(found)[column] != at]:
            raise RefusedExportError(f"the column {twice[0]} is there twice")
        return dict(found)

    def require(self, present: Collection[str]) -> None:
        if missing := [c for c in self.columns if c in self.required and c not in present]:
            raise RefusedExportError(f"a required column is missing: {', '.join(missing)}")


# A row's line number, its cells in the order of `Wanted.columns`, its text, and what is wrong.
_Row = tuple[int, Sequence[str | None], str, str | None]


def read_export(path: Path, wanted: Wanted) -> Iterator[pl.DataFrame]:
    """Each frame has the wanted columns as text, and ``line``, ``content`` and ``problem``."""
    try:
        if path.suffix.lower() == ".parquet":
            yield from _parquet(path, wanted)
            return
        rows = (_csv_rows if path.suffix.lower() == ".csv" else _json_rows)(path, wanted)
        while batch := list(islice(rows, ROWS_PER_BATCH)):
            lines, cells, contents, problems = zip(*batch, strict=True)
            texts = dict(zip(wanted.columns, zip(*cells, strict=True), strict=True))
            texts |= {"content": contents, "problem": problems}
            frame = pl.DataFrame(texts, schema=dict.fromkeys(texts, pl.String))
            yield frame.with_columns(line=pl.Series(lines))
    except UnicodeDecodeError:
        raise RefusedExportError("the text is not UTF-8; save it as UTF-8") from None
    except BadCsvError as error:
        raise RefusedExportError(str(error)) from None
    except OSError as error:
        raise RefusedExportError(f"it cannot be read: {error.strerror or error}") from None
    except pl.exceptions.PolarsError as error:
        raise RefusedExportError(
            f"it is not readable Parquet: {str(error).splitlines()[0]}"
        ) from None


def _csv_rows(path: Path, wanted: Wanted) -> Iterator[_Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, rows = read_csv(file, wanted.columns)
        wanted.require(places := wanted.match(header))
        width, picks = len(header), [places.get(column, -1) for column in wanted.columns]
        for line, cells, text, problem in rows:
            padded = [*cells, *[None] * (max(width - len(cells), 0) + 1)]
            yield line, [padded[at] for at in picks], text.rstrip("\r\n"), problem


def _json_rows(path: Path, wanted: Wanted) -> Iterator[_Row]:
    places: dict[tuple[str, ...], dict[str, int]] = {}
    has_bad_lines = False
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, start=1):
            if not (text := line.strip()):
                continue
            try:
                row = parse_json(text.encode())
                if not isinstance(row, dict):
                    raise BadEventError("the line is not a JSON object")
                if (keys := tuple(row)) not in places:
                    places[keys] = wanted.match(keys)
            except (BadEventError, RefusedExportError) as problem:
                has_bad_lines = True
                yield number, [None] * len(wanted.columns), text, str(problem)
                continue
            values = [*row.values(), None]
            if any(value not in (None, "") for value in values):
                cells = [_text(values[places[keys].get(c, -1)]) for c in wanted.columns]
                yield number, cells, text, None
    if places:
        wanted.require({column for found in places.values() for column in found})
    elif has_bad_lines:
        raise RefusedExportError("no line is a JSON object with each column once")


def _text(value: object) -> str | None:
    if isinstance(value, float):
        # Data frames write a gap as NaN, and the whole numbers beside it as floats.
        if not math.isfinite(value):
            return None
        value = int(value) if value.is_integer() else value
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def _parquet(path: Path, wanted: Wanted) -> Iterator[pl.DataFrame]:
    with path.open("rb") as file:
        stored = pl.read_parquet(file)
    wanted.require(places := wanted.match(stored.columns))
    for start in range(0, stored.height, ROWS_PER_BATCH):
        batch = stored.slice(start, ROWS_PER_BATCH)
        texts = {
            c: _as_text(batch.to_series(places[c])) if c in places else pl.lit(None, pl.String)
            for c in wanted.columns
        }
        frame = batch.select(**texts, line=pl.int_range(start + 1, start + batch.height + 1))
        yield frame.filter(pl.any_horizontal(pl.col(list(places)) != "")).with_columns(
            content=pl.struct(list(places)).struct.json_encode(), problem=pl.lit(None, pl.String)
        )


def _as_text(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.Datetime):
        return cells.dt.convert_time_zone("UTC").dt.to_string("%FT%T%.6fZ")
    if cells.dtype.is_nested() or cells.dtype.is_float():
        return pl.Series([_text(cell) for cell in cells.to_list()], dtype=pl.String)
    if cells.dtype == pl.Binary and (cells.bin.size() == _UUID_BYTES).all():
        return pl.Series([cell and str(UUID(bytes=cell)) for cell in cells], dtype=pl.String)
    return cells.cast(pl.String)
