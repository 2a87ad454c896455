"""The commands that read the snapshot. They load neither Dagster nor Pandera."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from pipelines.cli import options
from pipelines.cli.options import AsJson, Directory
from pipelines.cli.output import complain, print_json, say
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.goals import DIMENSIONS
from pipelines.core.settings import load_settings
from pipelines.core.times import utc_now
from pipelines.report.build import read_report
from pipelines.report.engines import DUCKDB
from pipelines.report.explain import explain_run
from pipelines.report.scope import Selection
from pipelines.report.shapes.report import Report
from pipelines.warehouse.drafts import drafted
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


def report(
    from_day: options.FromDay = None,
    to_day: options.ToDay = None,
    agent: options.Agent = None,
    repository: options.Repository = None,
    requester: options.Requester = None,
    surface: options.Surface = None,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one page that opens offline.")
    ] = None,
    directory: Directory = None,
    labels: options.Labels = None,
    zone: options.Zone = None,
    by: Annotated[
        str | None, typer.Option(help=f"Break down by a label, or by {', '.join(DIMENSIONS)}.")
    ] = None,
    interval: Annotated[
        str | None, typer.Option(help="day, or hour for a range of 14 days at most.")
    ] = None,
    engine: options.Engine = DUCKDB,
    site: options.Site = None,
) -> None:
    """Print the report."""
    filters = (agent, repository, requester, surface, tuple(labels or ()))
    selection = Selection(from_day, to_day, *filters, zone, by, interval, site)
    settings = load_settings(directory)
    content = read_report(settings, selection, engine)
    if (last := read_last_refresh(settings.folder)) and last.failures:
        complain(f"warning: The last refresh failed: {last.failures[0]}")
    if html:
        from pipelines.answers.common import failure_banners
        from pipelines.web.offline import offline_page  # Loads Jinja.

        with _writing(settings.folder, html) as file:
            file.write(offline_page(content, failure_banners(settings.folder)).encode())
    if as_json:
        print_json(content)
    elif html:
        say(f"Wrote {html}.")
    else:
        print_report(content)


def print_report(content: Report) -> None:
    from pipelines.answers.summary import summary_page
    from pipelines.cli.terminal import print_page  # Imported here, so that `--json` starts sooner.

    print_page(summary_page(content, utc_now()))


def explain(
    run_id: Annotated[str, typer.Argument(help="The run's id.")],
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Show every event of a run, which one counted and why, and the resulting rows."""
    with open_snapshot(DataFolder.locate(directory)) as snapshot:
        story = explain_run(snapshot, run_id)
    if as_json:
        print_json(story)
        return
    from pipelines.answers.links import Links
    from pipelines.answers.story import story_page
    from pipelines.cli.terminal import print_page

    title = f"{story['runId']}: {story['state'] or 'no state'}."
    print_page(replace(story_page(story, Links(is_offline=True)), title=title))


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
    with drafted(output) as draft, draft.open("wb") as file:
        yield file


def _format_for(subject: Subject, output: Path | None) -> FileFormat:
    ending = output.suffix.lower()[1:] if output else ""
    if ending in list(FileFormat):
        return FileFormat(ending)
    is_json = subject is Subject.POINTS or ending in ("json", "ndjson")
    return FileFormat.JSONL if is_json else FileFormat.CSV
