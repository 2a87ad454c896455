"""The commands about spend, one for each question, and the weekly summary."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from pipelines.answers.parameters import FILTER_PARAMETERS
from pipelines.answers.spending.questions import QUESTIONS, Question
from pipelines.cli.options import (
    AsJson,
    AsOf,
    Directory,
    Engine,
    parse_time_option,
    with_parameters,
)
from pipelines.cli.output import print_answer, print_error, print_line
from pipelines.cli.reading import selection_of, selection_options, warn_of_failed_refresh
from pipelines.core.settings import load_settings
from pipelines.core.times import utc_now
from pipelines.report.engines import DUCKDB
from pipelines.report.people import with_people


def digest(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the summary, and send nothing.")
    ] = False,
    as_of: AsOf = None,
    directory: Directory = None,
) -> None:
    """Send last week's summary of spend. The webhook and each address get it once."""
    from pipelines.notify.digest import send_digest
    from pipelines.notify.digest_text import read_summary

    settings, now = load_settings(directory), parse_time_option(as_of) or utc_now()
    if dry_run:
        for line in read_summary(settings, now).as_text().split("\n"):
            print_line(line)
        return
    sending = send_digest(settings, now)
    if sending.sent_to:
        print_line(f"Sent the summary to {', '.join(sending.sent_to)}.")
    elif not sending.errors:
        print_line("Last week's summary has already been sent.")
    for error in sending.errors:
        print_error(f"error: {error}")
    raise typer.Exit(bool(sending.errors))


def _command_for(question: Question) -> Callable[..., None]:
    @with_parameters(selection_options(FILTER_PARAMETERS))
    def command(
        as_json: AsJson = False,
        engine: Engine = DUCKDB,
        directory: Directory = None,
        **options: Any,
    ) -> None:
        from dataclasses import replace

        from pipelines.answers.links import NO_LINKS
        from pipelines.answers.selection import filters_in_words

        settings = with_people(load_settings(directory))
        result = question.read(settings, selection_of(**options), engine)
        warn_of_failed_refresh(settings.folder)

        def lay_out(result: Any) -> Any:
            page = question.page(result, replace(NO_LINKS, zone=result["timeZone"]), settings)
            chosen = filters_in_words(result["filters"], settings.names, labels=result["labels"])
            return replace(page, subtitle=f"For {chosen}. {page.subtitle}")

        print_answer(result, as_json, lay_out)

    command.__doc__ = question.description
    return command


globals().update({question.name: _command_for(question) for question in QUESTIONS})
