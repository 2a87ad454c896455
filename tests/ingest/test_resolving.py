"""What becomes of an entry when its file changes."""

import json

import pytest

from pipelines.ingest.dismiss_entries import dismiss
from tests.support.events import close, restarting
from tests.support.memory import Memory

OPEN, RESOLVED, APART = "open", "resolved", "no longer in the file"
BAD, NAMELESS, GOOD = close("bad", status="paused"), close(None), close("good")
END = "2026-10-09T12:00:00Z"
OWN = {"id": 31, "outcome": "success", "finishedAt": END}
OTHER = OWN | {"id": 32}
COMMA = json.dumps(OWN)[:-1] + ",}"
HEADER = "id,outcome,finished_at"


def write(memory, name, lines):
    if not isinstance(lines, bytes):
        lines = "".join(f"{n if isinstance(n, str) else json.dumps(n)}\n" for n in lines).encode()
    path = memory.write(name, lines)
    memory.load(path)
    return path


def states(memory):
    def state(entry):
        is_apart = entry["removed_at"] and not entry["run_id"] and not entry["is_dismissed"]
        return APART if is_apart else RESOLVED if entry["resolved_at"] else OPEN

    return list(map(state, memory.rows("raw_quarantine")))


CASES = {
    "a comma is removed": ("e.jsonl", [[COMMA], [OWN]], RESOLVED),
    "a comma is removed among good lines": ("e.jsonl", [[OTHER, COMMA], [OTHER, OWN]], RESOLVED),
    "a comma is removed from a document": (
        "e.json",
        [["[", f"{json.dumps(OWN)},", "]"], [[OWN]]],
        RESOLVED,
    ),
    "quotes are changed": ("e.jsonl", [[repr(OWN), repr(OTHER)], [OWN, OTHER]], RESOLVED),
    "the quotes of a close are changed": ("e.jsonl", [[repr(GOOD)], [GOOD]], RESOLVED),
    "a column is added": (
        "e.csv",
        [[HEADER, f"1,ok,{END},x"], [f"{HEADER},agent", f"1,ok,{END},x"]],
        RESOLVED,
    ),
    "a bad row moves and gains a column": (
        "e.csv",
        [[HEADER, f"1,odd,{END}"], [f"{HEADER},note", f"2,ok,{END},a", f"1,odd,{END},b"]],
        OPEN,
    ),
    "a half-written row is finished": (
        "e.csv",
        [f"{HEADER}\n1,su".encode(), [HEADER, f"1,success,{END}"]],
        RESOLVED,
    ),
    "a log is rotated": ("e.jsonl", [[BAD], [GOOD]], OPEN),
    "the line is deleted": ("e.jsonl", [[GOOD, BAD], [GOOD]], OPEN),
    "only an earlier event is left": (
        "e.jsonl",
        [[restarting("bad"), BAD], [restarting("bad")]],
        OPEN,
    ),
    "the run comes later": ("e.jsonl", [[BAD], [GOOD], [close("bad")]], RESOLVED),
    "the run comes while the line is there": ("e.jsonl", [[BAD], [BAD, close("bad")]], OPEN),
    "the run came below the line": (
        "e.jsonl",
        [[BAD, close("bad")], [BAD, close("bad"), GOOD], [close("bad")]],
        RESOLVED,
    ),
    "the file is emptied": ("e.jsonl", [[GOOD, NAMELESS], []], OPEN),
    "a line without a run is rotated away": ("e.jsonl", [[GOOD, NAMELESS], [], [GOOD]], APART),
    "it comes back": ("e.jsonl", [[GOOD, NAMELESS], [GOOD], [GOOD, NAMELESS]], OPEN),
    "the encoding is changed": ("e.jsonl", [json.dumps(GOOD).encode("utf-16"), [GOOD]], APART),
    "a document of old runs is fixed": (
        "e.json",
        [[[OWN, OTHER]], ["[", *(f"{json.dumps(n)}," for n in (OWN, OTHER)), "]"], [[OWN, OTHER]]],
        APART,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_state_of_an_entry(tmp_path, case):
    memory, (name, versions, expected) = Memory(tmp_path), CASES[case]
    for version in versions:
        write(memory, name, version)
    assert states(memory) == [expected]


def test_the_run_may_come_in_another_file(tmp_path):
    memory = Memory(tmp_path)
    write(memory, "a.jsonl", [BAD])
    write(memory, "a.jsonl", [GOOD])
    write(memory, "b.jsonl", [close("bad")])
    assert states(memory) == [RESOLVED]


def test_a_new_bad_row_in_the_same_place_does_not_hide_the_old_one(tmp_path):
    memory = Memory(tmp_path)
    for run in (1, 22):
        write(memory, "e.csv", [HEADER, f"{run},odd,{END}"])
    assert states(memory) == [OPEN, OPEN]


def test_an_entry_that_is_listed_apart_can_be_dismissed(tmp_path):
    memory = Memory(tmp_path)
    write(memory, "e.jsonl", [GOOD, NAMELESS])
    path = write(memory, "e.jsonl", [GOOD])
    assert dismiss(memory.connection, memory.settings.folder, path) == 1
    assert states(memory) == [RESOLVED]


def test_a_bad_byte_costs_its_row_and_names_its_line(tmp_path):
    memory = Memory(tmp_path)
    rows = [f"{HEADER},note", "", f"1,ok,{END},", f'2,ok,{END},"two\ncafé"', f"3,ok,{END},"]
    write(memory, "e.csv", "\n".join(rows).encode("latin-1"))
    (entry,) = memory.rows("raw_quarantine")
    assert (entry["line"], entry["run_id"]) == (5, "custom:2")
    assert "not UTF-8" in entry["reason"]
    assert [row["run_id"] for row in memory.rows("raw_run_facts")] == ["custom:1", "custom:3"]
