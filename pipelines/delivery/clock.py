"""A clock in epoch milliseconds, which a test or `--as-of` can replace."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

SECOND = 1000
MINUTE = 60 * SECOND
DAY = 24 * 60 * MINUTE


@dataclass(frozen=True)
class Clock:
    epoch_seconds: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep
    offset_ms: int = 0

    def real_ms(self) -> int:
        """Return the time without the offset, for JWTs, token expiry and quota resets."""
        return round(self.epoch_seconds() * SECOND)

    def now_ms(self) -> int:
        return self.real_ms() + self.offset_ms

    def set_to(self, epoch_ms: int) -> "Clock":
        """Return a clock that reads ``epoch_ms`` now, and keeps running from there."""
        return replace(self, offset_ms=epoch_ms - self.real_ms())
