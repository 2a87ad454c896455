"""Installs and removes the hourly push: a systemd user timer, a launchd agent or a Windows task.

The scheduler's files hold only two paths. The URL, token and options are in a private file.
"""

import os
import plistlib
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import escape

from pipelines.client.state import client_folder, schedule_file, write_private
from pipelines.core.agent_folders import AGENT_FOLDERS
from pipelines.core.errors import CloseoutError
from pipelines.core.transport import ALLOW_HTTP_VARIABLE

NAME = "closeout-push"
# A scheduler does not read the user's shell profile, so these variables are saved.
_SAVED_VARIABLES = {
    *(variable for variable, _, _ in AGENT_FOLDERS.values()),
    *(ALLOW_HTTP_VARIABLE, "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
}
# Where uvx and `pipx run` keep environments, which they later delete.
_TEMPORARY_INSTALL = re.compile(r"/(archive-v\d+|pipx/\.?cache|(\.cache|caches)/pipx)/", re.I)
_SERVICE = """[Unit]
Description=Send agents' runs to Closeout

[Service]
Type=oneshot
Nice=10
ExecStart={command}
"""
_TIMER = """[Unit]
Description=Send agents' runs to Closeout every hour

[Timer]
OnCalendar=hourly
RandomizedDelaySec=15min
Persistent=true

[Install]
WantedBy=timers.target
"""
# Without these settings, Windows skips a task on battery power and after sleep.
_TASK = """<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><TimeTrigger>
    <Repetition><Interval>PT1H</Interval></Repetition>
    <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    <RandomDelay>PT15M</RandomDelay>
  </TimeTrigger></Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions><Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"""


def install(url: str, token: str, arguments: Sequence[str]) -> str:
    """Schedule the push in place of any earlier one, and return a sentence that says how."""
    if _TEMPORARY_INSTALL.search(Path(sys.prefix).as_posix()):
        raise CloseoutError(
            "uvx and `pipx run` install only for a while. To schedule a push, install the client"
            " with `pipx install` or `uv tool install`."
        )
    environment = {k: v for k, v in os.environ.items() if k.upper() in _SAVED_VARIABLES}
    saved = {"url": url, "token": token, "arguments": arguments, "environment": environment}
    write_private(schedule_file(), saved)
    command = [sys.executable, "-P", "-m", "pipelines", "push", "--saved", str(client_folder())]
    installers = {"darwin": _install_agent, "win32": _install_task}
    try:
        kind = installers.get(sys.platform, _install_timer)(command)
    except (CloseoutError, OSError):
        remove()
        raise
    return f"Scheduled an hourly push as the {kind} {NAME}. The token is in {schedule_file()}."


def remove() -> str:
    """Remove the schedule and the saved token, and return a sentence that says so."""
    was_scheduled = schedule_file().exists()
    stops = {
        "darwin": ("launchctl", "bootout", f"{_launchd_domain()}/{NAME}"),
        "win32": ("schtasks", "/Delete", "/F", "/TN", NAME),
    }
    stop_timer = ("systemctl", "--user", "disable", "--now", f"{NAME}.timer")
    with suppress(CloseoutError):  # It fails when nothing is scheduled.
        _run(*stops.get(sys.platform, stop_timer))
    for path in (schedule_file(), _unit("service"), _unit("timer"), _agent_file()):
        path.unlink(missing_ok=True)
    return "Removed the hourly push and its token." if was_scheduled else "No push was scheduled."


def _install_timer(command: list[str]) -> str:
    program, *arguments = command
    # systemd expands variables in the arguments, but not in the program's path.
    words = [program, *(argument.replace("$", "$$") for argument in arguments)]
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n", "\r": "\\r"})
    line = " ".join(f'"{word.translate(escapes)}"' for word in words)
    _write(_unit("service"), os.fsencode(_SERVICE.format(command=line)))
    _write(_unit("timer"), _TIMER.encode())
    _run("systemctl", "--user", "daemon-reload")
    _run("systemctl", "--user", "enable", "--now", f"{NAME}.timer")
    return "systemd user timer"


def _install_agent(command: list[str]) -> str:
    agent = {
        "Label": NAME,
        "ProgramArguments": command,
        # Unlike an interval, a calendar time that passes during sleep is made up on waking.
        "StartCalendarInterval": {"Minute": os.getpid() % 60},
        "StandardErrorPath": str(client_folder() / "push.log"),
    }
    _write(_agent_file(), plistlib.dumps(agent))
    with suppress(CloseoutError):
        _run("launchctl", "bootout", f"{_launchd_domain()}/{NAME}")
    _run("launchctl", "bootstrap", _launchd_domain(), str(_agent_file()))
    return "launchd agent"


def _install_task(command: list[str]) -> str:
    windowless = Path(command[0]).with_name("pythonw.exe")
    program = f'"{windowless if windowless.exists() else command[0]}"'
    arguments = subprocess.list2cmdline(command[1:])
    task = _TASK.format(program=escape(program), arguments=escape(arguments))
    _write(path := client_folder() / "task.xml", task.encode("utf-16"))
    try:
        _run("schtasks", "/Create", "/F", "/TN", NAME, "/XML", str(path))
    finally:
        path.unlink()
    return "Windows task"


def _unit(kind: str) -> Path:
    config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(config, "systemd", "user", f"{NAME}.{kind}")


def _agent_file() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{NAME}.plist"


def _launchd_domain() -> str:
    return f"gui/{Path.home().stat().st_uid}"


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _run(*command: str) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise CloseoutError(f"There is no {command[0]} here, so run the push from cron.") from None
    if done.returncode:
        reason = " ".join((done.stderr or done.stdout).split())[:200]
        raise CloseoutError(f"`{' '.join(command)}` failed, so nothing is scheduled: {reason}")
