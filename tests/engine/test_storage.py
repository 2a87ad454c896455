"""The build files are a cache: kept only while every file is as it was left."""

import shutil
from threading import Event

import duckdb
import pytest

from pipelines.core import fingerprints
from pipelines.engine import record
from pipelines.engine.run import Run
from pipelines.operations.parts import reviews_part
from pipelines.warehouse.connection import table_names
from pipelines.warehouse.snapshots import open_snapshot
from tests.resilience.inputs import ruin_a_block_of
from tests.support.command import closeout
from tests.support.events import close


def built_tables(folder):
    with folder.opened("reviews") as connection:
        return table_names(connection)


def test_only_raw_tables_are_in_the_warehouse_and_only_published_ones_in_the_snapshot(example_copy):
    part = reviews_part(example_copy.settings)
    stored = example_copy.sql("select table_name from information_schema.tables")
    with open_snapshot(example_copy.settings.folder) as snapshot:
        shown, tables = snapshot.execute("show tables").fetchall(), table_names(snapshot)

    raw = {table.name for table in part.raw_tables}
    assert {row["table_name"] for row in stored} == {*raw, "warehouse_format"}
    published = {table.name for table in part.tables if table.is_published}
    views = {table.name for table in part.tables if table.group in ("reports", "spend")} - tables
    views.remove("scope_totals")  # Only the checks read it.
    assert {"cost_overall", "scoped_runs"} <= views
    assert {name for (name,) in shown} == {*published, *views, "snapshot_info"}
    assert tables == {*published, "snapshot_info"} - views


def test_built_tables_outlast_a_load(example_copy):
    example_copy.write("more.jsonl", [close("new")])
    example_copy.load()
    assert "runs" in built_tables(example_copy)


def test_built_tables_outlast_a_backup_and_a_dry_run(example_copy, tmp_path):
    events = example_copy.inbox / "events.jsonl"
    for command in (("backup", tmp_path / "backup"), ("unload", events, "--dry-run")):
        assert closeout(*command, "--dir", example_copy.root).code == 0
        assert "runs" in built_tables(example_copy)


def damage(folder, _monkeypatch):
    ruin_a_block_of(folder, "runs")


def kill(folder, _monkeypatch):
    with folder.opened("reviews"):
        shutil.copytree(folder.settings.folder.builds, folder.root / "as_left")
    shutil.rmtree(folder.settings.folder.builds)
    (folder.root / "as_left").rename(folder.settings.folder.builds)


def upgrade(_folder, monkeypatch):
    monkeypatch.setattr(record, "code_fingerprint", lambda: "another release")


def reprice(folder, _monkeypatch):
    folder.configure('[prices."unused/model"]\ninput = 1\noutput = 2')


def put_back_an_older_warehouse(folder, _monkeypatch):
    older = folder.settings.folder.warehouse.read_bytes()
    more = folder.write("more.jsonl", [close("new")])
    folder.refresh()
    more.unlink()
    folder.settings.folder.warehouse.write_bytes(older)


@pytest.mark.parametrize("mishap", [damage, kill, upgrade, reprice, put_back_an_older_warehouse])
def test_built_tables_are_thrown_away_after(mishap, example_copy, example, monkeypatch):
    mishap(example_copy, monkeypatch)

    assert built_tables(example_copy) == set()
    example_copy.refresh()
    assert example_copy.rows("runs") == example.rows("runs")


def test_a_build_file_that_cannot_be_opened_fails_one_run_only(example_copy, example):
    places = example_copy.settings.folder
    with Run(example_copy.settings).locked(None, is_refresh=False) as run:
        assert run.connection
        places.build_file("reviews").write_bytes(b"\0" * 4096)  # As a full disk leaves a new one.
        with pytest.raises(duckdb.IOException):
            run.building("reviews")

    example_copy.refresh()

    assert example_copy.rows("runs") == example.rows("runs")


def test_the_warehouse_is_opened_only_after_the_checksums_have_closed_it(example_copy, monkeypatch):
    example_copy.settings.folder.refresh_record.unlink()  # So that nothing needs their result.
    is_open = Event()
    monkeypatch.setattr("pipelines.engine.run.stored_checksums", lambda _: is_open.wait(0.5))

    with Run(example_copy.settings).locked(None, is_refresh=False) as run:
        assert run.connection
        is_open.set()
        assert run.start_checksums().result() is False


def test_the_code_checksum_follows_a_model(monkeypatch, tmp_path):
    monkeypatch.setattr(fingerprints, "SQL_DIR", tmp_path)
    checksums = set()
    for sql in ("select 1", "select 2", "select 1"):
        (tmp_path / "model.sql").write_text(sql)
        checksums.add(fingerprints.code_fingerprint.__wrapped__())
    assert len(checksums) == 2
