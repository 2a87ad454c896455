"""Whatever the receiver acknowledged counts, and whatever was unloaded stays out."""

import gzip
import json
import shutil

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.ingest.unloaded_facts import migrate_format_4_unloads, withdrawn_events_sql
from pipelines.ingest.unloading import set_unloaded
from pipelines.operations.reset import reset
from pipelines.operations.warehouse_format import open_warehouse
from tests.producers.binary import as_protobuf
from tests.support.folder import Folder
from tests.support.server import client_on, clock

TOKEN = "ingest-token"
RUN = {"outcome": "success", "finishedAt": "2026-10-09T10:00:00Z"}


def sender(folder, **later):
    client = client_on(folder, ingest_token=TOKEN, now=clock(**later))
    client.headers["Authorization"] = f"Bearer {TOKEN}"
    return client


def send(client, *ids, **fields):
    answer = client.post("/v1/runs", json=[RUN | {"id": id} | fields for id in ids])
    assert answer.status_code == 200, answer.text


def segments(folder):
    return sorted(folder.inbox.glob("received/*/*.jsonl"))


def unload(folder, path, unloaded=True):
    with open_warehouse(folder.settings.folder) as warehouse:
        return set_unloaded(warehouse, folder.settings.folder, path, unloaded=unloaded)


def counting(folder, table="raw_run_facts", **options):
    """The facts that count after a load: the ids of runs, or for another table the rows."""
    folder.load(**options)
    rows = folder.sql(f"from {table} where event_id not in ({withdrawn_events_sql()})")
    if table != "raw_run_facts":
        return rows
    return sorted(row["run_id"].removeprefix("custom:") for row in rows)


@pytest.fixture
def unloaded(folder):
    """A running server, whose file with the run `wrong` was loaded and then unloaded."""
    send(client := sender(folder), "wrong", requester="ana", dollars=900)
    folder.load()
    unload(folder, segments(folder)[0])
    return client


def send_wrong_again(client, *others):
    send(client, *others, "wrong", requester="ana", dollars=900)


def test_later_runs_count_and_the_unloaded_one_stays_out(folder, unloaded):
    send_wrong_again(unloaded, "a")
    send_wrong_again(sender(folder, days=1), "b")
    folder.refresh()

    assert [run["run_id"] for run in folder.rows("runs")] == ["custom:a", "custom:b"]
    unload(folder, segments(folder)[0], unloaded=False)
    assert counting(folder) == ["a", "b", "wrong"]


@pytest.mark.parametrize("corrected", [{"dollars": 9}, {"requester": "bo"}, {"labels": {"a": "b"}}])
def test_a_corrected_run_counts(folder, unloaded, corrected):
    send(unloaded, "wrong", **{"requester": "ana", "dollars": 900} | corrected)
    assert counting(folder) == ["wrong"]


def test_the_unloaded_run_stays_out_after_its_requester_is_forgotten(folder, unloaded):
    send(unloaded, "wrong", requester="forgotten", dollars=900)
    assert counting(folder) == []


def test_a_run_that_was_acknowledged_but_not_loaded_before_the_unload_counts(folder):
    send(client := sender(folder), "wrong")
    folder.load()
    send(client, "unseen")
    unload(folder, segment := segments(folder)[0])
    assert counting(folder) == ["unseen"]

    assert unload(folder, segment).events == 1
    assert counting(folder) == []
    with pytest.raises(CloseoutError, match="already unloaded"):
        unload(folder, segment)


def test_a_second_unload_does_not_reach_runs_that_came_with_the_first_file_gone(folder, unloaded):
    segments(folder)[0].unlink()
    send(unloaded, "a")
    assert counting(folder) == ["a"]
    segments(folder)[0].unlink()
    send(unloaded, "wrong too")
    folder.load()
    unload(folder, segments(folder)[0])
    assert counting(folder) == ["a"]


def test_a_run_that_an_earlier_file_brought_survives_the_unload_of_a_copy(folder):
    send(sender(folder), "good")
    send(sender(folder, days=1), "good", "wrong")
    folder.load()
    unload(folder, segments(folder)[1])
    assert counting(folder) == ["good"]
    reset(folder.settings.folder, lambda: None)
    assert counting(folder) == ["good"]


def test_facts_stay_out_when_a_later_release_reads_more_into_them(folder):
    def bundle(usage):
        call = {"fact": "call", "call_id": "claude-code:m1", "usage": usage, "run_id": "codex:r"}
        close = {"fact": "close", "producer": "codex", "run_id": "codex:r", "usage": [usage]}
        return {"closeoutFacts": 1, "facts": [call, close | {"seen_at": 1_791_540_000_000}]}

    client = sender(folder)
    client.post("/v1/facts", json=bundle(["m", 100, 5, None, None, None, None, True]))
    client.post("/v1/traces", content=as_protobuf())
    folder.load()
    unload(folder, segments(folder)[0])
    client.post("/v1/facts", json=bundle(["m", 20, 5, 80, None, None, None, True, "openai"]))
    client.post("/v1/traces", content=as_protobuf())

    assert len(segments(folder)[1].read_bytes().splitlines()) == 2
    assert [counting(folder, t) for t in ("raw_run_facts", "raw_calls", "raw_spans")] == [[]] * 3


def test_an_unloaded_file_of_the_users_stays_out_when_it_is_sent(folder):
    path = folder.write("runs.jsonl", [RUN | {"id": "wrong"}])
    folder.load()
    unload(folder, path)
    send(sender(folder), "wrong", "a")
    assert counting(folder) == ["a"]


def test_an_old_inbox_that_is_read_after_a_restore_keeps_its_later_runs(folder, tmp_path):
    send(client := sender(folder), "wrong")
    folder.load()
    send(client, "later")
    unload(folder, segments(folder)[0])
    assert counting(folder, paths=[folder.inbox.rename(tmp_path / "old")]) == ["later"]


def test_the_upgrade_brings_back_the_runs_that_an_unload_had_hidden(folder):
    send(sender(folder), "wrong")
    folder.load()
    send(sender(folder), "wrong", "hidden")
    folder.sql(
        "insert into raw_unloaded_files (file, unloaded_at, from_event_id, content_load_id)"
        " select file, loaded_at, 0, load_id from raw_file_reads"
    )
    assert counting(folder) == []

    with folder.opened() as warehouse:
        migrate_format_4_unloads(warehouse)
    send(sender(folder, days=1), "wrong")
    assert counting(folder) == ["hidden"]
    undone = unload(folder, segments(folder)[0], unloaded=False)
    assert (undone.events, undone.shared) == (1, 0)


@pytest.mark.parametrize("is_warehouse_lost", [False, True])
def test_unloads_outlive_a_reset(folder, unloaded, is_warehouse_lost):
    send_wrong_again(unloaded, "a")
    mine = folder.write("mine.jsonl", [RUN | {"id": "mine"}])
    twin = folder.write("twin-1.jsonl", [RUN | {"id": "twin"}])
    shutil.copy(twin, folder.inbox / "twin-2.jsonl")
    folder.load()
    unload(folder, mine)
    unload(folder, twin)
    if is_warehouse_lost:
        folder.settings.folder.warehouse.unlink()

    reset(folder.settings.folder, lambda: None)
    folder.write("copy.jsonl.gz", gzip.compress(mine.read_bytes()))
    folder.refresh()

    assert [run["run_id"] for run in folder.rows("runs")] == ["custom:a", "custom:twin"]
    for path in (mine, twin, segments(folder)[0]):
        unload(folder, path, unloaded=False)
    assert counting(folder) == ["a", "mine", "twin", "wrong"]
    assert not folder.settings.folder.saved_unloads.exists()


@pytest.mark.parametrize("is_warehouse_lost", [False, True])
def test_an_unload_that_has_no_saved_copy_outlives_a_reset(folder, is_warehouse_lost):
    path = folder.write("mine.jsonl", [RUN | {"id": "mine"}])
    folder.load()
    unload(folder, path)
    folder.refresh()
    folder.settings.folder.saved_unloads.unlink()
    if is_warehouse_lost:
        folder.settings.folder.warehouse.write_bytes(b"damaged")
    reset(folder.settings.folder, lambda: None)
    assert counting(folder) == []


def test_damaged_saved_unloads_stop_only_the_load_that_needs_them(folder, unloaded):
    (saved := folder.settings.folder.saved_unloads).write_text("{")
    send(unloaded, "a")
    assert counting(folder) == ["a"]
    saved.write_text("{")
    reset(folder.settings.folder, lambda: None)
    with pytest.raises(CloseoutError, match=r"unloaded\.json is damaged"):
        folder.load()


def test_a_push_is_stored_again_when_another_file_has_taken_its_files_name(folder):
    send(client := sender(folder), "a")
    segments(folder)[0].unlink()
    send(sender(folder, seconds=1), "b")
    send(client, "a")
    assert counting(folder) == ["a", "b"]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_moved_data_folder_is_503_until_it_is_back(tmp_path, is_replaced):
    folder = Folder(tmp_path / "data")
    send(client := sender(folder), "a")
    moved = folder.root.rename(tmp_path / "moved")
    if is_replaced:
        folder.root.mkdir()

    answers = [client.post("/v1/runs", json=RUN | {"id": id}) for id in "ab"]

    assert [(a.status_code, "was moved" in a.text) for a in answers] == [(503, True)] * 2
    assert list(tmp_path.glob("data/*")) == []
    moved.rename(folder.root)
    send(client, "b")
    assert counting(folder) == ["a", "b"]


@pytest.mark.parametrize(
    ("route", "start", "item", "end"),
    [
        ("runs", b"", b"{}\n", b""),
        ("runs", b"", b"0\r", b""),
        ("runs", b"[", b"{},", b"{}]"),
        ("runs", b'{"id": [', b"[],", b"[]]}"),
        ("facts", b"", b"{}\n", b""),
        ("traces", b'{"resourceSpans": [', b"{},", b"{}]}"),
    ],
)
def test_millions_of_tiny_values_are_refused(folder, route, start, item, end):
    body = start + item * (19 * 2**20 // len(item)) + end
    headers = {"Content-Type": "application/json"}
    assert sender(folder).post(f"/v1/{route}", content=body, headers=headers).status_code == 413


@pytest.mark.parametrize(
    ("kind", "status"),
    [
        ("text/plain", 415),
        ("application/grpc", 415),
        ("application/x-www-form-urlencoded", 415),
        ("Application/X-Protobuf; charset=utf-8", 200),
    ],
)
def test_traces_need_a_content_type_of_otlp(folder, kind, status):
    headers = {"Content-Type": kind}
    answer = sender(folder).post("/v1/traces", content=as_protobuf(), headers=headers)
    assert (answer.status_code, bool(segments(folder))) == (status, status == 200)


def test_the_most_runs_that_a_request_may_have_are_taken(folder):
    run = RUN | {"labels": {"team": "a"}, "usage": [{"model": "m", "inputTokens": 1}]}
    lines = "\r\n\r\n".join(json.dumps(run | {"id": id}) for id in range(50_000))
    assert sender(folder).post("/v1/runs", content=lines).json() == {"accepted": 50_000}
