from itertools import pairwise
from unittest import mock

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.sources import analytics_engine
from tests.support.events import DAY, HOUR, MINUTE, T0, review_point, run_point
from tests.support.loopback import Reply


def weights(puller):
    return sorted((row["blob16"], int(row["_sample_interval"])) for row in puller.events)


def test_the_first_pull_covers_92_days_and_its_rows_load(folder, engine, pull_engine):
    start = pull_engine.now - 92 * DAY
    engine.put(start, run_point("oldest", finished_ms=start))
    engine.put(start + DAY, run_point("on-the-edge", finished_ms=start), weight=3)
    engine.put(T0, review_point("oldest"))
    engine.put(T0, {"indexes": ["x"], "blobs": ["intake-1"], "doubles": []})

    last = pull_engine()
    folder.refresh()

    assert (last.error, last.events) == (None, 4)
    edges = range(start // 1000, pull_engine.now // 1000 + 1, DAY // 1000)
    assert engine.windows == list(pairwise(edges))
    assert engine.requests[0].headers["Content-Type"] == "text/plain"
    runs = {run["run_id"]: run["weight"] for run in folder.rows("runs")}
    assert runs == {"oldest": 1, "on-the-edge": 3}
    assert [review["run_id"] for review in folder.rows("reviews")] == ["oldest"]
    assert folder.rows("quarantine") == []


@pytest.mark.usefixtures("short_history")
def test_a_later_pull_reads_a_day_again_and_writes_only_what_is_new(engine, pull_engine):
    engine.put(T0, run_point("early"))
    pull_engine()
    ended = pull_engine.now
    engine.put(ended - MINUTE, run_point("late"))
    engine.requests.clear()

    assert pull_engine(later=HOUR).events == 1
    assert engine.windows[0][0] == (ended - DAY) // 1000
    assert [pull_engine(later=12 * HOUR).events for _ in range(3)] == [0, 0, 0]
    assert weights(pull_engine) == [("early", 1), ("late", 1)]


@pytest.mark.usefixtures("short_history")
def test_a_sampled_window_is_halved_until_it_is_whole(engine, pull_engine):
    for n in range(24):
        engine.put(T0 - n * HOUR, run_point(f"r{n:02}"), weight=2 if n == 5 else 1)
    engine.samples_above = 6 * 3600
    pull_engine()

    assert weights(pull_engine) == [(f"r{n:02}", 2 if n == 5 else 1) for n in range(24)]
    assert len(engine.requests) == 6 + 7


@pytest.mark.usefixtures("short_history")
def test_one_weight_of_ten_among_others_is_not_a_sampled_window(engine, pull_engine):
    engine.put(T0, run_point("a"), weight=10)
    engine.put(T0, run_point("b"))
    pull_engine()
    assert len(engine.requests) == 7


@pytest.mark.usefixtures("short_history")
def test_halving_is_bounded_and_calls_stay_under_the_limit(engine, pull_engine, monkeypatch):
    assert analytics_engine.CALLS_PER_PERIOD == 600
    monkeypatch.setattr(analytics_engine, "CALLS_PER_PERIOD", 30)
    for day in range(3):
        engine.put(T0 - day * DAY, run_point(f"r{day:02}"), weight=10)

    assert pull_engine().error is None
    assert weights(pull_engine) == [(f"r{day:02}", 10) for day in range(3)]
    assert len(engine.requests) == 7 + 3 * 10
    assert pull_engine.waits == [300]


@pytest.mark.usefixtures("short_history")
def test_a_failed_pull_resumes_without_a_gap(engine, pull_engine):
    for day in range(7):
        engine.put(T0 - day * DAY, run_point(f"r{day:02}"))
    engine.fail(Reply(422, "Input was invalid:\nunknown table"), after=4)

    failed = pull_engine()
    assert "Analytics Engine answered 422 (Input was invalid: unknown table)" in failed.error
    assert "dataset" in failed.error
    assert (failed.events, failed.succeeded_at) == (4, None)

    engine.requests.clear()
    assert pull_engine(later=3 * DAY).error is None
    assert weights(pull_engine) == [(f"r{day:02}", 1) for day in range(7)]
    assert len(engine.requests) == 1 + 3 + 3


@pytest.mark.usefixtures("short_history")
def test_a_crash_while_writing_a_window_loses_nothing(engine, pull_engine):
    engine.put(T0, run_point())
    crash = mock.patch("pipelines.sources.pull_files.atomic_write", side_effect=SystemExit)
    with crash, pytest.raises(SystemExit):
        pull_engine()
    pull_engine()
    assert weights(pull_engine) == [("r1", 1)]


@pytest.mark.parametrize("body", [{"data": [], "rows": 3}, {"errors": ["busy"]}, "try later"])
def test_an_answer_that_is_not_whole_never_means_no_rows(folder, engine, pull_engine, body):
    engine.fail(*[Reply(body=body)] * 4)
    assert "unusable body" in pull_engine().error
    assert not (folder.root / "sources/analytics_engine.progress.json").exists()


@pytest.mark.usefixtures("short_history")
def test_another_dataset_is_pulled_from_its_start(folder, engine, pull_engine):
    pull_engine()
    folder.configure(engine.toml.replace("run_metrics", "other"))
    engine.put(T0 - 5 * DAY, run_point())
    assert pull_engine().events == 1


def test_a_dataset_name_that_is_sql_is_refused(folder, engine, pull_engine):
    folder.configure(engine.toml.replace("run_metrics", "runs; select 1"))
    with pytest.raises(CloseoutError, match="dataset"):
        pull_engine()
    assert engine.requests == []


@pytest.mark.usefixtures("short_history")
def test_an_empty_answer_for_a_window_that_had_rows_is_asked_for_again(engine, pull_engine):
    engine.put(T0, run_point("before"))
    pull_engine()
    engine.put(T0 + MINUTE, run_point("beside"))
    hidden, engine.rows = engine.rows, []
    engine.put(T0 + 2 * DAY, run_point("later"))

    failed = pull_engine(later=3 * DAY)
    assert ("no rows" in failed.error, failed.events) == (True, 1)
    engine.rows += hidden

    assert pull_engine(later=HOUR).error is None
    assert {id for id, _ in weights(pull_engine)} == {"before", "beside", "later"}
