"""Building a part: each table after its inputs, and audited before anything reads it."""

import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from graphlib import TopologicalSorter
from queue import SimpleQueue
from uuid import uuid4

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.warehouse.connection import Connection, cursor_like, literal
from pipelines.warehouse.incremental import CHANGED_RUNS, only_new_rows
from pipelines.warehouse.tables import Check, Finding, Part, Table, Written

BUILD_THREADS = 3


class Build(msgspec.Struct):
    """What a table was made from, and which checks it has passed.

    Anyone can materialise a subset of the graph in Dagster, so publishing relies on these records
    and not on the order of steps in one run.
    """

    inputs: dict[str, str] = {}  # The id of each input table's build.
    passed_checks: set[str] = set()
    is_published: bool = False
    id: str = msgspec.field(default_factory=lambda: uuid4().hex)


Builds = dict[str, Build]  # By table.


@dataclass(frozen=True)
class Selected:
    """The tables to build and the (table, check) pairs to run. Either can be empty."""

    tables: Collection[str]
    checks: Collection[tuple[str, str]]


@dataclass(frozen=True)
class TableResult:
    table: Table
    build_seconds: float | None  # None when it was only checked.
    findings: list[tuple[Check, Finding]]


def build_part(
    connection: Connection,
    part: Part,
    clock: datetime,
    selected: Selected | None = None,
    starting: Callable[[str], None] = lambda _name: None,
    builds: Builds | None = None,
) -> Iterator[TableResult]:
    """Build and check the selected tables, and yield each one's result in dependency order.

    Tables that depend on a failed blocking check are skipped. ``builds`` is updated as tables are
    built. Without it, the raw tables are assumed to be loaded.
    """
    builds = {table.name: Build() for table in part.raw_tables} if builds is None else builds
    blocked: set[str] = set()

    def build_and_check(table: Table, idle: SimpleQueue[Connection]) -> TableResult | None:
        is_due = selected is None or table.name in selected.tables
        checks = [
            c for c in table.checks if not selected or (table.name, c.name) in selected.checks
        ]
        if blocked.intersection(table.depends_on):
            blocked.add(table.name)
        if table.name in blocked or not (is_due or checks):
            return None
        cursor, began = idle.get(), time.perf_counter()
        try:
            written = _build(cursor, table, clock, builds) if is_due else None
            seconds = time.perf_counter() - began if is_due else None
            findings = _run_checks(cursor, checks, written)
        finally:
            idle.put(cursor)
        if build := builds.get(table.name):
            build.passed_checks -= {check.name for check in checks}
            build.passed_checks |= {check.name for check, found in findings if found.passed}
        if is_due and any(c.is_blocking and not found.passed for c, found in findings):
            blocked.add(table.name)
        return TableResult(table, seconds, findings)

    with _build_threads(connection, _published_build(part, builds)) as (threads, idle):
        results = _run_after_inputs(
            part, lambda table: threads.submit(build_and_check, table, idle), starting
        )
        yield from filter(None, results)


def _run_after_inputs(
    part: Part,
    start: Callable[[Table], Future[TableResult | None]],
    awaiting: Callable[[str], None],
) -> Iterator[TableResult | None]:
    """Start each table as soon as its inputs are done, and yield the results in a fixed order."""
    names = {table.name for table in part.built_tables}
    graph = TopologicalSorter({t.name: names.intersection(t.depends_on) for t in part.built_tables})
    graph.prepare()
    running: dict[Future[TableResult | None], str] = {}
    results: dict[str, TableResult | None] = {}
    for table in part.built_tables:
        awaiting(table.name)
        while table.name not in results:
            running |= {start(part.by_name[name]): name for name in graph.get_ready()}
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                results[name := running.pop(future)] = future.result()
                graph.done(name)
        yield results[table.name]


@contextmanager
def _build_threads(
    connection: Connection, published_build: str
) -> Iterator[tuple[ThreadPoolExecutor, SimpleQueue[Connection]]]:
    """Start threads, with a cursor for each. Most statements are too small to use two cores."""
    idle: SimpleQueue[Connection] = SimpleQueue()
    with ExitStack() as stack:
        cursors = [stack.enter_context(cursor_like(connection)) for _ in range(BUILD_THREADS)]
        for cursor in cursors:
            idle.put(cursor.execute(f"set variable published_build = {published_build}"))
        threads = stack.enter_context(ThreadPoolExecutor(BUILD_THREADS))
        try:
            yield threads, idle
        except BaseException:  # An error or Ctrl-C need not wait for the other tables.
            threads.shutdown(wait=False, cancel_futures=True)
            for cursor in cursors:
                cursor.interrupt()
            raise


def _published_build(part: Part, builds: Builds) -> str:
    """Name the build to add to, in SQL: the last, if it was published and none has failed since."""
    last = builds.get(CHANGED_RUNS)
    is_whole = builds.keys() >= part.by_name.keys()
    return literal(last.id) if last and last.is_published and is_whole else "null"


def _build(connection: Connection, table: Table, clock: datetime, builds: Builds) -> Written | None:
    """Build one table, and record which builds of its inputs it read."""
    if missing := [name for name in table.depends_on if name not in builds]:
        raise CloseoutError(f"{table.name} needs {', '.join(missing)}; materialise that first.")
    builds.pop(table.name, None)  # A build that fails can leave half a table.
    written = table.build(connection, clock) if table.build else None
    builds[table.name] = Build({name: builds[name].id for name in table.depends_on})
    return written


def _run_checks(
    connection: Connection, checks: list[Check], written: Written | None
) -> list[tuple[Check, Finding]]:
    """Run a table's checks, on only its new rows if it was built incrementally."""
    with only_new_rows(connection) if checks and written == "new rows" else nullcontext():
        return [
            (
                check,
                Finding(0) if written == "no rows" and check.needs_rows else check.run(connection),
            )
            for check in checks
        ]
