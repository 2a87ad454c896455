"""Kills at seeded moments, on a disk that keeps filling up, against one clean load.

`make soak` runs it in a mount namespace of its own, where the disk is a small tmpfs.
"""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx

from pipelines.operations.manifest import read_verified_manifest
from pipelines.warehouse.last_refresh import read_last_refresh
from tests.resilience.inputs import MIB, as_lines
from tests.resilience.processes import kill_with_descendants, started
from tests.support.command import COMMAND, closeout
from tests.support.events import MINUTE, T0, close, provisional, restarting
from tests.support.folder import AS_OF, Folder

DISK = "400m"
FULL_SHARE = 0.3
ROWS_COMPARED = ("runs", "reviews", "run_usage", "run_labels", "ids_by_state")


class Soak:
    def __init__(self, disk, elsewhere, seed):
        self.disk, self.chance, self.ids = disk, random.Random(seed), count()
        self.live, self.clean = Folder(disk / "data-0"), Folder(elsewhere / "clean")
        self.kills, self.notes, self.seconds = Counter(), Counter(), {}
        self.unanswered, self.runs_shown, self.latest_unrecorded = [], 0, 0
        self.backup = disk / "backup"

    def arrive(self):
        """A new file or a longer log, with restarts, repeats and a bad line among its events."""
        events = []
        for _ in range(self.chance.randrange(50, 400)):
            id, at = f"r{next(self.ids)}", T0 - self.chance.randrange(5000) * MINUTE
            ending = close(
                id,
                finishedAt=at,
                status=self.chance.choice(["completed", "completed", "failed"]),
                verdict={"verdict": "approve"},
            )
            begun = [provisional(id, finishedAt=at), restarting(id, finishedAt=at)]
            events += self.chance.choice([[ending], [ending, ending], [*begun, ending], begun])
        events.append(close(f"bad{next(self.ids)}", status="paused"))
        name = self.chance.choice(["log.jsonl", f"{next(self.ids)}.jsonl"])
        for folder in (self.live, self.clean):
            with (folder.inbox / name).open("ab") as file:
                file.write(as_lines(events))

    @contextmanager
    def disk_perhaps_full(self):
        ballast = self.disk / "ballast"
        if is_full := self.chance.random() < FULL_SHARE:
            room = self.chance.choice(
                [0, self.chance.randrange(MIB), self.chance.randrange(20 * MIB)]
            )
            with ballast.open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self.disk).free - room)
        try:
            yield is_full
        finally:
            ballast.unlink(missing_ok=True)

    def whole(self, name, *arguments):
        began = time.monotonic()
        done = subprocess.run([*COMMAND, name, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        self.seconds[name] = time.monotonic() - began

    def cut_short(self, name, *arguments, once=lambda: True, skew=1):
        """Gives the exit status. The kill comes some time after ``once`` holds."""
        delay = self.seconds[name] * self.chance.random() ** skew
        with (
            self.disk_perhaps_full() as is_full,
            tempfile.TemporaryFile("w+") as output,
            subprocess.Popen(
                [*COMMAND, name, *arguments], stdout=output, stderr=output, start_new_session=True
            ) as process,
        ):
            while not once() and process.poll() is None:
                time.sleep(0.002)
            with suppress(subprocess.TimeoutExpired):
                process.wait(delay)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            status = process.wait()
            output.seek(0)
            said = output.read()
        if status == -signal.SIGKILL:
            self.kills[name] += 1
        elif status:
            assert is_full, said
            assert "Traceback" not in said, said
            self.notes[f"{name} stopped by a full disk"] += 1
        return status

    def refresh(self):
        self.arrive()
        before, began = read_last_refresh(self.live.settings.folder), time.monotonic()
        status = self.cut_short("refresh", "--dir", self.live.root, "--as-of", AS_OF)
        lasted, runs = time.monotonic() - began, len(self.live.rows("runs"))
        assert runs >= self.runs_shown
        is_ok = closeout("status", "--dir", self.live.root, "--as-of", AS_OF).code == 0
        if is_ok and read_last_refresh(self.live.settings.folder) == before:
            assert status == -signal.SIGKILL
            self.notes["refresh killed before Python had started it"] += 1
            self.latest_unrecorded = max(self.latest_unrecorded, lasted)
        else:
            assert is_ok if status == 0 else not is_ok or runs > self.runs_shown
        self.runs_shown = runs

    def back_up(self):
        shutil.rmtree(self.backup, ignore_errors=True)
        command = ["backup", self.backup, "--dir", self.live.root]
        draft, manifest = self.backup / ".draft", self.backup / "manifest.json"
        for _ in range(3):
            if not manifest.exists():
                self.cut_short(*command, once=draft.exists, skew=4)
        if draft.exists() or not manifest.exists():
            self.whole(*command)
        read_verified_manifest(self.backup)

    def recover(self):
        """As documented: restore the last backup, however old, and bring the old inbox along."""
        new = self.disk / f"data-{next(self.ids)}"
        command, marker = ["restore", self.backup, "--dir", new], new / ".restoring"

        def has_ended():
            return (new / "warehouse.duckdb").exists() and not marker.exists()

        for skew in (8, 4, 1):
            if not has_ended():
                self.cut_short(*command, once=marker.exists, skew=skew)
        if not has_ended():
            self.whole(*command)
        shutil.copytree(self.live.inbox, new / "inbox", dirs_exist_ok=True)
        shutil.rmtree(self.live.root)
        self.live = Folder(new)
        self.runs_shown = len(self.live.rows("runs"))

    def receive(self, command="serve", is_last=False):
        """Like an exporter, it sends again only what got no answer."""
        options = ["--port", "0", "--dir", self.live.root, *["--no-ui"] * (command == "up")]
        environment = os.environ | {"CLOSEOUT_INGEST_TOKEN": "soak"}
        with started([*COMMAND, command, *options], env=environment) as server:
            server.read_until("Starting Dagster" if command == "up" else "Receiving on")
            url = re.search(r"(\S+/v1/runs)", server.output)[1]
            client = httpx.Client(headers={"Authorization": "Bearer soak"}, trust_env=False)
            if is_last:
                assert not self.unanswered or client.post(url, json=self.unanswered).is_success
                return
            threading.Thread(target=server.process.stdout.read, daemon=True).start()
            # `up` gets the time to begin a few refreshes.
            seconds = self.chance.uniform(*(1.5, 8) if command == "up" else (0.2, 1.5))
            killer = threading.Timer(seconds, kill_with_descendants, [server.process.pid])
            with self.disk_perhaps_full(), suppress(httpx.TransportError):
                killer.start()
                while True:
                    self.unanswered = self.unanswered or self._sent_runs()
                    if client.post(url, json=self.unanswered).is_success:
                        self.notes["runs acknowledged"] += len(self.unanswered)
                        self.unanswered = []
                    time.sleep(0.05 * (command == "up"))
            killer.join()
        self.kills[command] += 1

    def up(self):
        before = read_last_refresh(self.live.settings.folder)
        self.receive("up")
        after, runs = read_last_refresh(self.live.settings.folder), len(self.live.rows("runs"))
        self.notes["up killed after it began a refresh"] += after != before
        assert runs >= self.runs_shown
        self.runs_shown = runs

    def _sent_runs(self):
        run = {"outcome": "success", "finishedAt": T0, "dollars": 0.25, "labels": {"by": "http"}}
        runs = [run | {"id": f"sent{next(self.ids)}"} for _ in range(10)]
        with (self.clean.inbox / "sent.jsonl").open("ab") as file:
            file.write(as_lines(runs))
        return runs

    def run(self, kills):
        self.arrive()
        self.whole("refresh", "--dir", self.live.root, "--as-of", AS_OF)
        self.whole("backup", self.backup, "--dir", self.live.root)
        self.seconds["restore"] = self.seconds["refresh"]
        steps = {self.refresh: 12, self.back_up: 2, self.recover: 1.5, self.receive: 4, self.up: 2}
        while self.kills.total() < kills:
            self.chance.choices(list(steps), list(steps.values()))[0]()
            print(f"{self.kills.total()} kills", flush=True)
        self.receive(is_last=True)
        for folder in (self.live, self.clean):
            self.whole("refresh", "--dir", folder.root, "--as-of", AS_OF)
        for table in ROWS_COMPARED:
            assert self.live.rows(table) == self.clean.rows(table), table
        assert self.live.report(agent="all") == self.clean.report(agent="all")
        assert closeout("status", "--dir", self.live.root, "--as-of", AS_OF).code == 0
        print(f"{len(self.live.rows('runs')):,} runs, the same as one clean load's.")
        print(f"Kills: {dict(self.kills)}. Also: {dict(self.notes)}.")
        print(f"The latest kill that left no record came at {self.latest_unrecorded:.1f} s.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (disk := Path(scratch, "disk")).mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK}", "tmpfs", disk], check=True)
        try:
            Soak(disk, Path(scratch), options.seed).run(options.kills)
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)


if __name__ == "__main__":
    main()
