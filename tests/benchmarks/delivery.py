"""A sweep's tick against a loopback GitHub that is slow to answer."""

import os
import tempfile
from unittest import mock

from pipelines.delivery.checks import open_checks
from pipelines.delivery.clock import Clock
from pipelines.delivery.github import KEY_VARIABLE
from pipelines.delivery.store import open_delivery_store
from tests.benchmarks.measure import call, line, medians
from tests.delivery.executions import concluded, owe_many
from tests.support.events import HOUR
from tests.support.folder import Folder
from tests.support.github import pem, serving_github

INSTALLATIONS, ROWS_EACH = 5, 10


def delivery(bench):
    latency_ms = bench.size(200)

    def tick(**options):
        folder, clock = Folder(tempfile.mkdtemp(dir=bench.work)), Clock()
        with serving_github(clock) as github, open_delivery_store(folder.settings.folder) as store:
            github.latency_seconds = latency_ms / 1000
            folder.configure(github.settings())
            for installation in range(1, INSTALLATIONS + 1):
                owe_many(store, ROWS_EACH, installation, oldest=clock.now_ms() - HOUR)
            with open_checks(folder.settings) as checks:
                cost = call(lambda: checks.sweep(**options))
            assert len(concluded(github)) == INSTALLATIONS * ROWS_EACH
        return cost

    with mock.patch.dict(os.environ, {KEY_VARIABLE: pem()}):
        max_threads, serial = medians(bench.repeats, tick, lambda: tick(max_threads=1))
    work = f"A tick of 50 verdicts over five installations, {latency_ms} ms a request"
    line(f"{work}, against one at a time", max_threads, serial, 0.5)
