"""The filters of a list of runs: each one's SQL, and how its value is parsed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from pipelines.core import vocabulary
from pipelines.core.errors import BadParameterError
from pipelines.core.settings import ReportSettings
from pipelines.core.text import normalise_id
from pipelines.core.times import parse_ms
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import USED_MODEL
from pipelines.report.figures import SUCCESS_RATE, warm_start_share
from pipelines.report.placing import (
    FATES,
    PLACED,
    UNKNOWN_REASONS,
    task_condition,
)
from pipelines.report.scope import require_one_of


@dataclass(frozen=True)
class RunFilter:
    """A filter on the run list. Without ``words`` or ``is_number`` it accepts any id."""

    title: str
    condition: str  # SQL, with {} for the bound value.
    words: Collection[str] | None = None
    is_number: bool = False
    of_reviews: bool = False
    parse: Callable[[str, str], object] | None = None
    applies_to_spend: bool = False  # It also applies to spend that has no run.
    spend_condition: str | None = None  # For that spend, if it needs another condition.


def _parse_instant(name: str, text: str) -> int:
    try:
        return parse_ms(text.replace(" ", "+"))  # A `+` that was typed into a URL.
    except ValueError as error:
        raise BadParameterError(name, f"{error}; write it like 2026-10-10T14:00:00Z") from None


def _parse_fate(name: str, text: str) -> str:
    fates = (*FATES, PLACED, *UNKNOWN_REASONS)
    fate = next((fate for fate in fates if fate.lower() == text.lower()), text)
    require_one_of(name, fate, fates)
    return fate


def _parse_pull_request(name: str, text: str) -> str:
    """Parse `7` or `acme/api#7`, and return it with its `#`."""
    repository, _, number = text.lower().rpartition("#")
    return f"{repository}#{whole_number(name, number)}"


def _placed(condition: str) -> str:
    return f"runs.run_id in (select run_id from placed_runs where {condition})"


def _equality_filter(title: str, column: str, accepted: Collection[str] | None = None) -> RunFilter:
    known = accepted and (*accepted, vocabulary.NOT_RECORDED)
    return RunFilter(title, f"coalesce({column}, '{vocabulary.NOT_RECORDED}') = {{}}", known)


_REVIEWS_EACH = """
    (coalesce(scoped.repository, ''), scoped.pull_request) in (
        select (coalesce(repository, ''), pull_request) from scoped_reviews
        where pull_request is not null group by all having sum(weight) = {}
    )
"""
RUN_FILTERS = {
    "outcome": _equality_filter("Outcome", "runs.outcome", vocabulary.OUTCOMES),
    "ending": RunFilter(
        "Ending",
        f"{SUCCESS_RATE.population_sql('runs')}"
        f" and ({{}} = 'any' or {SUCCESS_RATE.bad_sql('runs')})",
        ("bad", "any"),
    ),
    "workspace": _equality_filter("Workspace", "runs.workspace", vocabulary.WORKSPACES),
    "reason": _equality_filter("Setup reason", "runs.setup_reason", vocabulary.SETUP_REASONS),
    "errorType": _equality_filter("Error type", "runs.error_type"),
    "model": _equality_filter("Model", "runs.model"),
    USED_MODEL: RunFilter("Spent on the model", ""),  # It becomes part of the scope.
    "meteredBy": RunFilter("Metered by", ""),  # So do these three.
    "onPlan": RunFilter("On the plan", ""),
    "billedModel": RunFilter("Model on a bill", ""),
    "minute": RunFilter(
        "Whole minutes",
        f"runs.wall_ms is not null and {macro_sql('usage', 'duration_minute', 'runs.')} = {{}}",
        is_number=True,
    ),
    "hour": RunFilter(
        "Hour",
        "epoch_ms(runs.finished_at) - {} between 0 and 3599999",
        parse=_parse_instant,
        applies_to_spend=True,
    ),
    "after": RunFilter(
        "Finished after",
        "epoch_ms(runs.finished_at) > {}",
        parse=_parse_instant,
        applies_to_spend=True,
    ),
    "before": RunFilter(
        "Finished before",
        "epoch_ms(runs.finished_at) < {}",
        parse=_parse_instant,
        applies_to_spend=True,
    ),
    "producer": replace(_equality_filter("Producer", "runs.producer"), applies_to_spend=True),
    "duration": RunFilter("Duration", "{} = 'known' and runs.wall_ms is not null", ("known",)),
    "agents": RunFilter(
        "Agents",
        # The agent is null only in a list of reviews.
        "{} = 'reviewers'"
        " and (runs.agent is null or runs.agent in (select agent from scoped_reviews))",
        ("reviewers",),
    ),
    "task": RunFilter(
        "Task", f"runs.run_id in (select run_id from runs where {task_condition('{0}')})"
    ),
    "branch": _equality_filter("Branch", "runs.branch"),
    "session": _equality_filter("Session", "runs.conversation_id"),
    "fate": RunFilter(
        "Fate",
        _placed(f"{{}} in (fate, coalesce(unknown_reason, '{PLACED}'))"),
        parse=_parse_fate,
        applies_to_spend=True,
        spend_condition="{} in ('unknown', 'noRun')",
    ),
    "mergedFrom": RunFilter(
        "Pull request merged from",
        _placed("epoch_ms(merged_at) >= {} and not is_revert"),
        parse=_parse_instant,
    ),
    "mergedBefore": RunFilter(
        "Pull request merged before",
        _placed("epoch_ms(merged_at) < {} and not is_revert"),
        parse=_parse_instant,
    ),
    "calls": RunFilter(
        "Calls with a context that was",
        "runs.run_id in (select run_id from run_calls"
        " where if({} = 'long', long_calls, expired_calls) > 0)",
        ("expired", "long"),
    ),
    "queue": RunFilter("Queue time", "{} = 'known' and runs.queued_ms is not null", ("known",)),
    "overMs": RunFilter("Longer than, in ms", "runs.wall_ms > {}", is_number=True),
    "onPullRequest": RunFilter(
        "Worked on pull request",
        _placed("{0} in ('#' || pull_number, pull_repository || '#' || pull_number)"),
        parse=_parse_pull_request,
    ),
    "start": RunFilter("Start", "list_contains({}, runs.start_kind)", ("warm", "cold", "any")),
    "verdict": RunFilter(
        "Verdict",
        "{} in ('any', scoped.verdict)",
        (*vocabulary.REVIEW_VERDICTS, "any"),
        of_reviews=True,
    ),
    "severity": RunFilter(
        "With findings",
        "case {} when 'any' then scoped.findings "
        + " ".join(f"when '{s}' then scoped.{s}_findings" for s in vocabulary.SEVERITIES)
        + " end > 0",
        (*vocabulary.SEVERITIES, "any"),
        of_reviews=True,
    ),
    "pullRequest": RunFilter(
        "Pull request", "scoped.pull_request = {}", is_number=True, of_reviews=True
    ),
    "reviewsEach": RunFilter(
        "Reviews per pull request", _REVIEWS_EACH, is_number=True, of_reviews=True
    ),
}


def whole_number(parameter: str, text: str, least: int = 0) -> int:
    """Parse a parameter as a whole number of at least ``least``."""
    if not (text.isascii() and text.isdigit() and len(text) <= 13 and int(text) >= least):
        raise BadParameterError(parameter, f"is {text[:40]!r}, not a whole number from {least}")
    return int(text)


def parse_filter_value(name: str, typed: str, judgements: ReportSettings) -> Any:
    run_filter, text = RUN_FILTERS[name], normalise_id(typed)
    if run_filter.parse:
        return run_filter.parse(name, text)
    if run_filter.is_number:
        return whole_number(name, text)
    if run_filter.words is None:
        # Switchboard's error types ignore case. Other producers' are case-sensitive.
        return (
            text.lower() if name == "errorType" and text.lower() in vocabulary.ERROR_TYPES else text
        )
    if (value := text.lower()) not in run_filter.words:
        require_one_of(name, text, run_filter.words)
    if name != "start":
        return value
    warm = warm_start_share(judgements).counted
    return [k for k in vocabulary.START_KINDS if value == "any" or (k in warm) == (value == "warm")]
