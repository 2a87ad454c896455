"""The runs of an objective or a budget. Both are as of the last refresh, in any view."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated, TypedDict

from pipelines.core.errors import BadParameterError
from pipelines.core.goals import DIMENSIONS, Goal
from pipelines.core.settings import Settings
from pipelines.report.aggregates import USED_MODEL, Aggregates
from pipelines.report.figures import Span, describe
from pipelines.report.scope import Scope, label_names


class ReportedGoal(TypedDict):
    name: str
    range: Annotated[Span, describe("Its days, in the zone of the settings.")]
    problem: Annotated[str | None, describe("Why it has no figures, if its `match` finds no run.")]


def scope_of(goal: Goal, settings: Settings, clock: datetime) -> Scope:
    """The clock's day, in the settings' zone, so that every viewer sees the same figures."""
    zone = settings.report.time_zone
    scope = Scope(clock, clock, time_zone=zone, match=goal.patterns, rules=settings.labels)
    return scope.over(scope.day_of(clock), scope.day_of(clock))


def why_no_runs(goal: Goal, own: Aggregates, settings: Settings) -> str | None:
    """A mistyped `match` must not pass for a promise that is kept."""
    if own.all_time().ask("select 1 from scoped_runs limit 1"):
        return None
    for name, _ in goal.patterns:
        if name not in (*DIMENSIONS, *label_names(own.snapshot, settings)):
            return f"Its match names `{name}`, which is no field, and no label of any run."
    wanted = " and ".join(f"{name} `{pattern}`" for name, pattern in goal.patterns)
    return f"No run has ever had {wanted}." if wanted else "No run has been loaded."


def narrow_to_goal(scope: Scope, goals: Sequence[Goal], kind: str, name: str) -> Scope:
    """For a list of the runs behind an objective or a budget."""
    goal = next((goal for goal in goals if goal.name == name), None)
    if goal is None:
        known = ", ".join(goal.name for goal in goals) or "any in closeout.toml"
        raise BadParameterError(kind, f"is {name[:40]!r}, not one of {known}")
    renamed = {"model": USED_MODEL} if kind == "budget" else {}  # It counts a model's own dollars.
    patterns = ((renamed.get(field, field), pattern) for field, pattern in goal.patterns)
    return replace(scope, match=(*scope.match, *patterns))
