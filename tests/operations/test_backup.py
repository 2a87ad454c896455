import json

import pytest

from pipelines.notify.outbox import open_outbox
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
