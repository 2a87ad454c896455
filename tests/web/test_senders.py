"""Senders' tokens: what they may send and read, and how their data is taken back."""

import pytest
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource

from pipelines.board.board import Board
from pipelines.forgetting.erasing.board import clean_board
from pipelines.forgetting.people import NOBODY
from pipelines.ingest.unloaded_facts import withdrawn_events_sql
from pipelines.operations.backup import back_up
from pipelines.operations.reset import reset
from pipelines.operations.restore import restore
from pipelines.producers.bundles import as_lines, decode_bundle, make_bundles
from pipelines.producers.facts import Call, Close, Label, PushedValues, Span, Usage
from pipelines.report.senders import sender_contacts
from pipelines.web import rate_limit, receiver
from tests.support.command import closeout
from tests.support.folder import Folder
from tests.support.live_board import needs_postgres, on_store
from tests.support.server import client_on, clock, serving

RUN = {"outcome": "success", "finishedAt": "2026-10-09T10:00:00Z"}
CHECK_IN = {"clientVersion": "1.2", "factsDigest": "d"}


@pytest.fixture(autouse=True)
def every_client_matches(monkeypatch):
    monkeypatch.setattr(receiver, "version_problem", lambda version, _: "old" * (version == "0"))


def token(folder, user, role="sender", *options):
    """Creates a token, and gives the headers that send it."""
    made = closeout(
        "token", "create", "--user", user, "--role", role, *options, "--dir", folder.root
    )
    assert made.code == 0, made.err
    return {"Authorization": f"Bearer {made.out.strip()}"}


def secret(headers):
    return headers["Authorization"].removeprefix("Bearer ")


def send(client, headers, *ids):
    return client.post("/v1/runs", json=[RUN | {"id": id} for id in ids], headers=headers)


def stored(folder):
    paths = sorted(folder.inbox.rglob("*.jsonl"))
    return [decode_bundle(line) for path in paths for line in path.read_bytes().splitlines()]


def counting(folder):
    folder.load()
    rows = folder.sql(f"from raw_run_facts where event_id not in ({withdrawn_events_sql()})")
    return sorted(f"{row['sender_name']} {row['run_id'].rpartition(':')[2]}" for row in rows)


def test_a_first_sender_turns_the_receiver_on_and_closes_the_dashboard_for_good(folder):
    client = client_on(folder)
    reader = token(folder, "boss", "reader")
    assert (client.get("/openapi.json").status_code, send(client, {}).status_code) == (200, 404)

    kim = token(folder, "Kim")
    assert [send(client, by, "a").status_code for by in (kim, reader, {})] == [200, 401, 401]
    assert closeout("token", "revoke", secret(kim), "--dir", folder.root).code == 0
    assert send(client, kim, "b").status_code == 401
    assert [client.get("/openapi.json", headers=by).status_code for by in ({}, reader)] == [
        401,
        200,
    ]
    assert counting(folder) == ["kim a"]
    assert sender_contacts(folder.settings)["kim"].is_revoked


def test_tokens_make_no_board_and_a_later_board_keeps_them(folder):
    client, boss = client_on(folder), token(folder, "boss", "manager")
    assert not folder.settings.folder.has_board
    assert client.get("/api/events", headers=boss).status_code == 404
    signed_in = client.post("/sign-in", data={"token": secret(boss)})
    assert ("boss, manager" in signed_in.text, "/flow" in signed_in.text) == (True, False)

    assert closeout("board", "init", "--dir", folder.root).code == 0
    assert client.get("/api/events", headers=boss).status_code == 200


@needs_postgres
def test_a_board_in_postgresql_takes_over_the_tokens(folder):
    kim = token(folder, "kim")
    with on_store("postgres") as tenant:
        folder.configure(f'[board]\ntenant = "{tenant}"')
        Board(folder.settings, may_create=True)
        assert not folder.settings.folder.board_store.exists()
        client = client_on(folder)
        assert [send(client, by, "a").status_code for by in (kim, token(folder, "li"))] == [200] * 2
        assert all(contact.last_seen_at for contact in sender_contacts(folder.settings).values())


def test_a_lost_store_opens_no_door(folder):
    client, kim = client_on(folder), token(folder, "kim")
    folder.settings.folder.board_store.unlink()
    assert (client.get("/runs.json").status_code, send(client, kim, "a").status_code) == (503, 503)
    made = closeout("token", "create", "--user", "li", "--role", "reader", "--dir", folder.root)
    made.assert_refused("is missing")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--user", "a b", "--role", "sender"], "no spaces"),
        (["--user", "kim", "--role", "boss"], "sender, reader"),
        (["--user", "kim", "--role", "reader", "--shared"], "only for the role sender"),
        (["--user", "kim", "--role", "sender", "--project", "api"], "cannot use the board"),
    ],
)
def test_a_refused_token_leaves_no_store(folder, options, cause):
    closeout("token", "create", *options, "--dir", folder.root).assert_refused(cause)
    assert not folder.settings.folder.has_tokens


def test_senders_read_nothing_of_others(folder):
    client, kim, ci = (
        client_on(folder),
        token(folder, "kim"),
        token(folder, "ci", "sender", "--shared"),
    )
    for path in ("/flow", "/api/flow", "/metrics/data.json", "/metrics/prometheus"):
        assert client.get(path, headers=kim).status_code == 403
    for path in ("/", "/metrics.json", "/runs.json", "/api/flow"):
        assert client.get(path, headers=ci).status_code == 403
    assert client.post("/sign-in", data={"token": secret(ci)}).status_code == 403


@pytest.mark.parametrize(
    ("options", "sender", "requester"),
    [([], "kim", "kim"), (["--shared"], "kim", "lee"), (None, None, "lee")],
)
def test_the_token_decides_the_sender_and_a_personal_one_the_requester(
    folder, options, sender, requester
):
    headers = (
        {"Authorization": "Bearer i"}
        if options is None
        else token(folder, "Kim", "sender", *options)
    )
    claims, lee, at = (
        {"sender": "lee", "sender_name": "lee", "is_sender_shared": not options},
        Label("requester", "lee"),
        1_791_000_000_000,
    )
    facts = [
        Close("custom", "custom:1", requester="lee", **claims),
        Call("custom:c", Usage(), requester="lee", **claims),
        Span("otel:t", "s", at * 10**6, at * 10**6, stated=(lee,), **claims),
        PushedValues("custom:1", (lee,), at, **claims),
    ]
    body = as_lines(list(make_bundles(facts, {"requester": "lee", "team": "a"})))
    client_on(folder, ingest_token="i").post("/v1/facts", content=body, headers=headers)

    (bundle,) = stored(folder)
    everything = [*bundle.facts, *bundle.pushed_values()]
    assert {(f.sender_name, f.is_sender_shared) for f in everything} == {(sender, bool(options))}
    (key,) = {f.sender for f in everything}
    assert key not in (None, "lee", sender) if sender else key is None
    close, call, span, _ = bundle.facts
    assert {close.requester, call.requester, dict(span.stated)["requester"]} == {requester}
    assert ("lee" in repr(everything)) == (requester == "lee")


def test_past_the_rate_limit_one_token_waits_as_long_as_it_is_told(folder, monkeypatch):
    monkeypatch.setattr(rate_limit, "BURST", 3)
    seconds = [0]
    client = client_on(folder, now=lambda: clock(seconds=seconds[0])())
    kim, lee = token(folder, "kim"), token(folder, "lee")
    large = b" " * 20 * rate_limit.BYTES_PER_REQUEST + b"[]"
    assert client.post("/v1/runs", content=large, headers=kim).status_code == 200
    refused = send(client, kim, "a")
    assert (refused.status_code, send(client, lee, "a").status_code) == (429, 200)
    seconds[0] = int(refused.headers["Retry-After"])
    assert send(client, kim, "a").status_code == 200


def test_a_shared_limit_serves_200_laptops_for_an_hour():
    limit = rate_limit.RateLimit(is_shared=True)
    for seconds in range(0, 3600, 5):
        now = clock(seconds=seconds)()
        assert not any(limit.admit(now) for _ in range(200))


@pytest.mark.parametrize(("kind", "answer"), [("json", b"{}"), ("x-protobuf", b"")])
def test_chunked_metrics_are_accepted_and_ignored(folder, kind, answer):
    headers = token(folder, "kim") | {"Content-Type": f"application/{kind}"}
    response = client_on(folder).post("/v1/metrics", content=iter([b"{", b"}"]), headers=headers)
    assert (response.status_code, response.content, stored(folder)) == (200, answer, [])


def test_a_check_in_is_a_contact_unless_the_client_is_refused(folder):
    client, kim = client_on(folder), token(folder, "kim")
    bodies = (CHECK_IN | {"clientVersion": "0"}, {}, CHECK_IN | {"clientVersion": "<b>"})
    answers = [client.post("/v1/check-in", json=body, headers=kim) for body in bodies]
    assert [answer.status_code for answer in answers] == [409, 400, 400]
    assert sender_contacts(folder.settings) == {"kim": (None, None, False, False)}

    client.post("/v1/check-in", json=CHECK_IN, headers=kim)
    assert sender_contacts(folder.settings) == {"kim": (clock()(), "1.2", False, False)}
    clean_board(folder.settings, NOBODY.including(["kim"]))
    assert (sender_contacts(folder.settings), send(client, kim, "a").status_code) == ({}, 401)


def test_a_reset_and_a_restore_change_the_history_id_and_keep_the_tokens(folder, tmp_path):
    kim, restored = token(folder, "kim"), Folder(tmp_path / "new")

    def history_id(place):
        answer = client_on(place).post("/v1/check-in", json=CHECK_IN, headers=kim)
        return answer.json().get("historyId")

    first = history_id(folder)
    assert history_id(folder) == first
    back_up(folder.settings, tmp_path / "backup", print)
    restore(tmp_path / "backup", restored.settings.folder)
    reset(folder.settings.folder, print)

    assert (history_id(restored), restored.settings.folder.has_board) == (None, False)
    closeout("token", "resume", "--dir", restored.root)
    assert len({first, history_id(folder), history_id(restored)} - {None}) == 3


def test_a_senders_data_is_unloaded_by_day_of_receipt_and_comes_back(folder, monkeypatch):
    monkeypatch.setattr("pipelines.cli.correcting._refresh_in_place", lambda _: [folder.load()])
    kim, lee = token(folder, "kim"), token(folder, "lee")
    today, tomorrow = client_on(folder), client_on(folder, now=clock(days=1))
    send(today, kim, "a"), send(today, lee, "l"), send(tomorrow, token(folder, "kim"), "b")

    def unload(*options):
        return closeout("unload", "--sender", "KIM", *options, "--dir", folder.root)

    assert "Took out 1 event " in unload("--from", "2026-10-11").out  # Nothing was loaded yet.
    assert counting(folder) == ["kim a", "lee l"]
    unload("--to", "2026-10-09").assert_refused("from 2026-10-10 to 2026-10-11")
    assert unload().code == 0
    unload().assert_refused("already unloaded")
    send(today, kim, "a", "c"), send(today, token(folder, "ci", "sender", "--shared"), "a")
    assert counting(folder) == ["ci a", "kim c", "lee l"]
    reset(folder.settings.folder, print)
    assert counting(folder) == ["ci a", "kim c", "lee l"]
    assert unload("--undo").code == 0
    assert counting(folder) == ["ci a", "kim a", "kim b", "kim c", "lee l"]
    assert not any("kim" in str(path.relative_to(folder.root)) for path in folder.root.rglob("*"))


def test_the_real_exporters_logs_are_stored_under_the_tokens_user(folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    attributes = {"event.name": "api_request", "session.id": "s", "prompt.id": "p", "model": "m"}
    attributes |= {"request_id": "r", "input_tokens": 3, "user.email": "lee@x.example"}
    provider, kim = LoggerProvider(Resource({"service.name": "claude-code"})), token(folder, "kim")
    with serving(folder) as url:
        exporter = OTLPLogExporter(f"{url}/v1/logs", headers=kim)
        provider.add_log_record_processor(SimpleLogRecordProcessor(exporter))
        provider.get_logger("test").emit(body="claude_code.api_request", attributes=attributes)
        provider.shutdown()

    assert {fact.requester for bundle in stored(folder) for fact in bundle.facts} == {"kim"}
    bodies, client = ({"resourceLogs": []}, {"resourceSpans": []}), client_on(folder)
    assert [client.post("/v1/logs", json=b, headers=kim).status_code for b in bodies] == [200, 400]


def test_a_backup_leaves_out_private_columns_and_status_counts_the_silent(folder, tmp_path):
    token(folder, "kim")
    people = folder.settings.folder.people
    people.write_text("id,salary,team\nkim,99,a\n")
    back_up(folder.settings, tmp_path / "good", print)
    assert (tmp_path / "good/files/people.csv").read_text().split() == ["id,team", "kim,a"]
    assert "1 silent sender" in closeout("status", "--dir", folder.root).err

    people.write_text("salary\n99\n")
    (warning,) = back_up(folder.settings, tmp_path / "bad", print).warnings
    assert "people.csv is not in the backup" in warning
