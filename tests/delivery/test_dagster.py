import dagster as dg
import pytest

from pipelines.core.times import parse_ms
from pipelines.definitions import build_definitions
from pipelines.delivery.clock import Clock
from pipelines.warehouse.connection import connect
from pipelines.warehouse.lock import writer_lock
from tests.delivery.executions import NAME, concluded, owe, sha_of
from tests.support.events import HOUR, MINUTE, close
from tests.support.folder import AS_OF
from tests.support.github import error, pem
from tests.support.graph import failed_checks, failure_text, materialise


@pytest.fixture
def clock():
    return Clock()


def test_the_schedule_is_armed_and_ticks_while_the_warehouse_is_held(github, folder, store, clock):
    owe(store, "echoed", completed_at=clock.now_ms() - 2 * HOUR, repo="org1/web")
    owe(store, completed_at=clock.now_ms() - HOUR)
    github.script("create", lambda call, _: error(403, f"Not for {call.bearer}"))
    definitions = build_definitions(folder.settings)
    schedule = definitions.resolve_schedule_def("checks_sweep")
    assert schedule.cron_schedule == "*/10 * * * *"
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING

    places = folder.settings.folder
    with writer_lock(places), connect(places.warehouse), dg.DagsterInstance.ephemeral() as instance:
        result = definitions.resolve_job_def(schedule.job_name).execute_in_process(
            instance=instance
        )
        recorded = repr([instance.all_logs(result.run_id), instance.get_runs()])

    assert concluded(github) == ["e1"]
    (output,) = [
        event.step_output_data for event in result.all_events if event.is_successful_output
    ]
    assert (output.metadata["delivered"].value, output.metadata["undelivered"].value) == (1, 1)
    assert "org1/web: GitHub answered 403: Not for [hidden]" in recorded
    for secret in [*(call.bearer for call in github.calls), *pem().splitlines()[1:-2]]:
        assert secret not in recorded


def test_a_refresh_adds_review_verdicts_and_only_warns_of_a_late_one(github, folder, store):
    now = parse_ms(AS_OF)
    folder.configure(github.settings(f'review_check = "{NAME}"\ninstallations.org1 = 1'))
    store.query("insert into review_checks values (?, ?)", [NAME, now - HOUR])
    owe(store, completed_at=now - HOUR)
    review = {"reviewHead": sha_of("r1"), "verdict": {"verdict": "approve", "findings": []}}
    folder.write("a.jsonl", [close(repo="org1/api", finishedAt=now - MINUTE, **review)])

    result = materialise(folder)

    assert result.success, failure_text(result)
    assert ("verdicts", "none_waiting_over_30_minutes") in failed_checks(result)
    assert store.find("review:r1").completed_at == now
    assert folder.report()["delivery"]["oldestWaiting"]["executionId"] == "e1"
    assert github.calls == []
