"""A claim, the ready queue and a project's board, through the same server, on each store."""

import random
import sys
from contextlib import ExitStack
from itertools import cycle

import httpx
from fastapi import Request

from pipelines.board.schema import users
from pipelines.operations.board_import import import_export
from tests.benchmarks.measure import call, line, medians
from tests.support.folder import Folder
from tests.support.live_board import (
    BOSS,
    CODER,
    POSTGRES_URL,
    POSTGRES_VARIABLE,
    LiveBoard,
    on_store,
)
from tests.support.server import app_on, running
from tests.support.tracker import Tracker

CLAIMS = 200


def board(bench):
    if not POSTGRES_URL:
        print(f"PostgreSQL is left out: {POSTGRES_VARIABLE} is not set.", file=sys.stderr)
    for store in ("sqlite", "postgres") if POSTGRES_URL else ("sqlite",):
        sizes = (1_000, max(bench.size(100_000), 1_000))
        with ExitStack() as stack:
            small, large = (
                _served(stack, bench.work / f"{store}-{n}", store, sizes[n]) for n in (0, 1)
            )
            claim, update, claim_of_many, _ = medians(CLAIMS, *small[:2], *large[:2])
            queue, page = medians(5, *large[2:])
        name = {"sqlite": "SQLite", "postgres": "PostgreSQL"}[store]
        line(f"A claim on {name}, 1,000 tasks, against a one-row update", claim, update, 4)
        line(f"↳ with {sizes[1]:,} tasks, against 1,000", claim_of_many, claim, 2)
        line("↳ the first page of their ready queue, with its total, against a claim", queue, claim)
        line("↳ their board's page, against that page of the queue", page, queue, 2)


def _served(stack, root, store, tasks):
    live = LiveBoard(Folder(root), stack.enter_context(on_store(store)))
    _tracker(tasks).write(live.folder)
    import_export(live.folder.settings, live.folder.settings.folder.tracker)
    app, headers = app_on(live.folder), live.bearer(live.token(CODER, "member"))
    manager = live.bearer(live.token(BOSS, "manager"))

    @app.post("/one-row")
    def one_row(request: Request, name: str):
        """The least that a write can be: past the same guard, with no gate, event or audit."""
        with request.state.board.store.engine.begin() as connection:
            connection.execute(users.update().where(users.c.id == "operator"), {"name": name})

    url = stack.enter_context(running(app))
    client = stack.enter_context(httpx.Client(base_url=url, headers=headers, timeout=60))
    names, keys, path = cycle("ab"), iter(range(CLAIMS)), "/api/projects/api/tasks"

    def claim():
        key, answers = {"Idempotency-Key": str(next(keys))}, []
        cost = call(
            lambda: answers.append(
                client.post(f"{path}/claim-next-ready", json={"leaseMinutes": 30}, headers=key)
            )
        )
        client.patch(
            f"{path}/{answers[0].json()['data']['id']}", json={"status": "Done"}
        ).raise_for_status()
        return cost

    return (
        claim,
        lambda: call(lambda: client.post(f"/one-row?name={next(names)}").raise_for_status()),
        lambda: call(lambda: client.get(f"{path}?ready=true").raise_for_status()),
        lambda: call(lambda: client.get("/board/api", headers=manager).raise_for_status()),
    )


def _tracker(tasks):
    """One project: half of it to do, a tenth with people, and a fifth with a blocker."""
    tracker, chance = Tracker(), random.Random(1)
    tracker.project("api")
    tracker.add("users", id="person", email="person@example.com")
    for number in range(tasks):
        (status,) = chance.choices(["To do", "Doing", "Done"], [5, 1, 4])
        assignee = None if status == "To do" else "person"
        priority = chance.choice(["URGENT", "HIGH", "MEDIUM", "LOW"])
        tracker.task(
            "api",
            f"t{number}",
            status,
            chance.uniform(1, 9000),
            priority=priority,
            assignee_id=assignee,
        )
        if number and chance.random() < 0.2:
            tracker.blocks(f"t{chance.randrange(number)}", f"t{number}")
    return tracker
