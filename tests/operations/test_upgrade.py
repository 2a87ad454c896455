"""formats/folder-2.tar.gz is a data folder of format 2, with its report and a backup beside it.

It holds the worked example, and a synthetic transcript that the release quarantined with its text.
formats/backup-2.tar.gz is that release's backup of both SQLite stores and a tracker with bad rows.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from pipelines.delivery.store import open_delivery_store
from pipelines.forgetting.erasing.search import file_contains_ids
from pipelines.forgetting.erasing.steps import forgetting, request_forget
from pipelines.notify.outbox import open_outbox
from pipelines.operations.reset import reset
from pipelines.operations.restore import restore
from pipelines.operations.warehouse_format import prepare_warehouse
from pipelines.producers.formats import RAW_TABLES
from pipelines.warehouse.connection import connect, scalar
from tests.support.command import closeout
from tests.support.folder import AS_OF, Folder, assert_holds
from tests.support.memory import CLOCK
from tests.support.server import client_on

PROMPT = b"unannounced-pricing"


@pytest.fixture
def released(tmp_path):
    return unpacked("folder-2.tar.gz", tmp_path)


def unpacked(name, directory):
    with tarfile.open(Path(__file__).with_name("formats") / name) as archive:
        archive.extractall(directory, filter="data")
    return directory


def assert_same_report(folder, released):
    before = json.loads((released / "report.json").read_text())
    now = folder.report(agent="review")  # That release showed this agent by default.
    # That release showed changes against a period that starts before the history.
    before["previous"]["change"] = dict.fromkeys(before["previous"]["change"])
    for key in ("range", "filters", "usage", "system", "previous"):
        assert_holds(now[key], before[key], key)


def holding_the_prompt(root):
    files = (path for path in root.rglob("*") if path.is_file() and "elsewhere" not in path.parts)
    return [path.name for path in files if PROMPT in path.read_bytes()]


def test_its_snapshot_is_read_before_any_refresh(released):
    folder = Folder(released / "data")
    assert_same_report(folder, released)
    client = client_on(folder)
    for path in ("/metrics?agent=all", "/metrics/health", "/metrics/data", "/runs", "/runs/moved"):
        assert client.get(path).status_code == 200, path


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """The released folder, with two models of the user's, and the result of its first refresh."""
    released = unpacked("folder-2.tar.gz", tmp_path_factory.mktemp("upgraded"))
    folder = Folder(released / "data")
    assert "warehouse.duckdb" in holding_the_prompt(folder.root)
    folder.configure('[publish]\nparquet_dir = "lake"\n[query]\nreadable = ["lake"]')
    folder.write("../sql/pull_requests.sql", b"select count(*) as mine from {{ ref('reviews') }}")
    folder.write("../sql/onward.sql", b"select mine, '{{' as braces from pull_requests")
    return released, folder, closeout("refresh", "--dir", folder.root, "--as-of", AS_OF)


def test_a_refresh_reads_again_what_was_quarantined_whole_and_drops_its_text(upgraded):
    released, folder, result = upgraded

    assert result.code == 0, result.err
    assert_same_report(folder, released)
    assert folder.report(agent="claude-code")["usage"]["succeeded"] == 1
    assert folder.report()["data"]["quarantined"] == 2
    assert holding_the_prompt(folder.root) == []
    assert len([row for row in folder.rows("quarantine") if row["content"]]) == 1


def test_a_warehouse_that_a_reset_set_aside_loses_its_text_and_a_forgotten_person(released):
    folder = Folder(released / "data")
    (named,) = folder.sql("select max(requester) as person, count(*) as closes from raw_closes")
    copy = reset(folder.settings.folder, print) / "warehouse.duckdb"
    shutil.rmtree(folder.inbox)
    assert PROMPT in copy.read_bytes()

    prepare_warehouse(folder.settings.folder)
    assert holding_the_prompt(folder.root) == []
    assert file_contains_ids(copy, [named["person"]])

    request_forget(folder.settings, named["person"], print)
    with forgetting(folder.settings, CLOCK):
        assert file_contains_ids(copy, [named["person"]]) is False
    with connect(copy) as old:
        assert scalar(old, "from warehouse_format") == 2
        assert scalar(old, "select count(*) from raw_closes") == named["closes"]


def test_its_backup_restores(released):
    result = closeout("restore", released / "backup", "--dir", released / "new")

    assert result.code == 0, result.err
    assert_same_report(Folder(released / "new"), released)
    assert holding_the_prompt(released / "new") == []


def test_its_stores_come_back_from_parquet(tmp_path):
    backup, new = unpacked("backup-2.tar.gz", tmp_path) / "backup", Folder(tmp_path / "new")

    result = closeout("restore", backup, "--dir", new.root)

    assert result.code == 0, result.err
    with open_delivery_store(new.settings.folder) as store:
        executions = store.query("select id, status, summary from executions order by rowid")
        assert list(map(tuple, executions)) == [
            ("second", "success", "Fine ✓"),
            ("first", "queued", None),
        ]
        assert list(map(tuple, store.query("select * from review_checks"))) == [("Review", 5)]
    with open_outbox(new.settings.folder) as outbox:
        assert outbox.open_marker("warmStartShare") == "2026-10-09"


@pytest.mark.parametrize("has_events", [True, False])
def test_its_trackers_ledger_and_quarantine_move_into_the_shared_ones(tmp_path, has_events):
    new = Folder(tmp_path / "new")
    restore(unpacked("backup-2.tar.gz", tmp_path) / "backup", new.settings.folder)
    if not has_events:
        for table in RAW_TABLES:
            new.sql(f"drop table if exists {table}")

    new.refresh()
    new.refresh_flow()

    entries = new.rows("tracker_quarantine", "flow")
    assert [(e["line"], e["content"], e["resolved_at"] is None) for e in entries] == [
        (4, None, True),
        (5, None, False),
    ]
    assert [row["rows_read"] for row in new.rows("tracker_files", "flow")] == [4]
    assert new.rows("quarantine") == new.rows("file_ledger") == []


def test_a_model_keeps_a_name_that_a_table_now_has(upgraded):
    _, folder, result = upgraded

    assert (result.code, "hides the built-in table" in result.err) == (0, True), result.err
    for table in ("pull_requests", "onward", f"'{folder.root}/lake/pull_requests.parquet'"):
        assert closeout(
            "query", f"select mine from {table}", "--json", "--dir", folder.root
        ).json == [{"mine": 4}]
