"""The commands about input that need no data folder: ``inspect``, ``schema`` and ``push``."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.answers.inspection import PROBLEMS_SHOWN, inspection_page
from pipelines.cli.options import AsJson, AsOf, Directory, parse_time_option
from pipelines.cli.output import print_answer, print_error, print_json, print_line
from pipelines.cli.values import Unset, Values, parse_set_options
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.run_values import describe_changes, parse_edits
from pipelines.core.settings import Settings, load_settings
from pipelines.core.text import pluralize
from pipelines.core.times import utc_now

Paths = Annotated[list[Path], typer.Argument(metavar="PATH", help="The files and folders to read.")]


def inspect(
    paths: Paths,
    values: Values = None,
    as_json: AsJson = False,
    as_of: AsOf = None,
    directory: Directory = None,
) -> None:
    """Preview each file's format and runs, without loading anything."""
    from pipelines.operations.inspection import inspect_paths

    clock = parse_time_option(as_of) or utc_now()
    inspection = inspect_paths(load_settings(directory), paths, clock, parse_set_options(values))
    print_answer(inspection, as_json, inspection_page)


def schema() -> None:
    """Print the JSON Schema of a run in Closeout's own format."""
    from pipelines.producers.own.keys import JSON_SCHEMA

    print_json(JSON_SCHEMA)


def push(
    url: Annotated[
        str, typer.Argument(metavar="URL", help="The address of `closeout serve` or `up`.")
    ],
    paths: Paths,
    values: Values = None,
    unset: Unset = None,
) -> None:
    """Send the runs in local files to a Closeout server.

    Only the facts extracted from the files are sent. Set CLOSEOUT_INGEST_TOKEN first.
    """
    from pipelines.ingest.discovery import check_named_paths
    from pipelines.producers.inputs import find_named_files
    from pipelines.sources.push import push as push_files

    edits, usable, problems = parse_edits(parse_set_options(values), unset or ()), [], []
    for path in paths:
        try:
            check_named_paths([path])
            usable.append(path)
        except CloseoutError as error:
            problems.append(str(error))
    if not usable:
        raise CloseoutError(problems[0])
    files = find_named_files(Settings(DataFolder.locate()), usable).files
    pushed = push_files(url, files, edits)
    print_line(f"Sent {pluralize(pushed.facts, 'fact')} from {pluralize(len(files), 'file')}.")
    for sentence in describe_changes(pushed.changes, "run"):
        print_line(sentence)
    problems += pushed.problems
    if not (pushed.facts or problems):
        raise CloseoutError("These paths hold nothing to send. `closeout inspect` shows why.")
    for problem in problems[:PROBLEMS_SHOWN]:
        print_error(f"  {problem}")
    if problems:
        raise CloseoutError(
            f"Some data was not sent: {pluralize(len(problems), 'problem')}, as above."
        )
