import json

import pytest

from tests.support.command import closeout, closeout_process
from tests.support.events import close
from tests.support.folder import AS_OF, EXAMPLE, assert_holds

RANGE = ("--from", "2026-10-07", "--to", "2026-10-09")


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Los_Angeles"])
def test_the_example_gives_its_report_in_any_time_zone(tmp_path, zone, example):
    def run(*arguments):
        return closeout_process(*arguments, "--dir", "scratch", env={"TZ": zone}, cwd=tmp_path)

    refreshed = run("refresh", EXAMPLE / "events.jsonl", "--as-of", AS_OF)

    assert refreshed.code == 0, refreshed.err
    assert "21 read, 18 accepted, 1 duplicate, 0 ignored, 2 quarantined" in refreshed.out
    assert 'events.jsonl:20: status is not a known word: "finished"' in refreshed.out
    assert "8 closed, 2 fromPoint, 1 swept, 1 awaitingSuccessor" in refreshed.out
    assert 'unknown failure kind "a_kind_added_tomorrow"' in refreshed.err
    assert "Starting build_reviews" not in refreshed.err
    expected = json.loads((EXAMPLE / "report.json").read_text())
    assert_holds(run("report", *RANGE, "--json").json, expected)
    assert run("report", "--json").json == example.report()


def test_empty_input_gives_an_empty_report(tmp_path):
    refreshed = closeout("refresh", "--dir", tmp_path / "new", "--strict", "--verbose")

    assert refreshed.code == 0
    assert "Starting build_reviews" in refreshed.err
    report = closeout("report", "--dir", tmp_path / "new", "--json").json
    assert report["usage"]["runs"] == 0
    assert report["usage"]["duration"] == {"runs": 0, "p50Ms": None, "p95Ms": None}
    assert report["system"]["tiles"]["runSuccessRate"] == {"good": 0, "total": 0, "ratio": None}
    assert (report["newestRunAt"], report["system"]["failedWrites"]) == (None, None)
    assert "closeout refresh FILE" in closeout("report", "--dir", tmp_path / "new").out


def test_strict_fails_for_a_bad_line_of_an_unchanged_file_too(folder):
    folder.write("a.jsonl", [close(), "{torn"])
    folder.write("notes.txt", b"not events")
    folder.load()

    result = closeout("refresh", "--dir", folder.root, "--as-of", AS_OF, "--strict")

    result.assert_refused("--strict", "1 event")
    assert "0 read, 1 unchanged, 1 skipped" in result.out
    assert folder.report()["usage"]["runs"] == 1


def test_a_named_file_without_a_usable_event_fails_and_the_others_load(folder, tmp_path):
    (tmp_path / "junk.jsonl").write_text("id,status\n")
    (tmp_path / "good.jsonl").write_text(json.dumps(close()))

    result = closeout("refresh", *tmp_path.glob("*.jsonl"), "--dir", folder.root, "--as-of", AS_OF)

    result.assert_refused("junk.jsonl", "no usable event")
    assert folder.report()["usage"]["runs"] == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.jsonl"], ["missing.jsonl", "does not exist"]),
        ([__file__], ["test_refresh.py", ".jsonl"]),
        (["--as-of", "2026-10-10T00:15:00"], ["--as-of", "no time zone"]),
        (["--as-of", "yesterday"], ["--as-of", "ISO 8601"]),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, arguments, words):
    closeout("refresh", *arguments, "--dir", tmp_path / "new").assert_refused(*words)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("[reprot]", "reprot"),
        ("[report]\nrestored_is_wram = true", "restored_is_wram"),
        ('[report.reason_class]\nworkload_ful = "design"', "workload_ful"),
        ('[report.reason_class]\nworkload_full = "fine"', "fine"),
        ("[prices.m]\ninput = -1", "input"),
        ("[report", "closeout.toml"),
    ],
)
def test_a_bad_setting_is_named(folder, toml, named):
    folder.configure(toml)
    closeout("refresh", "--dir", folder.root).assert_refused(named)
