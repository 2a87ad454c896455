"""The ``closeout`` command."""

import os
import sys
from typing import Annotated

import duckdb
import typer

from pipelines.cli import (
    alerts,
    board,
    checks,
    comparing,
    flow,
    forgetting,
    inputs,
    operating,
    quarantine,
    querying,
    reading,
    refreshing,
    serving,
    sites,
)
from pipelines.cli.options import Command, command_group, help_without_a_command
from pipelines.cli.output import complain, say
from pipelines.core.errors import CloseoutError
from pipelines.core.process import collect_garbage_rarely

app = command_group(
    "Counts each run of your AI agents exactly once, with its outcome and its cost."
)
for command in (
    refreshing.refresh,
    inputs.inspect,
    inputs.push,
    inputs.schema,
    reading.report,
    comparing.compare,
    reading.explain,
    reading.export,
    querying.query,
    serving.serve,
    serving.ui,
    serving.up,
    board.mcp,
    refreshing.demo,
    operating.init,
    operating.pull,
    operating.status,
    operating.unload,
    forgetting.forget,
    operating.backup,
    operating.restore,
):
    app.command(cls=Command)(command)
app.add_typer(alerts.app, name="alerts")
app.add_typer(board.app, name="board")
app.add_typer(checks.app, name="checks")
app.add_typer(flow.app, name="flow")
app.add_typer(quarantine.app, name="quarantine")
app.add_typer(sites.app, name="sites")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say(f"closeout {version('closeout')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    help_without_a_command(context)


def main() -> None:
    collect_garbage_rarely()
    try:
        status = app(prog_name="closeout", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        message = " ".join(error.format_message().replace("Value error, ", "").split())
        complain(f"error: {message} See --help.")
        status = error.exit_code
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Keep the interpreter's last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except (CloseoutError, OSError, duckdb.OperationalError, duckdb.FatalException) as error:
        complain(f"error: {_one_line(error)}")
        status = 1
    sys.exit(int(status or 0))


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error).partition("\n")[0] or type(error).__name__
