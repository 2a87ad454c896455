import gc
import os
import shutil
import tempfile
from contextlib import nullcontext
from unittest import mock

import pandas  # noqa: F401 (a command that runs in this process would shut it out, and chdb needs it)
import pytest
from filelock import FileLock

from pipelines.core.process import collect_garbage_rarely
from tests.support.command import closeout
from tests.support.folder import EXAMPLE, Folder
from tests.support.seed import SEED
from tests.support.tuning import ALLOCATOR_VARIABLES, default_duckdb, tuned_engines


def pytest_configure():
    collect_garbage_rarely()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each subprocess compiles the package.
    if "CLOSEOUT_SEED" not in os.environ:
        os.environ.update(ALLOCATOR_VARIABLES)  # For the workers, which start after this.


def pytest_collection_finish():
    gc.freeze()  # The imported modules stay, so no later collection needs to visit them.


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"To draw the same examples again, set CLOSEOUT_SEED={SEED}.")


@pytest.fixture(scope="session", autouse=True)
def _exports_are_read_at_once():
    """A test has finished writing a tracker's export before it loads it."""
    with mock.patch("pipelines.flow.partial_exports.QUIET_SECONDS", 0):
        yield


@pytest.fixture(scope="session", autouse=True)
def _tuned_engines():
    with nullcontext() if "CLOSEOUT_SEED" in os.environ else tuned_engines():
        yield


@pytest.fixture(autouse=True)
def _own_client_folder():
    """Keep the push client's state out of the user's home, and hide that this may be CI."""
    with tempfile.TemporaryDirectory() as path, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLOSEOUT_CLIENT_DIR", path)
        patch.delenv("GITHUB_ACTIONS", raising=False)
        yield


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "data")


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The worked example, refreshed. Shared, so only read it."""
    folder = Folder(tmp_path_factory.mktemp("example"))
    folder.write("events.jsonl", (EXAMPLE / "events.jsonl").read_bytes())
    folder.refresh()
    return folder


@pytest.fixture
def example_copy(example, tmp_path):
    """The refreshed example, to change at will."""
    return Folder(shutil.copytree(example.root, tmp_path / "copy"))


@pytest.fixture(scope="session")
def demo(tmp_path_factory, worker_id):
    """The whole demo, made once by the real command for all test processes. Only read it."""
    base = tmp_path_factory.getbasetemp()
    root = (base if worker_id == "master" else base.parent) / "demo"
    with FileLock(f"{root}.lock"):
        if not root.exists():
            with default_duckdb():
                result = closeout("demo", "--dir", root, "--as-of", "2026-10-09T18:00:00Z")
            assert result.code == 0, result.err
            assert "Warm-start share" in result.out
    return Folder(root)
