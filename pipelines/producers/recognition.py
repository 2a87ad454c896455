"""Detect the format of a file or a line, by its content wherever possible."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise

from pipelines.core.json import Json
from pipelines.ingest.decoding import SIDE_FILE_FORMAT, Work
from pipelines.ingest.discovery import AGENT_HOMES, InputFile
from pipelines.ingest.errors import BadEventError, has_too_many_bad_lines
from pipelines.ingest.files import Lines, Piece, Unreadable, read_events
from pipelines.ingest.json_text import parse_json
from pipelines.producers.adapter import Adapter, describe_keys
from pipelines.producers.bill_formats import JSON_BILLS, TABLE_BILLS
from pipelines.producers.bundles import BUNDLES
from pipelines.producers.claude_code.headless import HEADLESS
from pipelines.producers.claude_code.transcripts import TRANSCRIPT
from pipelines.producers.codex.exec import EXEC
from pipelines.producers.codex.rollouts import ROLLOUT
from pipelines.producers.copilot.events import COPILOT_EVENTS
from pipelines.producers.cursor import CURSOR_OUTPUT
from pipelines.producers.gemini.chats import GEMINI_CHAT
from pipelines.producers.gemini.headless import GEMINI_OBJECT, GEMINI_STREAM
from pipelines.producers.github import PULL_REQUESTS, WORKFLOW_RUNS
from pipelines.producers.opencode.exports import OPENCODE_EXPORT
from pipelines.producers.opencode.store import OPENCODE_STORE
from pipelines.producers.opencode.streams import OPENCODE_STREAM
from pipelines.producers.otlp.logs import OTLP_LOGS
from pipelines.producers.otlp.requests import OTLP_JSON, OTLP_PROTOBUF
from pipelines.producers.own.records import OWN_EXPORT, OWN_JSON, read_run
from pipelines.producers.own.tables import OWN_TABLE, TABLE_ENDINGS, table_adapter
from pipelines.producers.switchboard.decode import SWITCHBOARD_EVENTS

_SIDE_FILE_KEYS = (
    {"agentType"},
    {"version", "entries"},
    {"display", "project"},
    {"session_id", "ts", "text"},
    {"id", "thread_name"},
    {"sessionId", "messageId", "message"},
)
_TOOL_HOMES = {*AGENT_HOMES, "subagents"}
# A first line that a tool may still be writing.
_LIVE_OPENING = re.compile(rb'\{"(parentUuid|type|timestamp|sessionId|closeoutFacts)"[^\r]*')
_WHAT_LOADS = (
    "Closeout loads the files of Claude Code, Codex, Copilot CLI, Cursor, Gemini CLI and OpenCode,"
    " OpenTelemetry traces and logs, GitHub's workflow runs and pull requests, Switchboard's"
    " events, bills, and runs with an id, an outcome and a finishedAt"
)

SIDE_FILE = Adapter(
    SIDE_FILE_FORMAT,
    lambda record: any(keys <= record.keys() for keys in _SIDE_FILE_KEYS),
    read_file=lambda _: iter([(1, None)]),
)
# The first adapter that recognises a record wins, so the loosest tests come last.
_BY_CONTENT = (
    *(BUNDLES, TRANSCRIPT, HEADLESS, ROLLOUT, EXEC, OTLP_LOGS, OTLP_JSON, OWN_EXPORT),
    *(COPILOT_EVENTS, CURSOR_OUTPUT, GEMINI_CHAT, GEMINI_OBJECT, GEMINI_STREAM, OPENCODE_EXPORT),
    *(OPENCODE_STREAM, WORKFLOW_RUNS, PULL_REQUESTS, OWN_JSON, SWITCHBOARD_EVENTS),
    *(*JSON_BILLS, SIDE_FILE),
)
_BY_ENDING = {
    ".binpb": OTLP_PROTOBUF,
    ".db": OPENCODE_STORE,
    **dict.fromkeys(TABLE_ENDINGS, OWN_TABLE),
}
ADAPTERS = {
    adapter.name: adapter for adapter in (*_BY_CONTENT, *_BY_ENDING.values(), *TABLE_BILLS.values())
}


def adapter_of(record: object) -> Adapter | None:
    if not isinstance(record, dict):
        return None
    return next((adapter for adapter in _BY_CONTENT if adapter.recognises(record)), None)


def is_not_switchboard_line(line: bytes) -> bool:
    """Whether a line that Switchboard's decoder rejected is in some other format."""
    try:
        record = parse_json(line)
    except BadEventError:
        return False
    if not isinstance(record, dict):
        return False
    adapter = adapter_of(record)
    if adapter is None:
        return not record.keys() & {"id", "status", "record", "startedAt", "finishedAt"}
    return adapter is not SWITCHBOARD_EVENTS


def split_into_work(file: InputFile) -> Iterator[Work]:
    """Detect the file's format and yield its work: pieces if lines are independent, else whole."""
    # A shell's wildcard can name the files of a folder that a search would skip.
    is_tool_result = file.path.parent.name == "tool-results"
    if adapter := SIDE_FILE if is_tool_result else _BY_ENDING.get(file.ending):
        adapter = (table_adapter(file) or adapter) if adapter is OWN_TABLE else adapter
        yield Work(file, adapter.name)
        return
    pieces = read_events(file.path)
    adapter, first_pieces, keys = _detect_adapter(pieces)
    if _is_side_file(file, adapter, first_pieces):
        yield Work(file, SIDE_FILE.name)
    elif adapter is None:
        yield from (Work(file, None, piece) for piece in _report_unknown_format(first_pieces, keys))
    elif adapter.session or adapter.read_file:
        yield Work(file, adapter.name)
    else:
        yield from (Work(file, adapter.name, piece) for piece in chain(first_pieces, pieces))


def _is_side_file(file: InputFile, adapter: Adapter | None, first_pieces: list[Piece]) -> bool:
    """Whether the file holds settings, credentials or a cache that a tool keeps beside its runs."""
    is_in_opencode_home = ("share", "opencode") in pairwise(file.path.parts)
    is_in_tool_home = is_in_opencode_home or not _TOOL_HOMES.isdisjoint(file.path.parts)
    if file.reading.is_named or not (file.is_hidden or is_in_tool_home):
        return False
    if adapter is None:
        # An agent's log that cannot be unpacked or decoded may be hiding runs.
        is_log = is_in_tool_home and file.ending != ".json"
        return not (is_log and first_pieces and isinstance(first_pieces[0], Unreadable))
    # These two formats have no distinctive keys, so any program's state can look like them.
    is_loose = adapter in (OWN_JSON, SWITCHBOARD_EVENTS)
    return file.is_hidden and is_loose and not _has_a_run(file, first_pieces[-1])


def _has_a_run(file: InputFile, piece: Piece) -> bool:
    texts = piece.texts if isinstance(piece, Lines) else []
    for text in texts:
        with suppress(BadEventError):
            if list(read_run(parse_json(text), file.reading)):
                return True
    try:
        from pipelines.producers.switchboard.batches import decode_batch
    except ImportError:  # The push client has no Polars.
        return False
    return any(frame.height for frame in decode_batch(texts).frames.values())


def _detect_adapter(pieces: Iterator[Piece]) -> tuple[Adapter | None, list[Piece], Json]:
    """Read until a line is recognised. Return its adapter, the pieces read and any unknown keys."""
    first_pieces: list[Piece] = []
    keys: Json = {}
    lines = size = 0
    for piece in pieces:
        first_pieces.append(piece)
        for text in piece.texts if isinstance(piece, Lines) else ():
            try:
                record = parse_json(text)
            except BadEventError:
                continue
            if adapter := adapter_of(record):
                return adapter, first_pieces, keys
            keys = keys or (record if isinstance(record, dict) else {})
        texts = piece.texts if isinstance(piece, Lines) else [piece.start]
        lines, size = lines + len(texts), size + sum(map(len, texts))
        if has_too_many_bad_lines(lines, size, lines):
            break
    return None, first_pieces, keys


def _report_unknown_format(first_pieces: list[Piece], keys: Json) -> Iterator[Unreadable]:
    """Yield one error for the whole file, unless it is empty or its first line is unfinished."""
    if not first_pieces:
        return
    first = first_pieces[0]
    if isinstance(first, Unreadable):
        yield first
        return
    cause = "the file is in no format that Closeout reads"
    try:
        parse_json(first.texts[0])
        problem = BadEventError(cause)
        problem.reason = (
            f"{cause}. It has {f'the keys {describe_keys(keys)}' if keys else 'no keys'}"
        )
        start = b""  # Any id in the line is not a run's id.
    except BadEventError as unparsed:
        if first.is_unended and _LIVE_OPENING.fullmatch(first.texts[0]):
            return
        problem, start = unparsed.detached(), first.texts[0]
    problem.reason += f". {_WHAT_LOADS}."
    yield Unreadable(first.numbers[0], problem, start)
