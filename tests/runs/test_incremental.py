"""A refresh that keeps the rows of unchanged runs gives what a build from nothing gives."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from pipelines.ingest.errors import BadEventError
from pipelines.ingest.unloading import set_unloaded
from pipelines.producers import inputs
from pipelines.producers.switchboard import batches, rows
from pipelines.runs import changes
from tests.support.events import DAY, T0, close, live_list, restarting, review_point, run_point
from tests.support.folder import AS_OF, Folder
from tests.support.graph import failed_checks, materialise, run_assets

TABLES = ("run_states", "runs", "reviews", "run_events")
APPROVAL = {"verdict": {"verdict": "approve"}}
LATER = "2026-10-12T00:15:00Z"
FIRST = [
    close("settled", **APPROVAL),
    close("overtaken", **APPROVAL),
    close("copied"),
    restarting("orphan", restartUntil=T0 + DAY),
    restarting("claimed", finishedAt=T0 - DAY),
    run_point("pointed"),
    review_point("pointed"),
]


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("first_day"))
    folder.write("first.jsonl", FIRST)
    folder.refresh()
    return folder


@pytest.fixture
def built(first_day, tmp_path):
    folder = Folder(shutil.copytree(first_day.root, tmp_path / "copy"))
    (folder.inbox / "first.jsonl").unlink()  # As a copy it would count as changed.
    return folder


def assert_equals_a_full_build(folder, as_of=AS_OF):
    tables = (*TABLES, "unknown_words")
    kept = [folder.rows(table) for table in tables]
    shutil.rmtree(folder.settings.folder.builds)
    folder.refresh(as_of)
    assert kept == [folder.rows(table) for table in tables]


def column(folder, name):
    return {row["run_id"]: row[name] for row in folder.rows("runs")}


def test_new_events_and_the_clock_reach_every_run_that_they_change(built):
    built.write(
        "second.jsonl",
        [
            close("overtaken", status="failed", finishedAt=T0 - 400 * DAY),
            close("copied"),
            close("pointed", **APPROVAL),
            close("new"),
            review_point("review-only"),
            live_list(T0 + 2 * DAY, "claimed"),
        ],
    )

    built.refresh(LATER)

    (changed,) = built.built_sql("from changed_runs")
    assert changed["since_build_id"]
    assert set(changed["run_ids"]) == {
        *("overtaken", "copied", "pointed", "new", "review-only", "orphan", "claimed")
    }
    assert column(built, "state") == {
        **dict.fromkeys(["settled", "overtaken", "copied", "pointed", "new"], "closed"),
        "orphan": "swept",
    }
    assert column(built, "outcome")["overtaken"] == "error"
    assert_equals_a_full_build(built, LATER)


def test_the_rows_of_other_runs_are_kept(built):
    built.built_sql("update runs set model = 'kept'")
    built.write("second.jsonl", [close("overtaken", writtenAt=T0 + 1)])

    built.refresh()

    assert {run for run, model in column(built, "model").items() if model} == {"settled", "copied"}


@pytest.mark.parametrize("subset", [["changed_runs"], ["changed_runs", "runs", "reviews"]])
def test_a_subset_that_skipped_a_table_is_caught_up_with(built, subset):
    built.write("second.jsonl", [close("overtaken", status="failed", finishedAt=T0 - DAY)])
    built.load()
    assert not run_assets(built, *subset).failures
    built.write("third.jsonl", [close("third")])

    built.refresh()

    assert column(built, "outcome")["overtaken"] == "error"
    assert_equals_a_full_build(built)


def test_an_unload_and_a_later_copy_of_its_events(built):
    with built.opened() as warehouse:
        set_unloaded(warehouse, built.settings.folder, Path("inbox/first.jsonl"), unloaded=True)
    built.refresh()
    assert built.rows("runs") == []

    built.write("second.jsonl", FIRST[:1])
    built.refresh()

    assert column(built, "state") == {"settled": "closed"}
    assert_equals_a_full_build(built)


def test_kept_lines_that_a_new_decoder_lets_in(built, monkeypatch):
    def refuse(_line):
        raise BadEventError("not yet known")

    built.write("second.jsonl", [close("copied"), close("new")])
    with monkeypatch.context() as patch:
        patch.setattr(batches, "decode_event", refuse)
        patch.setattr(inputs, "FORMATS", replace(inputs.FORMATS, revision="old"))
        built.refresh()

    built.refresh()

    assert "new" in column(built, "state")
    assert [e["run_id"] for e in built.rows("run_events") if e["is_duplicate"]] == ["copied"]
    assert_equals_a_full_build(built)


def test_a_bad_new_row_is_caught_and_is_not_built_on(built, monkeypatch):
    built.write("second.jsonl", [close("new")])
    with monkeypatch.context() as patch:
        patch.setattr(rows, "OUTCOME", rows.OUTCOME.replace("success", "fine"))
        assert failed_checks(materialise(built)) == {("runs", "pandera_schema")}

    built.refresh()

    assert column(built, "outcome")["new"] == "success"


def test_a_close_that_is_read_again_in_the_own_format_counts_once(built):
    again = {"id": "settled", "status": "completed", "outcome": "success"}
    built.write("second.jsonl", [again | {"finishedAt": FIRST[0]["finishedAt"]}])

    built.refresh()

    assert built.built_sql("from changed_runs")[0]["since_build_id"]
    for table in TABLES:
        ids = {row["run_id"] for row in built.rows(table)}
        assert "settled" not in ids
        assert ("custom:settled" in ids) == (table != "reviews")
    assert_equals_a_full_build(built)


def test_a_load_that_is_much_of_the_history_builds_everything(built, monkeypatch):
    monkeypatch.setattr(changes, "MAX_INCREMENTAL_EVENTS", 1)
    built.write("second.jsonl", [close("new"), close("newer")])

    built.refresh()

    assert built.built_sql("from changed_runs")[0]["since_build_id"] is None
    assert {"settled", "new", "newer"} <= column(built, "state").keys()
