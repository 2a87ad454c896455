import gzip
import json
import os
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

from pipelines.ingest import files
from pipelines.ingest.errors import BadEventError
from pipelines.producers import inputs, recognition
from pipelines.producers.switchboard import batches
from tests.ingest.loading import LoadOnlyFolder
from tests.support.command import closeout
from tests.support.events import close
from tests.support.folder import Folder

LATER = "2026-10-11T00:00:00Z"
BAD = close("bad", status="paused")


def entries(folder):
    """Each entry's place, and whether it is resolved."""
    rows = folder.sql("select * from raw_quarantine order by file, line, resolved_at")
    return [(f"{Path(row['file']).name}:{row['line']}", bool(row["resolved_at"])) for row in rows]


def run_ids(folder):
    return [row["run_id"] for row in folder.sql("select run_id from raw_closes order by event_id")]


@pytest.fixture
def folder(tmp_path):
    return LoadOnlyFolder(tmp_path / "data")


def refuse_access(path):
    raise PermissionError(13, "Permission denied", str(path))


@pytest.fixture
def load_with_old_release(folder, monkeypatch):
    """Loads with a decoder that refuses the run `new`, and lines over 1,000 bytes."""
    decode_event = batches.decode_event

    def old_decode_event(line):
        if b'"new"' in line:
            raise BadEventError("not yet known")
        return decode_event(line)

    def load_with_old_release():
        with monkeypatch.context() as patch:
            patch.setattr(batches, "decode_event", old_decode_event)
            patch.setattr(batches, "_decode_if_all_clean", lambda lines: None)
            patch.setattr(inputs, "FORMATS", replace(inputs.FORMATS, revision="old"))
            patch.setattr(files, "MAX_LINE_BYTES", 1000)
            folder.load()

    return load_with_old_release


def test_an_entry_keeps_the_place_the_run_the_line_and_the_reason(folder):
    folder.write("a.jsonl", ["", json.dumps(BAD) + "\r"])
    folder.write("b.json", json.dumps([close(), close(), BAD]).encode())
    folder.load()
    kept = {
        "run_id": "bad",
        "reason": 'status is not a known word: "paused"',
        "content": json.dumps(BAD).encode(),
    }
    assert folder.sql("select file, line, run_id, reason, content from raw_quarantine") == [
        {"file": "inbox/a.jsonl", "line": 2} | kept,
        {"file": "inbox/b.json", "line": 3} | kept,
    ]
    assert len(folder.sql("select distinct digest from raw_quarantine")) == 1


def test_an_entry_is_resolved_only_when_its_file_no_longer_holds_the_line(folder):
    folder.write("deleted.jsonl", [BAD])
    folder.write("growing.jsonl", json.dumps(close("g")).encode()[:30])
    folder.write("mended.jsonl", [BAD])
    folder.write("moved.jsonl", [BAD])
    packed = gzip.compress(json.dumps(close("p")).encode())
    folder.write("packed.jsonl.gz", packed[:-30])
    folder.load()

    (folder.inbox / "deleted.jsonl").unlink()
    folder.write("growing.jsonl", [close("g")])
    folder.write("mended.jsonl", [close("bad")])
    folder.write("moved.jsonl", ["", BAD])
    folder.write("packed.jsonl.gz", packed)
    folder.load(LATER)

    assert entries(folder) == [
        ("deleted.jsonl:1", False),
        ("growing.jsonl:1", True),
        ("mended.jsonl:1", True),
        ("moved.jsonl:2", False),
        ("packed.jsonl.gz:1", True),
    ]
    assert run_ids(folder) == ["g", "bad", "p"]
    assert folder.sql("select distinct quarantined_at from raw_quarantine") == [
        {"quarantined_at": datetime.fromisoformat("2026-10-10T00:15")}
    ]


def test_a_file_that_cannot_be_read_is_tried_until_it_can(folder, monkeypatch):
    folder.write("e.jsonl", [close()])
    with monkeypatch.context() as patch:
        patch.setattr(recognition, "read_events", refuse_access)
        folder.load()
        folder.load()
    assert folder.sql("select reason from raw_quarantine") == [
        {"reason": 'the file cannot be read: "Permission denied"'}
    ]
    folder.load()
    assert (entries(folder), run_ids(folder)) == ([("e.jsonl:1", True)], ["r1"])


def test_a_folder_that_cannot_be_listed_is_in_quarantine_until_it_can(folder, monkeypatch):
    folder.write("e.jsonl", [close()])
    folder.load()
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse_access)
        folder.load()
    assert entries(folder) == [("inbox:1", False)]
    folder.load()
    assert entries(folder) == [("inbox:1", True)]


def test_a_new_decoder_tries_the_kept_lines_in_their_old_places(folder, load_with_old_release):
    path = folder.write("e.jsonl", [close("new"), BAD | {"prompt": "trimmed"}, close("known")])
    load_with_old_release()
    path.unlink()
    assert folder.load() == []
    assert run_ids(folder) == ["new", "known"]
    assert entries(folder) == [("e.jsonl:1", True), ("e.jsonl:2", False)]
    assert folder.sql("select decoder from raw_quarantine where resolved_at is null") == [
        {"decoder": inputs.FORMATS.revision}
    ]


def test_a_new_decoder_goes_by_the_file_where_it_must(folder, load_with_old_release):
    folder.write("long.jsonl", [close("long", label="x" * 1000)])
    folder.write("mended.jsonl", [close("new"), BAD, close()])
    load_with_old_release()
    folder.write("mended.jsonl", [close("mended"), BAD, close()])
    folder.load()
    assert run_ids(folder) == ["new", "r1", "long", "mended"]
    assert entries(folder) == [
        ("long.jsonl:1", True),
        ("mended.jsonl:1", True),
        ("mended.jsonl:2", False),
    ]


def test_kept_lines_are_tried_when_their_file_fails(folder, load_with_old_release, monkeypatch):
    folder.write("e.jsonl", [close("new")])
    load_with_old_release()
    monkeypatch.setattr(recognition, "read_events", refuse_access)
    folder.load(reread=[folder.inbox / "e.jsonl"])
    assert run_ids(folder) == ["new"]


NAMELESS = close(None)


def test_a_file_with_an_open_entry_is_looked_at_wherever_it_lies(folder):
    path = folder.write("../../elsewhere.jsonl", [BAD])
    folder.load(paths=[path])
    folder.write("../../elsewhere.jsonl", [close("bad")])
    folder.load()
    assert entries(folder) == [("elsewhere.jsonl:1", True)]


def test_a_new_decoder_tries_a_kept_line_whose_file_was_rotated(folder, load_with_old_release):
    folder.write("e.jsonl", [close("new")])
    load_with_old_release()
    folder.write("e.jsonl", [close("next")])
    folder.load()
    assert run_ids(folder) == ["new", "next"]


def test_a_dismissed_line_stays_dismissed_as_its_file_grows(tmp_path):
    folder = Folder(tmp_path / "data")
    path = folder.write("e.jsonl", [BAD, NAMELESS])
    folder.refresh()

    result = closeout("quarantine", "dismiss", path, "--line", 1, "--dir", folder.root)

    assert (result.code, folder.report()["data"]["quarantined"]) == (0, 1)
    closeout("quarantine", "dismiss", path, "--line", 1, "--dir", folder.root).assert_refused(
        "Line"
    )
    folder.write("e.jsonl", [BAD, NAMELESS, close()])
    folder.load()
    assert entries(folder) == [("e.jsonl:1", True), ("e.jsonl:2", False)]
