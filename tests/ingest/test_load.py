import os

import pytest

from pipelines.engine.refreshing import refresh_folder
from pipelines.ingest import errors, files, load
from pipelines.producers import recognition
from tests.ingest.loading import LoadOnlyFolder
from tests.support.events import T0, as_analytics_row, close, envelope, live_list, run_point
from tests.support.folder import Folder


@pytest.fixture
def folder(tmp_path):
    return LoadOnlyFolder(tmp_path / "data")


def ledger(reads):
    """By file: accepted, duplicate, ignored and quarantined, which must add up."""
    counts = {r.file: (r.accepted, r.duplicate, r.ignored, r.quarantined) for r in reads}
    assert [sum(row) for row in counts.values()] == [read.events_read for read in reads]
    return {file.removeprefix("inbox/"): row for file, row in counts.items()}


def closes(folder):
    rows = folder.sql("select run_id, file, line from raw_closes order by event_id")
    return [f"{row['run_id']} {row['file'].removeprefix('inbox/')}:{row['line']}" for row in rows]


@pytest.mark.parametrize("batch_lines", [1, load.BATCH_LINES])
def test_the_ledger_accounts_for_each_event_of_each_file(folder, monkeypatch, batch_lines):
    monkeypatch.setattr(load, "BATCH_LINES", batch_lines)
    folder.write("a.jsonl", [close("a"), "", "{", close("a"), {"blobs": ["intake-1"]}])
    folder.write("b.jsonl", [])
    folder.write("c.jsonl.gz", b"not gzip")
    folder.write("d.jsonl", [close("d", status="?"), close("a"), close("d")])
    assert ledger(folder.load()) == {
        "a.jsonl": (1, 1, 1, 1),
        "b.jsonl": (0, 0, 0, 0),
        "c.jsonl.gz": (0, 0, 0, 1),
        "d.jsonl": (1, 1, 0, 1),
    }
    assert closes(folder) == ["a a.jsonl:1", "d d.jsonl:3"]
    assert folder.sql("select sum(events_read) as n from raw_file_reads") == [{"n": 8}]


def test_a_duplicate_is_judged_by_its_decoded_fields(folder):
    def retried(*categories):
        return close("f", diagnosis={"byCategory": {name: {"count": 1} for name in categories}})

    pairs = [
        (close(), close(" r1", repo="ACME/api", finishedAt=str(T0), label="other text")),
        (close(writtenAt=T0), envelope(close(), T0)),
        (retried("retry", "wrap_up"), retried("WRAP_UP", "retry")),
        (run_point(), as_analytics_row(run_point())),
        (live_list(T0, "a", "b"), live_list(T0, "b", "a")),
    ]
    folder.write("a.jsonl", [first for first, _ in pairs])
    folder.write("b.jsonl", [copy for _, copy in pairs])
    folder.write("c.jsonl", [close(stepCount=1), as_analytics_row(run_point(), 2), live_list(T0)])
    assert ledger(folder.load()) == {
        "a.jsonl": (5, 0, 0, 0),
        "b.jsonl": (0, 5, 0, 0),
        "c.jsonl": (3, 0, 0, 0),
    }


def test_a_copy_is_detected_at_either_end_of_a_loads_times_and_without_a_time(folder):
    early, late = close("early"), close("late", finishedAt=T0 + 10**9)
    untimed = {"fact": "close", "producer": "p", "run_id": "p:1"}
    facts = [untimed, untimed | {"seen_at": T0}]
    folder.write("a.jsonl", [early, late])
    folder.write("b.jsonl", [{"closeoutFacts": 1, "facts": facts}])
    folder.load()
    folder.write("c.jsonl", [late, close("between", finishedAt=T0 + 1), early])
    folder.write("d.jsonl", [{"closeoutFacts": 1, "facts": facts}])
    assert ledger(folder.load()) == {
        "c.jsonl": (1, 2, 0, 0),
        "d.jsonl": (0, 2, 0, 0),
    }
    folder.write("f.jsonl", [{"closeoutFacts": 1, "facts": facts[:1]}])
    assert ledger(folder.load()) == {"f.jsonl": (0, 1, 0, 0)}


def test_a_file_may_grow_be_copied_be_rewritten_and_be_deleted(folder):
    path = folder.write("m.jsonl", [close("a")])
    folder.load()

    folder.write("m.jsonl", [close("a"), close("b")])
    assert ledger(folder.load()) == {"m.jsonl": (1, 1, 0, 0)}

    folder.write("copy.jsonl", path.read_bytes())
    folder.write("m.jsonl", [close("c"), close("b")])
    assert ledger(folder.load()) == {"copy.jsonl": (0, 2, 0, 0), "m.jsonl": (1, 1, 0, 0)}

    path.unlink()
    assert folder.load() == []
    assert closes(folder) == ["a m.jsonl:1", "b m.jsonl:2", "c m.jsonl:1"]
    assert folder.sql("select file, line from raw_duplicates order by all") == [
        {"file": "inbox/copy.jsonl", "line": 1},
        {"file": "inbox/copy.jsonl", "line": 2},
    ]


def test_an_unchanged_file_is_not_read_again(folder, monkeypatch):
    path = folder.write("e.jsonl", [close(), "bad"])
    before = path.read_bytes(), path.stat().st_mtime_ns
    folder.load()
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert ledger(folder.load(reread=[folder.inbox / "e.jsonl"])) == {"e.jsonl": (0, 1, 0, 1)}

    monkeypatch.setattr(recognition, "read_events", lambda _: pytest.fail("read again"))
    assert folder.load() == []


def test_a_rewrite_that_keeps_size_and_time_is_noticed(folder):
    path = folder.write("e.jsonl", [close("a")])
    before = path.stat()
    folder.load()
    folder.write("e.jsonl", [close("b")])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ledger(folder.load()) == {"e.jsonl": (1, 0, 0, 0)}


def test_an_interrupted_load_leaves_nothing_behind(folder, monkeypatch):
    def interrupt(done, _total, _events):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(load, "BATCH_LINES", 1)
    folder.write("a.jsonl", [close("a")])
    folder.write("b.jsonl", [close("b")])
    with pytest.raises(KeyboardInterrupt):
        folder.load(progress=interrupt)
    assert closes(folder) == []
    assert ledger(folder.load()) == {"a.jsonl": (1, 0, 0, 0), "b.jsonl": (1, 0, 0, 0)}


def test_a_file_that_goes_away_during_the_load_is_no_bad_event(folder):
    folder.write("a.jsonl", [close()])
    path = folder.write("b.jsonl", [close()])
    reads = folder.load(progress=lambda *_: path.unlink(missing_ok=True))
    assert ledger(reads) == {"a.jsonl": (1, 0, 0, 0), "b.jsonl": (0, 0, 0, 0)}


@pytest.mark.parametrize("limit", ["MAX_BAD_LINES", "MAX_BAD_BYTES"])
def test_a_file_of_nothing_but_bad_lines_is_abandoned_and_a_partly_bad_one_is_not(
    folder, monkeypatch, limit
):
    monkeypatch.setattr(errors, limit, 50)
    monkeypatch.setattr(load, "BATCH_LINES", 100)
    monkeypatch.setattr(files, "_EVENTS_PER_PIECE", 100)
    folder.write("a-junk.jsonl", [close("first"), *["1"] * 1000])
    folder.write("b-half.jsonl", [event for n in range(200) for event in (close(f"r{n}"), "1")])

    junk, half = folder.load()

    assert (junk.events_read, junk.quarantined, half.accepted) == (101, 100, 200)
    assert folder.sql("select line from raw_quarantine where cause like '%was not read'") == [
        {"line": 101}
    ]


def test_the_ledgers_check_sees_a_row_that_was_lost(tmp_path):
    folder = Folder(tmp_path)
    folder.write("a.jsonl", [close(), close("r2")])
    folder.refresh()
    folder.sql("delete from raw_closes where run_id = 'r2'")
    failures = refresh_folder(folder.settings).failures
    assert any(line.startswith("Check adds_up on file_ledger") for line in failures)
