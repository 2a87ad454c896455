"""Executions for a test, each on a commit of its own unless it says otherwise."""

import hashlib

from pipelines.delivery.store import Execution
from tests.support.events import HOUR, T0

NAME = "AI review"


def sha_of(id):
    return hashlib.sha256(id.encode()).hexdigest()[:40]


def opened(checks, id="e1", installation=1, sha=None):
    repo = f"org{installation}/api"
    return checks.open(id, name=NAME, repo=repo, sha=sha or sha_of(id), installation=installation)


def owe(store, id="e1", installation=1, **fields):
    """A verdict without a check, an hour old at T0."""
    defaults = {
        "run": NAME,
        "repo": f"org{installation}/api",
        "sha": sha_of(id),
        "status": "success",
        "completed_at": T0 - HOUR,
        "summary": "In full.",
        "installation_id": installation,
    }
    assert store.add(Execution(id, **defaults | fields))


def owe_many(store, count, installation=1, oldest=T0 - HOUR, **fields):
    ids = [f"{installation}-{number}" for number in range(count)]
    with store.transaction():
        for number, id in enumerate(ids):
            owe(store, id, installation, completed_at=oldest + number, **fields)
    return ids


def concluded(github):
    """The executions of the completed checks, in the order in which those were created."""
    return [check["external_id"] for check in github.checks if check["status"] == "completed"]


def counts(tick):
    return tick.delivered, tick.undelivered, tick.refused
