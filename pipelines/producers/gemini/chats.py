"""Reads the chats in ``~/.gemini/tmp``. A run lasts from one prompt to the next."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, field

from pipelines.core.json import Json
from pipelines.ingest.prose import sanitize_name
from pipelines.producers.adapter import (
    Adapter,
    Session,
    advance_run,
    coding_labels,
    convert_each,
    make_line_decoder,
    new_turn,
    require_time_ms,
    require_value,
)
from pipelines.producers.facts import MAX_MEASURE, Call, Close, Count, ShortText, Usage

PRODUCER = "gemini"
_MESSAGE_TYPES = ("user", "gemini", "error", "info", "warning")
_NOT_PROMPTS = (
    *("<session_context>", "I ran the following shell command:", "System: Please continue."),
)
_WORKSPACE = re.compile(r"<session_context>.*?Workspace Directories:\*\*\s+- ([^\n]+)", re.DOTALL)
_SESSION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MAX_EARLY_CANCELLATION_MS = 1000


class ChatTokens(Struct, gc=False):
    input: Count = 0  # Includes `cached`.
    output: Count = 0  # Excludes `thoughts`.
    cached: Count = 0
    thoughts: Count | None = None
    tool: Count | None = None

    def to_usage(self, model: str | None, *, is_one_call: bool) -> Usage:
        return Usage(
            model and sanitize_name(model),
            min(max(self.input - self.cached, 0) + (self.tool or 0), MAX_MEASURE),
            min(self.output + (self.thoughts or 0), MAX_MEASURE),
            self.cached,
            is_one_call=is_one_call,
        )


class _Update(Struct, gc=False):
    messages: list[object] = []


class _Line(Struct, rename="camel", gc=False):
    """A chat's header, a message or an update. An older chat is a header with `messages`."""

    session_id: ShortText | None = None
    project_hash: str | None = None
    kind: str | None = None
    messages: list[object] = []
    update: _Update | None = field(default=None, name="$set")
    rewind_to: Any = field(default=None, name="$rewindTo")
    patch: Any = field(default=None, name="$patch")
    id: ShortText | None = None
    type: str | None = None
    timestamp: str | None = None
    content: Any = None
    tool_calls: list[object] | None = None
    model: ShortText | None = None
    tokens: ChatTokens | None = None


class _Message(NamedTuple):
    line: int
    id: str
    at: int
    kind: str | None  # None if the message says nothing about a run.
    usage: Usage | None


def _recognises(record: Json) -> bool:
    return "sessionId" in record and "projectHash" in record


def _is_needed(record: Json) -> bool:
    is_message = record.get("type") in _MESSAGE_TYPES or record.keys() >= {"type", "tokens"}
    return _recognises(record) or ("id" in record and is_message)


_decode = make_line_decoder(_Line, _is_needed)


class _Chat(Session):
    def __init__(self) -> None:
        super().__init__()
        self._header = _Line()
        self._folder: str | None = None
        self._messages: dict[str, _Message] = {}  # The last copy of each, in the first one's place.

    def read(self, number: int, line: bytes) -> bool:
        entry = _decode(line)
        if entry is None:
            return False
        if entry.project_hash is not None:
            if require_value(entry.session_id, "sessionId") != self._header.session_id:
                self.end()
            self._header = entry
            convert_each(entry.messages, _Line, lambda message: self._add(number, message))
        elif entry.update:
            convert_each(entry.update.messages, _Line, lambda copy: self._add_copy(number, copy))
        # A message of a new type says nothing about the outcome, but its tokens were paid for.
        elif entry.id and (entry.type in _MESSAGE_TYPES or (entry.type and entry.tokens)):
            self._add(number, entry)
        else:  # Rewound turns were still paid for.
            return bool(entry.rewind_to or entry.patch)
        return True

    def end(self) -> None:
        is_subagent = self._header.kind == "subagent"
        session_id = self._header.session_id
        session_id = _parent_session(self.path, session_id) if is_subagent else session_id
        run = None
        for message in _with_cancellations_after_prompts(list(self._messages.values())):
            if message.kind == "prompt" and not is_subagent:
                if run:
                    run.progress += 2  # Outranks a copy that ends at this prompt's cancellation.
                run = new_turn(PRODUCER, message.id, session_id, message.at)
                run.default_labels = coding_labels(self._folder, None)
                self.facts.append((message.line, run))
            elif run and message.kind:
                _update_outcome(run, message)
            if message.usage:
                call = Call(f"{PRODUCER}:{message.id}", message.usage, called_at=message.at)
                call.run_id = run.run_id if run and message.kind else None
                call.conversation = session_id and f"{PRODUCER}:{session_id}"
                call.thread = self._header.session_id if is_subagent else None
                self.facts.append((message.line, call))
        self._messages, self._folder = {}, None

    def _add(self, number: int, entry: _Line, *, is_copy: bool = False) -> None:
        message_id, at = (
            require_value(entry.id, "id"),
            require_time_ms(entry.timestamp, "timestamp"),
        )
        if not self._folder and (workspace := _WORKSPACE.match(_text(entry.content))):
            self._folder = workspace[1].strip()
        usage = entry.tokens.to_usage(entry.model, is_one_call=True) if entry.tokens else None
        kind = None if is_copy else _kind_of(entry)
        self._messages[message_id] = _Message(number, message_id, at, kind, usage)

    def _add_copy(self, number: int, entry: _Line) -> None:
        """Add a message from rewritten history, where compression gives old prompts new ids."""
        if entry.id not in self._messages:
            self._add(number, entry, is_copy=True)


def _parent_session(path: Path, own_id: str | None) -> str | None:
    """Return the session that started a subagent, which only the chat's folder names."""
    folder = path.parent
    if folder.parent.name == "chats" or _SESSION_ID.fullmatch(folder.name):
        return folder.name.encode(errors="replace").decode()
    return own_id if folder.name == "chats" else None


def _text(content: object) -> str:
    first = content[0] if isinstance(content, list) and content else content
    text = first.get("text") if isinstance(first, dict) else first
    return text.lstrip() if isinstance(text, str) else ""


def _kind_of(entry: _Line) -> str | None:
    """Return what the message means for its run."""
    parts = entry.content if isinstance(entry.content, list) else [entry.content]
    match entry.type:
        case "user" if any(isinstance(p, dict) and "functionResponse" in p for p in parts):
            return "tools"
        case "user" if not _text(entry.content).startswith(_NOT_PROMPTS):
            return "prompt"
        case "gemini":
            return "tools" if entry.tool_calls else "answer"
        case "info" if _text(entry.content).startswith("Request cancelled"):
            return "cancellation"
    return "error" if entry.type == "error" else None


def _with_cancellations_after_prompts(messages: list[_Message]) -> list[_Message]:
    """Move each cancellation that was written just before its prompt, when no run was active."""
    is_active = False
    for index, message in enumerate(messages):
        after = messages[min(index + 1, len(messages) - 1)]
        is_early = after.kind == "prompt" and after.at - message.at <= _MAX_EARLY_CANCELLATION_MS
        if message.kind == "cancellation" and is_early and not is_active:
            messages[index], messages[index + 1] = after, message
        if messages[index].kind:
            is_active = messages[index].kind in ("prompt", "tools")
    return messages


def _update_outcome(run: Close, message: _Message) -> None:
    is_late_notice = run.outcome is not None and message.kind == "cancellation"
    advance_run(run, None if is_late_notice else message.at)
    if message.kind == "tools":
        run.progress += 1  # Outranks the same answer before its tool calls were added.
        # Cancelled tool calls are recorded after the cancellation.
        run.outcome = "cancellation" if run.outcome == "cancellation" else None
    elif message.kind == "answer":
        run.outcome = "success"
    else:
        run.outcome = "error" if message.kind == "error" else "cancellation"
    run.error_type = "api_error" if run.outcome == "error" else None


GEMINI_CHAT = Adapter("Gemini CLI chat", _recognises, session=_Chat)
