"""The ``closeout`` command."""

import os
import sys

import duckdb
import typer

from pipelines.cli import reading, refreshing, serving
from pipelines.cli.output import complain
from pipelines.errors import CloseoutError

app = typer.Typer(
    help="Counts each AI code-review run exactly once, at its terminal close.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    refreshing.refresh,
    reading.report,
    reading.explain,
    reading.export,
    serving.serve,
    refreshing.demo,
):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="closeout")
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Keep the interpreter's last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (CloseoutError, OSError, duckdb.OperationalError) as error:
        complain(f"error: {_one_line(error)}")
        sys.exit(1)


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error).splitlines()[0]
