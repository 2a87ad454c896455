import os
import subprocess
import sys

import httpx
import pytest

from tests.support.command import closeout
from tests.support.server import client_on
from tests.web.markup import links_of

TOKEN = "open:sesame"
GUARDED = ["/", "/metrics", "/metrics.json", "/runs.csv", "/runs/healthz", "/openapi.json", "/no"]


@pytest.fixture(scope="module")
def guarded(example):
    return client_on(example, token=TOKEN)


def test_everything_but_healthz_needs_the_token(guarded):
    assert guarded.get("/healthz").json() == {"status": "ok"}
    for path in GUARDED:
        answer = guarded.get(path)
        assert answer.status_code == 401, path
        assert answer.headers["www-authenticate"].startswith("Basic")


def test_the_token_is_a_bearer_or_a_password(guarded):
    assert guarded.get("/metrics.json", headers={"Authorization": f"bearer {TOKEN}"}).is_success
    assert guarded.get("/metrics.json", auth=("anyone", TOKEN)).is_success
    assert guarded.get("/metrics.json", auth=(TOKEN, "")).status_code == 401


@pytest.mark.parametrize("header", [b"Bearer open", b"Bearer", b"Basic a", b"Bearer \xe9", TOKEN])
def test_anything_else_is_refused(guarded, header):
    assert guarded.get("/metrics.json", headers={"Authorization": header}).status_code == 401


def test_without_a_token_only_loopback_names_are_answered(client):
    assert client.get("/metrics.json", headers={"Host": "[::1]:8000"}).is_success
    assert client.get("/metrics.json", headers={"Host": "other.example"}).status_code == 403


@pytest.mark.parametrize("token", ["", "  "])
@pytest.mark.parametrize("options", [[], ["--root-path", "/x"], ["--host", "0.0.0.0"]])
def test_an_empty_token_does_not_start(example, monkeypatch, token, options):
    monkeypatch.setenv("CLOSEOUT_TOKEN", token)
    monkeypatch.setattr("pipelines.cli.serving.listen", lambda *_: pytest.fail("it listens"))
    closeout("serve", *options, "--dir", example.root).assert_refused("CLOSEOUT_TOKEN is empty")


@pytest.mark.parametrize(
    ("token", "arguments", "settings", "is_refused"),
    [
        (None, ["serve", "--root-path", "/x"], "", True),
        (None, ["up", "--root-path", "/x"], "", True),
        (None, ["serve"], '[alerts]\npublic_url = "https://closeout.example"', True),
        (None, ["serve", "--root-path", "/x", "--proxy-signs-in"], "", False),
        (None, ["serve"], "", False),
        (TOKEN, ["serve", "--root-path", "/x"], "", False),
    ],
)
def test_no_token_behind_a_proxy_is_refused(
    folder, monkeypatch, token, arguments, settings, is_refused
):
    monkeypatch.delenv("CLOSEOUT_TOKEN", raising=False)
    if token:
        monkeypatch.setenv("CLOSEOUT_TOKEN", token)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    folder.configure(settings)
    result = closeout(*arguments, "--port", "0", "--dir", folder.root)
    assert (bool(result.code), "--proxy-signs-in" in result.err) == (is_refused, is_refused)


def test_another_host_without_a_token_does_not_start(example, monkeypatch):
    monkeypatch.delenv("CLOSEOUT_TOKEN", raising=False)
    monkeypatch.setattr("pipelines.cli.serving.listen", lambda *_: pytest.fail("it listens"))
    closeout("serve", "--host", "0.0.0.0", "--dir", example.root).assert_refused("CLOSEOUT_TOKEN")


@pytest.mark.parametrize("prefix", ["", "/tools/closeout"], ids=["stripped", "passed on"])
def test_links_stay_under_the_root_path(example, prefix):
    client = client_on(example, root_path="tools/closeout/")
    home = client.get(f"{prefix}/", follow_redirects=False)
    assert home.headers["location"] == "/tools/closeout/metrics/overview"
    slashed = client.get(f"{prefix}/metrics/health/?agent=a", follow_redirects=False)
    assert slashed.headers["location"] == "/tools/closeout/metrics/health?agent=a"
    assert client.head(f"{prefix}/healthz").status_code == 200
    for path in ("/metrics", "/metrics/data", "/runs", "/runs/moved", "/missing"):
        page = client.get(prefix + path)
        assert page.status_code == (404 if path == "/missing" else 200)
        links = [link for link in links_of(page.text) if not link.startswith(("#", "data:"))]
        assert links
        assert all(link.startswith("/tools/closeout/") for link in links)


# Runs the command, which says what it had imported once its input closes.
SERVE = """
import os, sys, threading
from pipelines.cli.main import main

def tell():
    sys.stdin.read()
    print(*sys.modules, flush=True)
    os._exit(0)

threading.Thread(target=tell, daemon=True).start()
main()
"""


def test_serve_takes_its_token_and_loads_neither_dagster_nor_pandera(example):
    with subprocess.Popen(
        [sys.executable, "-c", SERVE, "serve", "--port", "0", "--dir", example.root],
        env={**os.environ, "CLOSEOUT_TOKEN": TOKEN},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        (url,) = [word for word in server.stdout.readline().split() if word.startswith("http")]
        assert url.startswith("http://127.0.0.1:")
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
            assert http.get("/metrics").status_code == 401
            for path in ("/metrics", "/metrics/data", "/runs.csv", "/runs/moved"):
                assert http.get(path, auth=("", TOKEN)).is_success
        loaded = set(server.communicate()[0].split())
    assert "fastapi" in loaded
    assert not loaded & {"dagster", "pandera"}
