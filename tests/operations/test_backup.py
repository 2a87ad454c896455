import json
import sqlite3
from contextlib import closing
from unittest import mock

import duckdb
import pytest

from pipelines.notify.outbox import open_outbox
from pipelines.operations.manifest import read_verified_manifest
from pipelines.operations.restore import restore as restore_backup
from tests.support.command import closeout
from tests.support.events import close
from tests.support.folder import AS_OF, Folder


def test_a_restored_backup_gives_the_same_report_and_state(example_copy, tmp_path):
    original, backup = example_copy, tmp_path / "it's [a] backup"
    original.configure(
        '[report]\nrestored_is_warm = false\n[alerts]\nwebhook_url = "http://127.0.0.1:9/hush"\n'
    )
    original.write("bad.jsonl", b"caf\xe9\n")
    original.load()
    original.write("not-loaded-yet.jsonl", [close("late")])
    (original.root / "sql").mkdir()
    (original.root / "sql" / "mine.sql").write_text("select count(*) as runs from runs")
    with open_outbox(original.settings.folder) as outbox:
        outbox.add("warmStartShare", "opened", "2026-10-09", "text")

    assert closeout("backup", backup, "--dir", original.root).code == 0
    result = closeout("restore", backup, "--dir", tmp_path / "new")

    assert result.code == 0, result.err
    restored = Folder(tmp_path / "new")
    original.refresh(AS_OF)
    assert restored.report() == original.report()
    for table in ("raw_closes", "raw_quarantine", "raw_run_points", "raw_duplicates"):
        query = f"from {table} order by event_id"
        assert restored.sql(query) == original.sql(query)
    assert closeout("query", "from mine", "--json", "--dir", restored.root).json == [{"runs": 12}]
    with open_outbox(restored.settings.folder) as outbox:
        assert outbox.open_marker("warmStartShare") == "2026-10-09"
    assert not [p for p in backup.rglob("*") if p.is_file() and b"hush" in p.read_bytes()]


@pytest.fixture
def backup(example_copy, tmp_path):
    assert closeout("backup", tmp_path / "backup", "--dir", example_copy.root).code == 0
    return tmp_path / "backup"


def test_nothing_is_overwritten(backup, example_copy):
    closeout("backup", backup, "--dir", example_copy.root).assert_refused("not an empty folder")
    closeout("restore", backup, "--dir", example_copy.root).assert_refused("not empty")


def test_a_damaged_newer_or_missing_backup_is_refused(backup, tmp_path):
    def restore():
        return closeout("restore", backup, "--dir", tmp_path / "new")

    (backup / "warehouse" / "raw_closes.parquet").write_bytes(b"PAR1")
    restore().assert_refused("damaged", "raw_closes")
    manifest = backup / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    restore().assert_refused("format 99")
    manifest.unlink()
    restore().assert_refused("not a backup")
    assert not (tmp_path / "new").exists()


@pytest.fixture
def store(example_copy):
    """Held open, so that its last writes are in its write-ahead log alone."""
    with open_outbox(example_copy.settings.folder) as outbox:
        outbox.add("warmStartShare", "opened", "2026-10-09", "kept")
    path = example_copy.root / "alerts.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        yield connection


def test_a_store_in_use_is_copied_as_committed_and_without_what_was_deleted(
    store, example_copy, tmp_path
):
    store.executescript(f"""
        pragma secure_delete = off;
        insert into messages (subject, kind, marker, text)
        values ('', 'opened', '', '{"hush" * 9999}');
        delete from messages where subject = '';
        update messages set text = 'committed';
        begin;
        update messages set text = 'uncommitted';
    """)

    assert closeout("backup", tmp_path / "backup", "--dir", example_copy.root).code == 0
    restore_backup(tmp_path / "backup", Folder(tmp_path / "new").settings.folder)

    (copy,) = (tmp_path / "backup" / "stores").iterdir()
    assert b"hush" not in copy.read_bytes()
    with closing(sqlite3.connect(tmp_path / "new" / "alerts.sqlite")) as restored:
        assert restored.execute("select text from messages").fetchall() == [("committed",)]
        assert restored.execute("pragma journal_mode").fetchall() == [("wal",)]


def test_a_store_that_was_cut_off_in_the_backup_is_refused(store, backup, tmp_path):
    copy = backup / "stores" / "alerts.sqlite"
    copy.write_bytes(copy.read_bytes()[:4096])

    closeout("restore", backup, "--dir", tmp_path / "new").assert_refused("damaged", copy.name)


def test_a_damaged_store_is_not_backed_up(store, example_copy, tmp_path):
    store.close()
    path = example_copy.root / "alerts.sqlite"
    path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"x"))

    result = closeout("backup", tmp_path / "backup", "--dir", example_copy.root)

    result.assert_refused("alerts.sqlite", "malformed")
    assert list((tmp_path / "backup").iterdir()) == []


def test_the_remains_of_a_killed_backup_do_not_block_its_retry(backup, example_copy):
    (backup / ".draft" / "warehouse").mkdir(parents=True)
    (backup / "manifest.json").rename(backup / ".draft" / "manifest.json")
    (backup / "notes.txt").write_text("somebody's own")
    closeout("backup", backup, "--dir", example_copy.root).assert_refused("not an empty folder")
    (backup / "notes.txt").unlink()

    assert closeout("backup", backup, "--dir", example_copy.root).code == 0
    assert (bool(read_verified_manifest(backup)), (backup / ".draft").exists()) == (True, False)


def test_a_restore_that_was_cut_short_publishes_nothing_and_works_again(backup, example, tmp_path):
    new = tmp_path / "new"
    full = duckdb.FatalException("Failed to create checkpoint: No space left on device")
    with mock.patch("pipelines.operations.restore.create_format_table", side_effect=full):
        closeout("restore", backup, "--dir", new).assert_refused("No space left")

    closeout("refresh", "--dir", new).assert_refused("restore", "again")
    assert closeout("restore", backup, "--dir", new).code == 0
    assert Folder(new).report() == example.report()
    closeout("restore", backup, "--dir", new).assert_refused("not empty")
