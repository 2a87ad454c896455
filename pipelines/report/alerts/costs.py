"""Has the cost of a success jumped above that of the days before?

A one-sided z-test on the logarithm of a ratio of sums, whose variance comes by the delta method.
Ordinary day-to-day variation is added to it. docs/performance.md has the figures.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import fmean
from typing import Final

from pipelines.report.alerts.findings import DAYS_TO_BECOME_USUAL, History
from pipelines.report.alerts.shares import BASELINE_DAYS

COST_OF_A_SUCCESS: Final = "dollarsPerSuccess"
FEWEST_BASELINE_DAYS = 7
FEWEST_SUCCESSES = 10
LEAST_JUMP = 1.3
RECOVERED_UNDER = 1.1  # Well under the jump, so that one cheaper day of a lasting rise is no end.
LEAST_DAILY_VARIATION = 0.08
Z_COMPLETE_DAY = 3.3
Z_PARTIAL_DAY = 4.2


@dataclass(frozen=True)
class CostDay:
    """Of wholly priced runs. The last three sums are weighted by the square of each weight."""

    day: date
    dollars: float
    successes: float
    squared_dollars: float
    dollars_of_successes: float
    squared_successes: float

    @property
    def each(self) -> float:
        return self.dollars / self.successes

    @property
    def size(self) -> float:
        """The number of unsampled successes that would tell as much."""
        return self.successes**2 / self.squared_successes if self.successes else 0

    @property
    def variance(self) -> float:
        """Of the logarithm of ``each``."""
        residuals = (
            self.squared_dollars
            - 2 * self.each * self.dollars_of_successes
            + self.each**2 * self.squared_successes
        )
        return max(residuals, 0) / self.dollars**2


class Usual:
    def __init__(self, days: Sequence[CostDay]) -> None:
        self.days = days
        self.each = sum(day.dollars for day in days) / sum(day.successes for day in days)

    def has_jumped(self, day: CostDay, *, is_partial: bool) -> bool:
        if day.each < LEAST_JUMP * self.each:
            return False
        spread = fmean(math.log(other.each / self.each) ** 2 for other in self.days)
        sampling = fmean(other.variance for other in self.days)
        daily = max(spread - sampling, LEAST_DAILY_VARIATION**2)
        # One dear run makes its own day uncertain, and a few runs make any day so.
        own = max(day.variance, fmean(o.variance * o.size for o in self.days) / day.size)
        variance = own + daily + (sampling + daily) / len(self.days)
        z = math.log(day.each / self.each) / math.sqrt(variance)
        return z >= (Z_PARTIAL_DAY if is_partial else Z_COMPLETE_DAY)


def watch_cost(
    days: Iterable[CostDay], today: date, agent: str | None = None
) -> tuple[History, dict[date, Usual]]:
    """Also gives what each incident, by its first day, was measured against."""
    history = History(COST_OF_A_SUCCESS, agent)
    baselines: dict[date, Usual] = {}
    healthy: deque[CostDay] = deque(maxlen=BASELINE_DAYS)
    dear: list[CostDay] = []
    for day in (day for day in days if day.dollars > 0 and day.size >= FEWEST_SUCCESSES):
        if len(healthy) < FEWEST_BASELINE_DAYS:
            healthy.append(day)
            continue
        usual = Usual(list(healthy))
        is_dear = day.each >= RECOVERED_UNDER * usual.each
        if len(dear) >= DAYS_TO_BECOME_USUAL and is_dear:
            history.note_healthy(day.day, day.each, is_near_usual=False)
            healthy, dear = deque([*dear, day], BASELINE_DAYS), []
        elif (dear and is_dear) or usual.has_jumped(day, is_partial=day.day == today):
            baselines.setdefault(history.note_alert(day.day, day.each, usual.each).since, usual)
            dear.append(day)
        elif not (dear and day.day == today):  # A few cheap hours are no recovery yet.
            history.note_healthy(day.day, day.each, is_near_usual=not is_dear)
            healthy.append(day)
            dear = []
    return history, baselines
