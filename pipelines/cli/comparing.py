"""`closeout compare`."""

from dataclasses import replace
from typing import Annotated

import typer

from pipelines.cli import options
from pipelines.cli.output import print_json
from pipelines.core.goals import DIMENSIONS
from pipelines.core.settings import load_settings
from pipelines.report.engines import DUCKDB
from pipelines.report.scope import Selection
from pipelines.report.wording import filters_in_words


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="The value to compare with.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The value that is judged.")],
    by: Annotated[str, typer.Option(help=f"A label, or {', '.join(DIMENSIONS)}.")] = "version",
    from_day: options.FromDay = None,
    to_day: options.ToDay = None,
    agent: options.Agent = None,
    repository: options.Repository = None,
    requester: options.Requester = None,
    surface: options.Surface = None,
    labels: options.Labels = None,
    zone: options.Zone = None,
    as_json: options.AsJson = False,
    directory: options.Directory = None,
    engine: options.Engine = DUCKDB,
    site: options.Site = None,
) -> None:
    """Say whether B succeeds more often than A, is quicker, and costs less."""
    from pipelines.answers.compare import differences_page
    from pipelines.answers.links import Links
    from pipelines.cli.terminal import print_page
    from pipelines.report.comparing.comparison import read_comparison  # Loads Polars.

    settings = load_settings(directory)
    filters = (agent, repository, requester, surface, tuple(labels or ()))
    found = read_comparison(
        settings, Selection(from_day, to_day, *filters, zone, by, site=site), a, b, engine
    )
    if as_json:
        print_json(found)
        return
    span = found["range"]
    chosen = filters_in_words(found["filters"], settings.names, labels=found["labels"])
    title = f"{span['from']} to {span['to']} ({found['timeZone']}), {chosen}."
    print_page(replace(differences_page(found, Links(is_offline=True)), title=title))
