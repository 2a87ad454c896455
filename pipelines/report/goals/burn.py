"""Detect a fast burn of an error budget: Fisher's exact test of recent hours against earlier.

At a few dozen runs an hour, a fixed burn rate either misses incidents or raises false alarms. The
test allows for the number of runs, so a busy hour is not mistaken for a bad one.
"""

import math
from typing import NamedTuple

WATCHED_HOURS = (1, 6, 24)
LEVEL = 2e-5  # Per test. docs/performance.md has the false alarms per year.
MIN_FACTOR = 2  # Times the usual and the allowed share. A smaller rise is not urgent.
MIN_BAD_RUNS = 5


class Count(NamedTuple):
    bad: int
    total: int

    @property
    def share(self) -> float:
        return self.bad / self.total if self.total else 0.0


def is_burning(recent: Count, before: Count, target: float) -> bool:
    """Return whether the recent share of bad runs is far, and significantly, above normal."""
    # A lax target or a bad past cannot be doubled, so halfway to all bad is enough.
    calm = max(before.share, 1 - target)
    return (
        recent.bad >= MIN_BAD_RUNS
        and recent.share >= min(MIN_FACTOR * calm, (1 + calm) / 2)
        and _p_value(recent, before) < LEVEL
    )


def _p_value(recent: Count, before: Count) -> float:
    """Return the chance of at least this many recent bad runs (the hypergeometric upper tail)."""
    bad, runs = recent.bad + before.bad, recent.total + before.total
    every_way, chance = _log_binomial(runs, recent.total), 0.0
    for k in range(recent.bad, min(bad, recent.total) + 1):
        term = math.exp(
            _log_binomial(bad, k) + _log_binomial(runs - bad, recent.total - k) - every_way
        )
        chance += term
        if term <= chance * 1e-9:
            break
    return chance


def _log_binomial(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
