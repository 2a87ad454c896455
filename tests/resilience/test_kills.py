"""Set CLOSEOUT_KILL_SEED to try other moments."""

import os
import random
import signal
import time

from tests.resilience.processes import refresh_command, started
from tests.support.command import closeout
from tests.support.folder import AS_OF
from tests.support.server import client_on

# A line of the log, and the most seconds after it at which the kill comes.
LOAD = ("Starting load_events", 0.1)
BUILD = ("Starting build_reviews", 0.3)
PUBLISH = ("Starting reviews_snapshot", 0.1)


def kill_refresh(folder, moment, chance):
    line, seconds = moment
    with started(refresh_command(folder, "--verbose")) as refresh:
        refresh.read_until(line)
        time.sleep(chance.uniform(0, seconds))
        refresh.process.kill()
        return refresh.process.wait()


def test_kills_in_the_load_the_build_and_the_publish_lose_nothing(pending, example, clean):
    chance = random.Random(int(os.environ.get("CLOSEOUT_KILL_SEED", "1")))
    server, last_good = client_on(pending), example.report()

    for moment in (LOAD, BUILD):
        assert kill_refresh(pending, moment, chance) == -signal.SIGKILL
        assert server.get("/metrics.json").json() == last_good
        assert "killed" in closeout("status", "--dir", pending.root, "--json").out
    kill_refresh(pending, PUBLISH, chance)
    # This kill may come on either side of the rename.
    assert server.get("/metrics.json").json() in (last_good, clean.report())

    again = closeout("refresh", "--dir", pending.root, "--as-of", AS_OF)

    assert again.code == 0, again.err
    assert server.get("/metrics.json").json() == clean.report()
    (new,) = [row for row in pending.rows("file_ledger") if row["file"] == "inbox/new.jsonl"]
    assert (new["times_read"], new["accepted"]) == (1, new["events_read"])
    assert not list(pending.root.rglob("*.draft*"))
