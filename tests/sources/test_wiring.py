"""The sources through the real command and the real jobs."""

import dagster as dg
import pytest

from pipelines.definitions import build_definitions
from tests.sources.services import TOKEN
from tests.support.command import closeout
from tests.support.events import close
from tests.support.loopback import Reply

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def published(folder):
    return [run["run_id"] for run in folder.rows("runs")]


def run_job(definitions, name):
    job = definitions.resolve_job_def(name)
    return job.execute_in_process(run_config=QUIET, raise_on_error=False)


def schedules(folder):
    return {schedule.name: schedule for schedule in build_definitions(folder.settings).schedules}


@pytest.mark.usefixtures("short_history")
def test_pull_tries_every_source_and_fails_when_one_does(folder, store, engine, pull_store):
    store.fail(Reply(403))
    closeout("pull", "--dir", folder.root).assert_refused("run store", "403")
    assert len(engine.requests) == 7

    store.put(close())
    assert closeout("pull", "--dir", folder.root).code == 0
    assert pull_store.records == [close()]
    assert not folder.settings.folder.warehouse.exists()


def test_refresh_pulls_first_and_publishes_although_a_pull_failed(folder, store, engine):
    store.put(close("pulled"))
    engine.fail(Reply(401, f"unknown token {TOKEN}"))

    result = closeout("refresh", "--dir", folder.root)

    result.assert_refused("Analytics Engine", "401", "CLOSEOUT_CLOUDFLARE_TOKEN")
    assert published(folder) == ["pulled"]
    assert TOKEN not in result.out + result.err
    files = [path for path in folder.root.rglob("*") if path.is_file()]
    assert [path for path in files if TOKEN.encode() in path.read_bytes()] == []


def test_the_daily_job_publishes_despite_a_failed_pull(folder, store):
    folder.write("a.jsonl", [close()])
    store.fail(Reply(403))
    assert schedules(folder)["daily_refresh"].job_name == "pull_and_refresh"

    run_job(build_definitions(folder.settings), "pull_and_refresh")

    assert len(store.requests) == 1
    assert published(folder) == ["r1"]


def test_the_sensors_job_never_pulls(folder, store, engine):
    definitions = build_definitions(folder.settings)
    assert definitions.resolve_sensor_def("inbox_changed").job_name == "refresh"

    def assets(job):
        keys = definitions.resolve_job_def(job).asset_layer.executable_asset_keys
        return {key.path[-1] for key in keys}

    assert assets("pull_and_refresh") - assets("refresh") == {"run_store", "analytics_engine"}


def test_the_run_store_is_pulled_each_quarter_hour_only_when_it_is_set_up(folder, store, engine):
    schedule = schedules(folder)["pull_run_store"]
    assert schedule.cron_schedule == "*/15 * * * *"
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING
    store.fail(Reply(403))
    assert not run_job(build_definitions(folder.settings), schedule.job_name).success
    assert (len(store.requests), engine.requests) == (1, [])

    folder.configure(engine.toml)
    assert "pull_run_store" not in schedules(folder)
