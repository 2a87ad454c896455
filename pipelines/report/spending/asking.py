"""Ask a question about spend of the published runs."""

from collections.abc import Callable
from typing import TypeVar

from pipelines.core.settings import Settings
from pipelines.report.engines import open_runs
from pipelines.report.people import with_people
from pipelines.report.scope import Scope, Selection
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
        return answer(snapshot, settings, selection.scope_in(snapshot, settings))
