"""Seeded schedules of faults. Set CLOSEOUT_FAULT_SEEDS to run more of them."""

import os
import random

import pytest

from pipelines.delivery.checks import open_checks
from tests.delivery.executions import NAME, sha_of
from tests.support.events import MINUTE, SECOND
from tests.support.github import error, lose_the_answer

CONCLUSIONS = {"success": "success", "failure": "failure", "skipped": "neutral"}


def faults(github, chance, kind):
    """Landing and lag together stay within the two minutes that a create is in doubt."""
    steps = [
        lose_the_answer,
        error(502),
        lambda _, proceed: proceed() and error(500),
        error(429, retry_after=chance.randint(1, 90)),
        error(401),
        error(404),
        *[None] * 4,
    ]
    if kind == "create":
        steps += [github.landing_late(chance.uniform(1, 80), r) for r in (error(504), None) * 2]
    return chance.choices(steps, k=12)


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLOSEOUT_FAULT_SEEDS", "6"))))
def test_each_verdict_ends_as_one_completed_check(github, folder, store, time, seed):
    chance = random.Random(seed)
    github.list_lag_seconds = chance.uniform(0, 35)
    for kind in ("create", "update", "list"):
        github.script(kind, *faults(github, chance, kind))
    verdicts = {f"e{n}": chance.choice([*CONCLUSIONS, "cancelled"]) for n in range(6)}
    calls = {
        id: [*["open"] * chance.randint(1, 2), "position", "start", "conclude", "conclude"]
        for id in verdicts
    }

    with open_checks(folder.settings, time.clock) as checks:
        while calls:
            id = chance.choice(sorted(calls))
            match calls[id].pop(0):
                case "open":
                    repo = f"org1/repo{int(id[1]) % 2}"
                    checks.open(id, name=NAME, repo=repo, sha=sha_of(id), installation=1)
                case "position":
                    checks.position(id, 3)
                case "start":
                    checks.start(id)
                case "conclude":
                    checks.conclude(id, verdicts[id])
            calls = {id: left for id, left in calls.items() if left}
            time.advance(chance.choice([0, 0, SECOND, 5 * SECOND, 40 * SECOND, 3 * MINUTE]))
        for _ in range(30):
            time.advance(2 * MINUTE)
            checks.sweep()

    github.land()
    assert sorted((c["external_id"], c["status"], c.get("conclusion")) for c in github.checks) == [
        (id, "completed", CONCLUSIONS.get(status, status)) for id, status in verdicts.items()
    ]
    assert all(store.find(id).delivered_at for id in verdicts)
