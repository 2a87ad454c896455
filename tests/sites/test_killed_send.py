"""A send in a process of its own, which can start the engine only while this one does not."""

import subprocess
import sys

import pytest

from pipelines.sites.sending import send
from tests.sites.test_sending import AFTER, BEFORE, with_two_months_changed
from tests.support.sites import live_runs

KILLED_SEND = """
import os, signal, sys
from pipelines.core.settings import load_settings
from pipelines.sites import sending

def killed(*_):
    os.kill(os.getpid(), signal.SIGKILL)

setattr(sending, sys.argv[2], killed)
sending.send(load_settings(sys.argv[1]))
"""


@pytest.fixture
def engine(tmp_path):
    return tmp_path / "clickhouse"


def test_a_real_kill_before_and_after_the_pointer_moves_counts_nothing_twice(site):
    with_two_months_changed(site)
    for step, expected in (("_retired_slices", BEFORE), ("_drop_unused_slices", AFTER)):
        done = subprocess.run([sys.executable, "-c", KILLED_SEND, site.root, step], timeout=300)
        assert (done.returncode, live_runs(site)) == (-9, expected)

    assert (send(site.settings).months, live_runs(site)) == ([], AFTER)
