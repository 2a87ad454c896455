"""Many laptops push a month of history at once, while someone reads the dashboard."""

import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import httpx

from pipelines.core.times import parse_ms
from pipelines.producers.bundles import as_lines, make_bundles
from pipelines.producers.facts import Call, Close, Usage
from tests.benchmarks.measure import Cost, call, line, medians
from tests.benchmarks.records import AS_OF, DAY_MS
from tests.resilience.processes import started
from tests.support.command import COMMAND, closeout
from tests.support.folder import Folder

RUNS_A_MONTH, CALLS_A_RUN = 400, 6
RESPONSIVE = Cost(2)


def month_of_history(sender):
    """The requests of one laptop's first push."""
    random, facts = Random(sender), []
    for number in range(RUNS_A_MONTH):
        run_id, at = (
            f"claude-code:{sender}-{number}",
            parse_ms(AS_OF) - random.randint(1, 30) * DAY_MS,
        )
        session = f"claude-code:session-{sender}-{number // 10}"
        facts.append(
            Close("claude-code", run_id, True, outcome="success", seen_at=at, conversation=session)
        )
        usage = Usage("claude-sonnet-4-6", 1_000, 100, is_one_call=True)
        facts += (
            Call(f"{run_id}:{n}", usage, run_id=run_id, called_at=at) for n in range(CALLS_A_RUN)
        )
    return as_lines(list(make_bundles(facts)))


def senders(bench):
    root, count = shutil.copytree(bench.quarter.root, bench.work / "senders"), bench.size(200)

    def headers(user, role):
        created = closeout("token", "create", "--user", user, "--role", role, "--dir", root)
        return {"Authorization": f"Bearer {created.out.strip()}"}

    pushes = [(headers(f"u{n}", "sender"), month_of_history(f"u{n}")) for n in range(count)]
    reader = headers("lead", "reader")
    with started([*COMMAND, "serve", "--port", "0", "--dir", root]) as server:
        server.read_until("Serving")
        url = next(word for word in server.output.split() if word.startswith("http"))
        limits = httpx.Limits(max_connections=None)
        with (
            httpx.Client(base_url=url, trust_env=False, timeout=300, limits=limits) as client,
            ThreadPoolExecutor(count) as laptops,
        ):

            def read():
                return call(
                    lambda: client.get("metrics/overview", headers=reader).raise_for_status()
                )

            def push(token, body):
                client.post("v1/facts", headers=token, content=body).raise_for_status()

            (idle,), began, waits = medians(5, read), time.monotonic(), []
            # The first laptop pushes twice, as after a lost answer.
            sending = [laptops.submit(push, *each) for each in (*pushes, pushes[0])]
            while not (waits and all(future.done() for future in sending)):
                waits.append(read().seconds)
            acknowledged = Cost(time.monotonic() - began)
            for future in sending:
                future.result()
    refresh = bench.refresh("senders", afresh=False)
    rows = [row for row in Folder(root).rows("runs") if row["producer"] == "claude-code"]
    assert len(rows) == count * RUNS_A_MONTH
    assert sum(row["input_tokens"] for row in rows) == len(rows) * CALLS_A_RUN * 1_000
    assert all(row["run_id"].startswith(f"claude-code:{row['requester']}-") for row in rows)
    work = f"{count:,} senders push {RUNS_A_MONTH} runs each at once"
    line(f"{work}: the longest wait for the Overview, against 2 s", Cost(max(waits)), RESPONSIVE, 1)
    line("↳ the median wait, against an idle server's", Cost(statistics.median(waits)), idle)
    line("↳ all acknowledged, against the refresh that counts each run once", acknowledged, refresh)
