"""`--set` merges and `--unset` removes, in a refresh and in a push."""

import json

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Input, Settings
from pipelines.producers.inputs import load_inputs
from tests.support.command import closeout
from tests.support.memory import CLOCK, Memory
from tests.support.server import serving

RUN = {"outcome": "success", "finishedAt": "2026-10-09T10:00:00Z"}


def lines(*ids, **fields):
    return "".join(json.dumps(RUN | {"id": id} | fields) + "\n" for id in ids).encode()


@pytest.fixture
def memory(tmp_path):
    return Memory(tmp_path)


def give(memory, *paths, unset=(), **values):
    connection, settings = memory.connection, memory.settings
    return load_inputs(connection, settings, CLOCK, paths, values=values, unset=unset).value_changes


def values_of(memory):
    memory.connection.execute("drop table if exists changed_runs")
    labels_by_run = {}
    for row in memory.build().rows("run_defaults"):
        labels_by_run.setdefault(row["run_id"].removeprefix("custom:"), {})[row["name"]] = row[
            "value"
        ]
    return labels_by_run


def test_values_that_are_not_named_stay(memory):
    one, two = memory.write("1.jsonl", lines("a")), memory.write("2.jsonl", lines("b"))

    assert give(memory, one.parent, requester="ana") == ["Set requester=ana for 2 files."]
    assert give(memory, one.parent, plan="pro") == ["Set plan=pro for 2 files."]
    assert give(memory, one.parent, plan="pro") == ["No value changed."]
    assert give(memory, two, unset=["Plan"], requester="bo") == [
        "Removed plan from 1 file (was pro).",
        "Set requester=bo for 1 file (was ana).",
    ]
    assert values_of(memory) == {"a": {"plan": "pro", "requester": "ana"}, "b": {"requester": "bo"}}


def test_a_run_keeps_its_values_when_all_of_its_file_reads_differently(memory):
    give(memory, memory.write("run.json", lines("a")), requester="ana")
    give(memory, memory.write("run.json", lines("a", dollars=2)), plan="pro")
    assert values_of(memory) == {"a": {"plan": "pro", "requester": "ana"}}


def test_other_runs_under_an_old_name_start_from_their_own_set(memory):
    give(memory, memory.write("run.json", lines("a")), pullRequest="5")
    give(memory, path := memory.write("run.json", lines("bb")), task="T-1")
    give(memory, path, plan="pro")
    assert values_of(memory) == {"a": {"pullRequest": "5"}, "bb": {"plan": "pro", "task": "T-1"}}


def test_what_was_typed_outlives_an_inputs_values(memory):
    def configure(**values):
        memory.settings = Settings(memory.settings.folder, inputs=(Input("inbox/ci", values),))

    path = memory.write("ci/run.json", lines("a"))
    configure(team="pay", tier="1")
    give(memory, path.parents[1], plan="pro", tier="2")
    assert give(memory) == []
    configure(team="search", tier="1")
    assert give(memory) == ["Set team=search for 1 file (was pay)."]
    assert values_of(memory) == {"a": {"plan": "pro", "team": "search", "tier": "2"}}

    configure(tier="1")
    give(memory, path, unset=["tier"])
    assert values_of(memory) == {"a": {"plan": "pro", "tier": "1"}}


def test_merging_cannot_pass_the_limit_of_labels(memory):
    give(memory, path := memory.write("run.json", lines("a")), **{f"l{n}": "x" for n in range(16)})
    with pytest.raises(CloseoutError, match="over 16 labels"):
        give(memory, path, one_more="x")


@pytest.mark.parametrize("command", [["refresh"], ["push", "http://127.0.0.1:1"]])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--set", "requester="], "use --unset requester"),
        (["--set", "team= "], "empty value"),
        (["--unset", ""], "needs the name"),
        (["--unset", "team=pay"], "needs the name"),
        (["--set", "pull_request=1", "--unset", "pullRequest"], "both name pullRequest"),
    ],
)
def test_a_mistake_is_refused_at_once(tmp_path, monkeypatch, command, options, words):
    monkeypatch.chdir(tmp_path)
    closeout(*command, tmp_path, *options).assert_refused(words)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def push(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("CLOSEOUT_INGEST_TOKEN", "ingest-token")
    (laptop := tmp_path / "laptop").mkdir()
    (laptop / "runs.jsonl").write_bytes(lines("a", "b"))

    def push(*arguments):
        with serving(folder, ingest_token="ingest-token") as url:
            return closeout("push", url, laptop, *arguments)

    return push


def test_a_push_merges_and_says_what_changed(folder, push):
    outputs = [
        push(*options.split()).out.splitlines()[1:]
        for options in (
            "--set requester=ana --set taem=pay",
            "--set plan=pro",
            "--set plan=pro",
            "--set plan=max --unset taem",
        )
    ]
    folder.refresh()

    assert outputs == [
        ["Set requester=ana for 2 runs.", "Set taem=pay for 2 runs."],
        ["Set plan=pro for 2 runs."],
        [],
        ["Set plan=max for 2 runs (was pro).", "Removed taem from 2 runs (was pay)."],
    ]
    assert [run["requester"] for run in folder.rows("runs")] == ["ana", "ana"]
    assert {(row["name"], row["value"]) for row in folder.rows("run_labels")} == {("plan", "max")}


def test_a_push_sends_what_exists_and_fails_for_what_does_not(folder, push, tmp_path):
    result = push(tmp_path / "missing")
    result.assert_refused("Some data was not sent")
    assert "missing does not exist" in result.err
    assert [read.accepted for read in folder.load()] == [2]
