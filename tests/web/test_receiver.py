import errno
import gzip
import json
import os
import re
import threading
from contextlib import suppress
from itertools import count

import httpx
import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from pipelines.sources import spool
from tests.producers.binary import as_protobuf
from tests.resilience.processes import started
from tests.support.cases import CASES, SECRET, export_request, files_of
from tests.support.command import COMMAND, closeout
from tests.support.folder import Folder
from tests.support.server import client_on, serving

TOKEN = "ingest-token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
RUN = {"id": "a", "outcome": "success", "finishedAt": "2026-10-09T10:00:00Z", "prompt": SECRET}


@pytest.fixture
def client(folder):
    client = client_on(folder, ingest_token=TOKEN, token="reader")
    client.headers.update(BEARER)
    client.follow_redirects = False
    return client


def received(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.inbox.rglob("*.jsonl")))


@pytest.mark.parametrize("compression", list(Compression))
def test_the_real_exporter_sends_children_first_and_no_prompt_is_kept(
    folder, compression, monkeypatch
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(folder, ingest_token=TOKEN, root_path="/c") as url:
        provider = TracerProvider(
            resource=Resource({"service.name": "desk", "closeout.team": "pay"})
        )
        exporter = OTLPSpanExporter(f"{url}/c/v1/traces", headers=BEARER, compression=compression)
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        span = provider.get_tracer("test").start_as_current_span
        call = {
            "gen_ai.request.model": "m",
            "gen_ai.usage.input_tokens": 9,
            "gen_ai.prompt": SECRET,
        }
        with suppress(KeyError), span(SECRET, attributes={"gen_ai.operation.name": "invoke_agent"}):
            with span("chat", attributes=call):
                pass
            raise KeyError(SECRET)
        provider.shutdown()
    folder.refresh()

    (run,) = folder.rows("runs")
    assert (run["agent"], run["error_type"], run["input_tokens"]) == ("desk", "KeyError", 9)
    assert [label["value"] for label in folder.rows("run_labels")] == ["pay"]
    assert SECRET.encode() not in received(folder)


def test_runs_come_as_an_object_an_array_or_lines_and_share_one_file(folder, client):
    lines = "\n".join(json.dumps(RUN | {"id": id}) for id in "de")
    answers = [
        client.post("/v1/runs", json=RUN),
        client.post("/v1/runs/", json=[RUN | {"id": "b"}, RUN | {"id": "c"}]),
        client.post(
            "/v1/runs", content=gzip.compress(lines.encode()), headers={"Content-Encoding": "gzip"}
        ),
        client.post("/v1/runs", json=RUN | {"dollars": 2}),
    ]
    (read,) = folder.refresh()

    assert [answer.json() for answer in answers] == [{"accepted": n} for n in (1, 2, 2, 1)]
    assert [run["cost_usd"] for run in folder.rows("runs")] == [2, None, None, None, None]
    assert read.file == "inbox/received/2026-10/2026-10-10-00000.jsonl"
    assert SECRET.encode() not in received(folder)


def test_one_bad_span_does_not_cost_its_batch(folder, client):
    spans = [
        {"trace": 1, "id": n, "at": [0, 1], "is": {"gen_ai.usage.input_tokens": n}} for n in (1, 2)
    ]
    spans[1]["is"]["gen_ai.usage.input_tokens"] = -1
    answer = client.post("/v1/traces", json=export_request(spans))
    assert answer.json()["partialSuccess"]["rejectedSpans"] == "1"
    assert folder.load()[0].accepted == 1


FOREIGN = {"closeoutFacts": 1, "facts": [{"fact": "close", "producer": "x", "run_id": "r1"}]}


@pytest.mark.parametrize(
    ("path", "request_", "status", "words"),
    [
        ("runs", {"json": [RUN, {"id": 1, "outcome": "ok"}]}, 400, "run 2: finishedAt is missing"),
        ("runs", {"content": b"{"}, 400, "JSON"),
        ("runs", {"content": b""}, 400, "empty"),
        ("runs", {"json": RUN, "headers": {"Authorization": "Bearer reader"}}, 401, "ingest token"),
        ("runs", {"content": b"x", "headers": {"Content-Encoding": "gzip"}}, 400, "gzip"),
        ("runs", {"content": b"x", "headers": {"Content-Encoding": "br"}}, 415, "gzip"),
        ("traces", {"content": b" " * (20 * 2**20 + 1)}, 413, "20 MiB"),
        (
            "traces",
            {"content": gzip.compress(bytes(21 * 2**20)), "headers": {"Content-Encoding": "gzip"}},
            413,
            "20 MiB",
        ),
        ("traces", {"content": as_protobuf()[:-3]}, 400, "cut off"),
        ("traces", {"json": {"spans": []}}, 400, "resourceSpans"),
        ("facts", {"json": FOREIGN}, 400, "producer"),
        ("profiles", {"json": {}}, 404, "/v1/traces"),
    ],
    ids=lambda value: value if isinstance(value, str | int) else "",
)
def test_a_refusal_names_the_cause_and_keeps_nothing(folder, client, path, request_, status, words):
    answer = client.post(f"/v1/{path}", **request_)
    assert (answer.status_code, words in answer.text, received(folder)) == (status, True, b"")


def test_the_token_reads_nothing_and_without_one_nothing_is_taken(folder, client):
    assert {
        client.get(path).status_code for path in ("/metrics.json", "/runs", "/openapi.json")
    } == {401}
    assert client.get("/v1/../metrics.json").status_code == 401
    off = client_on(folder).post("/v1/traces", content=as_protobuf(), headers=BEARER)
    assert (off.status_code, "CLOSEOUT_INGEST_TOKEN" in off.text) == (404, True)


def test_a_full_disk_is_503_and_the_retry_is_stored_whole(folder, client, monkeypatch):
    def fail(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    client.post("/v1/runs", json=RUN)
    before = received(folder)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        assert client.post("/v1/traces", content=as_protobuf()).status_code == 503
    assert received(folder) == before
    with next(folder.inbox.rglob("*.jsonl")).open("ab") as segment:
        segment.write(b'{"closeoutFacts":1,"fac')  # As a kill leaves it.
    assert folder.load()[0].quarantined == 0

    assert client.post("/v1/traces", content=as_protobuf()).status_code == 200
    assert [(read.accepted, read.quarantined) for read in folder.load()] == [(1, 0)]


def test_a_file_that_is_full_is_followed_by_another(folder, client, monkeypatch):
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 300)
    for id in range(6):
        client.post("/v1/runs", json=RUN | {"id": id})
    assert [read.accepted for read in folder.load()] == [2, 2, 2]


def test_a_killed_receiver_has_lost_nothing_that_it_acknowledged(folder):
    acknowledged, ids, enough = [], count(1), threading.Event()

    def send(url):
        with (
            suppress(httpx.TransportError),
            httpx.Client(headers=BEARER, trust_env=False) as client,
        ):
            while len(acknowledged) < 5_000:
                if client.post(url, content=as_protobuf(trace := next(ids))).status_code == 200:
                    acknowledged.append(trace)
                if len(acknowledged) >= 100:
                    enough.set()

    command = [*COMMAND, "serve", "--port", "0", "--dir", folder.root]
    with started(command, env=os.environ | {"CLOSEOUT_INGEST_TOKEN": TOKEN}) as server:
        server.read_until("Receiving")
        url = re.search(r"http\S+/v1/traces", server.output)[0]
        senders = [threading.Thread(target=send, args=[url]) for _ in range(4)]
        for sender in senders:
            sender.start()
        assert enough.wait(120)
        server.process.kill()
        for sender in senders:
            sender.join()
    folder.load()

    stored = {int(row["trace_id"][5:], 16) for row in folder.sql("from raw_spans")}
    assert stored >= set(acknowledged)
    assert folder.sql("from raw_quarantine") == []


def test_push_gives_the_rows_of_a_refresh_and_can_be_repeated_and_corrected(
    folder, tmp_path, monkeypatch
):
    laptop = Folder(tmp_path / "laptop")
    pushable = (cases for adapter, cases in CASES.items() if adapter != "bills")
    cases = (case for each in pushable for case in each.values() if "quarantined" not in case)
    for name, content in files_of(*cases).items():
        laptop.write(name, content)
    laptop.refresh(paths=[laptop.inbox], values={"team": "right", "agent": "mine"})
    monkeypatch.chdir(tmp_path / "laptop" / "inbox")
    monkeypatch.setenv("CLOSEOUT_INGEST_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sizes = []
    with serving(folder, ingest_token=TOKEN) as url:
        for team in ("right", "right", "wrong", "right"):
            result = closeout("push", url, ".", "--set", f"team={team}", "--set", "agent=mine")
            assert result.code == 0, result.err
            sizes.append(len(received(folder)))
        laptop.write("bad.jsonl", [{"id": 1, "outcome": "ok"}])
        closeout("push", url, "bad.jsonl").assert_refused("1 problem")
        closeout("push", url, laptop.write("crashed.json", b"")).assert_refused("1 problem")
        monkeypatch.setenv("CLOSEOUT_INGEST_TOKEN", "another-token")
        closeout("push", url, ".").assert_refused("401", "CLOSEOUT_INGEST_TOKEN")
    folder.refresh()

    assert sizes[0] == sizes[1]
    assert SECRET.encode() not in received(folder)
    assert not (laptop.inbox / "data").exists()
    for table in ("runs", "run_usage", "run_labels", "pull_requests"):
        assert folder.rows(table) == laptop.rows(table) != []
