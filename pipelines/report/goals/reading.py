"""Every objective and budget of the settings."""

from pipelines.core.settings import Settings
from pipelines.report.aggregates import Aggregates
from pipelines.report.goals.budgets import budget_in
from pipelines.report.goals.objectives import objective_in
from pipelines.report.labels import label_names
from pipelines.report.shapes.goals import Goals
from pipelines.warehouse.connection import Readable


def goals_in(snapshot: Readable, aggregates: Aggregates, settings: Settings) -> Goals:
    labels = label_names(snapshot, settings) if settings.objectives or settings.budgets else []
    return {
        "objectives": [objective_in(aggregates, o, settings, labels) for o in settings.objectives],
        "budgets": [budget_in(aggregates, budget, settings, labels) for budget in settings.budgets],
    }
