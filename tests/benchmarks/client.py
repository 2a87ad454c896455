"""A push with nothing new, against Python's start-up and a listing of the same files."""

import os
import sys
import tempfile
from pathlib import Path
from random import Random
from unittest import mock

from pipelines.core.agent_folders import AGENT_FOLDERS
from pipelines.demo.sessions import transcript
from pipelines.demo.synthetic import write_rows
from tests.benchmarks.measure import line, medians, process
from tests.support.command import COMMAND
from tests.support.events import T0
from tests.support.folder import Folder
from tests.support.server import serving

TOKEN = "a-benchmark-token"
PROJECTS = 50
# A listing has each file's size and time, as `ls -l` has.
LIST_FILES = """
import os, sys
for parent, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(f"{parent}/{name}")
"""


def client(bench):
    home, count, random = Path(tempfile.mkdtemp(dir=bench.work)), bench.size(5_000), Random(1)
    projects = home / ".claude" / "projects"
    for number in range(count):
        lines = [row for _, row in transcript(random, T0)]
        write_rows(projects / f"project-{number % PROJECTS}" / f"{number}.jsonl", lines)
    variables = {
        **{variable: "" for variable, _, _ in AGENT_FOLDERS.values()},
        **{"HOME": str(home), "CLOSEOUT_CLIENT_DIR": "", "CLOSEOUT_INGEST_TOKEN": TOKEN},
    }
    with (
        mock.patch.dict(os.environ, variables),
        serving(Folder(home / "data"), ingest_token=TOKEN) as url,
    ):
        process(*COMMAND, "push", url)
        push, listing = medians(
            5 * bench.repeats,
            lambda: process(*COMMAND, "push", url),
            lambda: process(sys.executable, "-c", LIST_FILES, projects),
        )
    work = f"`push` with nothing new, {count:,} transcripts"
    line(f"{work}, against starting Python and listing them", push, listing, 5)
