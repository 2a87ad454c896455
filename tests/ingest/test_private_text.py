"""Prose is stored nowhere, whichever field it lands in, and an upgrade removes what was stored."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from pipelines.flow.load import load_tracker
from pipelines.ingest.errors import BadEventError
from pipelines.operations.warehouse_format import prepare_warehouse
from pipelines.producers.switchboard.close_fields import CLOSE_FIELDS
from pipelines.warehouse.connection import connect, records
from tests.support.events import as_analytics_row, close, run_point
from tests.support.memory import CLOCK, Memory

PROSE = "Error: the Hushed merger file would not open"
END = "2026-10-09T12:00:00Z"
OWN = {"id": "a", "outcome": "error", "finishedAt": END}
FORMATS = Path(__file__).parents[1] / "operations" / "formats"


def lines(events):
    return "\n".join(e if isinstance(e, str) else json.dumps(e) for e in events).encode()


def at_path(path, value):
    key, _, rest = path.partition(".")
    return {key: at_path(rest, value) if rest else value}


def switchboard_events():
    fields = [at_path(field.path, PROSE) for field in CLOSE_FIELDS]
    fields += [
        {"usage": {"byModel": {PROSE: {"inputTokens": "x"}, f"{PROSE}!": {"usd": 1}}}},
        {"diagnosis": {"byCategory": {PROSE: {"count": 1}}}},
        {"verdict": {"findings": [{"severity": PROSE}]}},
    ]
    for number, field in enumerate(fields):
        yield close(f"r{number}") | field
        yield close(f"r{number}", status="paused") | field
    for position in range(1, 20):
        point = run_point()
        point["blobs"][position] = PROSE
        yield from (point, as_analytics_row(point, 1))
    yield {"at": END, "liveRunIds": [PROSE]}
    yield json.dumps(close("cut", label=PROSE))[:-2]
    yield json.dumps(close(status="paused", agent=PROSE))[:-1] + ', "agent": "twice"}'
    yield from (PROSE, json.dumps(PROSE), json.dumps([PROSE]))


def own_runs():
    keys = "id producer outcome errorType finishedAt agent model repository requester surface task"
    yield from (OWN | {"id": key, key: PROSE} for key in [*keys.split(), "usage", "dollars"])
    yield OWN | {"id": PROSE, "outcome": "odd"}
    yield OWN | {"labels": {PROSE: []}}
    yield OWN | {"labels": {PROSE: "x" * 101}}
    yield OWN | {"id": "b", "review": {"verdict": "approved", "head": PROSE}}
    yield OWN | {"id": "c", "usage": [{"model": PROSE, "inputTokens": 1}]}


FILES = {
    "switchboard.jsonl": lines(switchboard_events()),
    "own.jsonl": lines(own_runs()),
    "broken.csv": lines(
        [
            "id,outcome,finished_at,prompt",
            f"1,ok,{END},Look:",
            "Hushed talks, soon",
            "Hushed,Hushed",
        ]
    ),
    "shifted.csv": lines(["id,prompt,outcome,finished_at", "1,Look:", f"{PROSE},now,ok,{END}"]),
    "headless.csv": lines([f"1,Hushed merger talks,{END}"]),
    "facts.jsonl": lines(
        {"closeoutFacts": 1, "facts": [{"fact": "close", "producer": "p", "run_id": "p:1"} | odd]}
        for odd in ({"outcome": PROSE}, {PROSE: 1}, {"fact": PROSE})
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_prose_in_any_field_is_not_stored(tmp_path, name):
    memory = Memory(tmp_path)
    (read,) = memory.load(memory.write(name, FILES[name]))
    assert read.quarantined
    assert "hushed" not in memory.build().everything_stored().lower()
    assert memory.broken_checks() == []
    assert not any("`" in entry["reason"] for entry in memory.rows("quarantine"))


def test_runs_still_count_and_keep_their_short_values(tmp_path):
    memory = Memory(tmp_path)
    names = {"id": "Build 12 of main", "agent": "Code Review Bot", "errorType": "rate limit"}
    memory.write("e.jsonl", lines([OWN | names, OWN | {"id": PROSE, "errorType": PROSE}]))
    memory.load()
    named, digested = memory.build().rows("(select run_id, agent, error_type from runs)")
    assert list(named.values()) == ["custom:Build 12 of main", "code review bot", "rate limit"]
    assert digested["run_id"].startswith("custom:text-")
    assert digested["error_type"] == "unclassified"


@pytest.mark.parametrize(
    ("value", "is_quoted"),
    [
        *((one, True) for one in ("Green", "réussi", -1.5, "1,250", "03/04/2026 9:00 PM", END)),
        *((one, False) for one in ("two words", "/home/pay.xlsx", "a@b.c", "k" * 40, ["a"])),
        ("无法打开工资文件请稍后再试一次", False),
    ],
)
def test_a_reason_quotes_only_a_short_word_a_number_or_a_date(value, is_quoted):
    assert (BadEventError("cause", value).reason != "cause") == is_quoted


def test_a_bad_row_of_the_tracker_keeps_only_its_id(tmp_path):
    memory = Memory(tmp_path)
    memory.settings.folder.tracker.mkdir()
    rows = [
        "id,project_id,status,created_at,notes",
        f"t1,p,Open,{END},",
        f"t2,p,Open,{PROSE},{PROSE}",
        "Hushed talks,soon\n",
    ]
    (memory.settings.folder.tracker / "tasks.csv").write_bytes(lines(rows))
    load_tracker(memory.connection, memory.settings.folder, CLOCK)
    assert [e["row_id"] for e in memory.rows("(select line, row_id from raw_quarantine)")] == [
        "t2",
        None,
    ]
    assert "hushed" not in memory.everything_stored().lower()


def store_prose(path, version):
    """As that format did. Only uncompressed text can be found in a file's bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.decompress((FORMATS / f"{version}.duckdb.gz").read_bytes()))
    with connect(path) as old:
        old.execute("set force_compression = 'uncompressed'")
        old.execute(
            "update raw_quarantine set reason = cause || ': ' || to_json($prose::varchar),"
            " content = encode(if(line % 2 = 0, $cut, $whole)) where event_id is not null",
            {"prose": PROSE, "cut": f'{{"id": "{PROSE}', "whole": json.dumps(close(status=PROSE))},
        )
        old.execute("update raw_closes set failure_kind = ? where status = 'failed'", [PROSE])
        if version >= 3:
            old.execute("update raw_run_facts set error_type = ?", [PROSE])


def holding_prose(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return sorted(str(p.relative_to(root)) for p in files if b"hushed" in p.read_bytes().lower())


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_an_upgrade_removes_the_prose_from_every_copy(folder, version):
    places = folder.settings.folder
    store_prose(places.warehouse, version)
    reset = places.backups / "reset-20261001T000000.000"
    for copy in (
        reset / "warehouse.duckdb",
        places.backups / "warehouse-format-0.duckdb",
        places.build_file("reviews"),
    ):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(places.warehouse, copy)
    (places.backups / "reset-damaged").mkdir()
    (places.backups / "reset-damaged" / "warehouse.duckdb").write_text("no database")
    places.snapshots.mkdir()
    with connect(places.snapshot("reviews")) as snapshot:
        snapshot.execute("create table unknown_words as select ? as word, 2 as times", [PROSE])
    fact = {"fact": "close", "producer": "p", "run_id": "p:1", "error_type": PROSE}
    folder.write("received/2026-10/2026-10-09-00001.jsonl", [{"closeoutFacts": 1, "facts": [fact]}])
    folder.write("mine.jsonl", [close(status=PROSE)])
    counting = "select count(*), (select count(event_id) from raw_quarantine) from raw_closes"
    before = folder.sql(counting)
    assert len(holding_prose(folder.root)) == 7

    prepare_warehouse(places)

    assert holding_prose(folder.root) == ["inbox/mine.jsonl"]
    assert folder.sql(counting) == before
    with connect(places.snapshot("reviews")) as snapshot:
        assert [row["times"] for row in records(snapshot, "from unknown_words")] == [2]
