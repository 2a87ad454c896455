"""Find what makes two periods unfair to compare: missing days, agents or prices."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from pipelines.report.cost import dollars
from pipelines.report.figures import Rows, group_rows, total
from pipelines.report.spending.why.shapes import Factor
from pipelines.report.spending.why.shapley import FACTORS, RATES

MAX_MISSING_SHARE = 0.1
MAX_SHIFT_OF_RUNS_WITHOUT_COST = 1 / 3  # As in the report's own comparison.


class Gap(NamedTuple):
    problem: str | None = None
    sound_factors: Collection[Factor] = FACTORS
    note: str | None = None  # For names, which the problem leaves out.


@dataclass(frozen=True)
class Period:
    """One period's runs and spend by day and agent, and its days that have ended."""

    rows: Rows
    days: Sequence[date]
    length: float  # In days, with the part of today.

    @property
    def dollars(self) -> float:
        return dollars(self.rows) or 0.0

    @property
    def weekdays(self) -> list[date]:
        return [day for day in self.days if day.weekday() < 5]

    @property
    def silent_weekdays(self) -> list[date]:
        return sorted(set(self.weekdays) - {row["day"] for row in self.rows})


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
    if gap := _late_history(before, after, first_days):
        return gap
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
    return Gap()


def _late_history(before: Period, after: Period, first_days: Mapping[str, date]) -> Gap | None:
    """Find the agents whose history starts too late. They may be new, or not loaded."""
    days, spent = before.weekdays or before.days, group_rows(after.rows, "agent")
    missed = {agent: sum(day < first_days[agent] for day in days) for agent in spent}
    late = {a: (dollars(spent[a]) or 0) * n / len(days) for a, n in sorted(missed.items()) if n}
    if sum(late.values()) <= MAX_MISSING_SHARE * after.dollars:
        return None
    advice = f"Load the runs since {before.days[0]}, or choose a shorter range."
    if (start := min(first_days.values())) > days[0]:
        # Rates can be compared over fewer days, but not over other agents.
        is_even = max(missed.values()) - min(missed.values()) <= 1
        return Gap(f"The history starts on {start}. {advice}", RATES if is_even else ())
    starts = ", ".join(f"{agent} on {first_days[agent]}" for agent in late if late[agent])
    problem = f"An agent is new, or its earlier runs are not loaded. {advice}"
    return Gap(problem, (), f"First runs: {starts}. Filter by agent to compare the others.")
