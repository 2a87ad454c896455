"""`make bench`: each figure of docs/performance.md, as a ratio of medians from one run."""

import argparse
import itertools
import os
import platform
import shutil
import sys
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import httpx

from pipelines.report.aggregates import Aggregates
from pipelines.report.build import read_report
from pipelines.report.comparing.comparison import read_comparison
from pipelines.report.scope import Selection
from pipelines.warehouse.connection import connect
from pipelines.warehouse.parquet import write_parquet
from pipelines.warehouse.snapshots import open_snapshot
from tests.benchmarks.board import board
from tests.benchmarks.client import client
from tests.benchmarks.dbt_peer import Dbt
from tests.benchmarks.delivery import delivery
from tests.benchmarks.flow import flow
from tests.benchmarks.lead_simulation import simulations
from tests.benchmarks.live import live
from tests.benchmarks.measure import GIB, MISSED, call, line, medians, process
from tests.benchmarks.producers import receiver, transcripts
from tests.benchmarks.records import AS_OF, print_fallback_share, write_closes
from tests.benchmarks.senders import senders
from tests.benchmarks.sites import daily_send, many_sites
from tests.benchmarks.spend import spend
from tests.support.command import COMMAND
from tests.support.folder import Folder
from tests.support.server import serving

CUSTOM = Selection("2026-07-13", "2026-10-09")  # 89 days, so no standard window.
BARE_READ = (
    "import duckdb, sys; duckdb.connect(sys.argv[1])"
    ".execute('create table t as select * from read_ndjson(?)', [sys.argv[2]])"
)


class Bench:
    def __init__(self, work, inputs, scale, repeats):
        self.work, self.inputs, self.scale, self.repeats = work, inputs, scale, repeats

    def closes(self, count, files, **options):
        """A folder of that many closes, written once and then found again."""
        count = self.size(count)
        directory = self.inputs / "-".join(map(str, [count, files, *options.values()]))
        if not directory.exists():
            write_closes(f"{directory}.draft", count, min(files, count), **options).rename(
                directory
            )
        return directory

    def size(self, count):
        return max(round(count * self.scale), 1)

    def refresh(self, name, *paths, afresh=True):
        if afresh:
            shutil.rmtree(self.work / name, ignore_errors=True)
        return process(*COMMAND, "refresh", *paths, "--dir", self.work / name, "--as-of", AS_OF)

    @cached_property
    def million_files(self):
        return self.closes(1_000_000, 10)

    def bare_read(self, directory):
        (self.work / "bare.duckdb").unlink(missing_ok=True)
        files = directory / "*.jsonl"
        return process(sys.executable, "-c", BARE_READ, self.work / "bare.duckdb", files)

    @cached_property
    def first_refresh(self):
        """Ours, the bare read, and dbt's."""
        return medians(
            self.repeats,
            lambda: self.refresh("million", self.million_files),
            lambda: self.bare_read(self.million_files),
            lambda: Dbt(self.work / "dbt").run(self.million_files / "*.jsonl"),
        )

    @cached_property
    def million(self):
        if not (self.work / "million").exists():
            self.refresh("million", self.million_files)
        return Folder(self.work / "million")

    @cached_property
    def quarter(self):
        self.refresh("quarter", self.closes(77_000, 10))
        return Folder(self.work / "quarter")

    def sampled(self):
        """The million's published rows, with weights from 1 to 10."""
        folder = Folder(self.work / "sampled")
        shutil.copytree(self.million.root / "snapshots", folder.root / "snapshots")
        with connect(folder.settings.folder.snapshot("reviews")) as snapshot:
            for table in ("runs", "reviews"):
                snapshot.execute(f"update {table} set weight = 1 + hash(run_id) % 10")
        return folder


def refreshing(bench):
    first, bare, dbt = bench.first_refresh
    work = f"First refresh, {bench.size(1_000_000):,} closes of 1.3 KB, against the bare read"
    line(work, first, bare, 3, 2)
    line("↳ dbt-duckdb's, against the bare read", dbt, bare)
    print_fallback_share(bench.million_files)


def full_size(bench):
    files = bench.closes(1_000_000, 10, is_full_size=True)
    first, bare = medians(
        bench.repeats, lambda: bench.refresh("full-size", files), lambda: bench.bare_read(files)
    )
    work = f"First refresh, {bench.size(1_000_000):,} closes of 6 KB, against the bare read"
    line(work, first, bare, 3, 2)


class History:
    """A folder with as many runs over so many days, to which a day's runs are added."""

    def __init__(self, bench, runs, days, files=10):
        self.bench, self.name, self.seeds = bench, f"history-{runs}", itertools.count(2)
        self.files = bench.closes(runs, files, days=days)
        self.first = bench.refresh(self.name, self.files)
        self.folder, self.newest = Folder(bench.work / self.name), None

    def daily(self):
        seed = next(self.seeds)
        write_closes(self.folder.inbox, self.bench.size(1_000), 1, days=1, seed=seed)
        self.newest = self.folder.inbox / f"{seed}-*.jsonl"
        return self.bench.refresh(self.name, afresh=False)


def daily(bench):
    years, quarter = History(bench, 1_000_000, 1095), History(bench, 82_000, 90)
    dbt = Dbt(bench.work / "dbt-daily")
    dbt.run(years.files / "*.jsonl")
    ours, theirs, short = medians(
        bench.repeats, years.daily, lambda: dbt.run(years.newest), quarter.daily
    )
    dbt.assert_equal_to(years.folder)
    work = (
        f"Daily refresh, {bench.size(1_000):,} more on {bench.size(1_000_000):,} over three years"
    )
    line(f"{work}, against dbt-duckdb's", ours, theirs, 0.6)
    line("↳ against the same on a history of 90 days", ours, short)


def against_clickhouse(bench):
    from tests.benchmarks.clickhouse import AGGREGATES, ClickHouse

    def eight(settings, scope):
        with open_snapshot(settings.folder) as snapshot:
            aggregates = Aggregates(snapshot, scope)
            for name in AGGREGATES:
                aggregates.rows(name, "select max(columns(*)) from model")

    for title, folder, most in (
        (f"{bench.size(77_000):,} runs", bench.quarter, None),
        (f"{bench.size(1_000_000):,} runs", bench.million, 1),
        ("the same with sampled weights", bench.sampled(), 1.5),
    ):
        settings = folder.settings
        with open_snapshot(settings.folder) as snapshot:
            scope = CUSTOM.scope_in(snapshot, settings)
            write_parquet(snapshot, ["runs", "reviews"], folder.root / "parquet")
            clickhouse = ClickHouse(folder.root / "parquet", scope)
            clickhouse.assert_equal_to(Aggregates(snapshot, scope))
        whole, part, theirs = medians(
            bench.repeats + 2,
            lambda s=settings: call(read_report, s, CUSTOM),
            lambda s=settings, scope=scope: call(eight, s, scope),
            lambda c=clickhouse: call(c.run_all),
        )
        clickhouse.close()
        line(f"Uncached 89-day report, {title}, against ClickHouse", whole, theirs, most)
        line("↳ its eight aggregates alone, which equal ClickHouse's", part, theirs)


def questions(bench):
    """On the million's published rows, each of which is given a team and a version."""
    folder = Folder(bench.work / "labelled")
    shutil.copytree(bench.million.root / "snapshots", folder.root / "snapshots")
    with connect(folder.settings.folder.snapshot("reviews")) as snapshot:
        for name, values in (("team", 12), ("version", 2), ("ticket", 10_000)):
            value = f"'{name[0]}' || hash(run_id, '{name}') % {values}"
            snapshot.execute(
                f"insert into run_labels select run_id, '{name}', {value}, 'run' from runs"
            )
    folder.configure('[[labels]]\nmatch = { repository = "acme/*-1*" }\nset = { area = "ones" }')
    views = {
        "by a label of 12 values": {"by": "team"},
        "by a label of 10,000 values": {"by": "ticket"},
        "by a label from a rule": {"by": "area"},
        "by model": {"by": "model"},
        "in America/New_York": {"time_zone": "America/New_York"},
    }
    others = {"narrowed to one label's value": {"labels": ("team=t1",)}}
    settings = folder.settings
    plain, *costs, compared = medians(
        bench.repeats + 2,
        *(
            lambda view=view: call(read_report, settings, replace(CUSTOM, **view))
            for view in ({}, *views.values(), *others.values())
        ),
        lambda: call(read_comparison, settings, replace(CUSTOM, by="version"), "v0", "v1"),
    )
    for title, cost in zip(views | others, costs, strict=True):
        work = (
            f"The 89-day report of {bench.size(1_000_000):,} runs, {title}, against the plain one"
        )
        line(work, cost, plain, 1.5 if title in views else None)
    line("Comparing two versions on them, against the plain report", compared, plain)


def reading(bench):
    settings = bench.million.settings
    with serving(bench.million) as url, httpx.Client(base_url=url, timeout=60) as browser:

        def get():
            browser.get("/metrics.json?from=2026-07-13&to=2026-10-10").raise_for_status()

        get()
        (repeated,) = medians(25, lambda: call(get))
    (uncached,) = medians(bench.repeats, lambda: call(read_report, settings, CUSTOM))
    line(
        "The 90-day window over HTTP, repeated, against the uncached report",
        repeated,
        uncached,
        0.05,
    )
    command, imports = medians(
        bench.repeats * 3,
        lambda: process(*COMMAND, "report", "--json", "--dir", bench.quarter.root),
        lambda: process(sys.executable, "-c", "import duckdb"),
    )
    line(
        f"`report --json`, {bench.size(77_000):,} runs, against `import duckdb`",
        command,
        imports,
        5,
    )


def shapes(bench):
    inputs = [
        bench.closes(5_000, 1),
        bench.closes(5_000, 5_000),
        bench.closes(5_000, 1, padding=100 * 1024),
    ]
    one, many, heavy = medians(
        bench.repeats, *(lambda i=i: bench.refresh("shape", i) for i in inputs)
    )
    count = f"{bench.size(5_000):,}"
    line(f"{count} files of one record, against one file of them", many, one, 2)
    line(f"{count} records of 100 KB, against 1 KB ({one.peak_bytes / GIB:.2f} GiB)", heavy, one)
    twice = bench.refresh("shape", bench.closes(10_000, 1, padding=100 * 1024))
    line("↳ twice as many of them, once", twice, heavy)


def ten_million(bench):
    years, quarter = History(bench, 10_000_000, 1095, files=100), History(bench, 82_000, 90)
    work = f"{bench.size(10_000_000):,} closes, once, against a tenth of them"
    line(work, years.first, bench.first_refresh[0], 12, 12)
    ours, short = medians(bench.repeats, years.daily, quarter.daily)
    line(f"↳ a daily refresh on them, against one on {bench.size(82_000):,}", ours, short, 1.5)


BENCHMARKS = {
    b.__name__: b
    for b in (
        refreshing,
        full_size,
        daily,
        against_clickhouse,
        questions,
        spend,
        simulations,
        reading,
        shapes,
        ten_million,
        transcripts,
        receiver,
        live,
        client,
        senders,
        delivery,
        flow,
        board,
        many_sites,
        daily_send,
    )
}

# Together these take over an hour, and run only when they are named.
LONG = ("simulations", "ten_million", "many_sites", "daily_send", "flow")


def main(arguments=None):
    """Gives the exit status: 1 when a target is missed."""
    MISSED.clear()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(BENCHMARKS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--smoke", action="store_true", help="A thousandth of the size, once.")
    parser.add_argument(
        "--inputs", type=Path, help="Keep the generated events here, for next time."
    )
    options = parser.parse_args(arguments)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Ours | Yardstick | Ratio | Target | Peak memory |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="closeout-bench-") as work:
        bench = Bench(
            Path(work),
            options.inputs or Path(work),
            *((0.001, 1) if options.smoke else (1, options.repeats)),
        )
        usual = [name for name in BENCHMARKS if options.smoke or name not in LONG]
        for name in options.only or usual:
            BENCHMARKS[name](bench)
    if options.smoke:  # The targets are for the full size.
        return 0
    for work in MISSED:
        print(f"Missed: {work}", file=sys.stderr)
    return int(bool(MISSED))


if __name__ == "__main__":
    sys.exit(main())
