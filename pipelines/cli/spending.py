"""The commands about spend, one for each question."""

from collections.abc import Callable
from typing import Any

from pipelines.answers.parameters import FILTER_PARAMETERS
from pipelines.answers.spending.questions import QUESTIONS, Question
from pipelines.cli.options import AsJson, Directory, Engine, with_parameters
from pipelines.cli.output import print_answer
from pipelines.cli.reading import selection_of, selection_options, warn_of_failed_refresh
from pipelines.core.settings import load_settings
from pipelines.report.engines import DUCKDB
from pipelines.report.people import with_people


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
