from datetime import timedelta

import pytest

from pipelines.demo.tracker import write_tracker
from pipelines.flow.series import read_series
from pipelines.flow.vocabulary import TABLES
from tests.support.flow_replay import Replay, assert_same, instant
from tests.support.folder import Folder
from tests.support.tracker import NOW, read_queue, read_summary, read_tables

LINKS = [f"https://github.example/acme/{repo}/pull/7" for repo in ("web", "api")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("demo-tracker"))
    write_tracker(folder.root / "tracker", NOW, LINKS)
    folder.refresh_flow()
    return folder


def test_the_same_seed_writes_the_same_seven_tables(folder, tmp_path):
    write_tracker(tmp_path, NOW, LINKS)

    assert set(read_tables(tmp_path)) == set(TABLES)
    assert read_tables(tmp_path) == read_tables(folder.root / "tracker")


@pytest.mark.parametrize("seed", range(5))
def test_every_event_is_between_its_tasks_creation_and_now(tmp_path, seed):
    write_tracker(tmp_path, NOW, [], seed)
    tables = read_tables(tmp_path)
    created = {task["id"]: instant(task["created_at"]) for task in tables["tasks"]}

    for event in tables["flow_events"]:
        assert created[event["task_id"]] < instant(event["occurred_at"]) <= NOW


def test_every_queue_has_tasks_and_nothing_is_amiss(folder):
    data = folder.settings.folder
    summary = read_summary(data)

    assert all(read_queue(data, queue) for queue in ("ready", "blocked", "review", "decisions"))
    assert {task["prLink"] for task in read_queue(data, "review")} >= set(LINKS)
    assert summary["unblocked"]
    assert summary["pulse"]["projectsAtCap"] == 1
    assert summary["quarantined"] == 0
    assert not any(folder.warnings.values())


@pytest.mark.parametrize("project", ["api", "web", "sdk"])
def test_every_chart_has_something_to_show(folder, project):
    series = read_series(folder.settings.folder, project)
    counts = {row["agentClass"]: row["taskCount"] for row in series["cycleTimeByAgentClass"]}
    replay = Replay(read_tables(folder.root / "tracker"))

    assert set(counts) == {"coder", "fixer", "migrator", "human"}
    assert counts["migrator"] < 10 <= counts["coder"]
    assert series["rework"]["summary"]["reworkEvents"] > 0
    assert series["rework"]["summary"]["revertedPrCount"] > 0
    assert_same(series, replay.series(project, NOW - timedelta(days=30), NOW))
