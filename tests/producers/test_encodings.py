import gzip
import json

from tests.producers.binary import as_parquet, as_protobuf, request_with_base64_ids
from tests.producers.fuzz import fuzz
from tests.support.memory import Memory


def test_a_trace_reads_the_same_in_every_encoding(tmp_path):
    def framed(*traces):
        return b"".join(len(body).to_bytes(4) + body for body in map(as_protobuf, traces))

    (tempo,) = request_with_base64_ids(7)["resourceSpans"]
    tempo["instrumentationLibrarySpans"] = tempo.pop("scopeSpans")
    memory = Memory(tmp_path)
    memory.write("bare.binpb", as_protobuf(1))
    memory.write("framed.binpb.gz", gzip.compress(framed(2, 3)))
    memory.write("cut.binpb", framed(4, 99)[:-5])
    memory.write(
        "array.json", json.dumps([*map(request_with_base64_ids, (5, 6))], indent=1).encode()
    )
    memory.write("tempo.json", json.dumps({"batches": [tempo]}).encode())
    memory.load()

    runs = memory.build().rows("runs")
    assert [int(run["run_id"].split(":")[1], 16) for run in runs] == [1, 2, 3, 4, 5, 6, 7]
    assert {(r["wall_ms"], r["error_type"], r["input_tokens"]) for r in runs} == {(2000, "Oops", 5)}
    assert [(bad["file"], bad["line"]) for bad in memory.rows("quarantine")] == [
        ("inbox/cut.binpb", 2)
    ]


def test_parquet_has_types_of_its_own(tmp_path):
    memory = Memory(tmp_path)
    memory.write("runs.parquet", as_parquet())
    memory.load(memory.write("broken.parquet", b"PAR1"))

    runs = memory.build().rows("(select run_id, outcome, cost_usd, input_tokens from runs)")
    assert [tuple(run.values()) for run in runs] == [
        ("custom:1", "success", 0.25, None),
        ("custom:2", "failure", None, 7),
    ]
    assert memory.rows("run_labels") == [
        {"run_id": "custom:1", "name": "team", "value": "pay", "source": "run"}
    ]
    assert [bad["cause"] for bad in memory.rows("quarantine")] == [
        "the file is not readable Parquet"
    ]


def test_mutated_lines_give_facts_or_reasons_and_nothing_else():
    totals = fuzz(1_500, seed=1)
    assert min(totals["facts"], totals["ignored"], totals["quarantined"]) > 100
