"""Each case in cases/: its files in, and its rows out. A `*` in a run id stands for a hash.

Building the tables takes far longer than any case's rows, so cases of different producers share a
warehouse. With a seed other than 1 (`make test-seeds`), each case has its own.
"""

from fnmatch import fnmatchcase

import pytest

from pipelines.warehouse.formats import to_json_value
from tests.support.cases import CASES, SECRET, content_of
from tests.support.folder import assert_holds
from tests.support.memory import Memory
from tests.support.seed import SEED

TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def batches():
    """Groups of cases by name. No two in a group have the same producer or fill the same total."""
    groups = []
    for adapter, cases in CASES.items():
        for name, case in cases.items():
            producers = {run_id.partition(":")[0] for run_id in case.get("runs", {})}
            uses = {adapter, *producers, *(case.keys() & {"unattributed", "pull_requests"})}
            group = next((g for g in groups if SEED == 1 and uses.isdisjoint(g[0])), None)
            if group is None:
                groups.append(group := (set(), {}))
            group[0].update(uses)
            group[1][f"{adapter}-{name}"] = case
    return [cases for _, cases in groups]


def merged(cases):
    """Merge cases into one, with each case's files in a folder of its own."""
    whole = {"files": {}, "set": {}, "runs": {}, "provisional": [], "quarantined": []}
    for folder, case in sorted(cases.items()):
        for key in ("files", "set"):
            whole[key] |= {f"{folder}/{name}": value for name, value in case.get(key, {}).items()}
        whole["runs"] |= case.get("runs", {})
        whole["provisional"] = sorted(whole["provisional"] + case.get("provisional", []))
        whole["quarantined"] += [f"{folder}/{start}" for start in case.get("quarantined", [])]
        whole = case | whole
    return whole


def described(memory):
    runs = {
        row["run_id"]: to_json_value(row) | {"usage": {}, "labels": {}}
        for row in memory.rows("runs")
    }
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


@pytest.mark.parametrize("cases", batches(), ids="+".join)
def test_cases(cases, tmp_path):
    case, memory = merged(cases), Memory(tmp_path)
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
        assert_holds(to_json_value(memory.rows("unattributed_usage")), case["unattributed_usage"])
    assert_holds(memory.rows("pull_requests"), case.get("pull_requests", []))
    bills = [list(to_json_value(row).values()) for row in memory.rows("bills")]
    assert bills == case.get("bills", [])
    bad = [f"{row['file'][6:]}:{row['line']} {row['reason']}" for row in memory.rows("quarantine")]
    starts = case.get("quarantined", [])
    assert [entry[: len(start)] for entry, start in zip(bad, starts, strict=False)] == starts
    assert len(bad) == len(starts) == sum(read.quarantined for read in reads), bad
    assert memory.broken_checks() == []
    assert SECRET not in memory.everything_stored()
