"""A team's folder: people's runs and teams, seeds, silent senders and a sender's own view."""

import csv
import io
import json
import shutil
import time
from datetime import datetime, timedelta

import pytest

from pipelines.board.token_store import Contact
from pipelines.board.tokens import create_token
from pipelines.core.errors import CloseoutError
from pipelines.engine.refreshing import refresh_folder
from pipelines.engine.watching import Watcher
from pipelines.forgetting.erasing.steps import request_forget
from pipelines.forgetting.people import read_forgotten
from pipelines.operations.boards import open_tokens
from pipelines.report.export import export
from pipelines.report.own_spend import own_spend
from pipelines.report.senders import list_senders
from pipelines.warehouse.connection import connect, records
from pipelines.warehouse.published import open_published
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.web.markup import text_of

NOW = datetime.fromisoformat("2026-10-09T23:00")
PEOPLE = """id,name,aliases,from,to,team,salary
kim,Kim Park,k@x.example;github:kim,,2026-10-06,pay,91234
kim,Kim Park,,2026-10-07,9999-12-31,web,91234
leonie,Leonie Roth,slack:U1,,,secretteam,91234
quiet,,,,,pay,91234
gone,,,,2026-01-31,pay,91234
"""
SETTINGS = """
[report]
time_zone = "Europe/Berlin"
[[labels]]
match = { repository = "acme/*" }
set = { team = "ruled" }
[[labels]]
match = { requester = "GitHub:Kim" }
set = { tier = "gold" }
[[budgets]]
name = "Web"
match = { team = "web" }
dollars_a_month = 100
[[budgets]]
name = "Leonie"
match = { requester = "slack:U1" }
dollars_a_month = 100
"""


def run(number, requester, at, **more):
    fields = {"id": f"r{number}", "agent": "a", "outcome": "success", "repository": "acme/api"}
    return fields | {"requester": requester, "finishedAt": at, "dollars": 2**number} | more


RUNS = [
    run(0, "K@X.example", "2026-10-06T21:59:00Z"),
    run(1, "github:kim", "2026-10-06T22:00:00Z"),  # The next day in Berlin.
    run(2, "KIM", "2026-10-09T22:30:00Z", labels={"team": "own"}),
    run(3, "slack:u1", "2026-10-08T10:00:00Z", repository="acme/secretrepo", agent="secretagent"),
    run(4, "stranger", "2026-10-08T10:00:00Z"),
]


def refresh(folder):
    result = refresh_folder(folder.settings, as_of=NOW)
    assert not result.failures


def published(folder, query):
    with open_published(folder.settings.folder) as connection:
        return records(connection, query)


def teams(folder):
    return [row["value"] for row in folder.rows("run_labels") if row["name"] == "team"]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("team"))
    folder.configure(SETTINGS)
    folder.write("runs.jsonl", RUNS)
    for name, text in {
        "people.csv": PEOPLE,
        "seeds/Desks.csv": "\ufeffwho;floor;code;since;day\r\n"
        "K@x.example;3;007;2026-01-02;01/02/2026",
        "sql/floors.sql": "select sum(floor) as floors from {{ ref('desks') }}",
    }.items():
        (folder.root / name).parent.mkdir(exist_ok=True)
        (folder.root / name).write_text(text, encoding="utf-8")
    refresh(folder)
    return folder


@pytest.fixture
def copy(team, tmp_path):
    return Folder(shutil.copytree(team.root, tmp_path / "copy"))


def test_all_ids_are_one_person_and_each_run_has_the_team_of_its_day(team):
    assert [row["requester"] for row in team.rows("runs")] == [*["kim"] * 3, "leonie", "stranger"]
    assert teams(team) == ["pay", "web", "own", "secretteam", "ruled"]
    report = team.report(by="team")
    spent = {row["value"]: row["dollars"] for row in report["breakdown"]}
    assert spent == {"pay": 1, "web": 2, "own": 4, "secretteam": 8, "ruled": 16}
    assert [budget["spent"] for budget in report["budgets"]] == [2, 8]
    assert "91234" not in repr(team.rows("people"))


@pytest.mark.parametrize("typed", ["GITHUB:kim", "Kim", "kim park"])
def test_a_filter_takes_any_id_or_the_name(team, typed):
    report = team.report(requester=typed, labels=("tier=gold",))
    assert (report["usage"]["runs"], report["names"]) == (3, {"kim": "Kim Park"})


def test_exports_have_the_dashboards_teams(team):
    with open_published(team.settings.folder) as snapshot:
        export(snapshot, "runs", "csv", output := io.BytesIO(), team.settings)
    for text in (output.getvalue().decode(), client_on(team).get("/runs.csv").text):
        rows = sorted(csv.DictReader(text.splitlines()), key=lambda row: row["run_id"])
        assert [row["label.team"] for row in rows] == teams(team)


def test_a_seed_is_a_table_for_models(team):
    assert published(team, "from floors") == [{"floors": 3}]
    (row,) = published(team, "from desks")
    assert (row["code"], row["since"].month, row["day"]) == ("007", 1, "01/02/2026")


def test_a_changed_file_is_refreshed_and_a_bad_one_leaves_the_report(copy):
    refresh(copy)
    copy.write("more.jsonl", [run(5, "Slack:U1", "2026-10-09T10:00:00Z")])
    refresh(copy)
    assert (copy.rows("runs")[-1]["requester"], teams(copy)[-1]) == ("leonie", "secretteam")
    later = time.time() + 60
    (copy.root / "people.csv").write_text(PEOPLE.replace("web", "ads"))
    assert Watcher().reason_to_wait(copy.settings, later) is None
    refresh(copy)
    assert teams(copy)[1] == "ads"
    (copy.root / "people.csv").write_text(PEOPLE + "other,,github:kim,,,,\n")
    assert "people.csv, line 7" in refresh_folder(copy.settings, as_of=NOW).failures[0]
    assert copy.report(requester="github:kim")["usage"]["runs"] == 3


def test_forgetting_one_id_takes_them_all_in_any_case(copy):
    with pytest.raises(CloseoutError, match="Give the id: kim"):
        request_forget(copy.settings, "Kim Park", print)
    found = request_forget(copy.settings, "GitHub:KIM", print)
    assert copy.root / "people.csv" in found.users_files
    refresh(copy)
    assert [row["requester"] for row in copy.rows("runs")][:3] == ["forgotten"] * 3
    assert "kim" not in repr(copy.rows("people")).lower()
    assert published(copy, "select who from desks") == [{"who": "forgotten"}]
    assert read_forgotten(copy.settings.folder).includes("k@X.exAmple")


def test_who_is_silent(team):
    def contact(days_ago, is_shared=False, is_revoked=False):
        return Contact(NOW - timedelta(days_ago), "1.0", is_shared, is_revoked)

    contacts = {
        "k@x.example": contact(8),  # Kim's runs came by another way.
        "ci": contact(1, is_shared=True),
        "gone": contact(200),
        "revoked": contact(30, is_revoked=True),
    }
    listed = list_senders(team.settings, contacts, NOW)["senders"]
    assert [(row["sender"], row["isSilent"]) for row in listed] == [
        *(("kim", True), ("quiet", True)),
        *(("ci", False), ("gone", False), ("leonie", False), ("revoked", False)),
    ]
    client = client_on(team, now=lambda: NOW)
    assert "Missing from the total: 1 silent sender" in text_of(client.get("/metrics/overview"))
    assert "silent sender" not in text_of(client.get("/metrics/overview?label=team:web"))
    assert "1 of 3 silent" in text_of(client.get("/senders"))


def test_own_spend(copy):
    with connect(copy.settings.folder.snapshot("reviews")) as snapshot:
        snapshot.execute("update runs set conversation_id = 'codex:s1' where cost_usd in (4, 8)")

    def spend(period, session=None):
        return own_spend(copy.settings, "github:kim", period, session, NOW)

    assert [spend("today")["dollars"], spend("month")["dollars"]] == [4, 7]
    assert [spend("today", session)["runs"] for session in ("s1", "s2")] == [1, 0]
    assert spend("month")["budgets"] == [{"name": "Web", "dollarsLeft": 98}]


def test_a_sender_asks_only_about_its_own_spend(copy):
    client = client_on(copy, now=lambda: NOW, token="admin")
    everyones = client.get("/spend/why.json", headers={"Authorization": "Bearer admin"})
    assert everyones.json()["after"] > 7  # This fills the cache.
    with open_tokens(copy.settings, may_create=True).writing() as session:
        client.headers["Authorization"] = f"Bearer {create_token(session, 'K@x.example', 'sender')}"
    assert client.get("/spend/why.json").json()["after"] == 7
    for query in ("", "?requester=slack:U1", "?requester=leon", "?label=team:secre"):
        for name in ("why", "savings"):
            answer = client.get(f"/spend/{name}{query}")
            assert answer.status_code == (400 if query else 200), answer.text
            for word in ("leonie", "secretteam", "secretrepo", "stranger", "/spend/work"):
                assert word not in answer.text.lower(), (name, query)
    for name in ("work", "reconcile"):
        assert {client.get(f"/spend/{name}{end}").status_code for end in ("", ".json")} == {403}


def test_a_sender_reads_its_own_runs_and_nobody_elses(copy):
    client = client_on(copy, now=lambda: NOW, token="admin")
    client.headers["Authorization"] = "Bearer admin"
    paths = ["/metrics/overview", "/metrics", "/metrics/health", "/metrics.json"]
    paths += ["/runs", "/runs.json", "/runs.csv"]
    assert all("secret" in client.get(path).text for path in paths)  # This fills the caches.
    with open_tokens(copy.settings, may_create=True).writing() as session:
        sender = create_token(session, "K@x.example", "sender")
        reader = create_token(session, "slack:U1", "reader")
    client.headers["Authorization"] = f"Bearer {sender}"
    for path in paths:
        for query in ("", "?requester=slack:U1", "?requester=leon", "?label=team:secret"):
            answer = client.get(path + query)
            assert answer.status_code == 200, answer.text
            for word in ("leonie", "secretteam", "secretrepo", "secretagent", "stranger", "ruled"):
                assert word not in answer.text.lower(), (path, query)
    assert client.get("/metrics.json").json()["usage"]["cost"]["dollars"] == 7
    for prefix in ("/runs/", "/api/runs/"):
        statuses = [client.get(prefix + name).status_code for name in ("custom:r0", "custom:r3")]
        assert statuses == [200, 404]
    assert "custom" not in client.get("/api/runs/r3").text
    for path in ("/senders", "/metrics/data", "/metrics/prometheus", "/metrics/compare", "/flow"):
        assert client.get(path).status_code == 403

    def mcp(method, **params):
        call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        accept = {"Accept": "application/json, text/event-stream"}
        return client.post("/mcp", json=call, headers=accept).json()["result"]

    assert [tool["name"] for tool in mcp("tools/list")["tools"]] == ["get_my_spend"]
    assert mcp("tools/call", name="get_report")["isError"]
    for token, dollars in ((sender, 7), (reader, 8)):
        client.headers["Authorization"] = f"Bearer {token}"
        text = mcp("tools/call", name="get_my_spend", arguments={"period": "month"})["content"][0]
        assert json.loads(text["text"])["data"]["dollars"] == dollars
        assert len(text["text"]) < 2000
