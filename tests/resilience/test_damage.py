import struct
import subprocess
import sys
from functools import reduce
from operator import xor
from pathlib import Path

import pytest

from pipelines.defs.home import run_on_dagster_history
from pipelines.warehouse import access
from tests.resilience.inputs import NEW_EVENTS, ruin, ruin_a_block_of
from tests.resilience.processes import started
from tests.support.command import closeout, closeout_process
from tests.support.folder import AS_OF


def stored_files(folder):
    paths = [*folder.root.glob("warehouse.duckdb*"), *folder.settings.folder.snapshots.iterdir()]
    return {path.name: path.read_bytes() for path in paths}


def assert_refused_untouched(folder, run):
    before = stored_files(folder)
    result = run("refresh", "--dir", folder.root, "--as-of", AS_OF)
    result.assert_refused("warehouse", "damaged", "closeout restore")
    after = stored_files(folder)
    assert [name for name in before | after if before.get(name) != after.get(name)] == []


def test_a_warehouse_with_a_ruined_header_is_refused_untouched(pending):
    ruin(pending.settings.folder.warehouse, 0)
    assert_refused_untouched(pending, closeout)


# A refresh has no need to read the duplicates, so their loss could go unseen.
@pytest.mark.parametrize(
    ("table", "run"), [("raw_closes", closeout_process), ("raw_duplicates", closeout)]
)
def test_a_warehouse_with_a_ruined_block_is_refused_untouched(pending, table, run):
    ruin_a_block_of(pending, table)
    assert_refused_untouched(pending, run)


@pytest.mark.parametrize("name", ["history/runs.db", "dagster.yaml"])
def test_a_damaged_run_history_is_set_aside(pending, clean, name):
    damaged = pending.settings.folder.dagster_home / name
    damaged.parent.mkdir(parents=True)
    damaged.write_text("a line: of: text\n")

    result = closeout("refresh", "--dir", pending.root, "--as-of", AS_OF)

    assert result.code == 0, result.err
    assert pending.report() == clean.report()
    runs, warning = run_on_dagster_history(
        pending.settings.folder, lambda dagster: dagster.get_runs_count()
    )
    assert (runs, "history was damaged" in warning) == (0, True)
    assert (pending.root / "dagster" / "damaged" / name).exists()


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_warehouse_is_not_made_anew_unless_that_is_asked_for(pending, example, lose):
    lose(pending.settings.folder.warehouse)

    for command in (["refresh"], ["unload", "x.jsonl"], ["backup", pending.root / "b"], ["init"]):
        closeout(*command, "--dir", pending.root).assert_refused("missing", "closeout restore")
    assert pending.report() == example.report()

    assert closeout("init", "--reset", "--dir", pending.root).code == 0
    assert list(pending.root.glob("backups/reset-*/snapshots/reviews.duckdb"))
    assert [read.accepted for read in pending.load()] == [18, len(NEW_EVENTS)]


def test_a_file_of_a_newer_duckdb_is_not_called_damaged(pending):
    path = pending.settings.folder.warehouse
    stored = bytearray(path.read_bytes())
    stored[12:20] = (5000).to_bytes(8, "little")  # The storage version, and then the checksum.
    words = struct.unpack_from("<511Q", stored, 8)
    checksum = reduce(xor, (word * 0xBF58476D1CE4E5B9 % 2**64 for word in words), 5381)
    stored[:8] = checksum.to_bytes(8, "little")
    path.write_bytes(stored)

    result = closeout("backup", pending.root / "b", "--dir", pending.root)

    result.assert_refused("newer DuckDB")
    assert "damaged" not in result.err


def test_an_outside_reader_is_named_by_its_process(pending, monkeypatch):
    monkeypatch.setattr(access, "SECONDS_TO_WAIT", 0)
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1], True); print('open'); input()"
    command = [sys.executable, "-u", "-c", hold, pending.settings.folder.warehouse]
    with started(command, stdin=subprocess.PIPE) as reader:
        reader.read_until("open")
        result = closeout("refresh", "--dir", pending.root)
    result.assert_refused("Another program", f"process {reader.process.pid}")
