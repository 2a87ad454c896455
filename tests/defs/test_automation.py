import shutil
import time
from datetime import timedelta

import dagster as dg
import pytest

from pipelines.core.times import utc_now
from pipelines.definitions import build_definitions
from pipelines.defs import history
from pipelines.defs.home import open_instance
from pipelines.defs.sensors import inbox_sensor
from pipelines.engine.watching import RESIDENT
from pipelines.refresh import refresh
from pipelines.warehouse.last_refresh import LastRefresh, read_last_refresh, write_last_refresh
from pipelines.warehouse.lock import writer_lock
from pipelines.warehouse.process_locks import process_lock
from tests.support.command import closeout
from tests.support.events import close
from tests.support.graph import PUBLISH, materialise


@pytest.fixture(scope="module")
def instance():
    with dg.DagsterInstance.ephemeral() as instance:
        yield instance


@pytest.fixture
def tick(folder, instance):
    """Evaluate the sensor as if that many seconds had passed, keeping its cursor."""
    state = {"cursor": None, "now": 0}
    job = dg.define_asset_job("refresh")
    sensor = inbox_sensor(folder.settings, job, is_on=True, now=lambda: state["now"])

    def evaluate(seconds_later, at=None):
        state["now"] = (at or time.time()) + seconds_later
        context = dg.build_sensor_context(instance=instance, cursor=state["cursor"])
        result = sensor(context)
        state["cursor"] = context.cursor
        return result.skip_message if isinstance(result, dg.SkipReason) else "run"

    return evaluate


def test_the_sensor_waits_for_files_to_settle_and_runs_once(folder, tick):
    assert "not changed" in tick(60)
    folder.write("a.jsonl", [close()])
    assert "settle" in tick(0)
    with writer_lock(folder.settings.folder):
        assert "under way" in tick(60)
    assert tick(60) == "run"
    folder.refresh()
    assert "not changed" in tick(120)
    folder.write("a.jsonl", [close(), close("r2")])
    assert tick(60) == "run"


def test_a_file_that_never_settles_is_loaded_in_the_end(folder, tick):
    changed_at = folder.write("a.jsonl", [close()]).stat().st_ctime
    assert "settle" in tick(-600, at=changed_at)
    assert tick(1, at=changed_at) == "run"


def test_a_command_line_refresh_shows_in_dagster_and_satisfies_the_sensor(
    folder, tick, monkeypatch
):
    folder.write("a.jsonl", [close(), close("ahead", finishedAt=4_000_000_000_000)])
    folder.write("../sql/broken.sql", b"select nothing from runs")
    definitions = build_definitions(folder.settings)
    sensor = definitions.resolve_sensor_def("refreshed_outside")
    instance = open_instance(folder.settings.folder)

    def look(cursor=None):
        return sensor(dg.build_sensor_context(instance=instance, cursor=cursor))

    assert look().skip_reason
    closeout("refresh", "--dir", folder.root).assert_refused("broken.sql")

    reported = look()

    def events(kind):
        return [event for event in reported.asset_events if isinstance(event, kind)]

    made = {event.asset_key: event.metadata for event in events(dg.AssetMaterialization)}
    (failed,) = events(dg.AssetObservation)
    assert {*made, failed.asset_key} == {s.key for s in definitions.resolve_all_asset_specs()}
    assert "broken.sql" in failed.metadata["error"].value
    assert made[dg.AssetKey("runs")]["dagster/row_count"].value == 2
    assert "wall_ms" in made[dg.AssetKey("runs")]["dagster/column_lineage"].value.deps_by_column
    checks = {check.check_name: check.passed for check in events(dg.AssetCheckEvaluation)}
    assert (checks["pandera_schema"], checks["none_from_the_future"]) == (True, False)
    assert look(reported.cursor).skip_reason
    for event in [*events(dg.AssetCheckEvaluation)[:2], *events(dg.AssetMaterialization)[:1] * 3]:
        instance.report_runless_asset_event(event)
    monkeypatch.setattr(history, "OUTSIDE_EVENTS_KEPT", 2)
    look()
    assert len(instance.fetch_materializations(event.asset_key, limit=9).records) == 2

    (folder.root / "sql" / "broken.sql").unlink()
    assert closeout("refresh", "--dir", folder.root).code == 0
    assert "not changed" in tick(60)


def test_the_sensor_leaves_refreshes_to_up(folder, tick):
    folder.write("a.jsonl", [close()])
    with process_lock(folder.settings.folder, RESIDENT):
        assert "by itself" in tick(60)
    assert tick(60) == "run"


def test_the_snapshot_has_a_freshness_policy(folder):
    specs = build_definitions(folder.settings).resolve_all_asset_specs()
    (policy,) = [spec.freshness_policy for spec in specs if spec.key.path == ["reviews_snapshot"]]
    assert policy.fail_window.to_timedelta() == timedelta(hours=36)


def test_the_sensor_tries_again_with_a_growing_wait(folder, tick):
    now = folder.write("a.jsonl", [close()]).stat().st_ctime + 60
    launched = [s for s in range(0, 500, 10) if tick(s, at=now) == "run"]
    assert launched == [0, 30, 90, 210, 450]


def test_a_failed_refresh_is_tried_again_though_nothing_is_new(folder, tick):
    write_last_refresh(folder.settings.folder, LastRefresh("failed", utc_now(), failures=["No."]))
    assert [tick(0), "Trying again" in tick(1)] == ["run", True]


def test_checks_alone_or_a_few_assets_are_no_refresh(example, folder, tick):
    shutil.copytree(example.root, folder.root, dirs_exist_ok=True)
    failed = LastRefresh("failed", utc_now(), failures=["The disk is full."])
    write_last_refresh(folder.settings.folder, failed)
    folder.write("b.jsonl", [close("meanwhile")])

    for selection in (dg.AssetSelection.checks_for_assets("runs"), PUBLISH):
        assert materialise(folder, selection).success

    assert read_last_refresh(folder.settings.folder) == failed
    assert tick(60) == "run"


def test_the_daily_refresh_is_skipped_when_nothing_is_new_or_due(folder):
    daily = build_definitions(folder.settings).resolve_schedule_def("daily_refresh")

    def is_skipped():
        return isinstance(daily(dg.build_schedule_context()), dg.SkipReason)

    folder.write("a.jsonl", [close()])
    refresh(folder.settings, as_of=utc_now() - timedelta(days=1))
    assert not is_skipped()
    refresh(folder.settings)
    assert is_skipped()
    folder.write("b.jsonl", [close("r2")])
    assert not is_skipped()
