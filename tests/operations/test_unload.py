import pytest

from pipelines.ingest.unloading import set_unloaded
from pipelines.operations.warehouse_format import open_warehouse
from tests.support.command import closeout
from tests.support.events import DAY, T0, close, live_list, restarting, review_point
from tests.support.folder import AS_OF, Folder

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
    folder.refresh()
    return folder


def unload(folder, *options):
    return closeout("unload", folder.inbox / "a-wrong.jsonl", *options, "--dir", folder.root)


def test_unloading_gives_the_report_of_never_having_loaded_and_can_be_undone(mixed, tmp_path):
    clean, before = Folder(tmp_path / "clean"), mixed.report()
    clean.write("b-right.jsonl", RIGHT)
    clean.refresh()

    assert "Would take out 4 events and 1 quarantined" in unload(mixed, "--dry-run").out
    assert mixed.sql("from raw_unloaded_files") == []

    result = unload(mixed)
    assert (result.code, "1 more came in another file too" in result.out) == (0, True)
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
