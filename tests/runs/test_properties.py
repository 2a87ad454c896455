"""Properties of the resolution, over event sequences that Hypothesis makes.

A refresh costs the same for one sequence as for a hundred. So each sequence gets ids of its own,
all are loaded together, and a failure shows the events of one id in place of a shrunk example.
"""

import json
import shutil
from datetime import UTC, date, timedelta

import pytest
from hypothesis import HealthCheck, given, seed, settings

from pipelines.report.aggregates import Aggregates
from pipelines.report.scope import Selection
from pipelines.warehouse.snapshots import open_snapshot
from tests.support.folder import Folder
from tests.support.reference import resolve
from tests.support.seed import SEED, needs_the_fixed_seed
from tests.support.strategies import CLOCK, ID_PREFIX, event_sequences, in_batches

SEQUENCES = 120
BATCHES = 3
TODAY = date(2026, 10, 9)
TABLES = ("runs", "reviews")


@pytest.fixture(scope="module")
def batches():
    """The events of many sequences, each of which is cut at places of its own."""
    drawn = []

    @seed(SEED)
    @settings(
        max_examples=SEQUENCES,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(event_sequences().flatmap(lambda events: in_batches(events, BATCHES)))
    def collect(sequence):
        drawn.append(json.loads(json.dumps(sequence).replace(ID_PREFIX, f"run-{len(drawn)}-")))

    collect()
    return [[event for cut in drawn for event in cut[number]] for number in range(BATCHES)]


@pytest.fixture(scope="module")
def events(batches):
    return [event for batch in batches for event in batch]


@pytest.fixture(scope="module")
def model(events):
    return resolve(events, CLOCK)


@pytest.fixture(scope="module")
def one_load(tmp_path_factory, events):
    folder = Folder(tmp_path_factory.mktemp("one_load"))
    folder.write("events.jsonl", events)
    folder.refresh(as_of=CLOCK)
    return folder


def assert_same_by_id(actual, expected, events):
    for run_id in sorted(actual.keys() | expected.keys()):
        assert actual.get(run_id) == expected.get(run_id), "\n".join(
            line for line in map(json.dumps, events) if f'"{run_id}"' in line
        )


def assert_equals_the_model(folder, events):
    model = resolve(events, CLOCK)
    states = folder.rows("run_states")
    assert_same_by_id({row["run_id"]: row["state"] for row in states}, model.states, events)
    assert {row["run_id"] for row in states if row["is_conflict"]} == model.conflicts
    for table, expected in [("runs", model.runs), ("reviews", model.reviews)]:
        columns = next(iter(expected.values()))
        actual = {row["run_id"]: as_in_the_model(row, columns) for row in folder.rows(table)}
        assert_same_by_id(actual, expected, events)


def as_in_the_model(row, columns):
    row = row | {"finished_ms": round(row["finished_at"].replace(tzinfo=UTC).timestamp() * 1000)}
    return {column: row[column] for column in columns}


def published(folder):
    report = folder.report(from_day=TODAY - timedelta(365), to_day=TODAY)
    return report, *(folder.rows(table) for table in TABLES)


def test_the_sequences_are_valid(one_load):
    assert one_load.built_sql("select reason from quarantine") == []


@needs_the_fixed_seed
def test_the_sequences_reach_every_state(events, model):
    assert len(set(model.states.values())) == 5
    assert model.conflicts
    without_claims = [event for event in events if "liveRunIds" not in event]
    assert resolve(without_claims, CLOCK).states != model.states


def test_the_resolution_equals_the_plain_python_model(one_load, events):
    assert_equals_the_model(one_load, events)


def test_any_split_into_batches_gives_the_same_report(folder, one_load, batches):
    loaded = []
    for number, batch in enumerate(batches):
        # Later files sort earlier, so that path order cannot stand in for the order of arrival.
        folder.write(f"{BATCHES - number}.jsonl", batch)
        folder.refresh(as_of=CLOCK)
        loaded += batch
        assert_equals_the_model(folder, loaded)
    assert published(folder) == published(one_load)


def test_a_file_loaded_twice_gives_the_same_report(tmp_path, one_load, events):
    folder = Folder(shutil.copytree(one_load.root, tmp_path / "copy"))
    folder.write("again.jsonl", events)
    folder.write("again-backwards.jsonl", events[::-1])
    folder.refresh(as_of=CLOCK)
    assert published(folder) == published(one_load)


@pytest.mark.parametrize("days", [7, 30, 90])
def test_a_custom_range_equals_the_materialised_window_of_the_same_days(one_load, days):
    window = {"from_day": str(TODAY - timedelta(days - 1)), "to_day": str(TODAY)}
    # Every event is of this repository, so the filter only forces the SQL to run again.
    custom = window | {"repository": "acme/api"}
    assert is_materialised(one_load, window)
    assert not is_materialised(one_load, custom)

    stored, computed = one_load.report(**window), one_load.report(**custom)
    assert stored["usage"]["runs"] > 0
    for key in ("range", "maxSampleInterval", "usage", "system"):
        assert computed[key] == stored[key]


def is_materialised(folder, selection):
    with open_snapshot(folder.settings.folder, "reviews") as snapshot:
        scope = Selection(**selection).scope_in(snapshot, folder.settings)
        return Aggregates(snapshot, scope).standard_window is not None
