"""The commands that refresh. The engine is loaded only when one of them runs."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from pipelines.cli.options import AsOf, Directory, Local, Verbose, parse_time_option
from pipelines.cli.output import announce_agents, print_line, warn
from pipelines.cli.values import Unset, Values
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.run_values import parse_set_options
from pipelines.core.settings import Input, load_settings
from pipelines.core.times import utc_now
from pipelines.ingest.discovery import check_named_paths
from pipelines.warehouse.last_refresh import recorded_attempt


def refresh(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Files and folders to load, as well as the inbox."),
    ] = None,
    local: Local = False,
    values: Values = None,
    unset: Unset = None,
    as_of: AsOf = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 if the files have a quarantined line.")
    ] = False,
    reread: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Read this file again, even if unchanged. Repeatable."),
    ] = None,
    select: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL",
            help="Build only this SQL model of yours and its dependents. Repeatable.",
        ),
    ] = None,
    verbose: Verbose = False,
    directory: Directory = None,
) -> None:
    """Load new events, then build, check and publish the tables."""
    if select:
        if paths or local or values or unset or reread or as_of or strict:
            raise CloseoutError("--select loads nothing, so it takes only --dir and --verbose.")
        from pipelines.cli.refresh_run import run_models

        raise typer.Exit(not run_models(load_settings(directory), select, verbose=verbose))
    folder, clock = DataFolder.locate(directory), parse_time_option(as_of)
    paths, reread = [*(paths or []), *(reread or [])], reread or []
    check_named_paths(paths)
    if ((set_values := parse_set_options(values, unset)) or unset) and not paths:
        raise CloseoutError(
            f"{'--set' if set_values else '--unset'} needs the PATH that it is for."
        )
    if folders := [path for path in reread if path.is_dir()]:
        raise CloseoutError(f"--reread takes a file, and {folders[0]} is a folder.")

    if paths and folder.is_demo:
        warn("this folder holds the demo's synthetic events; choose another --dir.")
    # The arguments are valid, so any later failure is recorded as a failed refresh.
    with recorded_attempt(folder):
        settings = load_settings(folder.root)
        if local:
            agents = (Input(str(path)) for path in announce_agents())
            settings = replace(settings, inputs=(*agents, *settings.inputs))
        from pipelines.cli.refresh_run import run_refresh

        has_succeeded = run_refresh(
            settings,
            paths,
            as_of=clock,
            reread=reread,
            pull=True,
            strict=strict,
            verbose=verbose,
            values=set_values,
            unset=unset or (),
        )
    raise typer.Exit(not has_succeeded)


def demo(as_of: AsOf = None, verbose: Verbose = False, directory: Directory = None) -> None:
    """Load 90 days of synthetic runs and print the report."""
    from pipelines.cli.reading import report
    from pipelines.cli.refresh_run import run_refresh
    from pipelines.cli.serving import DEFAULT_PORT
    from pipelines.demo.board import start_board
    from pipelines.demo.folder import fill_with_demo
    from pipelines.demo.goals import write_goals, write_settings

    folder, clock = load_settings(directory).folder, parse_time_option(as_of) or utc_now()
    fill_with_demo(folder, clock)
    write_settings(folder)
    settings = load_settings(directory).without_external_io()
    token = start_board(settings)
    print_line(f"Wrote 90 days of synthetic events to {settings.folder.inbox}.")
    if not run_refresh(settings, [], as_of=clock, verbose=verbose):
        raise typer.Exit(1)
    write_goals(settings.folder)
    print_line()
    report(directory=directory)
    serve = shlex.join([_program_name(), "serve", "--dir", str(directory or settings.folder.root)])
    print_line()
    print_line(f"To see the dashboard, run `{serve}` and open http://127.0.0.1:{DEFAULT_PORT}/")
    print_line(f"To claim tasks and answer questions on its Flow tab, sign in with {token}")


def _program_name() -> str:
    """Return how to run ``closeout`` again, even if its environment is not activated."""
    return "closeout" if shutil.which("closeout") else os.path.relpath(sys.argv[0])
