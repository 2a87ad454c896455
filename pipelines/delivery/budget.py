"""Each installation's quota, and the waits that GitHub has named."""

import httpx

from pipelines.delivery.clock import SECOND, Clock
from pipelines.delivery.store import Store

RESERVE_PERCENT = 10
UNNAMED_WAIT_MS = 60 * SECOND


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
        wait_ms = self._named_wait_ms(answer)
        if wait_ms is not None:
            self._store.query(
                "insert into installations (id, paused_until, paused_ahead_ms) values (?, ?, ?)"
                " on conflict do update set paused_ahead_ms = excluded.paused_ahead_ms,"
                " paused_until = max(coalesce(paused_until, 0), excluded.paused_until)",
                [installation, self._clock.real_ms() + wait_ms, max(self._clock.offset_ms, 0)],
            )
        return wait_ms is not None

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

    def _named_wait_ms(self, answer: httpx.Response) -> int | None:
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
        return UNNAMED_WAIT_MS


def _header(answer: httpx.Response, name: str) -> int | None:
    text = answer.headers.get(name, "").strip()
    # More digits than that make a time that the report cannot show.
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 10 else None
