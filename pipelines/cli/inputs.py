"""The commands about input that need no data folder: ``inspect``, ``schema`` and ``push``."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.answers.inspection import inspection_page
from pipelines.cli.options import AsJson, AsOf, Directory, Local, parse_time_option
from pipelines.cli.output import announce_agents, print_answer, print_json, print_line
from pipelines.cli.values import Values
from pipelines.core.errors import CloseoutError
from pipelines.core.run_values import parse_set_options
from pipelines.core.settings import load_settings
from pipelines.core.times import utc_now


def inspect(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="The files and folders to read.")
    ] = None,
    local: Local = False,
    values: Values = None,
    as_json: AsJson = False,
    as_of: AsOf = None,
    directory: Directory = None,
) -> None:
    """Preview each file's format and runs, without loading anything."""
    from pipelines.operations.inspection import inspect_paths

    paths = [*(paths or ()), *(announce_agents() if local else ())]
    if not paths:
        raise CloseoutError("Name a PATH to inspect, or give --local on a machine with agents.")
    clock = parse_time_option(as_of) or utc_now()
    inspection = inspect_paths(load_settings(directory), paths, clock, parse_set_options(values))
    print_answer(inspection, as_json, inspection_page)
    for note in () if as_json else inspection["notes"]:
        print_line(note)


def schema() -> None:
    """Print the JSON Schema of a run in Closeout's own format."""
    from pipelines.producers.own.keys import JSON_SCHEMA

    print_json(JSON_SCHEMA)


def push(context: typer.Context) -> None:
    """Send this machine's runs to a Closeout server. `closeout push --help` lists the options."""
    from pipelines.client.command import run_push

    run_push(context.args)
