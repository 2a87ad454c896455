"""OpenCode's SQLite store, which is read while OpenCode writes to it and is never changed."""

import shutil
from contextlib import closing

from tests.producers.opencode_store import add_turn, create_store, small_store
from tests.support.cases import SECRET
from tests.support.memory import Memory


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_open_store_is_read_with_its_log_and_again_when_the_log_grows(tmp_path):
    memory, home = Memory(tmp_path / "data"), tmp_path / "what? #1"
    home.mkdir()
    with closing(create_store(home / "opencode.db")) as store:
        add_turn(store, "msg_1", 0)
        memory.load(home)
        add_turn(store, "msg_sub", 1, "ses_3")
        add_turn(store, "msg_continue", 2, is_synthetic=True)
        add_turn(store, "msg_fork", 0, "ses_5")
        add_turn(store, "msg_written_twice", 3, is_version_2=True)
        add_turn(store, "msg_2", 10, "ses_4", is_version_2=True)
        store.execute("insert into message values ('msg_bad', 'ses_1', ?)", [SECRET])
        store.execute("begin")
        add_turn(store, "msg_uncommitted", 20)
        before = contents(home)
        memory.load(home)

        assert memory.load(home) == []
        assert contents(home) | {"opencode.db-shm": b""} == before | {"opencode.db-shm": b""}
    memory.build()

    assert memory.rows("(select run_id, outcome, input_tokens, output_tokens from runs)") == [
        {"run_id": "opencode:msg_1", "outcome": "success", "input_tokens": 30, "output_tokens": 9},
        {"run_id": "opencode:msg_2", "outcome": "success", "input_tokens": 10, "output_tokens": 3},
    ]
    assert len(memory.rows("quarantine")) == 1
    assert SECRET not in memory.everything_stored()


def test_closed_and_abandoned_stores_are_left_as_they_are(tmp_path):
    memory, closed, crashed = Memory(tmp_path / "data"), tmp_path / "closed", tmp_path / "crashed"
    closed.mkdir()
    with closing(create_store(closed / "opencode.db")) as store:
        add_turn(store, "msg_1", 0)
        shutil.copytree(closed, crashed)
    before = contents(closed), contents(crashed)

    assert [read.accepted + read.duplicate for read in memory.load(closed, crashed)] == [2, 2]
    assert (contents(closed), contents(crashed)) == before


def test_a_file_that_is_not_a_store_gets_a_reason(tmp_path):
    memory = Memory(tmp_path)
    memory.write("opencode-cut.db", small_store()[:700])
    memory.write("opencode-empty.db", b"")
    memory.write("opencode-other.db", small_store().replace(b"message", b"massage"))
    memory.load()

    assert [row["reason"] for row in memory.rows("(select file, reason from raw_quarantine)")] == [
        "the file is not a SQLite database, or is cut off or damaged",
        "the database is not OpenCode's: it has no sessions and messages",
    ]
