"""Select the runs of an objective or a budget, as of the last refresh and whatever the view."""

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
    range: Annotated[Span, describe("The goal's days, in the configured time zone.")]
    problem: Annotated[str | None, describe("Why the goal's `match` finds no run, if so.")]


def scope_of(goal: Goal, settings: Settings, clock: datetime) -> Scope:
    """Scope a goal to the clock's day in the configured zone, the same for every viewer."""
    zone = settings.report.time_zone
    scope = Scope(clock, clock, time_zone=zone, match=goal.patterns, rules=settings.labels)
    return scope.over(scope.day_of(clock), scope.day_of(clock))


def why_no_runs(goal: Goal, matched: Aggregates, settings: Settings) -> str | None:
    """Explain why a goal never matched a run, so that a mistyped `match` does not look met."""
    if matched.all_time().ask("select 1 from scoped_runs limit 1"):
        return None
    for name, _ in goal.patterns:
        if name not in (*DIMENSIONS, *label_names(matched.snapshot, settings)):
            return f"Its match names `{name}`, which is not a field or a label of any run."
    wanted = " and ".join(f"{name} `{pattern}`" for name, pattern in goal.patterns)
    return f"No run has ever had {wanted}." if wanted else "No run has been loaded."


def narrow_to_goal(scope: Scope, goals: Sequence[Goal], kind: str, name: str) -> Scope:
    """Add the named objective's or budget's patterns to a scope, to list the goal's runs."""
    goal = next((goal for goal in goals if goal.name == name), None)
    if goal is None:
        known = ", ".join(goal.name for goal in goals) or "any in closeout.toml"
        raise BadParameterError(kind, f"is {name[:40]!r}, not one of {known}")
    renamed = {"model": USED_MODEL} if kind == "budget" else {}  # It counts a model's own dollars.
    patterns = ((renamed.get(field, field), pattern) for field, pattern in goal.patterns)
    return replace(scope, match=(*scope.match, *patterns))
