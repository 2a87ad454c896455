import os
import re
import sys
import time
from unittest import mock

import httpx
import pytest

from pipelines.cli import supervision
from tests.resilience.processes import started
from tests.support.command import COMMAND, closeout


def test_a_run_that_is_sent_shows_by_itself_under_traffic_and_all_stops_together(folder):
    command = [*COMMAND, "up", "--port", "0", "--ui-port", "0", "--dir", folder.root]
    with started(command, env=os.environ | {"CLOSEOUT_INGEST_TOKEN": "ingest"}) as up:
        try:
            up.read_until("Starting Dagster")
            dashboard, dagster = re.findall(r"on (http\S+/) \(Ctrl", up.output)
            with httpx.Client(base_url=dashboard, trust_env=False, timeout=60) as client:
                for number in range(280):
                    run = {"id": number, "outcome": "ok", "finishedAt": time.time()}
                    client.post("v1/runs", json=run, headers={"Authorization": "Bearer ingest"})
                    if client.get("metrics.json").json().get("usage", {}).get("runs"):
                        break
                    time.sleep(1)
                else:
                    pytest.fail("No run was shown.")
            with httpx.Client(transport=httpx.HTTPTransport(retries=9), trust_env=False) as client:
                assert client.get(f"{dagster}server_info", timeout=60).is_success
        finally:
            up.process.terminate()
            # The pipe ends only when every process that it started has.
            up.assert_succeeds()
    assert "DEBUG" not in up.output


@pytest.fixture(scope="module")
def shared_root(tmp_path_factory):
    """Dagster's history is created only once."""
    return tmp_path_factory.mktemp("up")


@pytest.mark.parametrize(
    ("token", "options", "has_ui"),
    [
        (None, [], True),
        (None, ["--no-ui"], False),
        (None, ["--proxy-signs-in"], False),
        ("secret", [], False),
        ("secret", ["--ui"], True),
    ],
)
def test_beside_a_login_dagsters_ui_starts_only_when_asked_for(
    shared_root, monkeypatch, token, options, has_ui
):
    monkeypatch.delenv("CLOSEOUT_TOKEN", raising=False)
    if token:
        monkeypatch.setenv("CLOSEOUT_TOKEN", token)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("pipelines.cli.serving.supervised", supervised := mock.MagicMock())
    result = closeout("up", "--port", "0", "--ui-port", "0", *options, "--dir", shared_root)
    assert (result.code, "Dagster's UI" in supervised.call_args.args[0]) == (0, has_ui)


def test_the_ingest_token_cannot_be_the_one_that_reads(folder, monkeypatch):
    for name in ("CLOSEOUT_TOKEN", "CLOSEOUT_INGEST_TOKEN"):
        monkeypatch.setenv(name, "same")
    closeout("serve", "--dir", folder.root).assert_refused("must read nothing")


def test_the_child_ends_when_its_parent_is_killed_outright():
    parent = """
import os, time
from pipelines.cli.supervision import supervised
script = "trap 'echo stopped; exit' TERM; echo up; for n in $(seq 600); do sleep 0.1; done"
with supervised({"Child": ["/bin/sh", "-c", script]}, os.environ, "."):
    print("supervised", flush=True)
    time.sleep(60)
"""
    with started([sys.executable, "-c", parent]) as running:
        running.read_until("supervised")
        if "up\n" not in running.output:
            running.read_until("up")
        running.process.kill()
        assert running.process.stdout.read() == "stopped\n"


def test_a_service_that_dies_is_started_again(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(supervision, "FIRST_RESTART_SECONDS", 0)
    script = "test -e died || { touch died; exit 3; }; touch back; exec sleep 60"
    with supervision.supervised({"Flaky": ["/bin/sh", "-c", script]}, os.environ, tmp_path):
        for _ in range(600):
            if (tmp_path / "back").exists():
                break
            time.sleep(0.1)
    assert (tmp_path / "back").exists()
    assert capsys.readouterr().err.count("Flaky ended with status 3") == 1
