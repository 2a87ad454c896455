"""Each case in cases/: its files in, and its rows out. A `*` in a run id stands for a hash."""

from fnmatch import fnmatchcase

import pytest

from pipelines.warehouse.formats import plain
from tests.support.cases import CASES, SECRET, content_of
from tests.support.folder import assert_holds
from tests.support.memory import Memory

EVERY_CASE = {
    f"{file}-{name}": case for file, cases in CASES.items() for name, case in cases.items()
}
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def described(memory):
    runs = {row["run_id"]: plain(row) | {"usage": {}, "labels": {}} for row in memory.rows("runs")}
    for used in memory.rows("run_usage"):
        runs[used["run_id"]]["usage"][used["model"]] = [used[name] for name in TOKENS]
    for label in memory.rows("run_labels"):
        runs[label["run_id"]]["labels"][label["name"]] = label["value"]
    for review in memory.rows("reviews"):
        runs[review["run_id"]]["review"] = review
    return runs


def fits(run, expected):
    review = expected.get("review", {}).items() <= run.get("review", {}).items()
    return review and all(run[key] == value for key, value in expected.items() if key != "review")


@pytest.mark.parametrize("name", EVERY_CASE)
def test_case(name, tmp_path):
    case, memory = EVERY_CASE[name], Memory(tmp_path)
    paths = {file: memory.write(file, content_of(listed)) for file, listed in case["files"].items()}
    reads = memory.load()
    for file, values in case.get("set", {}).items():
        memory.load(paths[file], values=values)
    runs = described(memory.build())

    for pattern, expected in case.get("runs", {}).items():
        named = {run_id: run for run_id, run in runs.items() if fnmatchcase(run_id, pattern)}
        fitting = [run_id for run_id, run in named.items() if fits(run, expected)]
        assert fitting, f"{pattern} should have {expected}, and is {named or list(runs)}"
        del runs[fitting[0]]
    assert runs == {}
    waiting = [row["run_id"] for row in memory.rows("run_states where state = 'provisional'")]
    assert len(waiting) == len(case.get("provisional", []))
    assert all(map(fnmatchcase, waiting, case.get("provisional", [])))
    assert sum(row["tokens"] for row in memory.rows("unattributed_tokens")) == case.get(
        "unattributed", 0
    )
    if "unattributed_usage" in case:
        assert_holds(plain(memory.rows("unattributed_usage")), case["unattributed_usage"])
    assert_holds(memory.rows("pull_requests"), case.get("pull_requests", []))
    bad = [f"{row['file'][6:]}:{row['line']} {row['reason']}" for row in memory.rows("quarantine")]
    starts = case.get("quarantined", [])
    assert [entry[: len(start)] for entry, start in zip(bad, starts, strict=False)] == starts
    assert len(bad) == len(starts) == sum(read.quarantined for read in reads), bad
    assert memory.broken_checks() == []
    assert SECRET not in memory.everything_stored()
