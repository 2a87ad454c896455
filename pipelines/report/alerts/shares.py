"""Alert when a day's share of bad runs rises above that of the days before.

A one-sided z-test on the arcsine scale, where a share's sampling variance is 1/n whatever the
share. Ordinary day-to-day variation is added to that variance.
docs/reference/alerts.md has the figures.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from pipelines.core.settings import ReportSettings
from pipelines.report.alerts.findings import BASELINE_DAYS, DAYS_TO_BECOME_USUAL, Metric
from pipelines.report.figures import (
    LOST_AT_SETUP,
    SUCCESS_RATE,
    WITHOUT_OUTCOME,
    WITHOUT_SETUP,
    Ratio,
    warm_start_share,
)

MIN_BASELINE_DAYS = 3
MIN_BASELINE_RUNS = 60
MIN_RUNS = 10
MIN_EXCESS_RUNS = 5
MIN_DAILY_VARIATION = 0.06  # On the arcsine scale: about 2.5 points at a share of 79%.
Z_COMPLETE_DAY = 2.7
Z_PARTIAL_DAY = 3.6  # Higher, since a partial day is looked at again and again.


class ShareMetric(NamedTuple):
    name: Metric
    ratio: Ratio
    minimum_change: float  # How far it must move to raise an alert.
    cause_columns: tuple[str, ...] = ()
    reports_bad_share: bool = False


def share_metrics(report_settings: ReportSettings) -> list[ShareMetric]:
    return [
        ShareMetric("warmStartShare", warm_start_share(report_settings), 0.10, ("setup_reason",)),
        ShareMetric("runSuccessRate", SUCCESS_RATE, 0.07, ("error_type",)),
        ShareMetric("lostAtSetup", LOST_AT_SETUP, 0.03, ("setup_reason",), True),
        ShareMetric("setupRecordedShare", WITHOUT_SETUP, 0.10),
        ShareMetric("outcomeRecordedShare", WITHOUT_OUTCOME, 0.10),
    ]


@dataclass(frozen=True)
class DayCount:
    day: date
    bad: float
    total: float
    size: float  # The effective sample size: how many unsampled runs are as informative.
    is_partial: bool = False

    @property
    def share(self) -> float:
        return self.bad / self.total


class Health(Enum):
    HEALTHY = "healthy"
    ALERT = "alert"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Baseline:
    days: Sequence[DayCount]

    @cached_property
    def size(self) -> float:
        return sum(day.size for day in self.days)

    @cached_property
    def share(self) -> float:
        return sum(day.share * day.size for day in self.days) / self.size

    @cached_property
    def daily_variance(self) -> float:
        """The variance between days that sampling does not explain (DerSimonian-Laird)."""
        centre = _arcsine(self.share)
        spread = sum(day.size * (_arcsine(day.share) - centre) ** 2 for day in self.days)
        weight = self.size - sum(day.size**2 for day in self.days) / self.size
        return max((spread - (len(self.days) - 1)) / weight, MIN_DAILY_VARIATION**2)

    def is_exceeded_by(self, day: DayCount) -> bool:
        """Return whether the day has significantly more bad runs than the baseline."""
        variance = 1 / day.size + 1 / self.size + self.daily_variance * (1 + 1 / len(self.days))
        z = (_arcsine(day.share) - _arcsine(self.share)) / math.sqrt(variance)
        return (day.share - self.share) * day.size >= MIN_EXCESS_RUNS and z >= (
            Z_PARTIAL_DAY if day.is_partial else Z_COMPLETE_DAY
        )


class ShareWatch:
    """Judges days in order. An incident's days stay out of the baseline, so it cannot drift."""

    def __init__(self, minimum_change: float) -> None:
        self._minimum_change = minimum_change
        self._healthy: deque[DayCount] = deque(maxlen=BASELINE_DAYS)
        self._is_in_incident = False
        self._calm_days = 0
        self.baseline: Baseline | None = None

    def judge(self, day: DayCount) -> Health:
        """Classify a day without changing state, so that a partial day can be judged again."""
        if self.baseline is None or day.size < MIN_RUNS:
            return Health.UNDECIDED
        change = day.share - self.baseline.share
        if change >= self._minimum_change and (
            self._is_in_incident or self.baseline.is_exceeded_by(day)
        ):
            return Health.ALERT
        # Ending an incident takes more than dipping under the minimum, or it would flap.
        is_calm = self.is_near_usual(day) or self._calm_days + 1 >= DAYS_TO_BECOME_USUAL
        if day.is_partial or (self._is_in_incident and not is_calm):
            return Health.UNDECIDED
        return Health.HEALTHY

    def is_near_usual(self, day: DayCount) -> bool:
        return not self.baseline or day.share - self.baseline.share < self._minimum_change / 2

    def remember(self, day: DayCount, health: Health) -> None:
        """Update the incident state and the baseline with a judged day."""
        if health is not Health.UNDECIDED:
            self._is_in_incident, self._calm_days = health is Health.ALERT, 0
        elif day.size >= MIN_RUNS:
            self._calm_days += 1
        if not self._is_in_incident and not day.is_partial:
            self._healthy.append(day)
            baseline = Baseline(tuple(self._healthy))
            if len(self._healthy) >= MIN_BASELINE_DAYS and baseline.size >= MIN_BASELINE_RUNS:
                self.baseline = baseline


def _arcsine(share: float) -> float:
    return 2 * math.asin(math.sqrt(min(share, 1)))
