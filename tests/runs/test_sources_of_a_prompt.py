"""A Claude Code prompt is one run, whichever of its logs, files and trace arrive."""

import json
from itertools import combinations
from random import Random

import pytest
from google.protobuf.json_format import Parse
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from pipelines.producers.otlp.logs import logs_in_json, logs_in_protobuf
from pipelines.report.data_quality import data_quality
from pipelines.warehouse.snapshots import open_snapshot
from tests.support.cases import SECRET, content_of
from tests.support.folder import Folder
from tests.support.memory import Memory
from tests.support.prompts import Prompt
from tests.support.seed import SEED

OTHER_SOURCES = ("transcript", "stream", "cut_stream", "result", "trace")
MIXES = {
    f"mix{number}": mix
    for number, mix in enumerate(
        (sources, has_ids)
        for has_ids in (True, False)
        for size in range(len(OTHER_SOURCES) + 1)
        for sources in combinations(OTHER_SOURCES, size)
        if not {"cut_stream", "result"} <= set(sources)  # A process has one output format.
    )
}
CODEX_LOGS = {"logs": [{"at": 1}, {"at": 2}], "scope": "x", "resource": {"service.name": "codex"}}


def files_of_mixes():
    return {
        f"{name}-{source}.jsonl": getattr(Prompt(name, has_ids=has_ids), source)()
        for name, (sources, has_ids) in MIXES.items()
        for source in ("logs", *sources)
    }


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    first, second = Prompt("a", session="two"), Prompt("b", session="two", at=60, size=50)
    files = files_of_mixes() | {
        "cancelled.jsonl": Prompt("cancelled").transcript(is_cancelled=True),
        "stale.jsonl": Prompt("stale").transcript(1),
        "bridged.jsonl": Prompt("bridged").transcript(0) + Prompt("bridged").stream(),
        "two.jsonl": second.result() + Prompt("c", session="two", at=30).transcript(),
        "logs.jsonl": first.logs()
        + b"".join(Prompt(name).logs() for name in ("cancelled", "stale", "bridged")),
    }
    memory = Memory(tmp_path_factory.mktemp("mixes"))
    for name, content in files.items():
        memory.write(name, content)
    memory.load()
    return memory.build()


def runs_of(memory, session):
    return memory.rows(f"runs where conversation_id = 'claude-code:{session}'")


@pytest.mark.parametrize("name", MIXES, ids=str)
def test_every_mix_of_sources_is_one_run(memory, name):
    sources, _ = MIXES[name]
    expected_id = f"{name}-uuid" if "transcript" in sources else f"prompt:{name}-prompt"
    if {"stream", "result"} & set(sources):
        expected_id = f"{name}-result"
    elif "cut_stream" in sources and "transcript" not in sources:
        expected_id = f"{name}-line-1"

    (run,) = runs_of(memory, name)

    assert run["run_id"] == f"claude-code:{expected_id}", MIXES[name]
    figures = run["outcome"], run["input_tokens"], run["output_tokens"], run["cost_usd"]
    assert figures == ("success", 307, 30, 0.75), MIXES[name]
    assert run["requester"] == "kim@example.com"
    assert memory.rows(f"run_labels where run_id = '{run['run_id']}' and value = 'logged'")


def test_nothing_is_left_over(memory):
    assert memory.rows("run_states where state <> 'closed'") == []
    assert memory.rows("unattributed_usage") == memory.broken_checks() == []
    assert SECRET not in memory.everything_stored()


@pytest.mark.parametrize(
    ("session", "outcome"),
    [("cancelled", "cancellation"), ("stale", "success"), ("bridged", "success")],
)
def test_the_transcript_decides_unless_it_stops_early(memory, session, outcome):
    (run,) = runs_of(memory, session)

    assert (run["outcome"], run["cost_usd"]) == (outcome, 0.75)


def test_a_session_alone_links_no_logs(memory):
    assert "claude-code:prompt:a-prompt" in {run["run_id"] for run in runs_of(memory, "two")}


def test_refreshes_that_build_on_each_other_give_the_same_runs(memory, tmp_path):
    folder, random, parts = Folder(tmp_path), Random(SEED), []
    for name, content in files_of_mixes().items():
        batches = content.splitlines(keepends=True) if "logs" in name else [content]
        parts += [(f"{number}-{name}", batch) for number, batch in enumerate(batches)]
    parts.append(("codex.jsonl", content_of([CODEX_LOGS] * 2)))
    random.shuffle(parts)
    for start in range(3):
        for name, content in parts[start::3]:
            folder.write(name, content)
        folder.refresh()

    runs = "(select * exclude (finished_at, finished_on) from runs where run_id like '%mix%')"
    assert folder.built_sql("from changed_runs")[0]["since_build_id"]
    assert folder.rows(runs) == memory.rows(runs)
    assert folder.rows("unattributed_usage") == []
    with open_snapshot(folder.settings.folder, "reviews") as snapshot:
        (dropped,) = data_quality(snapshot)["droppedLogs"]["rows"]
    assert (dropped["service"], dropped["records"]) == ("codex", 2)


def test_protobuf_gives_the_facts_of_json(tmp_path):
    lines = [*Prompt("p").logs().splitlines(), content_of([CODEX_LOGS])]
    bodies = [Parse(line, LogsData()).SerializeToString() for line in lines]
    memory = Memory(tmp_path)
    memory.write("logs.binpb", b"".join(len(body).to_bytes(4) + body for body in bodies))
    memory.load()

    for line, body in zip(lines, bodies, strict=True):
        assert logs_in_protobuf(body) == list(logs_in_json(json.loads(line))) != []
    assert len(memory.rows("raw_calls")) == 3
