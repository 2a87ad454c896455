"""The ``closeout query`` command, which runs SQL on the published tables."""

import json
import sys
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import islice
from typing import Annotated

import duckdb
import typer

from pipelines.answers.widgets import Table
from pipelines.cli.options import AsJson, Directory
from pipelines.cli.output import print_error, print_line
from pipelines.core.errors import CloseoutError
from pipelines.core.settings import load_settings
from pipelines.warehouse.formats import Row, as_object, csv_lines, stream, to_json_value
from pipelines.warehouse.published import open_published
from pipelines.warehouse.sandbox import require_one_query, sandboxed

MAX_TABLE_ROWS = 1000
MIN_COLUMN_WIDTH = 10  # With less room for each column, a row is printed as names and values.


class OutputFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def query(
    sql: Annotated[str, typer.Argument(metavar="SQL", help="One DuckDB SELECT. It may use ref().")],
    output_format: Annotated[
        OutputFormat, typer.Option("--format", help="How to print the rows.")
    ] = OutputFormat.TABLE,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Run SQL on the published tables. The query `show tables` lists them."""
    settings = load_settings(directory)
    if "{" in sql:
        from pipelines.models.compiler import compile_sql  # Jinja is slow to load.

        try:
            query = compile_sql(sql, is_users=True)
            sql = query.sql
            query.bind({})
        except ValueError as error:
            raise CloseoutError(f"The query cannot be compiled: {error}.") from None
    try:
        with (
            open_published(settings.folder) as published,
            sandboxed(published, settings.readable_folders),
        ):
            require_one_query(published, sql)
            names, rows = stream(published, sql)
            if as_json or output_format is OutputFormat.JSON:
                print(json.dumps([as_object(names, row) for row in rows], indent=2))
            elif output_format is OutputFormat.CSV:
                sys.stdout.writelines(csv_lines(names, rows))
            else:
                _print_as_table(names, rows)
    except duckdb.Error as error:
        raise CloseoutError(" ".join(str(error).partition("\n\n")[0].split())) from error


def _print_as_pairs(names: Sequence[str], rows: list[list[str]]) -> None:
    width = max(map(len, names))
    for number, row in enumerate(rows, 1):
        print_line(f"── Row {number} ──")
        for name, value in zip(names, row, strict=True):
            print_line(f"{name:<{width}}   {value}".rstrip())


def _print_as_table(names: Sequence[str], rows: Iterator[Row]) -> None:
    from pipelines.cli.terminal import console_width, draw

    first = islice(rows, MAX_TABLE_ROWS)
    if cells := [["" if v is None else str(v) for v in map(to_json_value, row)] for row in first]:
        if len(names) * MIN_COLUMN_WIDTH <= console_width():
            draw(Table(names, cells, text_columns=len(names)))
        else:
            _print_as_pairs(names, cells)
    if next(rows, None):
        print_error(f"Only the first {len(cells):,} rows are shown; use --format csv.")
    elif not cells:
        print_error("No rows.")
