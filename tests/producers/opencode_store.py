"""Builds an OpenCode store, as OpenCode lays it out."""

import json
import sqlite3

from tests.support.cases import SECRET
from tests.support.events import T0

SCHEMA = """
    create table session (id text primary key, parent_id text, directory text, version text);
    create table session_v2 (id text primary key, parent_id text, directory text, version text);
    create table message (id text primary key, session_id text, data text);
    create table part (id text primary key, message_id text, data text);
    create table session_message (id text primary key, session_id text, type text, data text);
    insert into session values
        ('ses_1', null, '/x/web', '1.15.0'), ('ses_2', 'ses_1', '', ''), ('ses_3', 'ses_2', '', '');
    insert into session_v2 values ('ses_4', null, '/x/api', '2.0.0');
"""


def create_store(path):
    store = sqlite3.connect(path, isolation_level=None)
    store.executescript(f"pragma journal_mode = wal; pragma synchronous = off; {SCHEMA}")
    return store


def add_turn(store, name, second, session="ses_1", *, is_version_2=False, is_synthetic=False):
    """Add a prompt and its answer, which has 10 input tokens."""
    at = T0 + 1000 * second
    prompt = {"time": {"created": at}}
    answer = {"time": {"created": at + 1, "completed": at + 500}, "finish": "stop"}
    answer["tokens"] = {"input": 10, "output": 1, "reasoning": 2}
    if is_version_2:
        insert = "insert into session_message values (?, ?, ?, ?)"
        answer["model"] = {"id": "big", "providerID": "acme"}
        store.execute(insert, [name, session, "user", json.dumps(prompt | {"text": SECRET})])
        store.execute(insert, [f"{name}a", session, "assistant", json.dumps(answer)])
        return
    insert = "insert into message values (?, ?, ?)"
    answer |= {"role": "assistant", "parentID": name, "modelID": "big"}
    store.execute(insert, [name, session, json.dumps(prompt | {"role": "user"})])
    store.execute(insert, [f"{name}a", session, json.dumps(answer)])
    part = json.dumps({"type": "text", "text": SECRET, "synthetic": is_synthetic})
    store.execute("insert into part values (?, ?, ?)", [name, name, part])


def small_store():
    """Return the bytes of a store with one run of each version."""
    store = create_store(":memory:")
    store.execute("pragma page_size = 512")
    store.execute("vacuum")
    add_turn(store, "msg_stored", 100)
    add_turn(store, "msg_stored_2", 200, "ses_4", is_version_2=True)
    content = store.serialize()
    store.close()
    return content
