"""Each file in cases/ is a project of its own, read daily from 1 to 4 October.

A case has the usual workflow unless it gives statuses. An event is a transition unless it says
otherwise, and a row is in the case's project unless it names another.
"""

import csv
from pathlib import Path

import pytest
import yaml

from pipelines.core.errors import BadParameterError
from pipelines.flow.series import read_series
from tests.support.flow_replay import Replay, assert_same, instant
from tests.support.folder import AS_OF, Folder
from tests.support.tracker import Tracker, ago

CASES = {
    path.stem: yaml.safe_load(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).with_name("cases").glob("*.yml"))
}
WINDOW = ("2026-10-01T00:00:00Z", "2026-10-04T00:00:00Z")
# A class of n tasks took 1, 2, ... n hours. Its p50 and p90:
PERCENTILES = {1: (1, 1), 2: (1, 2), 9: (5, 9), 10: (5, 9), 11: (6, 10)}
EMAILS = {
    "person": "lead@acme.example",
    "other-domain": "agent+coder@acme.example",
    "no-email": None,
    "named-human": "agent+human@constellation.local",
    "named-unassigned": "agent+unassigned@constellation.local",
}


def add_case(tracker, name, tables):
    if "statuses" not in tables:
        tracker.project(name)
    for table, text in tables.items():
        for number, cells in enumerate(csv.DictReader(text.splitlines())):
            row = {"project_id": name} | {key: cell for key, cell in cells.items() if cell}
            if table == "flow_events":
                row = {"id": f"{number:02}", "type": "STATUS_TRANSITION"} | row
            tracker.add(
                table, **row | {k: f"{name}/{row[k]}" for k in ("id", "task_id") if k in row}
            )


def add_cycle(tracker, project, task, assignee, hours):
    tracker.task(project, task, "Done")
    tracker.moves(project, task, ["To do", "Doing", "Done"], [50, 50 - hours], assignee_id=assignee)


@pytest.fixture(scope="module")
def tracker():
    tracker = Tracker()
    tracker.project("elsewhere")
    tracker.project("empty")
    tracker.agent("coder")
    tracker.agent("fixer")
    for name, case in CASES.items():
        add_case(tracker, name, case["input"])
    for count in PERCENTILES:
        tracker.agent(f"of-{count}")
        for hours in range(count, 0, -1):
            add_cycle(tracker, "percentiles", f"{count}-{hours}", f"of-{count}", hours)
    for user, email in EMAILS.items():
        tracker.add("users", id=user, email=email)
    for user in (*EMAILS, "unknown", None):
        add_cycle(tracker, "classes", f"by-{user}", user, 1)
    return tracker


@pytest.fixture(scope="module")
def data(tracker, tmp_path_factory):
    return tracker.refreshed(Folder(tmp_path_factory.mktemp("series"))).settings.folder


def in_columns(series):
    """The shape of a case's ``expected``: a list for each figure, with a value for each sample."""
    points = {key: series[key] for key in ("cumulativeFlow", "reviewQueue", "throughput")}
    points["rework"] = series["rework"]["points"]
    columns = {k: {name: [p[name] for p in own] for name in own[0]} for k, own in points.items()}
    return series | columns | {"summary": series["rework"]["summary"]}


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_its_expected_series(data, name):
    assert_same(in_columns(read_series(data, name, *WINDOW)), CASES[name]["expected"])


@pytest.mark.parametrize("name", CASES)
def test_the_replay_gives_them_too(tracker, name):
    series = Replay(tracker.tables).series(name, *map(instant, WINDOW))

    assert_same(in_columns(series), CASES[name]["expected"])


def test_percentiles_are_by_nearest_rank_and_a_class_under_ten_lists_its_hours(data):
    rows = read_series(data, "percentiles")["cycleTimeByAgentClass"]

    assert {row["taskCount"]: (row["p50Hours"], row["p90Hours"]) for row in rows} == PERCENTILES
    for row in rows:
        count = row["taskCount"]
        assert row["averageHours"] == (count + 1) / 2
        assert row.get("sampleHours") == (list(range(1, count + 1)) if count < 10 else None)


def test_agents_people_and_nobody_are_never_one_class(data):
    rows = read_series(data, "classes")["cycleTimeByAgentClass"]

    assert {row["agentClass"]: row["taskCount"] for row in rows} == {
        "human": 3,
        "unassigned": 2,
        "agent+human": 1,
        "agent+unassigned": 1,
    }


@pytest.mark.parametrize(
    ("asked", "start", "second", "count"),
    [
        ({}, 30 * 24, 29 * 24, 31),
        ({"to_time": "2030-01-01T00:00:00Z"}, 30 * 24, 29 * 24, 31),
        ({"from_time": ago(50)}, 50, 48, 4),
        ({"from_time": ago(1)}, 1, 0, 2),
        ({"interval": "week"}, 30 * 24, 28 * 24, 6),
        ({"from_time": ago(179 * 24 + 1)}, 179 * 24, 178 * 24, 180),
        ({"from_time": "2001-01-01T00:00:00Z", "interval": "week"}, 179 * 168, 178 * 168, 180),
    ],
)
def test_samples_step_back_from_the_end_of_the_window(data, asked, start, second, count):
    series = read_series(data, "empty", **asked)
    times = [point["at"] for point in series["cumulativeFlow"]]

    assert series["window"] == {
        "from": ago(start),
        "to": AS_OF,
        "interval": asked.get("interval", "day"),
        "bucketCount": count,
    }
    assert (times[0], times[1], times[-1], len(times)) == (ago(start), ago(second), AS_OF, count)
    for points in (series["reviewQueue"], series["rework"]["points"], series["throughput"]):
        assert [(p["at"], p["date"]) for p in points] == [(at, at[:10]) for at in times]


@pytest.mark.parametrize(
    "asked",
    [
        {"from_time": AS_OF},
        {"from_time": ago(1), "to_time": ago(2)},
        {"from_time": ago(-1), "to_time": ago(-2)},
        {"interval": "month"},
    ],
)
def test_an_impossible_window_is_refused(data, asked):
    with pytest.raises(BadParameterError):
        read_series(data, "empty", **asked)
