"""formats/folder-4.tar.gz holds synthetic files, and the warehouse that format 4 made of them."""

import shutil
import tarfile
from pathlib import Path

import pytest

from tests.support.folder import Folder

ARCHIVE = Path(__file__).with_name("formats") / "folder-4.tar.gz"
AS_OF = "2026-12-03T00:00:00Z"
USED = "(select * exclude (finished_at, finished_on) from runs)"
TABLES = (USED, "run_usage", "unattributed_tokens")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return Folder(tmp_path / "released")


def test_files_that_still_exist_give_the_figures_of_a_first_load(released, folder):
    shutil.copytree(released.inbox, folder.inbox, dirs_exist_ok=True)

    released.refresh(AS_OF)
    folder.refresh(AS_OF)

    for table in TABLES:
        assert released.rows(table) == folder.rows(table), table
    costs = {run["run_id"]: run["cost_usd"] for run in released.rows("runs")}
    assert costs["claude-code:fast"] == pytest.approx(0.8)


def test_runs_whose_files_are_gone_stay(released):
    stored = released.sql("select distinct run_id from raw_run_facts where is_final")
    shutil.rmtree(released.inbox)

    released.refresh(AS_OF)

    costs = {run["run_id"]: run["cost_usd"] for run in released.rows("runs")}
    assert costs["claude-code:fast"] == pytest.approx(0.4)
    assert {row["run_id"] for row in stored if ":p:" not in row["run_id"]} <= costs.keys()
