"""`closeout compare`."""

from typing import Annotated

import typer

from pipelines.cli import options
from pipelines.cli.output import print_json, print_table, say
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
    from pipelines.report.comparing import wording  # These load Polars.
    from pipelines.report.comparing.comparison import read_comparison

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
    say(f"{span['from']} to {span['to']} ({found['timeZone']}), {chosen}.")
    say(wording.basis(found))
    print_table(
        found["summary"],
        [
            "",
            *(wording.name_of(found[s]) for s in ("a", "b")),
            "Difference",
            "95% interval",
            "Verdict",
        ],
        [
            (
                title,
                *(wording.SHOW[metric](found[metric][side]) for side in ("a", "b")),
                wording.signed(metric, found[metric]["difference"]),
                wording.interval(metric, found[metric]),
                found[metric]["verdict"],
            )
            for metric, title in wording.TITLES.items()
        ],
    )
    for metric, title in wording.TITLES.items():
        if remark := wording.remarks(metric, found[metric]):
            say(f"{title}: {remark}")
