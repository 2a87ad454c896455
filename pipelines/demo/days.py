"""When the synthetic runs arrive, and how healthy the warm workspaces are on each day."""

from random import Random
from typing import NamedTuple

from pipelines.core.times import from_ms
from pipelines.demo.synthetic import DAY_MS, HOUR_MS

INCIDENT_DAYS_AGO = 4  # How many days before the last day the warm share first falls.
_STEADY_WARM_SHARE = 0.79
_INCIDENT_WARM_SHARES = (0.50, 0.22, 0.04)  # The share then stays at the last value.

# These average 1, so that a week holds seven times the daily number of runs.
_WEEKDAY_LOAD = (1.08, 1.16, 1.15, 1.12, 1.03, 0.74, 0.72)
# By UTC hour, for a team spread over Europe and the Americas.
_HOURLY_LOAD = (3, 2, 2, 1, 1, 1, 2, 3, 5, 7, 8, 7, 7, 9, 11, 12, 12, 11, 9, 8, 7, 6, 5, 4)


class Day(NamedTuple):
    start_ms: int
    warm_share: float
    severity: float  # From 0 on an ordinary day to 1 at the depth of the incident.


def plan_day(random: Random, now_ms: int, days_ago: int) -> Day:
    start_ms = (now_ms // DAY_MS - days_ago) * DAY_MS
    if days_ago > INCIDENT_DAYS_AGO:
        return Day(start_ms, _STEADY_WARM_SHARE + random.uniform(-0.02, 0.02), severity=0)
    stage = min(INCIDENT_DAYS_AGO - days_ago, len(_INCIDENT_WARM_SHARES) - 1)
    warm_share = _INCIDENT_WARM_SHARES[stage]
    whole_fall = _STEADY_WARM_SHARE - _INCIDENT_WARM_SHARES[-1]
    return Day(start_ms, warm_share, severity=(_STEADY_WARM_SHARE - warm_share) / whole_fall)


def arrivals(random: Random, day: Day, runs_per_day: int) -> list[int]:
    """Return the times at which the day's requests arrive, in order."""
    load = _WEEKDAY_LOAD[from_ms(day.start_ms).weekday()]
    count = round(runs_per_day * load * random.uniform(0.94, 1.06))
    hours = random.choices(range(24), _HOURLY_LOAD, k=count)
    return sorted(day.start_ms + hour * HOUR_MS + random.randrange(HOUR_MS) for hour in hours)
