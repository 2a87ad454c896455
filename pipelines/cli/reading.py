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
from pipelines.report.engines import DUCKDB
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


def _selection_options(names: Iterable[str]) -> dict[str, tuple[Any, Any]]:
    options = {}
    for name in names:
        field, metavar, description = PARAMETERS[name]
        kind = list[str] | None if name == "label" else str | None
        option = typer.Option(f"--{name}", metavar=metavar, help=description)
        options[field] = (Annotated[kind, option], None)
    return options


def _selection(labels: list[str] | None = None, **typed: str | None) -> Selection:
    return Selection(labels=tuple(labels or ()), **typed)


@with_parameters(_selection_options(PARAMETERS))
def report(
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one page that opens offline.")
    ] = None,
    engine: Engine = DUCKDB,
    directory: Directory = None,
    **typed: Any,
) -> None:
    """Print the report."""
    from pipelines.report.build import read_report

    settings = load_settings(directory)
    content = read_report(settings, _selection(**typed), engine)
    if (last := read_last_refresh(settings.folder)) and last.failures:
        warn(f"The last refresh failed: {last.failures[0]}")
    if html:
        from pipelines.web.offline import offline_page

        with _writing(settings.folder, html) as file:
            file.write(offline_page(content, settings.folder).encode())
    if as_json:
        print_json(content)
    elif html:
        print_line(f"Wrote {html}.")
    else:
        from pipelines.answers.summary import summary_page

        print_answer(content, False, summary_page)


@with_parameters(_selection_options(FILTER_PARAMETERS))
def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="The value to compare with.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The value that is judged.")],
    by: Annotated[str, typer.Option(help=f"A label, or {', '.join(DIMENSIONS)}.")] = "version",
    as_json: AsJson = False,
    engine: Engine = DUCKDB,
    directory: Directory = None,
    **typed: Any,
) -> None:
    """Say whether B succeeds more often than A, is quicker, and costs less."""
    from pipelines.answers.compare import differences_page
    from pipelines.report.comparing.comparison import read_comparison

    settings = load_settings(directory)
    found = read_comparison(settings, _selection(by=by, **typed), a, b, engine)
    print_answer(found, as_json, lambda _: differences_page(found, settings.names))


def explain(
    run_id: Annotated[str, typer.Argument(help="The run's id.")],
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Show every event of a run, which one counted and why, and the resulting rows."""
    from pipelines.answers.story import story_page
    from pipelines.report.explain import explain_run

    with open_snapshot(DataFolder.locate(directory)) as snapshot:
        print_answer(explain_run(snapshot, run_id), as_json, story_page)


def export(
    subject: Annotated[Subject, typer.Argument(help="What to export.")],
    file_format: Annotated[
        FileFormat | None,
        typer.Option("--format", help="By default as -o ends; else jsonl for points, else csv."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default standard output.")
    ] = None,
    directory: Directory = None,
) -> None:
    """Write out published rows. `points` is the producer's positional form."""
    from pipelines.report.export import export as write_rows  # Loads Polars.

    chosen = file_format or _format_for(subject, output)
    if chosen is FileFormat.PARQUET and output is None and sys.stdout.isatty():
        raise CloseoutError("Parquet is not text; name a file with -o.")
    folder = DataFolder.locate(directory)
    with open_published(folder, models=()) as snapshot, _writing(folder, output) as file:
        write_rows(snapshot, subject, chosen, file)


@contextmanager
def _writing(folder: DataFolder, output: Path | None) -> Iterator[BinaryIO]:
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
