"""Failures of HTTP, which both sources meet through the same client."""

import logging
import socket
import threading
from contextlib import suppress
from urllib.parse import quote

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.sources.pull import pull
from tests.sources.services import TOKEN
from tests.support.events import close
from tests.support.loopback import Reply


@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        (Reply(429, "slow down", {"Retry-After": 300}), 300),
        (Reply(503, "", {"Retry-After": "Fri, 09 Oct 2026 13:00:42 GMT"}), 42),
        (Reply(429, "", {"Retry-After": "soon"}), 1),
        (Reply(502, "<html>Bad gateway</html>"), 1),
        (Reply(body={"items": [close("cut")]}, is_cut_off=True), 1),
        (Reply(body='{"items": [{"id": "cu'), 1),
        (None, 1),
    ],
)
def test_a_passing_fault_is_waited_out(store, pull_store, fault, wait):
    store.put(close())
    store.fail(fault, route="list")
    assert pull_store().error is None
    assert pull_store.waits == [wait]
    assert pull_store.records == [close()]


@pytest.mark.parametrize(
    ("fault", "attempts", "words"),
    [
        (Reply(500, "it\nbroke\x1b[2J" + "!" * 999), 4, r"500 (it broke\x1b[2J!"),
        (Reply(429), 4, "429. Check what else uses up its rate limit"),
        (Reply(429, "", {"Retry-After": 86_400}), 1, "429"),
        (Reply(403), 1, "403. Check that CLOSEOUT_RUN_STORE_TOKEN"),
        (Reply(404), 1, "404. Check url and store_key"),
        (Reply(307, "", {"Location": "/runs/delete"}), 1, "307. Redirects are not followed"),
        (Reply(body={"runs": []}, is_cut_off=True), 4, "sent an incomplete or invalid response"),
        (Reply(body="[" * 100_000), 4, "unusable body"),
    ],
)
def test_a_lasting_fault_ends_in_one_line(store, pull_store, fault, attempts, words):
    store.fail(*[fault] * 9)
    error = pull_store().error

    assert error.startswith("The run store ")
    assert words in error
    assert error.isprintable()
    assert len(error) < 400
    assert [request.path for request in store.requests] == ["/runs/live"] * attempts
    assert pull_store.waits == [1, 4, 16][: attempts - 1]
    assert pull_store.files == []


def test_a_stall_ends_at_the_deadline(store, pull_store):
    released = threading.Event()
    store.fail(*[lambda _: released.wait() and None] * 4)
    try:
        assert "did not finish answering in 0.05 s" in pull_store(timeout=0.05).error
    finally:
        released.set()


def test_an_answer_that_never_ends_meets_the_deadline_too(folder, store, pull_store):
    def trickle():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection, suppress(ConnectionError):
                    connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                    while True:
                        connection.sendall(b" ")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        folder.configure(store.toml.replace(store.url, url))
        assert "did not finish answering" in pull_store(timeout=0.05).error


def test_a_service_that_is_down_is_named(folder, store, pull_store):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        folder.configure(store.toml.replace(store.url, url))
        assert "The run store could not be reached" in pull_store().error


def test_a_malformed_url_is_a_failed_pull(folder, store, pull_store):
    folder.configure(store.toml.replace(store.url, "http://127.0.0.1:port"))
    assert "has an invalid URL" in pull_store().error


@pytest.mark.parametrize("token", ["", "two\nlines", "naïve"])
def test_an_unusable_token_sends_nothing(store, pull_store, monkeypatch, token):
    monkeypatch.setenv("CLOSEOUT_RUN_STORE_TOKEN", token)
    assert "CLOSEOUT_RUN_STORE_TOKEN" in pull_store().error
    assert store.requests == []


@pytest.mark.parametrize(
    "echo",
    [
        Reply(401, {"error": f"Bearer {TOKEN}"}, {"X-Seen": TOKEN}),
        Reply(400, f"token={quote(TOKEN, safe='')}"),
        Reply(400, f"{'x' * 185} {TOKEN[:-2]}"),
        Reply(body={"items": [close(agent=TOKEN, usage={"byModel": {TOKEN: {}}})]}),
    ],
)
def test_an_echoed_token_reaches_no_error_log_or_file(folder, store, pull_store, caplog, echo):
    caplog.set_level(logging.DEBUG)
    store.fail(echo, route="list")
    last = pull_store()

    files = "".join(path.read_text() for path in folder.root.rglob("*") if path.is_file())
    assert "[token]" in files
    assert TOKEN[5:13] not in f"{last}{caplog.text}{files}"


def test_a_source_that_is_off_is_refused(folder):
    with pytest.raises(CloseoutError, match=r"no \[sources.run_store\]"):
        pull(folder.settings, "run_store")
