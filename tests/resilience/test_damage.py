import pytest

from tests.resilience.inputs import ruin, ruin_a_block_of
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


def test_a_damaged_run_history_is_named(pending):
    history = pending.settings.folder.dagster_home / "history"
    history.mkdir(parents=True)
    (history / "runs.db").write_bytes(b"\xa5" * 4096)

    closeout("refresh", "--dir", pending.root).assert_refused("run history", "move that folder")
