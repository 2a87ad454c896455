"""Reads OpenCode's SQLite store without changing it, also while OpenCode has it open."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from pipelines.ingest.discovery import InputFile
from pipelines.ingest.errors import CANNOT_BE_READ, BadEventError
from pipelines.producers.adapter import (
    Adapter,
    NumberedResult,
    convert_to_struct,
    digest,
    make_line_decoder,
    require_value,
)
from pipelines.producers.opencode.messages import Message, Part, SessionInfo, session_facts

_MESSAGE_QUERIES = {
    "message": "select id, session_id, null, cast(data as blob) from message",
    "session_message": """
        select id, session_id, type, cast(data as blob) from session_message
        where type in ('user', 'assistant', 'compaction')
    """,
}
# Most of a store is the parts of answers, which are not needed.
_USER_PARTS = """
    select message_id, cast(data as blob) from part
    where message_id in (select id from message where data like '%"user"%')
"""

_decode_message = make_line_decoder(Message, lambda _: True)
_decode_part = make_line_decoder(Part, lambda _: False)


def _read_store(file: InputFile) -> Iterator[NumberedResult]:
    """Yield the store's facts, numbered by message, or the reason why it cannot be read."""
    with file.path.open("rb") as stream:  # Raises the usual errors for a missing or private file.
        if not stream.read(1):
            return
    try:
        with closing(sqlite3.connect(_read_only_uri(file.path.resolve()), uri=True)) as store:
            store.text_factory = lambda text: text.decode(errors="replace")
            store.execute("begin")  # Every query sees the same state.
            yield from _read_tables(store)
    except sqlite3.OperationalError as error:
        yield 1, BadEventError(CANNOT_BE_READ, detail=error.sqlite_errorname)
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        yield 1, BadEventError("the file is not a SQLite database, or is cut off or damaged")


def _read_only_uri(path: Path) -> str:
    """Return a URI that reads the write-ahead log too. Plain `mode=ro` writes beside the file."""
    log, index = (path.with_name(path.name + ending) for ending in ("-wal", "-shm"))
    if log.exists() and index.exists():
        return f"{path.as_uri()}?mode=ro&readonly_shm=1"
    has_log = log.exists() and log.stat().st_size > 0
    return f"{path.as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"


def _read_tables(store: sqlite3.Connection) -> Iterator[NumberedResult]:
    query = "select name from sqlite_master where type = 'table'"
    tables = {name for (name,) in store.execute(query)}
    if tables.isdisjoint(_MESSAGE_QUERIES) or tables.isdisjoint(("session", "session_v2")):
        yield 1, BadEventError("the database is not OpenCode's: it has no sessions and messages")
        return
    parts = _user_parts(store) if {"part", "message"} <= tables else {}
    messages: dict[str, dict[str, list[tuple[int, Message]]]] = defaultdict(dict)
    numbers = count(1)
    for table in sorted(tables & _MESSAGE_QUERIES.keys()):
        for message_id, session_id, kind, data in store.execute(_MESSAGE_QUERIES[table]):
            number = next(numbers)
            try:
                message = require_value(_decode_message(data or b"null"), "the message's data")
            except BadEventError as problem:
                problem.digest = digest(str(message_id), problem.cause)
                yield number, problem
                continue
            message.id, message.type = str(message_id)[:300], kind
            message.parts = parts.get(message_id, [])
            messages[str(session_id)[:300]].setdefault(table, []).append((number, message))
    version_2 = _sessions(store, "session_v2") if "session_v2" in tables else {}
    sessions = (_sessions(store, "session") if "session" in tables else {}) | version_2
    for session_id, by_table in messages.items():
        # During and after the upgrade to version 2, both tables can hold a session's messages.
        own = by_table.get("session_message" if session_id in version_2 else "message")
        session = _with_root_as_parent(sessions.get(session_id, SessionInfo(session_id)), sessions)
        yield from session_facts(session, own or next(iter(by_table.values())))


def _user_parts(store: sqlite3.Connection) -> dict[str, list[Part]]:
    parts = defaultdict(list)
    for message_id, data in store.execute(_USER_PARTS):
        with suppress(BadEventError):
            parts[message_id].append(_decode_part(data or b"{}") or Part())
    return parts


def _sessions(store: sqlite3.Connection, table: str) -> dict[str, SessionInfo]:
    """Return the table's sessions by id. The columns differ between versions."""
    rows = store.execute(f"select * from {table}")
    names = [column[0].replace("parent_id", "parentID") for column in rows.description]
    sessions = []
    for row in rows:
        with suppress(BadEventError):  # Its messages still count, without labels.
            sessions.append(convert_to_struct(dict(zip(names, row, strict=True)), SessionInfo))
    return {session.id: session for session in sessions}


def _with_root_as_parent(session: SessionInfo, sessions: dict[str, SessionInfo]) -> SessionInfo:
    """Attach a subagent's subagent to the session that has the prompt."""
    visited = set()
    while (parent := sessions.get(session.parent_id or "")) and parent.parent_id:
        if parent.id in visited:
            break
        visited.add(parent.id)
        session = replace(session, parent_id=parent.parent_id)
    return session


OPENCODE_STORE = Adapter("OpenCode store", read_file=_read_store)
