"""The real command, in this process or in one of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

from pipelines.cli.main import main

COMMAND = [sys.executable, "-m", "pipelines"]


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def assert_refused(self, *words):
        assert self.code != 0
        assert "Traceback" not in self.err
        (line,) = [line for line in self.err.splitlines() if line.startswith("error: ")]
        for word in words:
            assert word in line


def closeout(*arguments):
    """In this process, which saves importing everything again."""
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    err, code = io.StringIO(), 0
    argv = ["closeout", *map(str, arguments)]
    with mock.patch.object(sys, "argv", argv), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    return Result(code, out.buffer.getvalue().decode(), err.getvalue())


def closeout_process(*arguments, env=None, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )
    return Result(done.returncode, done.stdout, done.stderr)
