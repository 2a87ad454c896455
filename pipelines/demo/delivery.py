"""Synthetic executions for the Delivery tab. They are never sent to GitHub."""

import random
from dataclasses import replace

from pipelines.core.folder import DataFolder
from pipelines.delivery.clock import DAY, MINUTE, SECOND
from pipelines.delivery.store import Execution, open_delivery_store
from pipelines.demo.synthetic import draw, hex_id

DAYS = 30
EXECUTIONS_PER_DAY = 120
_INSTALLATIONS = {"acme/api": 1001, "acme/web": 1001, "acme-labs/sdk": 1002, "acme-oss/docs": 1003}
_RATE_LIMITED_INSTALLATION = 1002


def write_executions(folder: DataFolder, now_ms: int) -> None:
    rng = random.Random(7)
    with open_delivery_store(folder) as store, store.transaction():
        for number in range(DAYS * EXECUTIONS_PER_DAY):
            finished_at = now_ms - number * DAY // EXECUTIONS_PER_DAY - rng.randrange(9 * MINUTE)
            store.add(_execution(rng, number, finished_at, now_ms))
        resets_at = now_ms + 24 * MINUTE
        for installation in sorted(set(_INSTALLATIONS.values())):
            is_short = installation == _RATE_LIMITED_INSTALLATION
            remaining = 0 if is_short else rng.randrange(2000, 4900)
            quota = [installation, remaining, 5000, resets_at, resets_at if is_short else None]
            store.query("insert into installations values (?, ?, ?, ?, ?, 0, null, null)", quota)


def _execution(rng: random.Random, number: int, finished_at: int, now_ms: int) -> Execution:
    repository = "acme-labs/sdk" if number < 3 else rng.choice(list(_INSTALLATIONS))
    installation = _INSTALLATIONS[repository]
    row = Execution(
        f"synthetic-{number:04}",
        "AI review",
        repository,
        hex_id(rng, 40),
        draw(rng, {"success": 60, "failure": 37, "skipped": 3}),
        started_at=finished_at - rng.randrange(2 * MINUTE, 12 * MINUTE),
        completed_at=finished_at,
        installation_id=installation,
    )
    if number < 3:
        return replace(row, last_error="GitHub answered 403: API rate limit exceeded")
    if number % 400 == 90:
        refusal = "GitHub answered 422: No commit found for SHA"
        return replace(row, delivery_refused_at=finished_at + 14 * MINUTE, refusal=refusal)
    if number % 1000 == 999:
        return replace(row, last_error="GitHub answered 403: Repository was archived")
    was_swept = rng.random() < (0.25 if installation == _RATE_LIMITED_INSTALLATION else 0.01)
    delay = rng.randrange(10 * MINUTE, 40 * MINUTE) if was_swept else rng.randrange(300, 2 * SECOND)
    return replace(
        row, check_run_id=40_000_000_000 + number, delivered_at=min(finished_at + delay, now_ms)
    )
