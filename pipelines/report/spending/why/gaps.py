"""Find what makes two periods unfair to compare: missing days, agents or prices."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from pipelines.report.cost import dollars
from pipelines.report.figures import group_rows, total
from pipelines.report.spending.why.periods import Period
from pipelines.report.spending.why.shapes import Factor
from pipelines.report.spending.why.shapley import FACTORS, RATES

MAX_MISSING_SHARE = 0.1
MAX_SHIFT_OF_RUNS_WITHOUT_COST = 1 / 3  # As in the report's own comparison.


class Gap(NamedTuple):
    problem: str | None = None
    comparable_factors: Collection[Factor] = FACTORS
    notes: Sequence[str] = ()  # They may hold names, so they stay out of shared messages.


def find_gap(
    before: Period, after: Period, first_days: Mapping[str, date], has_unpriced_shift: bool
) -> Gap:
    """Return the most serious gap. ``first_days`` has the start of each agent's history."""
    for period, name in ((after, "this range"), (before, "the period before")):
        if not period.rows:
            return Gap(f"There are no runs in {name}. Load them, or choose other days.", ())
        if dollars(period.rows) is None:
            advice = "Load files that have tokens, and give unknown models a price in [prices]."
            return Gap(f"No run in {name} has a cost. {advice}", ())
    late = _late_history(before, after, first_days)
    if late.problem:
        return late
    lacking = [total(p.rows, "runs_without_cost") / (total(p.rows) or 1) for p in (before, after)]
    if has_unpriced_shift or abs(lacking[1] - lacking[0]) > MAX_SHIFT_OF_RUNS_WITHOUT_COST:
        return Gap(
            "More of the work has no price in one period than in the other."
            " Give unknown models a price in [prices], and load files that have tokens.",
            ("cacheUse", "prices"),
        )
    for period, other in ((after, before), (before, after)):
        silent, is_busy = period.silent_weekdays, len(other.silent_weekdays) * 10 < len(other.days)
        if is_busy and len(silent) >= max(2, 0.15 * len(period.weekdays)):
            days = f"{len(silent)} weekdays from {silent[0]} to {silent[-1]}"
            return Gap(f"There are no runs on {days}. If agents ran then, load those days.", RATES)
    return late


def _late_history(before: Period, after: Period, first_days: Mapping[str, date]) -> Gap:
    """Find the agents whose history starts too late. They may be new, or not loaded."""
    days, spent = before.weekdays or before.days, group_rows(after.rows, "agent")
    missed = {agent: sum(day < first_days[agent] for day in days) for agent in spent}

    def without_counterpart(agent: str) -> float:
        """Estimate the agent's missing dollars. An agent that runs late in a month misses none."""
        until = after.first_day + (first_days[agent] - before.first_day)
        in_same_days = dollars([row for row in spent[agent] if row["day"] < until]) or 0
        return min(in_same_days, (dollars(spent[agent]) or 0) * missed[agent] / len(days))

    late = {agent: without_counterpart(agent) for agent in sorted(missed) if missed[agent]}
    if (missing := sum(late.values())) <= MAX_MISSING_SHARE * after.dollars:
        note = f"Some history starts during the period before, which may lack ${missing:,.0f}."
        return Gap(notes=[note] if missing >= max(1, after.dollars / 100) else [])
    advice = f"Load the runs since {before.days[0]}, or choose a shorter range."
    if (start := min(first_days.values())) > days[0]:
        # Rates can be compared over fewer days, but not over other agents.
        is_even = max(missed.values()) - min(missed.values()) <= 1
        return Gap(f"The history starts on {start}. {advice}", RATES if is_even else ())
    starts = ", ".join(f"{agent} on {first_days[agent]}" for agent in late if late[agent])
    problem = f"An agent is new, or its earlier runs are not loaded. {advice}"
    return Gap(problem, (), [f"First runs: {starts}. Filter by agent to compare the others."])
