import json
from unittest import mock

import pytest
from filelock import FileLock, Timeout

from pipelines.core.times import from_ms
from pipelines.sources.pull_files import PullFiles
from pipelines.sources.state import last_pull
from pipelines.warehouse.lock import writer_lock
from tests.support.events import DAY, HOUR, MINUTE, T0, close, provisional, restarting
from tests.support.loopback import Reply


def states(folder):
    return {row["run_id"]: row["state"] for row in folder.built_sql("select * from run_states")}


def cursor_page(finished_at, id):
    return Reply(body={"items": [], "nextBefore": {"finishedAt": finished_at, "id": id}})


def test_short_and_empty_pages_and_ties_in_a_millisecond_skip_nothing(store, pull_store):
    store.put(*(close(f"r{n}", finishedAt=T0 - n // 5) for n in range(9)))
    store.page_size = 2
    store.fail(cursor_page(T0, "zz"), route="list")

    last = pull_store()

    assert (last.error, last.events) == (None, 11)
    assert sorted(record["id"] for record in pull_store.records) == sorted(store.records)
    routes = [request.path for request in store.requests]
    assert routes == ["/runs/live", *["/runs/list"] * 6, "/runs/metrics-health"]


def test_only_new_and_changed_records_are_written_with_the_time_of_their_pull(store, pull_store):
    waiting = restarting("old", finishedAt=T0 - 5 * DAY)
    store.put(close("same"), waiting)
    pull_store()
    changed = close("old", finishedAt=T0 - 5 * DAY, status="interrupted")
    store.put(changed, close("new"), dict(reversed(close("same", label="renamed").items())))
    pull_store(later=HOUR)
    assert pull_store(later=HOUR).events == 2

    assert [event for event in pull_store.events if "record" in event] == [
        {"record": close("same"), "writtenAt": T0 + HOUR},
        {"record": waiting, "writtenAt": T0 + HOUR},
        {"record": close("new"), "writtenAt": T0 + 2 * HOUR},
        {"record": changed, "writtenAt": T0 + 2 * HOUR},
    ]


def test_the_live_list_follows_its_records_in_one_file_without_free_text(store, pull_store):
    store.put(close(prompt="PROSE", route={"why": "PROSE"}, events=[{"text": "half \ud83d"}]))
    store.live = ["r2"]
    pull_store()

    assert len(pull_store.files) == 1
    assert pull_store.events == [
        {"record": close(route=True), "writtenAt": T0 + HOUR},
        {"at": T0 + HOUR, "liveRunIds": ["r2"]},
        {"at": T0 + HOUR, "failedWrites": {"run": 2, "review": 0}},
    ]


def test_a_run_that_ends_during_the_pull_is_not_swept(folder, store, pull_store):
    store.put(restarting("ending"), restarting("abandoned"), close("odd", status="paused"))
    store.live = ["ending"]

    def list_then_end(request):
        page = store.answer(request)
        store.put(close("ending"))
        store.live = []
        return page

    store.fail(list_then_end, route="list")
    pull_store()
    folder.refresh()

    assert states(folder) == {"ending": "awaitingSuccessor", "abandoned": "swept"}
    (bad,) = folder.rows("quarantine")
    assert bad["run_id"] == "odd"
    assert "paused" in bad["reason"]


@pytest.mark.parametrize(
    "cursors",
    [[(T0, "b"), (T0, "b")], [(T0, "b"), (T0, "a"), (T0, "b")], [(T0, "b"), (T0 + 1, "a")]],
)
def test_a_cursor_that_does_not_advance_is_an_error(store, pull_store, cursors):
    store.fail(*(cursor_page(*cursor) for cursor in cursors), route="list")
    assert "does not advance" in pull_store().error
    assert pull_store.files == []


def test_a_listing_that_fails_half_way_writes_nothing_and_loses_nothing(folder, store, pull_store):
    first = pull_store()
    store.put(close("a"), close("b"))
    store.page_size = 1
    store.fail(Reply(400, {"error": "bad cursor"}), route="list", after=1)

    failed = pull_store(later=MINUTE)

    assert "400" in failed.error
    assert (failed.events, failed.succeeded_at) == (0, first.at)
    assert last_pull(folder.settings.folder, "run_store") == failed
    assert len(pull_store.files) == 1
    assert pull_store(later=MINUTE).succeeded_at == from_ms(pull_store.now)
    assert len(pull_store.records) == 2


def test_a_live_answer_of_another_shape_does_not_mean_that_nothing_is_live(store, pull_store):
    store.fail(*[Reply(body={"runs": [{"id": "r1"}]})] * 4, route="live")
    assert "runId" in pull_store().error
    assert pull_store.files == []


def test_a_failing_counter_is_reported_and_does_not_cost_the_runs(store, pull_store):
    store.put(close())
    store.fail(Reply(404, {"error": "unknown"}), route="metrics-health")
    assert "metrics-health" in pull_store().error
    assert pull_store.records == [close()]


@pytest.mark.parametrize("step", ["write", "save_progress"])
def test_a_crash_before_or_after_the_file_loses_nothing(store, pull_store, step):
    store.put(close())
    with mock.patch.object(PullFiles, step, side_effect=SystemExit), pytest.raises(SystemExit):
        pull_store()
    pull_store(later=MINUTE)
    assert pull_store.records[-1:] == [close()]


def test_a_killed_pulls_draft_is_removed_and_damaged_progress_starts_over(
    folder, store, pull_store
):
    store.put(close())
    pull_store()
    draft = pull_store.files[0].with_name(".half.jsonl.draft")
    draft.write_text('{"rec')
    (folder.root / "sources/run_store.progress.json").write_text('{"lis')

    assert pull_store(later=MINUTE).error is None
    assert not draft.exists()
    assert pull_store.records == [close(), close()]


def test_two_pulls_in_one_instant_keep_both_files(store, pull_store):
    for id in "ab":
        store.put(close(id))
        pull_store()
    assert sorted(record["id"] for record in pull_store.records) == ["a", "b"]


def test_an_inbox_that_cannot_be_written_is_a_failed_pull(folder, store, pull_store):
    store.put(close())
    in_the_way = folder.write("run_store", b"")
    assert "data folder" in pull_store().error
    in_the_way.unlink()
    pull_store()
    assert pull_store.records == [close()]


def test_a_pull_holds_its_own_lock_and_needs_no_other(folder, store, pull_store):
    refused = []

    def try_the_lock(request):
        try:
            FileLock(folder.root / "sources/run_store.lock").acquire(blocking=False)
        except Timeout:
            refused.append(request.path)
        return store.answer(request)

    store.fail(try_the_lock)
    with writer_lock(folder.settings.folder):
        assert pull_store().error is None
    assert refused == ["/runs/live"]


def test_the_producers_folder_store_loads_as_it_is(folder):
    records = [close("a"), provisional("b")]
    for record in records:
        folder.write(f"runs/{record['id']}.json", json.dumps(record, indent=2).encode())
    folder.write("runs/index.jsonl", records)
    folder.write("runs/.killed", b"c\n")
    folder.write("runs/.tmp-1-d.json", b'{"id": "d", "sta')
    folder.load()

    loaded = folder.sql("select run_id, is_provisional from raw_closes order by run_id")
    assert [tuple(row.values()) for row in loaded] == [("a", False), ("b", True)]
    assert folder.sql("select * from raw_quarantine") == []
