"""The report's ``system``: whether the platform is healthy, and why not."""

from pipelines.core.settings import Judgements
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.cold_starts import cold_start_cost, timings
from pipelines.report.cost import review_totals
from pipelines.report.figures import (
    grouped,
    reason_class,
    runs_by,
    tile,
    total,
)
from pipelines.report.ratios import LOST_AT_SETUP, SUCCESS_RATE, warm_start_share
from pipelines.report.scope import ONE_DAY
from pipelines.report.shapes.system import FailedWrites, Health, System, SystemHours, Tiles
from pipelines.report.usage import daily_runs


def tiles(aggregates: Aggregates, judgements: Judgements) -> Tiles:
    runs, setups = daily_runs(aggregates), aggregates.rows("setup_by_day")
    return {
        "runSuccessRate": SUCCESS_RATE.of(runs),
        "warmStartShare": warm_start_share(judgements).of(setups),
        "lostAtSetup": LOST_AT_SETUP.of(setups),
        "reviewsWithVerdict": tile(
            total(review_totals(aggregates), "reviews"), _reviewers_runs(aggregates)
        ),
    }


def _reviewers_runs(aggregates: Aggregates) -> int:
    """Among all agents, those that never give a verdict are left out."""
    rows = aggregates.rows("cost_by_agent")
    if aggregates.scope.agent != EVERY_AGENT:
        return total(rows)
    reviewers = {agent["agent"] for agent in aggregates.agents if agent["has_reviews"]}
    return total([row for row in rows if row["agent"] in reviewers])


def system(
    aggregates: Aggregates, judgements: Judgements, failed: FailedWrites | None, hours: SystemHours
) -> System:
    runs, setups = daily_runs(aggregates), aggregates.rows("setup_by_day")
    runs_of_day, setups_of_day = grouped(runs, "day"), grouped(setups, "day")
    outcomes = runs_by(runs, "outcome")
    error_types = runs_by([row for row in setups if row["error_type"]], "error_type")
    reasons = runs_by([row for row in setups if row["setup_reason"]], "setup_reason")
    by_workspace = timings(aggregates)
    return {
        "tiles": tiles(aggregates, judgements),
        "unclassified": error_types.get("unclassified", 0),
        "outcomeNotRecorded": outcomes.get(NOT_RECORDED, 0),
        "firstFullyRecordedDay": _first_fully_recorded_day(aggregates),
        "outcomes": outcomes,
        "byDay": [
            {
                "day": str(day),
                **health(runs_of_day[day], setups_of_day[day], judgements),
            }
            for day in aggregates.scope.days
        ],
        **hours,
        "setupReasons": [
            {"reason": reason, "class": reason_class(reason, judgements), "runs": count}
            for reason, count in reasons.items()
        ],
        "errorTypes": [{"errorType": word, "runs": count} for word, count in error_types.items()],
        "byWorkspace": by_workspace,
        **cold_start_cost(aggregates, by_workspace),
        "failedWrites": failed,
    }


def health(runs: Rows, setups: Rows, judgements: Judgements) -> Health:
    return {
        "byWorkspace": runs_by(setups, "workspace"),
        "warmStartShare": warm_start_share(judgements).of(setups),
        "runSuccessRate": SUCCESS_RATE.of(runs),
    }


def _first_fully_recorded_day(aggregates: Aggregates) -> str | None:
    days = aggregates.scope.days
    gaps = [row["day"] for row in daily_runs(aggregates) if row["outcome"] is None]
    first = max(gaps) + ONE_DAY if gaps else days[0]
    return str(first) if first <= days[-1] else None
