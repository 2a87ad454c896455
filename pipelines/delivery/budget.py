"""Each installation's quota, the waits that GitHub has named, and the pace of its writes."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from pipelines.delivery.clock import MINUTE, SECOND, Clock
from pipelines.delivery.errors import DeliveryError
from pipelines.delivery.store import Store

RESERVE_PERCENT = 10
UNNAMED_WAIT_MS = 60 * SECOND
LONGEST_UNNAMED_WAIT_MS = 60 * MINUTE
BETWEEN_WRITES_MS = SECOND


@dataclass(frozen=True)
class Budget:
    store: Store
    clock: Clock

    def note_quota(self, installation: int, answer: httpx.Response) -> None:
        remaining, limit, reset = (
            _header(answer, f"x-ratelimit-{n}") for n in ("remaining", "limit", "reset")
        )
        if remaining is not None and limit is not None and reset is not None:
            quota = {"quota_remaining": remaining, "quota_limit": limit}
            self._set(installation, **quota, quota_resets_at=reset * SECOND)

    def note_rate_limit(self, installation: int, answer: httpx.Response) -> bool:
        """Pause the installation if the answer is a rate limit, and return whether it was."""
        if (wait_ms := self._wait_after(installation, answer)) is None:
            return False
        ahead_ms = max(self.clock.offset_ms, 0)
        with self.store.transaction():
            until = max(self._get(installation)["paused_until"], self.clock.real_ms() + wait_ms)
            self._set(installation, paused_until=until, paused_ahead_ms=ahead_ms)
        return True

    def note_write_taken(self, installation: int) -> None:
        """Only a write shows that a limit with no stated wait is over. Reads can pass during it."""
        if self._get(installation)["unnamed_wait_ms"]:
            self._set(installation, unnamed_wait_ms=None)

    @contextmanager
    def turn_to_write(self, installation: int, patience_seconds: float) -> Iterator[None]:
        """One write at a time across processes, a second after the last one ended."""
        with self.store.lock(f"installation-{installation}", patience_seconds) as is_held:
            if not is_held:
                raise DeliveryError("other writes of the installation were ahead of it")
            since_ms = self.clock.real_ms() - self._get(installation)["last_write_at"]
            if (wait_ms := BETWEEN_WRITES_MS - max(since_ms, 0)) > 0:
                self.clock.sleep((wait_ms + 1) / SECOND)
            # If this process is killed, a time in the future makes the next writer wait in full.
            self._set(installation, last_write_at=self.clock.real_ms() + MINUTE)
            try:
                yield
            finally:
                self._set(installation, last_write_at=self.clock.real_ms())

    def wait_ms(self, installation: int) -> int:
        """A pause is stored in real time, so that no `--as-of` stretches it for other processes.

        Only a clock set further ahead than the one that met the limit counts as time gone by.
        """
        row = self._get(installation)
        skipped_ms = max(self.clock.offset_ms - row["paused_ahead_ms"], 0)
        return max(row["paused_until"] - skipped_ms - self.clock.real_ms(), 0)

    def is_in_reserve(self, installation: int) -> bool:
        """The last part of the quota is kept for opening, starting and concluding checks."""
        row = self._get(installation)
        is_low = row["quota_remaining"] * 100 <= row["quota_limit"] * RESERVE_PERCENT
        return is_low and row["quota_resets_at"] > self.clock.real_ms()

    def _wait_after(self, installation: int, answer: httpx.Response) -> int | None:
        is_spent = _header(answer, "x-ratelimit-remaining") == 0
        if answer.status_code != 429 and not (
            answer.status_code == 403
            and (is_spent or "retry-after" in answer.headers or "rate limit" in answer.text.lower())
        ):
            return None
        if (seconds := _header(answer, "retry-after")) is not None:
            return seconds * SECOND
        if is_spent and (reset := _header(answer, "x-ratelimit-reset")) is not None:
            # At least a second, in case our clock runs ahead of GitHub's.
            return max(reset * SECOND - self.clock.real_ms(), SECOND)
        doubled = 2 * self._get(installation)["unnamed_wait_ms"]
        wait_ms = min(doubled or UNNAMED_WAIT_MS, LONGEST_UNNAMED_WAIT_MS)
        self._set(installation, unnamed_wait_ms=wait_ms)
        return wait_ms

    def _get(self, installation: int) -> Counter[str]:
        """The installation's row, with 0 for a value that was never set."""
        rows = self.store.query("select * from installations where id = ?", [installation])
        return Counter({name: value or 0 for row in rows for name, value in dict(row).items()})

    def _set(self, installation: int, **values: int | None) -> None:
        names, places = ", ".join(values), ", ".join(f":{name}" for name in values)
        self.store.query(
            f"insert into installations (id, {names}) values (:id, {places})"
            f" on conflict do update set ({names}) = ({places})",
            values | {"id": installation},
        )


def _header(answer: httpx.Response, name: str) -> int | None:
    text = answer.headers.get(name, "").strip()
    # More digits than that make a time that the report cannot show.
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 10 else None
