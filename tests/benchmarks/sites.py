"""Many sites in the embedded ClickHouse."""

import shutil

import msgspec

from pipelines.report.aggregates import Aggregates
from pipelines.report.scope import Selection
from pipelines.sites.client import open_clickhouse
from pipelines.sites.manifests import read_pointers
from pipelines.sites.reading import open_sites
from pipelines.sites.sending import send
from pipelines.sites.tables import POINTERS, TABLES
from tests.benchmarks.measure import call, line, medians, process
from tests.benchmarks.records import AS_OF, write_closes
from tests.support.command import COMMAND
from tests.support.folder import Folder

NINETY_DAYS = Selection("2026-07-13", "2026-10-10")
RUNS_A_DAY = 900
# Someone who writes for ClickHouse has no need of DuckDB's nulls, which cost time.
DEFAULTS = {"group_by_use_nulls": 0}


def copy_site(settings, numbers):
    """Inside ClickHouse. Each copy has run ids and durations of its own."""
    with open_clickhouse(settings, may_write=True) as client:
        pointer = read_pointers(client)[settings.site]
        for number in numbers:
            site, slices = f"site-{number}", {}
            for name, months in pointer.manifest.slices.items():
                slices[name] = {
                    month: msgspec.structs.replace(one, id=one.id + number)
                    for month, one in months.items()
                }
                own = {"run_id": f"concat('{number}-', run_id)", "wall_ms": f"wall_ms + {number}"}
                columns = TABLES[name].columns
                client.command(
                    f"insert into {name} (site, slice, {', '.join(columns)})"
                    f" select '{site}', slice + {number},"
                    f" {', '.join(own.get(column, column) for column in columns)}"
                    f" from {name} where site = '{settings.site}'"
                )
            manifest = msgspec.json.encode(msgspec.structs.replace(pointer.manifest, slices=slices))
            client.insert(POINTERS.name, [[site, 1, site, manifest.decode()]])


def eight_aggregates(settings, repeats):
    """The compiled ones and those by hand, on the same tables. They must give the same rows."""
    from tests.benchmarks.clickhouse import AGGREGATES, assert_same_rows

    with open_sites(settings) as sites:
        scope, client = NINETY_DAYS.scope_in(sites, settings), sites.client
        days = f"finished_at >= '{scope.from_at}' and finished_at < '{scope.until_at}'"
        runs = f"{days} and agent = '{scope.agent}'"
        by_hand = {name: query.format(days=days, runs=runs) for name, query in AGGREGATES.items()}
        aggregates = Aggregates(sites, scope)
        for name, query in by_hand.items():
            answer = client.query(query, settings=DEFAULTS)
            assert_same_rows(aggregates, name, answer.column_names, answer.result_rows)
        compiled = [sites.compile_query(*aggregates.query_of(name)) for name in by_hand]
        return medians(
            repeats,
            lambda: call(lambda: [client.raw_query(*one, fmt="Native") for one in compiled]),
            lambda: call(
                lambda: [client.raw_query(q, None, DEFAULTS, "Native") for q in by_hand.values()]
            ),
        )


def many_sites(bench):
    from tests.support.sites import join

    folder = join(Folder(bench.work / "first-site"), bench.work / "clickhouse", "first")
    bench.refresh("first-site", bench.million_files, afresh=False)
    span = ("--from", NINETY_DAYS.from_day, "--to", NINETY_DAYS.to_day)
    report = (*COMMAND, "report", "--engine", "clickhouse", "--json", *span, "--dir", folder.root)
    for numbers, repeats, most in ((range(1, 10), bench.repeats, None), (range(10, 100), 1, 1.25)):
        copy_site(folder.settings, numbers)
        size = f"{numbers.stop} sites of {bench.size(1_000_000):,} runs{', once' * (repeats == 1)}"
        compiled, by_hand = eight_aggregates(folder.settings, repeats)
        line(f"The eight aggregates of 90 days, {size}, against by hand", compiled, by_hand, most)
        line("↳ the whole report, once, against those by hand", process(*report), by_hand)
    shutil.rmtree(bench.work / "clickhouse")


def daily_send(bench):
    """Only the send is timed. Each history has as many runs a day, and an engine of its own."""
    from tests.support.sites import join

    def history(days):
        folder = join(Folder(bench.work / f"sends-{days}"), bench.work / f"engine-{days}", "one")
        files = bench.closes(RUNS_A_DAY * days, 10, days=days)
        bench.refresh(folder.root.name, files, afresh=False)
        seeds = iter(range(2, 100))

        def measure():
            write_closes(folder.inbox, bench.size(RUNS_A_DAY), 1, days=1, seed=next(seeds))
            folder.refresh(AS_OF)
            return call(send, folder.settings)

        return measure

    three, one = medians(bench.repeats + 2, history(1095), history(365))
    work = f"A daily send of {bench.size(RUNS_A_DAY):,} runs, on three years against one"
    line(work, three, one, 1.25)
