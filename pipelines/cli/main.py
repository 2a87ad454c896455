"""The ``closeout`` command."""

import os
import sys

import duckdb

from pipelines.cli import alerts, reading, refreshing, serving
from pipelines.cli.options import command_group
from pipelines.cli.output import complain
from pipelines.errors import CloseoutError

app = command_group("Counts each AI code-review run exactly once, at its terminal close.")
for command in (
    refreshing.refresh,
    reading.report,
    reading.explain,
    reading.export,
    serving.serve,
    serving.ui,
    refreshing.demo,
):
    app.command()(command)
app.add_typer(alerts.app, name="alerts")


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
