"""Track each GitHub App installation's quota and rate limits, and space out its writes."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from pipelines.delivery.clock import MINUTE, SECOND, Clock
from pipelines.delivery.errors import DeliveryError
from pipelines.delivery.store import Store

RESERVE_PERCENT = 10
FIRST_BACKOFF_MS = 60 * SECOND
MAX_BACKOFF_MS = 60 * MINUTE
BETWEEN_WRITES_MS = SECOND


@dataclass(frozen=True)
class Budget:
    store: Store
    clock: Clock

    def record_quota(self, installation: int, response: httpx.Response) -> None:
        remaining, limit, reset = (
            _int_header(response, f"x-ratelimit-{n}") for n in ("remaining", "limit", "reset")
        )
        if remaining is not None and limit is not None and reset is not None:
            quota = {"quota_remaining": remaining, "quota_limit": limit}
            self._update_row(installation, **quota, quota_resets_at=reset * SECOND)

    def pause_if_rate_limited(self, installation: int, response: httpx.Response) -> bool:
        """Pause the installation if the response is a rate limit, and return whether it was."""
        if (wait_ms := self._rate_limit_wait_ms(installation, response)) is None:
            return False
        ahead_ms = max(self.clock.offset_ms, 0)
        with self.store.transaction():
            until = max(
                self._read_row(installation)["paused_until"], self.clock.real_ms() + wait_ms
            )
            self._update_row(installation, paused_until=until, paused_ahead_ms=ahead_ms)
        return True

    def reset_backoff(self, installation: int) -> None:
        """Reset the backoff after a successful write. Reads can succeed while still limited."""
        if self._read_row(installation)["unnamed_wait_ms"]:
            self._update_row(installation, unnamed_wait_ms=None)

    @contextmanager
    def write_lock(self, installation: int, lock_wait_seconds: float) -> Iterator[None]:
        """Hold the installation's write lock, starting at least a second after the last write."""
        with self.store.lock(f"installation-{installation}", lock_wait_seconds) as is_held:
            if not is_held:
                raise DeliveryError("other writes of the installation were ahead of it")
            since_ms = self.clock.real_ms() - self._read_row(installation)["last_write_at"]
            if (wait_ms := BETWEEN_WRITES_MS - max(since_ms, 0)) > 0:
                self.clock.sleep((wait_ms + 1) / SECOND)
            # If this process is killed, a time in the future makes the next writer wait in full.
            self._update_row(installation, last_write_at=self.clock.real_ms() + MINUTE)
            try:
                yield
            finally:
                self._update_row(installation, last_write_at=self.clock.real_ms())

    def wait_ms(self, installation: int) -> int:
        """Return how much longer the installation is paused.

        A pause is stored in real time, so that `--as-of` cannot lengthen it for other processes. A
        clock offset counts as elapsed time only where it exceeds the offset when the pause began.
        """
        row = self._read_row(installation)
        skipped_ms = max(self.clock.offset_ms - row["paused_ahead_ms"], 0)
        return max(row["paused_until"] - skipped_ms - self.clock.real_ms(), 0)

    def is_in_reserve(self, installation: int) -> bool:
        """Whether the quota is so low that it is kept for opening, starting and ending checks."""
        row = self._read_row(installation)
        is_low = row["quota_remaining"] * 100 <= row["quota_limit"] * RESERVE_PERCENT
        return is_low and row["quota_resets_at"] > self.clock.real_ms()

    def _rate_limit_wait_ms(self, installation: int, response: httpx.Response) -> int | None:
        """Return a rate limit's wait (doubling the backoff if none is named), or else None."""
        is_spent = _int_header(response, "x-ratelimit-remaining") == 0
        if response.status_code != 429 and not (
            response.status_code == 403
            and (
                is_spent
                or "retry-after" in response.headers
                or "rate limit" in response.text.lower()
            )
        ):
            return None
        if (seconds := _int_header(response, "retry-after")) is not None:
            return seconds * SECOND
        if is_spent and (reset := _int_header(response, "x-ratelimit-reset")) is not None:
            # At least a second, in case our clock runs ahead of GitHub's.
            return max(reset * SECOND - self.clock.real_ms(), SECOND)
        doubled = 2 * self._read_row(installation)["unnamed_wait_ms"]
        wait_ms = min(doubled or FIRST_BACKOFF_MS, MAX_BACKOFF_MS)
        self._update_row(installation, unnamed_wait_ms=wait_ms)
        return wait_ms

    def _read_row(self, installation: int) -> Counter[str]:
        """The installation's row, with 0 for a value that was never set."""
        rows = self.store.query("select * from installations where id = ?", [installation])
        return Counter({name: value or 0 for row in rows for name, value in dict(row).items()})

    def _update_row(self, installation: int, **values: int | None) -> None:
        names, places = ", ".join(values), ", ".join(f":{name}" for name in values)
        self.store.query(
            f"insert into installations (id, {names}) values (:id, {places})"
            f" on conflict do update set ({names}) = ({places})",
            values | {"id": installation},
        )


def _int_header(response: httpx.Response, name: str) -> int | None:
    text = response.headers.get(name, "").strip()
    # More than 10 digits would make a time that the report cannot show.
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 10 else None
