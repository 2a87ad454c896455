"""The ``closeout`` command."""

import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Annotated

import typer

from pipelines.answers.spending.questions import QUESTIONS
from pipelines.cli.options import Command, command_group, help_without_a_command
from pipelines.cli.output import print_error, print_line
from pipelines.core.errors import CloseoutError
from pipelines.core.process import collect_garbage_rarely

# The commands of each module, in the order of --help. Only the module in use is imported.
_COMMANDS = {
    "refreshing": ("refresh", "demo"),
    "inputs": ("inspect", "push", "schema"),
    "reading": ("report", "compare", "explain", "export", "senders"),
    "spending": (*(question.name for question in QUESTIONS), "digest"),
    "querying": ("query",),
    "serving": ("serve", "ui", "up", "mcp"),
    "operating": ("init", "pull", "status", "backup", "restore"),
    "correcting": ("unload", "forget"),
}
# Each group's commands, and its description.
_GROUPS = {
    "alerts": ("operating:alerts", "Test the webhook that receives alerts."),
    "board": ("board:app", "Set up the board from which agents claim tasks."),
    "checks": ("checks:app", "Deliver verdicts to GitHub as check runs."),
    "flow": ("flow:app", "List, claim and update tasks, and measure their progress."),
    "quarantine": (
        "correcting:quarantine",
        "Manage lines that failed to load. `closeout export quarantine` lists them.",
    ),
    "sites": ("sites:app", "Manage the data folders that share one ClickHouse."),
    "token": ("tokens:app", "Create, list and revoke the tokens of senders and readers."),
}


def _app_for(arguments: Sequence[str]) -> typer.Typer:
    """Build the app with only the command in ``arguments``, or with all if none is named."""
    app = command_group(
        "Counts each run of your AI agents exactly once, with its outcome and its cost."
    )
    app.callback()(_options)
    modules = {name: module for module, names in _COMMANDS.items() for name in names}
    requested = next((argument for argument in arguments if argument != "--"), None)
    for name, module in modules.items():
        if name == requested or requested not in (*modules, *_GROUPS, "--version"):
            app.command(name, cls=Command)(resolve_name(f"pipelines.cli.{module}:{name}"))
    for name, (place, description) in _GROUPS.items():
        group = resolve_name(f"pipelines.cli.{place}") if name == requested else command_group()
        app.add_typer(group, name=name, help=description)
    return app


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print_line(f"closeout {version('closeout')}")
        raise typer.Exit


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
        status = _app_for(sys.argv[1:])(prog_name="closeout", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        message = " ".join(error.format_message().replace("Value error, ", "").split())
        print_error(f"error: {message} See --help.")
        status = error.exit_code
    except BrokenPipeError:
        # A reader such as `head` closed the pipe. Silence the interpreter's last flush too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except _expected_errors() as error:
        print_error(f"error: {_one_line(error)}")
        status = 1
    sys.exit(int(status or 0))


def _expected_errors() -> tuple[type[Exception], ...]:
    import duckdb  # Imported only after an error, since some commands never need it.

    return CloseoutError, OSError, duckdb.OperationalError, duckdb.FatalException


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error).partition("\n")[0] or type(error).__name__
