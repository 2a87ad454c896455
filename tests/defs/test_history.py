import dagster as dg
import pytest

from pipelines.defs import history
from pipelines.defs.history import fail_dead_runs, is_under_way, tidy_history
from pipelines.defs.home import open_instance
from pipelines.warehouse.process_locks import process_lock


@pytest.fixture
def instance(folder):
    with open_instance(folder.settings.folder) as instance:
        yield instance


def add_run(instance, status="SUCCESS"):
    run = instance.add_run(dg.DagsterRun("refresh", status=dg.DagsterRunStatus[status]))
    instance.report_engine_event("So that it has a log of its own.", run)
    return run.run_id


def test_only_a_run_that_no_process_holds_is_marked_failed(folder, instance, monkeypatch):
    places = folder.settings.folder
    killed, held, launching = (add_run(instance, s) for s in ("STARTED", "STARTED", "STARTING"))
    places.claims.mkdir()
    (places.claims / killed).touch()

    def failed():
        fail_dead_runs(instance, places)
        return {run.run_id for run in instance.get_runs() if run.is_failure}

    with process_lock(places, held):
        assert failed() == {killed}
        monkeypatch.setattr(history, "STARTUP_SECONDS", 0)
        assert failed() == {killed, launching}
        assert is_under_way(instance, places, "refresh")
    assert not is_under_way(instance, places, "refresh")
    assert list(places.claims.iterdir()) == []


@pytest.mark.parametrize("limit", ["age", "size"])
def test_the_history_is_pruned_to_its_last_runs(folder, instance, monkeypatch, limit):
    monkeypatch.setattr(history, "RUNS_ALWAYS_KEPT", 2)
    runs = [add_run(instance) for _ in range(4)]
    tidy_history(instance, folder.settings)
    assert instance.get_runs_count() == 4

    if limit == "age":
        folder.configure("[dagster]\nkeep_days = 0")
    else:
        monkeypatch.setattr(history, "MAX_BYTES", 1000)
    tidy_history(instance, folder.settings)

    assert set(instance.get_run_ids()) == set(runs[2:])
    assert {path.stem for path in folder.root.glob("dagster/**/*-*.db")} == set(runs[2:])


def test_a_deployment_of_the_users_own_is_left_alone(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "RUNS_ALWAYS_KEPT", 0)
    monkeypatch.setattr(history, "STARTUP_SECONDS", 0)
    folder.configure("[dagster]\nkeep_days = 0")
    with dg.DagsterInstance.local_temp(str(tmp_path)) as theirs:
        add_run(theirs), add_run(theirs, "STARTED")
        tidy_history(theirs, folder.settings)
        assert [run.status.name for run in theirs.get_runs()] == ["STARTED", "SUCCESS"]


def test_the_damaged_log_of_a_dead_run_is_no_obstacle(folder, monkeypatch):
    monkeypatch.setattr(history, "STARTUP_SECONDS", 0)
    with open_instance(folder.settings.folder) as instance:
        run_id = add_run(instance, "STARTED")
    (folder.root / "dagster" / "history" / "runs" / f"{run_id}.db").write_text("a line of text\n")
    with open_instance(folder.settings.folder) as instance:
        tidy_history(instance, folder.settings)
        assert instance.get_run_by_id(run_id).is_failure
