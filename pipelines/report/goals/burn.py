"""Is an objective burning fast? Fisher's exact test of the last hours against the time before.

A fixed burn rate is either deaf or jumpy at a few dozen runs an hour. Testing the count among the
runs that there were keeps a busy hour from passing for a bad one.
"""

import math
from typing import NamedTuple

WATCHED_HOURS = (1, 6, 24)
LEVEL = 2e-5  # For each look. docs/performance.md has what that comes to in a year.
LEAST_FACTOR = 2  # Over both the usual and the allowed share. Less is no hurry, however certain.
FEWEST_BAD_RUNS = 5


class Count(NamedTuple):
    bad: int
    total: int

    @property
    def share(self) -> float:
        return self.bad / self.total if self.total else 0.0


def is_burning(recent: Count, before: Count, target: float) -> bool:
    # A lax target or a bad past cannot be doubled, so halfway to all bad is enough.
    calm = max(before.share, 1 - target)
    return (
        recent.bad >= FEWEST_BAD_RUNS
        and recent.share >= min(LEAST_FACTOR * calm, (1 + calm) / 2)
        and _chance_of_as_many(recent, before) < LEVEL
    )


def _chance_of_as_many(recent: Count, before: Count) -> float:
    """The upper tail of the hypergeometric distribution."""
    bad, runs = recent.bad + before.bad, recent.total + before.total
    every_way, chance = _log_ways(runs, recent.total), 0.0
    for k in range(recent.bad, min(bad, recent.total) + 1):
        term = math.exp(_log_ways(bad, k) + _log_ways(runs - bad, recent.total - k) - every_way)
        chance += term
        if term <= chance * 1e-9:
            break
    return chance


def _log_ways(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
