"""The driver's HTTP path, against the embedded engine behind a stand-in for a server's port."""

import socket

import clickhouse_connect
import pytest

from pipelines.core.errors import CloseoutError
from pipelines.sites import client
from pipelines.sites.client import PASSWORD_VARIABLE
from pipelines.sites.sending import send
from tests.support.clickhouse_port import PASSWORD, ClickHousePort, refusal
from tests.support.command import closeout
from tests.support.loopback import Reply, serving
from tests.support.server import client_on
from tests.support.sites import assert_same, join, live_runs, report_of_sites


@pytest.fixture
def port(site, engine, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    port = ClickHousePort(engine)
    with serving(port.answer) as url:
        join(site, f"{url.replace('//', '//closeout@')}/default", "payments")
        yield port


def test_a_wrong_password_holds_back_nothing_local_and_the_next_refresh_catches_up(
    site, port, monkeypatch
):
    options = ("--as-of", "2026-10-10T01:00:00Z", "--dir", site.root)
    monkeypatch.setenv(PASSWORD_VARIABLE, "hunter2")
    failed, status = closeout("refresh", *options), closeout("status", *options)

    assert (failed.code, status.code) == (1, 1)
    assert "refused the user or the password" in status.out
    assert site.report()["refreshedAt"].startswith("2026-10-10T01:00")
    stored = [path.read_bytes() for path in site.root.rglob("*") if path.is_file()]
    assert not any(b"hunter2" in text for text in [*stored, (failed.out + failed.err).encode()])

    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    assert (closeout("refresh", *options).code, closeout("status", *options).code) == (0, 0)
    port.queries.clear()
    chosen = {"from_day": "2026-08-01", "by": "team", "labels": ("team=august", "team=o'hara")}
    assert_same(report_of_sites(site, **chosen), site.report(**chosen))
    asked = [(sql, options) for sql, options in port.queries if "t_runs" in sql]
    assert {(options["readonly"], "session_id" in options) for _, options in asked} == {
        ("2", False)
    }
    assert not any("hara" in sql for sql, _ in port.queries)
    lines = client_on(site, engine="clickhouse").get("/runs.csv?from=2026-08-01").text.splitlines()
    assert len(lines) == 4


def test_a_server_that_is_not_there_is_named_as_the_cause(site, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        join(site, f"http://closeout@127.0.0.1:{closed.getsockname()[1]}/closeout", "payments")

        done = closeout("report", "--engine", "clickhouse", "--dir", site.root)
        page = client_on(site, engine="clickhouse").get("/metrics")

    done.assert_refused("cannot be reached: the connection was refused")
    assert (page.status_code, "cannot be reached" in page.text) == (503, True)
    assert PASSWORD not in done.err + page.text


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (lambda reply: Reply(body=reply.body, is_cut_off=True), "ClickHouse at"),
        (lambda _: None, "ClickHouse at"),
        (lambda _: Reply(502, "<html>Bad gateway</html>"), "502"),
        (lambda _: Reply(200, "<html>Sign in</html>"), "ClickHouse at"),
        (lambda _: refusal(241, "MEMORY_LIMIT_EXCEEDED"), "MEMORY_LIMIT_EXCEEDED"),
    ],
)
def test_a_broken_answer_is_an_error_and_never_fewer_rows(site, port, fault, named):
    send(site.settings)
    port.spoil = lambda sql, reply: fault(reply) if "t_runs" in sql else reply

    with pytest.raises(CloseoutError, match=named):
        live_runs(site)


def test_replicas_get_replicated_tables_and_a_quorum_for_which_sites_take_turns(
    site, port, monkeypatch
):
    monkeypatch.setattr(client, "WAITS_FOR_REPLICAS", (0, 0))
    port.is_replicated, port.busy_inserts = True, 2

    send(site.settings)

    assert (len(live_runs(site)), port.busy_inserts) == (3, 0)
    tables = [sql for sql, _ in port.queries if sql.startswith("create table")]
    assert ["ReplicatedMergeTree" in sql for sql in tables] == [True] * 7
    inserts = [options for sql, options in port.queries if sql.startswith("INSERT")]
    assert {(o["insert_quorum"], o["insert_quorum_parallel"]) for o in inserts} == {("auto", "0")}
    lagging = [refusal(289, "REPLICA_IS_NOT_IN_QUORUM")] * 2
    port.spoil = lambda sql, reply: lagging.pop() if lagging and "t_runs" in sql else reply
    assert (len(live_runs(site)), lagging) == (3, [])
    port.busy_inserts = 3
    with pytest.raises(CloseoutError, match="UNSATISFIED_QUORUM"):
        send(site.settings)


def cluster_of(*is_local):
    return f"(select 'main' as cluster, arrayJoin({list(is_local)}) as is_local)"


def test_a_cluster_whose_database_is_not_replicated_is_refused_unless_allowed(site, port):
    port.pretends = {"system.clusters": cluster_of(1, 0)}

    with pytest.raises(CloseoutError, match="cluster main, but the database is not replicated"):
        send(site.settings)
    assert not any(sql.startswith(("create", "INSERT")) for sql, _ in port.queries)

    site.configure(f"{site.settings.folder.settings_file.read_text()}\nallow_unreplicated = true")
    assert send(site.settings).rows == 9


@pytest.mark.parametrize(
    "pretends",
    [
        {"system.clusters": cluster_of(1)},
        {"system.clusters": cluster_of(0, 0)},
        {"system.clusters": cluster_of(1, 0), "getSetting('cloud_mode')": "true"},
    ],
    ids=["alone in its cluster", "lists another cluster", "cloud"],
)
def test_a_server_that_needs_no_replication_is_sent_to(site, port, pretends):
    port.pretends = pretends

    assert send(site.settings).rows == 9


def test_a_user_who_may_not_list_clusters_is_shown_the_grant(site, port):
    denied = refusal(497, "ACCESS_DENIED", 403)
    port.spoil = lambda sql, reply: denied if "system.clusters" in sql else reply

    with pytest.raises(CloseoutError, match=r"SELECT ON system\.clusters"):
        send(site.settings)


def test_a_server_that_is_too_old_is_refused(site, port):
    port.pretends = {"version()": "'25.3.6.56'"}

    with pytest.raises(CloseoutError, match=r"version 25\.3\.6\.56\. Closeout needs 25\.8"):
        send(site.settings)


@pytest.mark.parametrize(
    ("url", "expected"),
    [("https://127.0.0.1/db", 443), ("https://127.0.0.1:8443/db", 8443), ("http://[::1]/db", 80)],
)
def test_a_url_without_a_port_means_the_standard_port(site, monkeypatch, url, expected):
    def refuse(**options):
        raise ValueError(f"port {options['port']}.")

    monkeypatch.setattr(clickhouse_connect, "get_client", refuse)

    with pytest.raises(CloseoutError, match=rf"port {expected}\."):
        send(join(site, url, "payments").settings)


def test_the_password_reaches_neither_a_proxy_nor_the_target_of_a_redirect(site, port, monkeypatch):
    passwords = []

    def other_server(request):
        passwords.append(request.headers["Authorization"])
        return Reply(404)

    with serving(other_server) as other:
        monkeypatch.setenv("http_proxy", other)
        monkeypatch.setenv("no_proxy", "nothing.invalid")
        port.spoil = lambda *_: Reply(307, headers={"Location": other})
        with pytest.raises(CloseoutError, match="404"):
            send(site.settings)

    assert passwords == [None]
