import json
import re

from pipelines.core.settings import load_settings
from pipelines.core.times import utc_now
from pipelines.warehouse.last_refresh import LastRefresh, write_last_refresh
from pipelines.warehouse.lock import writer_lock
from tests.support.command import closeout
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
    write_last_refresh(folder, LastRefresh("failed", utc_now(), "", ["The disk is full."]))
    assert status(example_copy)[1]["problems"] == ["The last refresh failed: The disk is full."]

    write_last_refresh(folder, LastRefresh("running", utc_now(), ""))
    with writer_lock(folder):
        assert status(example_copy)[0] == 0
    assert "killed" in status(example_copy)[1]["problems"][0]


def test_init_writes_settings_that_are_valid_commented_or_not(tmp_path):
    assert closeout("init", "--dir", tmp_path).code == 0
    path = tmp_path / "closeout.toml"
    assert load_settings(tmp_path).sources.run_store is None

    path.write_text(re.sub(r"(?m)^# ", "", path.read_text()))
    assert load_settings(tmp_path).sources.run_store.store_key == "runs:default"
    closeout("init", "--dir", tmp_path).assert_refused("exists already")
