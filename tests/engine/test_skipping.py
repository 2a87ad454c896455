"""A refresh skips what has not changed, and must never miss what has."""

import os
import shutil
import subprocess
import sys
from datetime import timedelta
from random import Random

import pytest

from pipelines.core.times import from_ms, to_ms
from pipelines.engine import run
from pipelines.refresh import refresh
from pipelines.warehouse.connection import records
from pipelines.warehouse.published import open_published
from tests.support.command import closeout
from tests.support.events import T0, close, restarting
from tests.support.folder import Folder
from tests.support.seed import SEED

COMPARED = (
    "runs",
    "run_usage",
    "run_labels",
    "ids_by_state",
    "runs_by_day",
    "report_scope",
    "mine",
)
MODEL = "select count(*) + {} as runs from runs"


class World:
    """A data folder with a clock of its own, and the changes that can happen to it."""

    def __init__(self, root, monkeypatch, seed=0):
        self.folder, self.random, self.now = Folder(root), Random(seed), from_ms(T0)
        self.runs, self.team, self.rate = 0, "a", 1
        monkeypatch.setattr(run, "utc_now", lambda: self.now)
        self.edit_a_model()
        self.change_a_setting()
        self.append_a_run()

    def refresh(self):
        result = refresh(self.folder.settings)
        assert not result.failures
        return result

    def own_run(self, outcome="success"):
        self.runs += 1
        at = to_ms(self.now)
        times = {"startedAt": at} if outcome == "running" else {"finishedAt": at}
        return {"id": self.runs, "outcome": outcome, "model": "m", "inputTokens": 10**6} | times

    def append_a_run(self):
        line = self.folder.write("../line", [self.own_run()]).read_bytes()
        with (self.folder.inbox / "log.jsonl").open("ab") as log:
            log.write(line)

    def rewrite_at_the_same_size_and_time(self):
        path = self.folder.inbox / "fixed.jsonl"
        if path.exists():  # What was loaded stays, so a first load needs the old content too.
            shutil.copy(path, self.folder.inbox / f"earlier-{self.runs}.jsonl")
        self.folder.write(path.name, [self.own_run() | {"id": 1000 + self.runs}])
        os.utime(path, (1_700_000_000,) * 2)

    def leave_runs_open(self):
        own = self.own_run("running")
        events = [restarting(f"r{self.runs}", finishedAt=to_ms(self.now))]
        self.folder.write(f"own-{self.runs}.jsonl", [own])
        self.folder.write(f"open-{self.runs}.jsonl", events)

    def add_a_close(self):
        self.runs += 1
        self.folder.write(f"close-{self.runs}.jsonl", [close(f"c{self.runs}")])

    def change_a_setting(self):
        self.rate += 1
        self.folder.configure(f"[prices.m]\ninput = {self.rate}")

    def edit_a_model(self):
        self.folder.write("../sql/mine.sql", MODEL.format(self.random.randrange(10, 99)).encode())

    def lose_a_snapshot(self):
        for path in self.random.sample(sorted(self.folder.root.glob("snapshots/**/*.duckdb")), 1):
            path.unlink()

    def pass_minutes(self):
        self.now += timedelta(minutes=self.random.choice([1, 6]))

    def pass_hours(self):
        self.now += timedelta(hours=self.random.choice([3, 7, 25]))


CHANGES = [
    World.append_a_run,
    World.rewrite_at_the_same_size_and_time,
    World.rewrite_at_the_same_size_and_time,
    World.leave_runs_open,
    World.add_a_close,
    World.change_a_setting,
    World.edit_a_model,
    World.lose_a_snapshot,
    World.pass_minutes,
    World.pass_hours,
]
if "CLOSEOUT_SEED" in os.environ:
    CHANGES += [World.pass_minutes, World.pass_hours]


def published(folder):
    with open_published(folder.settings.folder) as tables:
        return {name: records(tables, f"from {name} order by all") for name in COMPARED}


def from_nothing(world, root):
    shutil.rmtree(root, ignore_errors=True)
    clean = Folder(root)
    for name in ("inbox", "sql"):
        shutil.copytree(world.folder.root / name, root / name, dirs_exist_ok=True)
    shutil.copy(world.folder.root / "closeout.toml", root)
    assert not refresh(clean.settings).failures
    return published(clean)


def test_after_any_changes_the_result_equals_a_build_from_nothing(tmp_path, monkeypatch):
    world = World(tmp_path / "data", monkeypatch, SEED)
    world.refresh()
    for change in world.random.sample(CHANGES, len(CHANGES)):
        change(world)
        world.refresh()

        assert published(world.folder) == from_nothing(world, tmp_path / "clean"), change.__name__
        assert world.refresh().built == []


def test_the_clock_alone_matters_only_at_a_deadline_or_on_a_new_day(tmp_path, monkeypatch):
    world = World(tmp_path, monkeypatch)
    world.now = world.now.replace(hour=1)
    world.folder.write("open.jsonl", [world.own_run("running")])
    world.refresh()

    def builds_after(**passed):
        world.now += timedelta(**passed)
        return "runs" in world.refresh().built

    assert not builds_after(hours=5)
    assert builds_after(hours=1, seconds=1)
    assert world.folder.rows("(select state from runs)") == [
        {"state": "closed"},
        {"state": "swept"},
    ]
    assert not builds_after(hours=16)
    assert builds_after(hours=1)
    assert builds_after(hours=-2)
    refresh(world.folder.settings, as_of=world.now - timedelta(minutes=1))
    assert builds_after(seconds=0)


def test_an_edited_model_is_built_without_the_report(tmp_path, monkeypatch):
    world = World(tmp_path, monkeypatch)
    world.refresh()
    world.folder.write("../sql/mine.sql", b"select 1 as one")

    assert world.refresh().built == ["mine"]


def test_a_bad_file_elsewhere_is_read_again_when_it_is_corrected(folder, tmp_path):
    path = tmp_path / "runs.jsonl"
    path.write_text('{"id": 1, "outcome": "perhaps", "finishedAt": "2026-10-09T10:00:00Z"}\n')
    refresh(folder.settings, [path])
    assert refresh(folder.settings).built == []

    path.write_text(path.read_text().replace("perhaps", "success"))
    refresh(folder.settings)

    assert len(folder.rows("runs")) == 1


@pytest.mark.parametrize("options", [["--set", "team=a"], ["--as-of", "2026-10-11T00:00:00Z"]])
def test_other_options_are_a_change(folder, options):
    path = folder.write("a.jsonl", [close()])
    closeout("refresh", path, "--dir", folder.root)

    assert (
        "Building runs"
        in closeout("refresh", path, *options, "--verbose", "--dir", folder.root).err
    )


def test_an_idle_refresh_repeats_its_warnings_and_loads_no_data_library(folder):
    folder.write("a.jsonl", [close(finishedAt=4_000_000_000_000), "{not json"])
    first = closeout("refresh", "--dir", folder.root)
    script = (
        "import atexit, sys; from pipelines.cli.main import main;"
        "heavy = {'dagster', 'polars', 'pandera', 'sqlglot'};"
        "atexit.register(lambda: print(heavy & {*sys.modules}));"
        "main()"
    )
    command = [sys.executable, "-c", script, "refresh", "--dir", folder.root]

    again = subprocess.run(command, capture_output=True, text=True)

    assert "none_from_the_future" in again.stderr
    assert again.stderr == first.err
    assert "a.jsonl:2" in again.stdout
    assert again.stdout.endswith("set()\n")
