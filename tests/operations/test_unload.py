import gzip

import pytest

from pipelines.ingest.unloading import set_unloaded
from pipelines.operations.restore import restore
from pipelines.operations.warehouse_format import open_warehouse
from tests.support.command import closeout
from tests.support.events import DAY, T0, close, live_list, restarting, review_point
from tests.support.folder import AS_OF, Folder
from tests.support.server import client_on

SHARED = close("tie", status="failed")
WRONG = [
    SHARED,
    close("stray", failure={"kind": "new_word"}),
    review_point("point"),
    live_list(T0, "orphan"),
    {"at": T0, "failedWrites": {"run": 9, "review": 9}},
    '{"id":"orphan","status":"comp',
]
# Once the wrong file is gone, the completed close is the first to have arrived.
RIGHT = [close("tie"), SHARED, restarting("orphan", finishedAt=T0 - DAY)]


@pytest.fixture
def mixed(folder):
    folder.write("a-wrong.jsonl", WRONG)
    folder.write("b-right.jsonl", RIGHT)
    folder.load()
    return folder


def unload(folder, *options):
    return closeout("unload", folder.inbox / "a-wrong.jsonl", *options, "--dir", folder.root)


def test_unloading_gives_the_report_of_never_having_loaded_and_can_be_undone(mixed, tmp_path):
    mixed.refresh()
    clean, before = Folder(tmp_path / "clean"), mixed.report()
    clean.write("b-right.jsonl", RIGHT)
    clean.refresh()

    assert "Would take out 4 events and 1 quarantined" in unload(mixed, "--dry-run").out
    assert mixed.sql("from raw_unloaded_files") == []

    result = unload(mixed)
    assert (result.code, "1 more also came from another file" in result.out) == (0, True)
    assert mixed.report() == clean.report() != before
    assert mixed.rows("unknown_words") == []
    story = closeout("explain", "tie", "--json", "--dir", mixed.root).json
    assert [(e["line"], e["counted"], e["duplicate"]) for e in story["events"]] == [
        (1, True, False),
        (2, False, False),
    ]
    unload(mixed).assert_refused("already unloaded")

    (mixed.inbox / "a-wrong.jsonl").unlink()
    assert "Brought back 4 events and 1 quarantined" in unload(mixed, "--undo").out
    assert mixed.report() == before


def test_rereading_decodes_afresh_and_says_when_the_file_is_unloaded(mixed):
    wrong = mixed.inbox / "a-wrong.jsonl"
    with open_warehouse(mixed.settings.folder) as warehouse:
        set_unloaded(warehouse, mixed.settings.folder, wrong, unloaded=True)

    result = closeout("refresh", "--reread", wrong, "--dir", mixed.root, "--as-of", AS_OF)

    assert "Files: 1 read, 1 unchanged" in result.out
    assert "6 read, 0 accepted, 5 duplicates" in result.out
    assert "a-wrong.jsonl is unloaded" in result.err


def test_an_unknown_file_is_refused(example):
    closeout("unload", "other.jsonl", "--dir", example.root).assert_refused("has not been loaded")


def set_wrong(folder, unloaded=True, name="a-wrong.jsonl"):
    with open_warehouse(folder.settings.folder) as warehouse:
        set_unloaded(warehouse, folder.settings.folder, folder.inbox / name, unloaded=unloaded)


def test_the_documented_recovery_gives_the_report_from_before(mixed, tmp_path):
    mixed.write("unknown.json", b'{"some": "keys"}')
    mixed.load()
    set_wrong(mixed)
    mixed.refresh()
    assert closeout("backup", tmp_path / "backup", "--dir", mixed.root).code == 0
    new = Folder(tmp_path / "new")
    restore(tmp_path / "backup", new.settings.folder)

    result = closeout("refresh", mixed.inbox, "--dir", new.root, "--as-of", AS_OF)

    assert (
        "a-wrong.jsonl is unloaded, because it starts as a copy of inbox/a-wrong.jsonl"
        in result.err
    )
    assert new.report() == mixed.report()
    assert "Unloaded as a copy of inbox/a-wrong.jsonl" in client_on(new).get("/metrics/data").text


def test_what_begins_with_unloaded_content_is_unloaded_and_nothing_else_is(folder):
    wrong = [close("w1"), close("w2")]
    content = folder.write("a-wrong.jsonl", wrong).read_bytes()
    folder.write("log.jsonl", [close("logged")])
    folder.load()
    set_wrong(folder)
    folder.write("packed.jsonl.gz", gzip.compress(content))
    folder.write("longer.jsonl", [*wrong, close("tail")])
    folder.write("log.jsonl", wrong)
    folder.write("corrected.jsonl", [wrong[0], close("c2")])
    folder.write("a-wrong.jsonl", [close("rewritten")])
    folder.load()
    (folder.inbox / "a-wrong.jsonl").rename(folder.inbox / "new-name.jsonl")

    def run_ids():
        folder.refresh()
        return {run["run_id"] for run in folder.rows("runs")}

    assert run_ids() == {"logged", "w1", "c2", "rewritten"}
    set_wrong(folder, unloaded=False)
    assert run_ids() == {"logged", "w1", "c2", "rewritten", "w2", "tail"}


def test_a_copy_that_was_loaded_before_the_unload_stays_as_it_grows(folder):
    for name in ("a-wrong.jsonl", "copy.jsonl"):
        folder.write(name, [close("w1")])
    folder.load()
    set_wrong(folder)
    folder.write("copy.jsonl", [close("w1"), close("more")])
    folder.load()
    assert folder.sql("select file from raw_unloaded_files") == [{"file": "inbox/a-wrong.jsonl"}]


@pytest.mark.parametrize(("name", "more"), [("old inbox", []), ("inbox", [close("since")])])
def test_an_unload_without_a_checksum_recognises_its_moved_file(mixed, tmp_path, name, more):
    set_wrong(mixed)
    mixed.sql("update raw_file_reads set checksum = null")
    if more:
        mixed.write("a-wrong.jsonl", [*WRONG, *more])
    moved = mixed.inbox.rename(tmp_path / name)
    mixed.load(paths=[moved])
    assert mixed.sql("select file from raw_unloaded_files where copy_of is not null") == [
        {"file": str(moved / "a-wrong.jsonl")}
    ]
