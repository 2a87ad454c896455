import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import httpx

from pipelines.defs.home import prepare_home
from pipelines.report.build import build_report
from pipelines.report.scope import Selection
from pipelines.warehouse.lock import writer_lock
from pipelines.warehouse.snapshots import open_snapshot
from tests.resilience.inputs import NEW_EVENTS
from tests.resilience.processes import refresh_command, started
from tests.support.folder import AS_OF
from tests.support.server import client_on, serving

PUBLISHER = [sys.executable, "-m", "tests.resilience.publisher"]
PATHS = ("/metrics.json", "/runs")  # The first is cached; the second reads the snapshot each time.


def dagster_job(folder):
    """Only its load, to save time: the lock is taken before any step."""
    config = folder.root / "run_config.yaml"
    config.write_text(json.dumps({"resources": {"clock": {"config": {"as_of": AS_OF}}}}))
    command = [sys.executable, "-m", "dagster", "job", "execute", "-m", "pipelines.definitions"]
    home = prepare_home(folder.settings.folder)
    return started(
        [*command, "--job", "refresh", "--op-selection", "load_events", "--config", config],
        env={**os.environ, "CLOSEOUT_DIR": str(folder.root), "DAGSTER_HOME": str(home)},
    )


def test_a_command_and_a_dagster_job_wait_for_a_refresh_and_then_run(example_copy, clean):
    folder = example_copy
    folder.write("early.jsonl", NEW_EVENTS[:1500])
    with ExitStack() as running:
        with writer_lock(folder.settings.folder):
            first, second = (running.enter_context(started(refresh_command(folder))) for _ in "12")
            waiting = [first, running.enter_context(dagster_job(folder)), second]
            for refresh in waiting:
                refresh.read_until("waiting for it")
            folder.write("late.jsonl", NEW_EVENTS[500:])
        # The commands say too little to fill their pipes, so the three may run in any order.
        for refresh in (waiting[1], first, second):
            refresh.assert_succeeds()

    assert folder.report() == clean.report()


def test_requests_during_twenty_publishes_each_see_one_whole_snapshot(
    example_copy, example, clean, tmp_path
):
    sources = [clean, example]
    copies = [shutil.copytree(s.root, tmp_path / f"source{n}") for n, s in enumerate(sources)]
    answers = {path: [client_on(s).get(path).text for s in sources] for path in PATHS}
    assert all(one != other for one, other in answers.values())

    with (
        serving(example_copy) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
        started([*PUBLISHER, example_copy.root], stdin=subprocess.PIPE) as publisher,
    ):

        def source_served(path):
            response = client.get(path)
            assert response.status_code == 200, response.text
            assert response.text in answers[path]
            return answers[path].index(response.text)

        def publish_amid_requests(source):
            print(copies[source], file=publisher.process.stdin, flush=True)
            while {source_served(path) for path in PATHS} != {source}:
                assert publisher.process.poll() is None, publisher.process.stdout.read()
                time.sleep(0.05)  # Leaves the publisher a share of the processor.

        # A request seldom spans the rename, so one reader is made to.
        with open_snapshot(example_copy.settings.folder) as slow_reader:
            publish_amid_requests(0)
            assert build_report(slow_reader, example.settings, Selection()) == example.report()
        for number in range(1, 20):
            publish_amid_requests(number % 2)
