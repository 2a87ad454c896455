"""How long a run that is sent to `closeout up` takes to reach the dashboard."""

import os
import re
import shutil
import statistics
import threading
import time

import httpx

from tests.benchmarks.measure import Cost, line, process
from tests.resilience.processes import started
from tests.support.command import COMMAND

RUNS = 60
ALLOWED = Cost(10)


def live(bench):
    """A run each second, from the moment that it listens, on top of a history."""
    root = shutil.copytree(bench.quarter.root, bench.work / "live")
    command = [*COMMAND, "up", "--port", "0", "--ui-port", "0", "--dir", root]
    sent, delays = [], []
    process(*COMMAND, "refresh", "--dir", root)  # A copy is read again, and the clock moves on.
    with started(command, env=os.environ | {"CLOSEOUT_INGEST_TOKEN": "bench"}) as up:
        try:
            up.read_until("Starting Dagster")
            threading.Thread(target=up.process.stdout.read, daemon=True).start()
            url = re.search(r"dashboard on (\S+)", up.output)[1]
            headers = {"Authorization": "Bearer bench"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
                while len(delays) < RUNS:
                    sent.append(time.time())
                    run = {"id": len(sent), "outcome": "ok", "agent": "live"}
                    client.post("v1/runs", json=run | {"finishedAt": sent[-1]}).raise_for_status()
                    shown = client.get("metrics.json?agent=live").json()["usage"]["runs"]
                    delays += [time.time() - at for at in sent[len(delays) : shown]]
                    time.sleep(1)
        finally:
            up.process.terminate()
            assert up.process.wait() == 0
    history = f"{bench.size(77_000):,} runs"
    title = f"The longest wait of a run sent to `up`, at one a second on {history}, against 10 s"
    line(title, Cost(max(delays)), ALLOWED, 1)
    line("↳ the median wait", Cost(statistics.median(delays)), ALLOWED)
