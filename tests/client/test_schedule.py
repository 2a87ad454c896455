"""Stand-ins on PATH take the place of systemctl, launchctl and schtasks."""

import os
import plistlib
import shlex
import sys
from types import SimpleNamespace
from unittest import mock
from xml.etree import ElementTree

import pytest

from pipelines.client import schedule
from tests.client.laptop import run_names, write, write_transcript
from tests.support.command import closeout

STAND_IN = """#!/bin/sh
echo "${0##*/} $*" >> "$HOME/calls"
[ "$5" = /XML ] && /bin/cp "$6" "$HOME/task.xml"
exit ${STATUS:-0}
"""


@pytest.fixture(autouse=True)
def system(home, monkeypatch):
    for name in ("systemctl", "launchctl", "schtasks"):
        write(home / "bin" / name, STAND_IN).chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.setenv("CLOSEOUT_CLIENT_DIR", str(home / "R&D 100%"))
    system = SimpleNamespace(platform="linux", executable=sys.executable, prefix="/opt/client")
    monkeypatch.setattr(schedule, "sys", system)
    return system


def scheduled_command(home, platform):
    if platform == "darwin":
        agent = plistlib.loads((home / "Library/LaunchAgents/closeout-push.plist").read_bytes())
        return agent["ProgramArguments"]
    if platform == "win32":
        return shlex.split(
            " ".join(ElementTree.parse(home / "task.xml").find(".//{*}Exec").itertext())
        )
    service = (home / ".config/systemd/user/closeout-push.service").read_text()
    return shlex.split(service.partition("ExecStart=")[2].replace("%%", "%"))


@pytest.mark.parametrize(
    ("platform", "start", "stop"),
    [
        ("linux", "systemctl --user enable --now closeout-push.timer", "disable --now"),
        ("darwin", "launchctl bootstrap gui/", "launchctl bootout gui/"),
        ("win32", "schtasks /Create /F /TN closeout-push /XML", "schtasks /Delete"),
    ],
)
def test_a_schedule_is_installed_runs_and_is_removed(
    home, server, system, monkeypatch, platform, start, stop
):
    system.platform = platform
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved/.claude"))
    assert closeout("push", server.url, "--schedule", "--set", "team=a b").code == 0
    assert start in (home / "calls").read_text().splitlines()[-1]

    def files_with_the_token():
        return [p for p in home.rglob("*") if p.is_file() and b"a-secret-token" in p.read_bytes()]

    assert [path.stat().st_mode & 0o777 for path in files_with_the_token()] == [0o600]

    write_transcript(home / "moved", "a")
    command = scheduled_command(home, platform)
    assert command[:4] == [sys.executable, "-P", "-m", "pipelines"]
    with mock.patch.dict(os.environ, {"HOME": str(home)}, clear=True):
        assert closeout(*command[4:]).code == 0
    assert server.requests[-1][1] == "Bearer a-secret-token"
    assert b'"set":[["team","a b"]]' in server.requests[-1][2]
    assert run_names(server.take_closes()) == ["a"]

    monkeypatch.delenv("CLOSEOUT_INGEST_TOKEN")
    assert closeout("push", server.url).code == 0
    closeout("push", f"{server.url}/other").assert_refused("needs a token")

    assert "Removed" in closeout("push", "--unschedule").out
    assert stop in (home / "calls").read_text().splitlines()[-1]
    assert files_with_the_token() == list(home.rglob("closeout-push.*")) == []


@pytest.mark.parametrize("cause", ["401", "nothing is scheduled", "uv tool install"])
def test_a_schedule_that_would_not_work_is_not_left(home, server, system, monkeypatch, cause):
    if cause == "401":
        server.answers["/v1/check-in"] = [(401, {}, {})]
    elif cause == "uv tool install":
        system.prefix = "/home/kim/.cache/uv/archive-v0/abc"
    monkeypatch.setenv("STATUS", "1")
    closeout("push", server.url, "--schedule").assert_refused(cause)
    assert [*home.rglob("schedule.json"), *home.rglob("closeout-push.*")] == []
