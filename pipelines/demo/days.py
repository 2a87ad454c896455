"""When the synthetic runs arrive, and how healthy the warm workspaces are on each day."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from random import Random

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS

INCIDENT_DAYS_AGO = 4
"""How many days before the last day the warm share first falls."""

_STEADY_WARM_SHARE = 0.79
_INCIDENT_WARM_SHARES = (0.50, 0.22, 0.04)  # It stays at the last: nobody has noticed.

# These average 1, so that a week holds seven times the daily number of runs.
_WEEKDAY_LOAD = (1.08, 1.16, 1.15, 1.12, 1.03, 0.74, 0.72)
# By UTC hour, for a team spread over Europe and the Americas.
_HOURLY_LOAD = (3, 2, 2, 1, 1, 1, 2, 3, 5, 7, 8, 7, 7, 9, 11, 12, 12, 11, 9, 8, 7, 6, 5, 4)


@dataclass(frozen=True, slots=True)
class Day:
    date: date
    warm_share: float
    severity: float
    """From 0 on an ordinary day to 1 at the depth of the incident."""

    @property
    def start_ms(self) -> int:
        return int(datetime.combine(self.date, time(), UTC).timestamp()) * 1000


def plan_day(random: Random, day: date, days_ago: int) -> Day:
    if days_ago > INCIDENT_DAYS_AGO:
        return Day(day, _STEADY_WARM_SHARE + random.uniform(-0.02, 0.02), severity=0)
    stage = min(INCIDENT_DAYS_AGO - days_ago, len(_INCIDENT_WARM_SHARES) - 1)
    warm_share = _INCIDENT_WARM_SHARES[stage]
    whole_fall = _STEADY_WARM_SHARE - _INCIDENT_WARM_SHARES[-1]
    return Day(day, warm_share, severity=(_STEADY_WARM_SHARE - warm_share) / whole_fall)


def arrivals(random: Random, day: Day, runs_per_day: int) -> list[int]:
    """The instants at which the day's requests arrive, in order."""
    count = round(runs_per_day * _WEEKDAY_LOAD[day.date.weekday()] * random.uniform(0.94, 1.06))
    start_ms = day.start_ms
    hours = random.choices(range(24), _HOURLY_LOAD, k=count)
    return sorted(start_ms + hour * HOUR_MS + random.randrange(HOUR_MS) for hour in hours)
