"""What a search of a folder leaves out, and how it says so."""

import io
import json

import polars as pl
import pytest

from pipelines.ingest.compression import zstd
from pipelines.operations.inspection import inspect_paths
from tests.support.memory import CLOCK, Memory

RUN = {"id": "a", "outcome": "success", "finishedAt": "2026-10-09T12:00:00Z"}
SETTINGS = {
    ".claude/.credentials.json": {"accessToken": "SECRET"},
    ".claude/settings.json": {"SECRET": True},
    ".claude/projects/p/tool-results/out.json": RUN | {"id": "SECRET"},
    ".codex/auth.json": {"SECRET": "key"},
    ".config/editor/settings.json": "{ // SECRET\n}",
    ".config/jobs/state.json": {"id": "SECRET", "status": "SECRET", "startedAt": "SECRET"},
    ".config/tests/last.json": {"outcome": "SECRET"},
    ".config/touched.json": "",
    "project/.git/run.json": RUN | {"id": "SECRET"},
    "project/node_modules/left/package.json": {"name": "SECRET"},
}


@pytest.fixture
def memory(tmp_path):
    return Memory(tmp_path / ".local" / "data")


def write(memory, name, content):
    return memory.write(
        name, (content if isinstance(content, str) else json.dumps(content)).encode()
    )


def inspected(memory):
    return inspect_paths(memory.settings, [memory.settings.folder.inbox], CLOCK)


def test_a_copy_of_a_home_gives_its_runs_and_neither_noise_nor_secrets(memory, tmp_path):
    for name, content in {**SETTINGS, ".agent/runs.jsonl": RUN}.items():
        write(memory, f"home/{name}", content)
    (memory.settings.folder.inbox / "home/.config/drive").symlink_to(tmp_path)
    (tmp_path / "elsewhere.json").write_text(json.dumps(RUN | {"id": "SECRET"}))

    found = inspected(memory)
    memory.load()

    assert [(f["file"], f["runs"]) for f in found["files"]] == [("inbox/home/.agent/runs.jsonl", 1)]
    assert (found["problems"], found["passedOver"]) == ([], len(SETTINGS) + 1)
    assert "SECRET" not in memory.everything_stored()


def test_a_damaged_log_of_an_agent_is_reported(memory):
    memory.write(".codex/sessions/rollout.jsonl.zst", b"not compressed")
    write(memory, "notes.json", {"title": "A data folder may itself be in a dot-folder"})
    first, second = (problem["reason"] for problem in inspected(memory)["problems"])
    assert first.startswith("the Zstandard data is cut off or damaged")
    assert second.startswith("the file is in no format")


def test_a_damaged_table_is_reported(memory):
    memory.write("runs.csv.zst", zstd.compress(b"id,outcome,finishedAt\n")[:-2])
    (problem,) = inspected(memory)["problems"]
    assert "cut off or damaged" in problem["reason"]


def test_tables_can_be_compressed_with_zstandard(memory):
    parquet = io.BytesIO()
    pl.DataFrame([RUN]).write_parquet(parquet)
    memory.write("a.parquet.zst", zstd.compress(parquet.getvalue()))
    memory.write("b.csv.zst", zstd.compress(pl.DataFrame([RUN | {"id": "b"}]).write_csv().encode()))
    assert [read.accepted for read in memory.load()] == [1, 1]


@pytest.mark.parametrize("content", ["", "[]", {"items": []}, {"blobs": ["another-schema"]}])
def test_a_file_that_gives_nothing_is_a_problem(memory, content):
    write(memory, "e.json", content)
    (problem,) = inspected(memory)["problems"]
    assert problem["reason"].startswith("the file gives nothing")
