"""Limits how much one token can send, with a leaky bucket that is counted in requests."""

from datetime import datetime
from threading import Lock

from pipelines.core.times import from_ms

BYTES_PER_REQUEST = 100 * 1024  # Each such part of a body counts as one more request.
BURST = 10_000  # About 1 GB, several times a year of one person's history.
PER_SECOND = 5
SHARED_FACTOR = 40  # 200 laptops that each post every five seconds use a fifth of this.


class RateLimit:
    def __init__(self, *, is_shared: bool) -> None:
        factor = SHARED_FACTOR if is_shared else 1
        self._burst, self._per_second = BURST * factor, PER_SECOND * factor
        self._used, self._checked_at, self._lock = 0.0, from_ms(0), Lock()

    def admit(self, now: datetime) -> float:
        """Count a request and return 0, or return the seconds to wait if it is over the limit."""
        with self._lock:
            elapsed = max((now - self._checked_at).total_seconds(), 0)
            self._used, self._checked_at = max(self._used - elapsed * self._per_second, 0), now
            if (excess := self._used + 1 - self._burst) > 0:
                return excess / self._per_second
            self._used += 1
            return 0

    def count_body(self, size_bytes: int) -> None:
        with self._lock:
            self._used += size_bytes // BYTES_PER_REQUEST
