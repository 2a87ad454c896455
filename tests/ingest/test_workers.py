import sys

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.ingest import errors, files, load, workers
from pipelines.producers.formats import decode
from tests.ingest.loading import LoadOnlyFolder
from tests.support.events import T0, close, live_list, run_point

RAW = ("raw_closes", "raw_run_points", "raw_live_lists", "raw_duplicates", "raw_quarantine")


@pytest.fixture
def folder(tmp_path):
    return LoadOnlyFolder(tmp_path / "data")


@pytest.fixture
def started(monkeypatch):
    """Small batches go to a worker. Gives the processes, as they start."""
    processes, popen = [], workers.subprocess.Popen

    def noting(*arguments, **options):
        processes.append(popen(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(workers.subprocess, "Popen", noting)
    monkeypatch.setattr(workers.os, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers, "MIN_LINES_FOR_WORKERS", 1)
    monkeypatch.setattr(workers, "MAX_WORKERS", 1)
    monkeypatch.setattr(load, "BATCH_LINES", 10)
    monkeypatch.setattr(files, "_EVENTS_PER_PIECE", 10)
    return processes


def mixed_events(count):
    for n in range(count):
        yield from (close(f"r{n}"), close("r0"), run_point(f"p{n}"), live_list(T0 + n, f"r{n}"))
        yield from (close(f"bad{n}", status="?"), {"blobs": ["intake-1"]})


def test_workers_load_what_one_process_loads(tmp_path, started, monkeypatch):
    apart, here = LoadOnlyFolder(tmp_path / "apart"), LoadOnlyFolder(tmp_path / "here")
    monkeypatch.setattr(workers, "MAX_WORKERS", 2)
    for folder in (apart, here):
        folder.write("a.jsonl", mixed_events(5))
        folder.write("b-junk.jsonl", ["1"] * 30)
        folder.write("c.jsonl", mixed_events(7))

    switch_seconds = sys.getswitchinterval()
    reads = apart.load()
    count = len(started)
    monkeypatch.setattr(workers, "MIN_LINES_FOR_WORKERS", 10_000)
    expected = here.load()

    assert 0 < count == len(started)
    assert sys.getswitchinterval() == switch_seconds
    assert all(worker.returncode is not None for worker in started)
    assert [vars(r) | {"signature": 0} for r in reads] == [
        vars(r) | {"signature": 0} for r in expected
    ]
    for table in RAW:
        query = f"from {table} order by event_id"
        assert apart.sql(query) == here.sql(query) != []


def test_a_file_of_bad_lines_is_abandoned_with_workers_too(folder, started, monkeypatch):
    monkeypatch.setattr(errors, "MAX_BAD_LINES", 20)
    folder.write("a.jsonl", [close(f"r{n}") for n in range(50)])
    folder.write("b-junk.jsonl", [close(status="?")] * 1000)

    good, junk = folder.load()

    assert good.accepted == 50
    assert 20 < junk.events_read == junk.quarantined < 60


def test_junk_at_the_start_of_a_load_is_not_read_ahead_of(folder, started, monkeypatch):
    monkeypatch.setattr(errors, "MAX_BAD_LINES", 10)
    folder.write("junk.jsonl", [close(status="?")] * 1000)
    assert folder.load()[0].events_read == 11


def test_a_worker_that_prints_is_understood(folder, started, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome', end='', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    folder.write("a.jsonl", [close(f"r{n}") for n in range(50)])
    assert folder.load()[0].accepted == 50


def test_a_worker_that_dies_loses_nothing(folder, started, monkeypatch):
    def kill_the_workers(*_):
        for worker in started:
            worker.kill()

    folder.write("a.jsonl", [close(f"r{n}") for n in range(100)])
    with pytest.raises(CloseoutError, match="decoding process ended with status -9"):
        folder.load(progress=kill_the_workers)

    assert folder.sql("from raw_closes") == []
    monkeypatch.undo()
    assert folder.load()[0].accepted == 100


def test_workers_end_when_their_pipe_closes_as_after_a_kill(started):
    with workers.Decoders(decode) as decoders:
        decoders.submit([], 1)
        for worker in started:
            worker.stdin.close()
        assert {worker.wait(timeout=60) for worker in started} == {0}
