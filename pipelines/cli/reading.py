"""The commands that read the snapshot. They load neither Dagster nor Pandera."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from pipelines.answers.parameters import FILTER_PARAMETERS, PARAMETERS
from pipelines.cli.options import AsJson, Directory, Engine, with_parameters
from pipelines.cli.output import print_answer, print_json, print_line, warn
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.goals import DIMENSIONS
from pipelines.core.settings import load_settings
from pipelines.core.times import utc_now
from pipelines.report.engines import DUCKDB
from pipelines.report.people import with_people
from pipelines.report.scope import Selection
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.warehouse.published import open_published
from pipelines.warehouse.snapshots import open_snapshot


class Subject(StrEnum):
    RUNS = "runs"
    REVIEWS = "reviews"
    QUARANTINE = "quarantine"
    POINTS = "points"


class FileFormat(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"
    PARQUET = "parquet"


def selection_options(names: Iterable[str]) -> dict[str, tuple[Any, Any]]:
    options = {}
    for name in names:
        field, metavar, description = PARAMETERS[name]
        kind = list[str] | None if name == "label" else str | None
        option = typer.Option(f"--{name}", metavar=metavar, help=description)
        options[field] = (Annotated[kind, option], None)
    return options


def selection_of(labels: list[str] | None = None, **options: str | None) -> Selection:
    return Selection(labels=tuple(labels or ()), **options)


def warn_of_failed_refresh(folder: DataFolder) -> None:
    if (last := read_last_refresh(folder)) and last.failures:
        warn(f"The last refresh failed: {last.failures[0]}")


@with_parameters(selection_options(PARAMETERS))
def report(
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the dashboard as one HTML file.")
    ] = None,
    engine: Engine = DUCKDB,
    directory: Directory = None,
    **options: Any,
) -> None:
    """Print the runs' counts, outcomes, durations and cost."""
    from pipelines.report.build import read_report

    settings = load_settings(directory)
    content = read_report(settings, selection_of(**options), engine)
    warn_of_failed_refresh(settings.folder)
    if html:
        from pipelines.web.offline import offline_page

        with _open_output(settings.folder, html) as file:
            file.write(offline_page(content, settings.folder).encode())
    if as_json:
        print_json(content)
    elif html:
        print_line(f"Wrote {html}.")
    else:
        from pipelines.answers.summary import summary_page

        print_answer(content, False, summary_page)


@with_parameters(selection_options(FILTER_PARAMETERS))
def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="The baseline, such as an old version.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The value to compare with A.")],
    by: Annotated[
        str,
        typer.Option(
            metavar="NAME", help=f"What A and B are values of: a label, or {', '.join(DIMENSIONS)}."
        ),
    ] = "version",
    as_json: AsJson = False,
    engine: Engine = DUCKDB,
    directory: Directory = None,
    **options: Any,
) -> None:
    """Compare B's success rate, duration and cost with A's."""
    from pipelines.answers.compare import differences_page
    from pipelines.report.comparing.comparison import read_comparison

    settings = with_people(load_settings(directory))
    comparison = read_comparison(settings, selection_of(by=by, **options), a, b, engine)
    print_answer(comparison, as_json, lambda _: differences_page(comparison, settings.names))


def explain(
    run_id: Annotated[str, typer.Argument(metavar="RUN_ID", help="The run's id.")],
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Show a run's events, and which one counted and why."""
    from pipelines.answers.story import story_page
    from pipelines.report.explain import explain_run

    with open_snapshot(DataFolder.locate(directory)) as snapshot:
        print_answer(explain_run(snapshot, run_id), as_json, story_page)


def senders(as_json: AsJson = False, directory: Directory = None) -> None:
    """List who sends runs, and who is silent."""
    from pipelines.answers.senders import senders_page
    from pipelines.report.senders import list_senders, sender_contacts

    settings = load_settings(directory)
    listed = list_senders(settings, sender_contacts(settings), utc_now())
    print_answer(listed, as_json, senders_page)


def export(
    subject: Annotated[Subject, typer.Argument(metavar="TABLE", help="What to export.")],
    file_format: Annotated[
        FileFormat | None,
        typer.Option("--format", help="Default: the extension of -o, else csv (jsonl for points)."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write here instead of to standard output."
        ),
    ] = None,
    directory: Directory = None,
) -> None:
    """Export runs, reviews or quarantined lines.

    `points` exports only the runs of Switchboard, an agent platform, in its own array format.
    """
    from pipelines.report.export import export as write_rows  # Loads Polars.

    output_format = file_format or _format_for(subject, output)
    if output_format is FileFormat.PARQUET and output is None and sys.stdout.isatty():
        raise CloseoutError("Parquet is not text; name a file with -o.")
    settings = load_settings(directory)
    folder = settings.folder
    with open_published(folder, models=()) as snapshot, _open_output(folder, output) as file:
        write_rows(snapshot, subject, output_format, file, settings)


@contextmanager
def _open_output(folder: DataFolder, output: Path | None) -> Iterator[BinaryIO]:
    if output is None or str(output) in ("-", "/dev/stdout"):
        yield sys.stdout.buffer
        return
    folder.refuse_to_overwrite(output)
    with atomic_write(output) as draft, draft.open("wb") as file:
        yield file


def _format_for(subject: Subject, output: Path | None) -> FileFormat:
    ending = output.suffix.lower()[1:] if output else ""
    if ending in list(FileFormat):
        return FileFormat(ending)
    is_json = subject is Subject.POINTS or ending in ("json", "ndjson")
    return FileFormat.JSONL if is_json else FileFormat.CSV
