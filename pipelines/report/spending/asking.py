"""Ask a question about spend of the published runs."""

from collections.abc import Callable
from typing import TypeVar

from pipelines.core.errors import BadParameterError
from pipelines.core.settings import Settings
from pipelines.report.aggregates import Aggregates
from pipelines.report.choices import unknown_filters
from pipelines.report.engines import open_runs
from pipelines.report.people import with_people
from pipelines.report.scope import FILTERS, Scope, Selection
from pipelines.warehouse.connection import Readable

T = TypeVar("T")


def ask(
    answer: Callable[[Readable, Settings, Scope], T],
    settings: Settings,
    selection: Selection,
    engine: str,
) -> T:
    settings = with_people(settings)
    with open_runs(settings, engine) as snapshot:
        scope = selection.scope_in(snapshot, settings)
        _refuse_unknown_filter(Aggregates(snapshot, scope), settings)
        return answer(snapshot, settings, scope)


def _refuse_unknown_filter(view: Aggregates, settings: Settings) -> None:
    """Raise for a mistyped filter, whose empty answer would read as "nothing was spent"."""
    if view.scope.filters == view.scope.unfiltered().filters and not view.scope.labels:
        return
    if view.ask("select 1 from scoped_runs limit 1"):
        return
    for unknown in unknown_filters(view, settings.names):
        problem = f"is {unknown['value'][:40]!r}, which no run has"
        if similar := unknown["suggestions"]:
            problem += f"; try {' or '.join(similar)}"
        raise BadParameterError(unknown["name"] if unknown["name"] in FILTERS else "label", problem)
