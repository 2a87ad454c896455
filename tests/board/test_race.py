"""Thirty-two claimers against three server processes, which are killed along the way."""

import os
import random
import socket
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from itertools import accumulate, count

import httpx

from pipelines.board import calls
from pipelines.board.callers import OPERATOR
from pipelines.board.schema import flow_events
from tests.support.live_board import BOSS
from tests.support.seed import SEED

CLAIMERS, SERVERS, TASKS, LIMIT, KILL_EVERY = 32, 3, 96, 12, 12
TASKS_PATH = "/api/projects/api/tasks"
# One import and one request, then a fork for each line of input, so that a killed server is soon
# replaced. No child inherits a connection to the store.
SERVE = """
import gc, os, socket, sys, uvicorn
from fastapi.testclient import TestClient
from pipelines.board import claims, history
from pipelines.board.store import open_store
from pipelines.core.settings import load_settings
from pipelines.web.app import create_app
settings, listener = load_settings(sys.argv[1]), socket.socket(fileno=int(sys.argv[2]))
app = create_app(settings)
TestClient(app, base_url="http://localhost").get("/api/events").raise_for_status()
open_store(settings).engine.dispose()
(config := uvicorn.Config(app, log_level="error")).load()
gc.freeze()
for _ in sys.stdin:
    if not (child := os.fork()):
        uvicorn.Server(config).run([listener])
        os._exit(0)
    print(child, flush=True)
"""


class Servers:
    def __init__(self, root, listener):
        command = [sys.executable, "-c", SERVE, root, str(listener.fileno())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.parent = subprocess.Popen(command, pass_fds=[listener.fileno()], **pipes)
        self.lock, self.random, self.kills = threading.Lock(), random.Random(SEED), 0
        self.pids = [self._start() for _ in range(SERVERS)]

    def _start(self):
        print(file=self.parent.stdin, flush=True)
        return int(self.parent.stdout.readline())

    def replace_one(self):
        with self.lock:
            os.kill(self.pids.pop(self.random.randrange(SERVERS)), 9)
            self.pids.append(self._start())
            self.kills += 1

    def close(self):
        for pid in self.pids:
            os.kill(pid, 9)
        self.parent.communicate("")


class Race:
    def __init__(self, live, client, servers):
        self.live, self.client, self.servers = live, client, servers
        self.finished, self.followed, self.turns, self.stop = [], [], count(1), threading.Event()

    def send(self, token, method, path, body=None, **headers):
        headers |= self.live.bearer(token)
        for _ in range(100):
            with suppress(httpx.TransportError):
                answer = self.client.request(method, path, json=body, headers=headers)
                assert answer.status_code == 200, answer.text
                return answer.json()["data"]
        raise AssertionError("No server answered.")

    def follow(self):
        after = self.followed[-1]["id"] if self.followed else 0
        self.followed += self.send(BOSS, "GET", f"/api/events?after={after}")

    def work(self, token):
        attempts = count()
        while len(self.finished) < TASKS and not self.stop.is_set():
            key = {"Idempotency-Key": str(next(attempts))}
            if task := self.send(token, "POST", f"{TASKS_PATH}/claim-next-ready", **key):
                if next(self.turns) % KILL_EVERY == 0:
                    self.servers.replace_one()
                self.send(token, "PATCH", f"{TASKS_PATH}/{task['id']}", {"status": "Done"})
                self.finished.append(task["id"])
            else:
                self.stop.wait(0.5)

    def run(self, tokens):
        with ThreadPoolExecutor(len(tokens)) as pool:
            workers = [pool.submit(self.work, token) for token in tokens]
            try:
                for _ in range(1200):  # A stranded task would keep them asking for ever.
                    if wait(workers, 0.1, FIRST_COMPLETED).done:
                        break
                    self.follow()
            finally:
                self.stop.set()
        for worker in workers:
            worker.result()
        self.follow()


def test_no_task_is_claimed_twice_no_limit_is_passed_and_every_change_is_audited(live):
    live.configure(f"[flow]\nagent_wip_limit = {LIMIT}")
    board, made = live.board, []
    for number in range(TASKS):
        made.append(board.call(OPERATOR, calls.CREATE_TASK, {"title": "Work"}, project="api")["id"])
        if number % 3 == 2:
            board.call(OPERATOR, calls.ADD_BLOCKER, task=made[-1], blocker=made[-2])
    tokens = [live.token(f"agent+{n}@constellation.local", "member") for n in range(CLAIMERS)]

    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with (
            closing(Servers(live.folder.root, listener)) as servers,
            httpx.Client(base_url=url, timeout=60) as client,
        ):
            (race := Race(live, client, servers)).run(tokens)

    assert (sorted(race.finished), servers.kills) == (sorted(made), TASKS // KILL_EVERY)
    with board.reading() as session:
        moves = session.rows(flow_events.select().order_by(flow_events.c.sequence))
    steps = [1 if move["to_status"] == "In Progress" else -1 for move in moves]
    assert (len(moves), max(accumulate(steps)) <= LIMIT) == (2 * TASKS, True)
    audited = Counter((entry["action"], entry["taskId"]) for entry in live.audit())
    assert {audited[a, task] for a in ("task.claimed", "task.changed") for task in made} == {1}
    assert sorted(event["taskId"] for event in race.followed) == sorted(made[2::3])
