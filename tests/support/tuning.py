"""Settings and caches that make the engines quicker on a few rows, in the test process only.

Subprocesses, the demo, the SQL cases and the resilience tests use DuckDB as users do, and so does
every test when CLOSEOUT_SEED is set.
"""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from unittest import mock
from weakref import WeakKeyDictionary

import duckdb

from pipelines.engine import record
from pipelines.report import aggregates
from pipelines.sites import client
from pipelines.warehouse import building
from pipelines.warehouse.connection import (
    CONNECTION_CONFIG,
    Connection,
    connect,
    identifier,
    literal,
    scalar,
)

DEFAULT_CONFIG, REAL_FSYNC = dict(CONNECTION_CONFIG), os.fsync
DEFAULT_THREADS = building.BUILD_THREADS
DUCKDB_SETTINGS = {
    "threads": 1,
    "async_threads": 0,
    "fsync_mode": "none",
    "default_block_size": 16384,
}
# On a few rows, any other optimiser takes more time than it saves.
OPTIMIZERS = [
    *("cte_inlining", "empty_result_pullup", "filter_pushdown"),
    *("statistics_propagation", "unused_columns"),
]
# A small query spends a fifth of its time allocating. With these, glibc, DuckDB and ClickHouse
# keep freed blocks for reuse. A process reads them as it starts.
ALLOCATOR_VARIABLES = {
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=60000:glibc.malloc.mxfast=0"
    ":glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456",
    "DUCKDB_JE_MALLOC_CONF": "narenas:1,dirty_decay_ms:-1,oversize_threshold:0"
    ",tcache_max:8388608,tcache_nslots_large:200,tcache_gc_incr_bytes:1073741824"
    ",cache_oblivious:false",
    "JE_MALLOC_CONF": "narenas:1,percpu_arena:disabled,prof:false,tcache_max:8388608",
}
CLICKHOUSE_SETTINGS = {
    "max_threads": 1,
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
    "compile_sort_description": 0,
}


@contextmanager
def tuned_engines():
    others = "select string_agg(name) from duckdb_optimizers() where name not in ?"
    with connect() as connection:
        disabled = scalar(connection, others, [OPTIMIZERS])
    with (
        mock.patch.dict(CONNECTION_CONFIG, DUCKDB_SETTINGS, disabled_optimizers=disabled),
        mock.patch.dict(client._READ_SETTINGS, CLICKHOUSE_SETTINGS),
        _using_threads(_InlineExecutor, 1),
        mock.patch.object(os, "fsync", os.fstat),  # It waits for no disk, and still needs a file.
        _parsing_once(),
        _reusing_instances(),
    ):
        yield


@contextmanager
def default_duckdb():
    """Inside the block, new connections, builds and writes have the settings that users get."""
    with (
        mock.patch.dict(CONNECTION_CONFIG, DEFAULT_CONFIG, clear=True),
        _using_threads(ThreadPoolExecutor, DEFAULT_THREADS),
        mock.patch.object(os, "fsync", REAL_FSYNC),
    ):
        yield


class _InlineExecutor(ThreadPoolExecutor):
    """Runs each call at once. Handing a small query to a thread costs as much as the query."""

    def submit(self, call, /, *arguments):
        future = Future()
        try:
            future.set_result(call(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


@contextmanager
def _using_threads(executor, build_threads):
    with mock.patch.object(building, "BUILD_THREADS", build_threads), ExitStack() as patches:
        for module in (building, aggregates, record):
            patches.enter_context(mock.patch.object(module, "ThreadPoolExecutor", executor))
        yield


def _parsing_once():
    """Keep each query's syntax tree. Parsing is a fifth of a small query's time."""
    execute, extract, parsed = Connection.execute, Connection.extract_statements, {}

    def execute_parsed(connection, query, *arguments):
        statements = extract_once(connection, query)
        return execute(connection, statements[0] if len(statements) == 1 else query, *arguments)

    def extract_once(connection, query):
        if query not in parsed:
            parsed[query] = extract(connection, query)
        return parsed[query]

    return mock.patch.multiple(Connection, execute=execute_parsed, extract_statements=extract_once)


@contextmanager
def _reusing_instances():
    """Attach a database to an idle DuckDB, since starting one costs more than most queries.

    An instance has one user at a time, and that user's database is the only one in it.
    """
    start, close, tuned = duckdb.connect, Connection.close, dict(CONNECTION_CONFIG)
    idle, instances = SimpleQueue(), WeakKeyDictionary()

    def open_database(database=":memory:", read_only=False, config=None):
        if config != tuned:
            return start(database, read_only=read_only, config=config or {})
        try:
            instance = idle.get_nowait()
        except Empty:
            instance = _switch_to(start(config=tuned), ":memory:", "idle")
        name = Path(database).name.strip(".:").partition(".")[0]
        try:
            cursor = _switch_to(instance, database, name, read_only).cursor()
        except duckdb.Error:  # So that the error is the one that users would see.
            return start(database, read_only=read_only, config=config)
        instances[cursor] = instance
        return cursor

    def close_database(connection, *_):
        close(connection)
        if instance := instances.pop(connection, None):
            try:
                instance.execute("reset preserve_insertion_order; reset temp_directory")
                idle.put(_switch_to(instance, ":memory:", "idle"))
            except duckdb.Error:  # It is sandboxed, or has had a fatal error.
                close(instance)

    with (
        mock.patch.object(duckdb, "connect", open_database),
        mock.patch.multiple(Connection, close=close_database, __exit__=close_database),
    ):
        yield


def _switch_to(instance, database, name, read_only=False):
    """Attach one database, and detach all others."""
    others = "select database_name from duckdb_databases() where not internal"
    detach = [f"detach {identifier(other)}" for (other,) in instance.execute(others).fetchall()]
    mode = " (read_only)" if read_only else ""
    attach = f"attach {literal(database)} as {identifier(name)}{mode}; use {identifier(name)}"
    return instance.execute("; ".join([attach, *detach]))
