"""Any order, batching, copying, or cutting and completing of files gives the same rows."""

import os
from random import Random

import pytest

from tests.producers.opencode_store import small_store
from tests.support.cases import CASES, files_of
from tests.support.events import HOUR, MINUTE, T0
from tests.support.folder import Folder
from tests.support.memory import Memory
from tests.support.seed import SEED

# `make test` draws once, for all formats together. `make test-seeds` draws for each format.
IS_THOROUGH = bool(os.environ.keys() & {"CLOSEOUT_SEED", "CLOSEOUT_SEEDS"})
SEEDS = range(SEED, SEED + int(os.environ.get("CLOSEOUT_SEEDS", 4 if IS_THOROUGH else 1)))
FORMATS = [[name] for name in CASES] if IS_THOROUGH else [list(CASES)]
TABLES = (
    *("runs", "run_usage", "run_labels", "reviews", "pull_requests", "unattributed_tokens"),
    *("bills", "run_hosts", "reconciliation", "run_calls"),
)


def good_files(*adapters):
    cases = (case for a in adapters for name, case in CASES[a].items() if "bad" not in name)
    return files_of(*cases) | ({"opencode.db": small_store()} if "opencode" in adapters else {})


def arrivals(files, random):
    """Writes, in an order in which each file only grows. A copy may stay cut off."""
    plans = []
    for name, content in files.items():
        cuts = sorted(random.randrange(len(content)) for _ in range(random.randrange(3)))
        plans.append([(name, content[:cut]) for cut in (*cuts, None)])
        if random.random() < 0.5:
            cut = random.choice([None, random.randrange(len(content))])
            plans.append([(f"{random.choice('0z')}-copy/{name}", content[:cut])])
    while plans := [plan for plan in plans if plan]:
        yield random.choice(plans).pop(0)


def rows_of(source):
    return {table: source.rows(table) for table in TABLES}


@pytest.fixture(scope="module", params=FORMATS, ids="+".join)
def at_once(request, tmp_path_factory):
    files, memory = good_files(*request.param), Memory(tmp_path_factory.mktemp("whole"))
    for name, content in files.items():
        memory.write(name, content)
    memory.load()
    return files, rows_of(memory.build())


@pytest.mark.parametrize("seed", SEEDS)
def test_the_way_that_files_arrive_changes_no_row(at_once, seed, tmp_path):
    (files, expected), random, memory = at_once, Random(seed), Memory(tmp_path)
    for name, content in arrivals(files, random):
        memory.write(name, content)
        if random.random() < (0.4 if IS_THOROUGH else 0.1):
            memory.load()
    memory.load()

    assert expected["runs"] or expected["bills"]
    assert rows_of(memory.build()) == expected


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_refreshes_that_build_on_each_other_give_the_rows_of_one(tmp_path, seed):
    files, random = good_files(*CASES), Random(seed)
    stepwise, whole = Folder(tmp_path / "stepwise"), Folder(tmp_path / "whole")
    writes = list(arrivals(files, random))
    for number, (name, content) in enumerate(writes, 1):
        for folder in (stepwise, whole):
            os.utime(folder.write(name, content), (1_791_576_000,) * 2)
        if number % (len(writes) // (6 if IS_THOROUGH else 3)) == 0:
            stepwise.refresh(T0 + 2 * HOUR + number * MINUTE)
    stepwise.refresh()
    names = random.sample(sorted(files), 12)
    for folder in (stepwise, whole):
        paths = [folder.inbox / name for name in names]
        folder.load(paths=paths, values={"team": "late", "model": "given"})
    stepwise.refresh()
    whole.refresh()

    assert stepwise.built_sql("select since_build_id from changed_runs")[0]["since_build_id"]
    assert rows_of(stepwise) == rows_of(whole)
    assert stepwise.report()["usage"] == whole.report()["usage"]
    states = "(select run_id, state, deadline_at, is_conflict from run_states)"
    assert stepwise.rows(states) == whole.rows(states)


def test_a_refresh_resolves_only_what_is_linked_to_a_change(folder):
    files = files_of(
        *(CASES["claude_transcripts"][n] for n in ("a_run_in_two_files", "forks_and_subagents"))
    )
    # A request id links facts too, and the cases all use one.
    files = {name: text.replace(b'"q"', b"null") for name, text in files.items()}
    tail = files.pop("0/tail.jsonl")
    for name, content in files.items():
        folder.write(name, content)
    folder.refresh()
    folder.write("tail.jsonl", tail)
    folder.refresh()

    assert folder.built_sql("select run_id from resolved_runs") == [{"run_id": "claude-code:split"}]
    assert [run["outcome"] for run in folder.rows("runs")] == ["success"] * 3
    assert folder.report()["data"]["unattributedTokens"] == 15
