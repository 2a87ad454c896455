"""A shell in a temporary home folder, in which a test types a page's commands."""

import os
import socket
import subprocess
import threading
from contextlib import ExitStack, chdir
from pathlib import Path
from unittest import mock

import uvicorn

from tests.support.command import closeout

STAND_INS = Path(__file__).with_name("stand_ins.sh")
FREE_PORTS = {
    "serve": ["--port", "0"],
    "ui": ["--port", "0"],
    "up": ["--port", "0", "--ui-port", "0"],
}
_run_server = uvicorn.Server.run


class Terminal(ExitStack):
    """Exported variables and the working folder carry over. Servers run until it is closed."""

    def __init__(self, root, demo):
        super().__init__()
        self.home, self._exchange = root / "home", root / "exchange"
        self.home.mkdir()
        self._exchange.mkdir()
        # For each path or address that a page names, what the test uses instead.
        self._replacements = {"/home/you": str(self.home), "/var/": f"{root}/var/"}
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "PWD": str(self.home),
            "EXCHANGE": str(self._exchange),
            "DEMO": str(demo),
        }

    def localized(self, text):
        for documented, actual in self._replacements.items():
            text = text.replace(documented, actual)
        return text

    def run(self, command):
        """Returns the exit status, and all that was printed with the page's paths and address."""
        saved, printed = self._exchange / "environment", self._exchange / "printed"
        script = f"set -eo pipefail\nsource '{STAND_INS}'\n{self.localized(command)}\n"
        ours, theirs = socket.socketpair()
        with ours, theirs, ours.makefile() as requests, printed.open("w") as output:
            shell = subprocess.Popen(
                ["bash", "-c", f"{script}status=$?; env -0 >'{saved}'; exit $status"],
                cwd=self._environment["PWD"],
                env=self._environment | {"CHANNEL": str(theirs.fileno())},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            theirs.close()
            for _ in requests:
                ours.sendall(b"%d\n" % self._run_closeout())
        if shell.wait() == 0:
            self._environment = self._saved_environment()
        text = printed.read_text()
        for documented, actual in self._replacements.items():
            text = text.replace(actual, documented)
        return shell.returncode, text

    def _run_closeout(self):
        arguments, environment = self._read_list("arguments"), self._saved_environment()
        with ExitStack() as patches:
            patches.enter_context(mock.patch.dict(os.environ, environment, clear=True))
            patches.enter_context(chdir(environment["PWD"]))
            if arguments[0] in FREE_PORTS:
                arguments += FREE_PORTS[arguments[0]]
                # Ctrl-C comes at once, so `ui` and `up` stop the processes that they have started.
                # Only the web server stays. tests/cli/test_up.py keeps those processes running.
                patches.enter_context(mock.patch("signal.signal", lambda _, stop: stop()))
                patches.enter_context(
                    mock.patch.object(uvicorn.Server, "run", lambda *given: self._serve(*given))
                )
            result = closeout(*arguments)
        (self._exchange / "stdout").write_text(result.out)
        (self._exchange / "stderr").write_text(result.err)
        return result.code

    def _serve(self, server, listeners):
        listener = self.enter_context(listeners[0].dup())
        self._replacements["127.0.0.1:8000"] = f"127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = False
        thread = threading.Thread(target=_run_server, args=(server, [listener]), daemon=True)
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, server, "should_exit", True)

    def _saved_environment(self):
        return dict(entry.split("=", 1) for entry in self._read_list("environment"))

    def _read_list(self, name):
        return (self._exchange / name).read_text().split("\0")[:-1]
