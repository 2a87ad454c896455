import errno
import json
import re
import shutil
import tempfile
from types import SimpleNamespace

from pipelines.core.settings import load_settings
from pipelines.core.times import utc_now
from pipelines.warehouse.last_refresh import LastRefresh, recorded_attempt, write_last_refresh
from pipelines.warehouse.lock import writer_lock
from pipelines.warehouse.process_locks import process_lock
from tests.resilience.processes import limited_refresh
from tests.support.command import closeout
from tests.support.events import DAY, T0, close
from tests.support.folder import AS_OF


def status(folder, as_of=AS_OF):
    result = closeout("status", "--json", "--as-of", as_of, "--dir", folder.root)
    return result.code, json.loads(result.out)


def test_fresh_is_ok_and_stale_is_not(example):
    assert status(example)[0] == 0
    assert closeout("status", "--as-of", AS_OF, "--dir", example.root).out.startswith("OK")
    code, state = status(example, "2026-10-11T04:00:00Z")
    assert (code, state["problems"]) == (1, ["The newest run is over 36 hours old."])


def test_nothing_published_is_not_ok(folder):
    code, state = status(folder)
    assert (code, state["stale"], state["refreshedAt"]) == (1, True, None)


def test_a_failed_or_killed_refresh_is_not_ok_and_a_running_one_is(example_copy):
    folder = example_copy.settings.folder
    write_last_refresh(folder, LastRefresh("failed", utc_now(), ["The disk is full."]))
    assert status(example_copy)[1]["problems"] == ["The last refresh failed: The disk is full."]

    write_last_refresh(folder, LastRefresh("running", utc_now(), claim="refresh"))
    with process_lock(folder, "refresh"):
        assert status(example_copy)[0] == 0
    assert "killed" in status(example_copy)[1]["problems"][0]


def test_init_writes_settings_that_are_valid_commented_or_not(tmp_path):
    assert closeout("init", "--dir", tmp_path).code == 0
    path = tmp_path / "closeout.toml"
    assert load_settings(tmp_path).sources.run_store is None

    path.write_text(re.sub(r"(?m)^# ", "", path.read_text()))
    assert load_settings(tmp_path).sources.run_store.store_key == "runs:default"
    closeout("init", "--dir", tmp_path).assert_refused("exists already")


def test_an_attempt_that_fails_before_it_loads_counts_and_a_mistyped_command_does_not(example_copy):
    for mistyped in (["missing.jsonl"], ["--as-of", "noon"], ["--set", "a=b"]):
        assert closeout("refresh", *mistyped, "--dir", example_copy.root).code != 0
    assert status(example_copy)[0] == 0

    example_copy.configure("no_such_setting = 1")
    closeout("refresh", "--dir", example_copy.root).assert_refused("no_such_setting")
    assert status(example_copy)[1]["ok"] is False
    example_copy.configure("")
    (problem,) = status(example_copy)[1]["problems"]
    assert "no_such_setting" in problem


def test_a_failure_is_reported_while_the_next_attempt_runs(example_copy):
    folder = example_copy.settings.folder
    write_last_refresh(folder, LastRefresh("running", utc_now(), claim="of a killed process"))
    with writer_lock(folder):  # As by a backup.
        assert "killed" in status(example_copy)[1]["problems"][0]
    with recorded_attempt(folder) as attempt:
        code, state = status(example_copy)
        assert (code, state["lastRefresh"]["result"]) == (1, "running")
        attempt.end([])
    assert status(example_copy)[0] == 0


def test_an_attempt_that_can_write_nothing_still_ends_the_all_clear(example_copy):
    folder = example_copy.settings.folder
    write_last_refresh(folder, LastRefresh("succeeded", utc_now()))
    assert limited_refresh(example_copy, "--fsize=0").code != 0
    assert "disk was full" in status(example_copy)[1]["problems"][0]


def test_a_mistyped_year_is_neither_the_newest_run_nor_the_latest_count(folder):
    ahead = T0 + 36 * 365 * DAY
    counts = [{"at": at, "failedWrites": {"run": n}} for at, n in ((ahead, 2), (T0 - 4 * DAY, 19))]
    folder.write(
        "a.jsonl", [close(finishedAt=T0 - 4 * DAY), close("r2", finishedAt=ahead), *counts]
    )
    folder.refresh()

    assert status(folder)[1]["problems"] == ["The newest run is over 36 hours old."]
    assert folder.report()["system"]["failedWrites"]["run"] == 19
    assert [w["event"] for w in folder.warnings["none_from_the_future"]] == [
        "inbox/a.jsonl:2 r2 is dated 2062-09-30",
        "inbox/a.jsonl:3 is dated 2062-09-30",
    ]


def test_a_disk_on_which_nothing_can_be_stored_fails_the_status(example, monkeypatch):
    def problems():
        result = closeout("status", "--json", "--dir", example.root, "--as-of", AS_OF)
        return result.code, " ".join(json.loads(result.out)["problems"])

    def over_quota(**_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    assert problems() == (0, "")
    monkeypatch.setattr(tempfile, "TemporaryFile", over_quota)
    assert problems() == (1, f"Nothing can be stored in {example.root}: Disk quota exceeded.")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
    assert problems() == (1, f"The disk of {example.root} is full: 4 KiB are free.")
