"""Each installation's quota, the waits that GitHub has named, and the pace of its writes."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from pipelines.delivery.clock import MINUTE, SECOND, Clock
from pipelines.delivery.problems import DeliveryError
from pipelines.delivery.store import Store

RESERVE_PERCENT = 10
UNNAMED_WAIT_MS = 60 * SECOND
LONGEST_UNNAMED_WAIT_MS = 60 * MINUTE
BETWEEN_WRITES_MS = SECOND


class Budget:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock

    def note_quota(self, installation: int, answer: httpx.Response) -> None:
        remaining, limit, reset = (
            _header(answer, f"x-ratelimit-{n}") for n in ("remaining", "limit", "reset")
        )
        if remaining is not None and limit is not None and reset is not None:
            self._store.query(
                "insert into installations (id, quota_remaining, quota_limit, quota_resets_at)"
                " values (?, ?, ?, ?) on conflict do update set"
                " (quota_remaining, quota_limit, quota_resets_at)"
                " = (excluded.quota_remaining, excluded.quota_limit, excluded.quota_resets_at)",
                [installation, remaining, limit, reset * SECOND],
            )

    def note_rate_limit(self, installation: int, answer: httpx.Response) -> bool:
        """Pause the installation if the answer is a rate limit, and say whether it was."""
        wait_ms = self._wait_after(installation, answer)
        if wait_ms is not None:
            self._store.query(
                "insert into installations (id, paused_until, paused_ahead_ms) values (?, ?, ?)"
                " on conflict do update set paused_ahead_ms = excluded.paused_ahead_ms,"
                " paused_until = max(coalesce(paused_until, 0), excluded.paused_until)",
                [installation, self._clock.real_ms() + wait_ms, max(self._clock.offset_ms, 0)],
            )
        return wait_ms is not None

    def note_write_taken(self, installation: int) -> None:
        """Only a write shows that an unnamed limit is over: reads can go on under it."""
        if self._stored(installation, "unnamed_wait_ms"):
            self._set(installation, "unnamed_wait_ms", None)

    @contextmanager
    def turn_to_write(self, installation: int, patience_seconds: float) -> Iterator[None]:
        """One write at a time across processes, a second after the last one ended."""
        with self._store.lock(f"installation-{installation}", patience_seconds) as is_held:
            if not is_held:
                raise DeliveryError("other writes of the installation were ahead of it")
            since_ms = self._clock.real_ms() - (self._stored(installation, "last_write_at") or 0)
            if (wait_ms := BETWEEN_WRITES_MS - max(since_ms, 0)) > 0:
                self._clock.sleep((wait_ms + 1) / SECOND)
            # After a kill its end is not known, and a time ahead makes the next wait in full.
            self._set(installation, "last_write_at", self._clock.real_ms() + MINUTE)
            try:
                yield
            finally:
                self._set(installation, "last_write_at", self._clock.real_ms())

    def wait_ms(self, installation: int) -> int:
        """A pause is stored in real time, so that no `--as-of` stretches it for other processes.

        Only a clock set further ahead than the one that met the limit counts as time gone by.
        """
        rows = self._store.query(
            "select paused_until - max(? - coalesce(paused_ahead_ms, 0), 0) from installations"
            " where id = ? and paused_until is not null",
            [self._clock.offset_ms, installation],
        )
        return max(int(rows[0][0]) - self._clock.real_ms(), 0) if rows else 0

    def is_in_reserve(self, installation: int) -> bool:
        """What is left then is kept for opening, starting and concluding."""
        sql = (
            "select 1 from installations where id = ? and quota_resets_at > ?"
            f" and quota_remaining * 100 <= quota_limit * {RESERVE_PERCENT}"
        )
        return bool(self._store.query(sql, [installation, self._clock.real_ms()]))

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
            # At least a second, for when our clock runs ahead of GitHub's.
            return max(reset * SECOND - self._clock.real_ms(), SECOND)
        doubled = 2 * (self._stored(installation, "unnamed_wait_ms") or 0)
        wait_ms = min(doubled or UNNAMED_WAIT_MS, LONGEST_UNNAMED_WAIT_MS)
        self._set(installation, "unnamed_wait_ms", wait_ms)
        return wait_ms

    def _stored(self, installation: int, column: str) -> int | None:
        rows = self._store.query(f"select {column} from installations where id = ?", [installation])
        return rows[0][0] if rows else None

    def _set(self, installation: int, column: str, value: int | None) -> None:
        self._store.query(
            f"insert into installations (id, {column}) values (?, ?)"
            f" on conflict do update set {column} = excluded.{column}",
            [installation, value],
        )


def _header(answer: httpx.Response, name: str) -> int | None:
    text = answer.headers.get(name, "").strip()
    # More digits than that make a time that the report cannot show.
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 10 else None
