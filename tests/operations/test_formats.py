"""formats/N.duckdb.gz holds the worked example and the demo's tracker, as format N stored them.

From format 3 on, it also holds three of the adapters' cases.
"""

import gzip
import json
from pathlib import Path

import pytest

from pipelines.operations import warehouse_format
from pipelines.operations.warehouse_format import format_version, prepare_warehouse
from pipelines.warehouse.connection import connect, scalar
from tests.support.command import closeout
from tests.support.folder import EXAMPLE, assert_holds

FORMATS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("version", range(1, format_version() + 1))
def test_a_warehouse_of_each_released_format_gives_its_report(folder, version):
    stored = gzip.decompress((FORMATS / f"{version}.duckdb.gz").read_bytes())
    folder.settings.folder.warehouse.write_bytes(stored)
    folder.write("again.jsonl", (EXAMPLE / "events.jsonl").read_bytes())

    (read,) = folder.refresh()

    assert (read.accepted, read.duplicate) == (0, 19)
    expected = json.loads((EXAMPLE / "report.json").read_text())
    expected["data"]["closed"] += 3 if version >= 3 else 0  # Two prompts and a trace.
    assert_holds(
        folder.report(from_day="2026-10-07", to_day="2026-10-09", agent="review"), expected
    )
    facts = [len(folder.rows(table)) for table in ("pull_requests", "run_labels")]
    assert facts == ([4, 8] if version >= 3 else [0, 0])
    folder.refresh_flow()
    assert len(folder.rows("tasks", "flow")) == 278
    assert folder.sql("select count(*) as events from raw_flow_events") == [{"events": 1535}]


def version_of(path):
    with connect(path, read_only=True) as connection:
        return scalar(connection, "from warehouse_format")


def test_an_older_format_is_backed_up_and_migrates_whole_or_not_at_all(example_copy, monkeypatch):
    folder, now = example_copy.settings.folder, format_version()
    steps = [
        *warehouse_format.MIGRATIONS,
        lambda c: c.execute("alter table raw_closes add extra int"),
    ]

    monkeypatch.setattr(warehouse_format, "MIGRATIONS", [*steps, lambda _: 1 / 0])
    with pytest.raises(ZeroDivisionError):
        prepare_warehouse(folder)
    assert version_of(folder.warehouse) == now
    assert "extra" not in example_copy.sql("from raw_closes")[0]

    monkeypatch.setattr(warehouse_format, "MIGRATIONS", steps)
    prepare_warehouse(folder)
    assert version_of(folder.warehouse) == now + 1
    assert "extra" in example_copy.sql("from raw_closes")[0]
    assert version_of(folder.backups / f"warehouse-format-{now}.duckdb") == now


def test_a_newer_format_is_refused_untouched(example_copy):
    example_copy.sql("update warehouse_format set version = 99")
    before = example_copy.settings.folder.warehouse.read_bytes()

    closeout("refresh", "--dir", example_copy.root).assert_refused("format 99", "Upgrade")

    assert example_copy.settings.folder.warehouse.read_bytes() == before
