"""Reads the event logs in ``~/.copilot/session-state``. A run lasts from a prompt to the next."""

from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import astuple

from pipelines.core.json import Json
from pipelines.ingest.prose import sanitize_name
from pipelines.producers.adapter import (
    Adapter,
    Session,
    advance_run,
    branch_name,
    coding_labels,
    error_code,
    make_line_decoder,
    new_turn,
    repository_from_url,
    require_time_ms,
    require_value,
)
from pipelines.producers.copilot.totals import Counts, Prompt, Totals
from pipelines.producers.facts import Count, ShortText

PRODUCER = "copilot"
_SESSION_EVENTS = ("session.start", "session.resume", "session.model_change")
_MOVED = "session.context_changed"  # To another folder or branch. Its data is the new context.
_TOTAL_EVENTS = ("session.usage_checkpoint", "session.shutdown")
_RUN_EVENTS = (
    *("assistant.turn_start", "assistant.message", "assistant.turn_end"),
    *("session.task_complete", "session.error", "abort"),
)
_CALL_EVENTS = ("assistant.message", "session.compaction_complete")
_EVENTS = ("user.message", _MOVED, *_CALL_EVENTS, *_SESSION_EVENTS, *_TOTAL_EVENTS, *_RUN_EVENTS)
_INJECTED_SOURCES = ("skill-", "agent-")

_NanoAiu = Annotated[float, Meta(ge=0, le=10**18)]


class _Usage(Struct, rename="camel", gc=False):
    input_tokens: Count = 0  # Includes both cache figures.
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0


class _Detail(Struct, rename="camel", gc=False):
    token_count: Count = 0


class _Metrics(Struct, rename="camel", gc=False):
    usage: _Usage = field(default_factory=_Usage)
    token_details: dict[str, _Detail] | None = None  # Unlike `usage`, this includes compaction.
    total_nano_aiu: _NanoAiu | None = None

    def to_counts(self) -> Counts:
        total_input, output, read, write = astuple(self.usage)
        counts = Counts(total_input - read - write, output, read, write)._asdict()
        details = self.token_details or {}
        tokens = (max(n, details.get(name, _Detail()).token_count) for name, n in counts.items())
        return Counts(*tokens)._replace(nano_aiu=round(self.total_nano_aiu or 0))


class _Context(Struct, gc=False):
    cwd: str | None = None
    repository: str | None = None
    branch: str | None = None


class _Compaction(Struct, rename="camel", gc=False):
    model: ShortText | None = None
    output_tokens: Count | None = None


class _Data(_Context, rename="camel", gc=False):
    session_id: ShortText | None = None
    copilot_version: str | None = None
    context: _Context | None = None
    selected_model: ShortText | None = None
    new_model: ShortText | None = None
    model: ShortText | None = None
    source: str | None = None
    delivery: str | None = None
    is_autopilot_continuation: bool | None = None
    parent_tool_call_id: str | None = None  # Marks a subagent's event in early versions.
    tool_requests: list[object] | None = None
    output_tokens: Count | None = None
    compaction_tokens_used: _Compaction | None = None
    error_type: str | None = None
    total_nano_aiu: _NanoAiu | None = None
    model_metrics: dict[ShortText, _Metrics] | None = None

    @property
    def is_prompt(self) -> bool:
        is_injected = (self.source or "").startswith(_INJECTED_SOURCES)
        return not (is_injected or self.delivery == "steering" or self.is_autopilot_continuation)


class _Event(Struct, rename="camel", gc=False):
    type: str
    data: _Data
    id: ShortText | None = None
    timestamp: str | None = None
    agent_id: str | None = None


def _recognises(record: Json) -> bool:
    return record.get("type") in _EVENTS and record.keys() >= {"data", "id", "timestamp"}


_decode = make_line_decoder(_Event, _recognises)


class _Log(Session):
    """Routes events to their session, and skips the events that the file repeats."""

    def __init__(self) -> None:
        super().__init__()
        self._current = _Conversation(_Data())
        self._conversations: dict[str | None, _Conversation] = {None: self._current}

    def read(self, number: int, line: bytes) -> bool:
        event = _decode(line)
        if event is None or event.type not in _EVENTS:
            return False
        if event.type == "session.start":
            session_id = require_value(event.data.session_id, "data.sessionId")
            self._current = self._conversations.setdefault(session_id, _Conversation(event.data))
        self._current.read(number, event)
        return True

    def end(self) -> None:
        for conversation in self._conversations.values():
            for prompt in conversation.prompts:
                prompt.run.usage = prompt.usage()
                self.facts.append((prompt.line, prompt.run))


class _Conversation:
    """Splits one session's events into prompts."""

    def __init__(self, start: _Data) -> None:
        self.prompts: list[Prompt] = []
        self._start, self._context, self._totals = start, _Context(), Totals()
        self._event_ids: set[str] = set()
        self._model: str | None = None
        self._is_answered = False

    def read(self, number: int, event: _Event) -> None:
        event_id, at = require_value(event.id, "id"), require_time_ms(event.timestamp, "timestamp")
        if event_id in self._event_ids:
            return
        self._event_ids.add(event_id)
        data, is_main = event.data, not (event.agent_id or event.data.parent_tool_call_id)
        if event.type in _SESSION_EVENTS and is_main:
            self._context = data.context or self._context
            self._model = data.new_model or data.selected_model or self._model
        if event.type == _MOVED and is_main:
            self._context = _Context(data.cwd, data.repository, data.branch)
        elif event.type == "session.resume":
            self._totals.resume()
        elif event.type == "user.message" and is_main and data.is_prompt:
            self._start_run(number, event_id, at)
        elif event.type in _CALL_EVENTS and self.prompts:
            call = data.compaction_tokens_used or data
            model = call.model or self._model
            name = sanitize_name(model) if model and model != "auto" else None
            self._totals.add_output(self.prompts[-1], name, call.output_tokens or 0)
            self.prompts[-1].run.progress += 1
        elif event.type in _TOTAL_EVENTS and is_main and self.prompts:
            self._divide_totals(data)
        if event.type in _RUN_EVENTS and is_main and self.prompts:
            self._update_outcome(event, at)

    def _start_run(self, number: int, prompt_id: str, at: int) -> None:
        run = new_turn(PRODUCER, prompt_id, self._start.session_id, at)
        folder, repository, branch = astuple(self._context)
        run.repository = repository_from_url(f"/{repository}")
        run.default_labels = coding_labels(folder, self._start.copilot_version)
        run.branch = branch_name(branch)
        # Only a file that has the session's start can divide its totals correctly, so it wins.
        run.progress = int(self._start.session_id is not None)
        self.prompts.append(Prompt(number, run))
        self._is_answered = False

    def _divide_totals(self, data: _Data) -> None:
        if data.total_nano_aiu is not None:
            self._totals.divide_cost(round(data.total_nano_aiu), self.prompts[-1])
        if data.model_metrics is not None:
            by_model = {
                sanitize_name(m): used.to_counts() for m, used in data.model_metrics.items()
            }
            self._totals.divide_tokens(by_model, self.prompts[-1])

    def _update_outcome(self, event: _Event, at: int) -> None:
        run = self.prompts[-1].run
        if event.type == "abort" and run.outcome == "success":
            return  # There was nothing left to cancel.
        advance_run(run, at)
        match event.type:
            case "assistant.turn_start":
                run.outcome, run.error_type, self._is_answered = None, None, False
            case "assistant.message":
                self._is_answered = not event.data.tool_requests
            case "assistant.turn_end" if self._is_answered:
                run.outcome = run.outcome or "success"
            case "session.task_complete":  # Autopilot ends with a tool call instead of an answer.
                run.outcome = "success"
            case "session.error" if run.outcome != "cancellation":
                run.outcome = "error"
                run.error_type = error_code(event.data.error_type) or "api_error"
            case "abort":
                run.outcome, run.error_type = "cancellation", None


COPILOT_EVENTS = Adapter("Copilot CLI event log", _recognises, session=_Log)
