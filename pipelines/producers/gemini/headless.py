"""Reads ``gemini -p`` output, as JSON or as a stream. Each object or result is a run."""

from collections.abc import Iterator

from msgspec import Struct, field

from pipelines.core.json import Json
from pipelines.ingest.discovery import ReadOptions
from pipelines.producers.adapter import (
    Adapter,
    Session,
    advance_run,
    convert_to_struct,
    digest,
    error_code,
    make_line_decoder,
    parse_time_ms,
)
from pipelines.producers.facts import MAX_MEASURE, Close, Count, Outcome, ShortText, Usage
from pipelines.producers.gemini.chats import PRODUCER, ChatTokens

_STREAM_TYPES = ("init", "message", "tool_use", "tool_result", "error", "result")
_OUTCOMES: dict[str | None, Outcome] = {
    "FatalCancellationError": "cancellation",
    "FatalTurnLimitedError": "timeout",
}


class _Tokens(ChatTokens, gc=False):  # Here `input` is without the cached tokens.
    prompt: Count | None = None
    candidates: Count = 0


class _ModelStats(Struct, gc=False):
    tokens: _Tokens | None = None  # A JSON object has this, and a stream has the counts below.
    input_tokens: Count | None = None
    output_tokens: Count = 0
    cached: Count = 0
    total_tokens: Count = 0
    roles: "dict[str, _ModelStats]" = {}  # The same figures, split by what the calls were for.

    def to_usage(self, model: str | None) -> Usage:
        if stated := self.tokens:
            prompt = stated.input + stated.cached if stated.prompt is None else stated.prompt
            tokens = ChatTokens(
                prompt, stated.candidates, stated.cached, stated.thoughts, stated.tool
            )
        elif self.input_tokens is None:
            return Usage()
        else:  # A stream's `output_tokens` leaves out thoughts.
            output = max(self.total_tokens - self.input_tokens, self.output_tokens)
            tokens = ChatTokens(self.input_tokens, output, self.cached)
        return tokens.to_usage(model, is_one_call=False)


class _Stats(_ModelStats, gc=False):
    models: dict[ShortText, _ModelStats] = {}
    duration_ms: Count | None = None


class _Error(Struct, gc=False):
    type: str | None = None


class _Output(Struct, gc=False):
    type: str | None = None
    timestamp: str | None = None
    session_id: ShortText | None = None
    model: ShortText | None = None
    status: str | None = None
    error: _Error | None = None
    stats: _Stats = field(default_factory=_Stats)


def _is_object(record: Json) -> bool:
    stats = record.get("stats")
    has_models = isinstance(stats, dict) and "models" in stats
    is_failure = record.keys() - {"warnings"} == {"session_id", "error"}
    return is_failure or (has_models and record.keys().isdisjoint(("type", "outcome")))


def _is_stream_line(record: Json) -> bool:
    if record.get("type") == "init":
        return record.keys() >= {"session_id", "model"}
    return record.get("type") == "result" and record.keys() >= {"status", "stats"}


_decode = make_line_decoder(_Output, _is_stream_line)


def _read_object(record: Json, _: ReadOptions) -> Iterator[Close]:
    output = convert_to_struct(record, _Output)
    run = _new_run(output.session_id, digest(record))
    _finish_run(run, output, None)
    yield run


class _Stream(Session):
    def __init__(self) -> None:
        super().__init__()
        self._run: Close | None = None
        self._model: str | None = None

    def read(self, number: int, line: bytes) -> bool:
        entry = _decode(line)
        if entry is None or entry.type not in _STREAM_TYPES:
            return False
        if entry.type == "result" and entry.status is None:  # Another tool's result.
            return False
        at = parse_time_ms(entry.timestamp, "timestamp")
        if entry.type == "init" or (entry.type == "result" and self._run is None):
            self._run, self._model = _new_run(entry.session_id, digest(entry)), entry.model
            self._run.started_at = at if entry.type == "init" else None
            self.facts.append((number, self._run))
        if self._run:
            advance_run(self._run, at)
            if entry.type == "result":
                _finish_run(self._run, entry, self._model)
                self._run = None
        return True


def _new_run(session_id: str | None, own_id: str) -> Close:
    conversation = session_id and f"{PRODUCER}:{session_id}"
    return Close(
        PRODUCER,
        f"{conversation or PRODUCER}:{own_id}",
        default_agent=PRODUCER,
        conversation=conversation or None,
        duplicate_scope="one_run",
    )


def _finish_run(run: Close, result: _Output, model: str | None) -> None:
    usages = [stats.to_usage(name) for name, stats in result.stats.models.items()]
    if not any(usage.tokens for usage in usages):  # Early streams have only one total.
        usages = [result.stats.to_usage(model)]
    run.usage = tuple(usage for usage in usages if usage.tokens)
    # A chat has only the main calls, so their tokens identify the run's prompt there.
    roles = [stats.roles for stats in result.stats.models.values()]
    main_tokens = sum(role["main"].to_usage(None).tokens for role in roles if "main" in role)
    largest = max(usage.tokens for usage in usages)
    run.min_tokens = min(main_tokens or largest, MAX_MEASURE) or None
    # A failed run reports a duration of 0.
    run.is_final, run.progress, run.duration_ms = True, 0, result.stats.duration_ms or None
    run.outcome = "success"
    if result.error or result.status not in (None, "success"):
        kind = result.error.type if result.error else None
        run.outcome, run.error_type = _OUTCOMES.get(kind, "error"), error_code(kind) or "api_error"


GEMINI_OBJECT = Adapter("Gemini CLI JSON output", _is_object, _read_object)
GEMINI_STREAM = Adapter("Gemini CLI stream", _is_stream_line, session=_Stream)
