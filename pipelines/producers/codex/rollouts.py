"""Reads ``~/.codex/sessions``. Each turn is a run. Forks and subagents replay earlier turns."""

from typing import Any

from msgspec import Struct

from pipelines.core.json import Json
from pipelines.ingest.prose import sanitize_name
from pipelines.producers.adapter import (
    Adapter,
    Session,
    branch_name,
    coding_labels,
    digest,
    error_code,
    make_line_decoder,
    parse_time_ms,
    repository_from_url,
    require_value,
)
from pipelines.producers.billing import billing_mode
from pipelines.producers.codex.tokens import PRODUCER, Tokens, prefixed_id
from pipelines.producers.facts import Call, Close, Count, ShortText

_KINDS = ("session_meta", "turn_context", "event_msg", "token_usage_record", "response_item")
_STARTS = ("task_started", "turn_started")
_ENDS = ("task_complete", "turn_complete", "turn_aborted")
_NEEDED_EVENTS = (*_STARTS, *_ENDS, "token_count", "thread_settings_applied")


class _Git(Struct, gc=False):
    repository_url: str | None = None
    branch: str | None = None


class _Counts(Struct, gc=False):
    total_token_usage: Tokens | None = None
    last_token_usage: Tokens | None = None


class _Settings(Struct, gc=False):
    service_tier: ShortText | None = None
    model_provider_id: ShortText | None = None


class _Payload(Struct, gc=False):
    type: str | None = None
    id: ShortText | None = None
    forked_from_id: ShortText | None = None
    source: Any = None
    parent_thread_id: ShortText | None = None
    cwd: str | None = None
    cli_version: str | None = None
    git: _Git | None = None
    turn_id: ShortText | None = None
    root_turn_id: ShortText | None = None
    response_id: ShortText | None = None
    model: ShortText | None = None
    model_provider: ShortText | None = None
    service_tier: ShortText | None = None
    thread_settings: _Settings | None = None
    started_at: float | None = None
    completed_at: float | None = None
    duration_ms: Count | None = None
    error: Any = None
    info: _Counts | None = None
    usage: Tokens | None = None

    @property
    def parent_thread(self) -> str | None:
        """The thread that started this one, if this is a subagent's thread."""
        value = self.source
        if isinstance(value, dict) and "subagent" in value and self.parent_thread_id:
            return self.parent_thread_id
        for key in ("subagent", "thread_spawn", "parent_thread_id"):
            value = value.get(key) if isinstance(value, dict) else None
        return error_code(value)


class _Line(Struct, gc=False):
    type: str
    payload: _Payload
    timestamp: str | None = None


class _Turn(Struct):
    line: int
    run: Close
    root: str | None = None  # The turn that a subagent's turn works for.
    has_context: bool = False
    calls: list[tuple[int, Call]] = []


def _recognises(record: Json) -> bool:
    return record.get("type") in _KINDS and isinstance(record.get("payload"), dict)


def _is_needed(record: Json) -> bool:
    if not _recognises(record) or record["type"] == "response_item":
        return False
    return record["type"] != "event_msg" or record["payload"].get("type") in _NEEDED_EVENTS


_decode = make_line_decoder(_Line, _is_needed)


class _Rollout(Session):
    def __init__(self) -> None:
        super().__init__()
        # The file's own session_meta, and that of the thread whose history is being replayed.
        self._thread = self._replayed = _Payload()
        self._turns: dict[str, _Turn] = {}
        self._turn: _Turn | None = None
        self._model: str | None = None
        self._settings = _Settings()
        self._total: Tokens | None = None
        self._has_turn_ids = False

    def read(self, number: int, line: bytes) -> bool:
        entry = _decode(line)
        if entry is None:
            return False
        payload, at = entry.payload, parse_time_ms(entry.timestamp, "timestamp")
        kind = payload.type if entry.type == "event_msg" else entry.type
        if kind == "session_meta":
            self._enter_thread(payload)
        elif payload.thread_settings:
            self._settings = payload.thread_settings
        elif kind in (*_STARTS, *_ENDS, "turn_context", "token_usage_record", "token_count"):
            self._apply_event(number, kind, payload, at)
        elif kind == "user_message" and not self._has_turn_ids:
            # Early versions write neither a turn's id nor its end.
            self._turn = self._turn_of(number, f"{self._replayed.id}:{len(self._turns)}", at)
        elif kind in ("response_item", "agent_message") and self._turn:
            _record_progress(self._turn.run, at)
        return True

    def end(self) -> None:
        for turn in self._turns.values():
            # Where a turn has usage records, its token counts only repeat them.
            calls = [pair for pair in turn.calls if not pair[1].is_last_resort] or turn.calls
            root = turn.root or (None if self._thread.parent_thread else turn.run.run_id)
            for _, call in calls:
                call.run_id = root
            self.facts += calls
            if root == turn.run.run_id and (turn.has_context or calls):
                self.facts.append((turn.line, turn.run))
        self._turns, self._turn = {}, None

    def _enter_thread(self, meta: _Payload) -> None:
        """Start a new thread, unless ``meta`` begins the replayed history of a parent thread."""
        require_value(meta.id, "payload.id")
        earlier, self._replayed = self._replayed, meta
        if meta.id not in (earlier.forked_from_id, earlier.parent_thread):
            self.end()
            self._thread, self._total, self._has_turn_ids = meta, None, False
            self._settings = _Settings()

    def _apply_event(
        self, number: int, kind: str | None, payload: _Payload, at: int | None
    ) -> None:
        """Apply a start, end, context or usage event to its turn."""
        if payload.turn_id:
            self._turn, self._has_turn_ids = self._turn_of(number, payload.turn_id, at), True
        turn = self._turn
        if kind == "turn_context":
            model = payload.model and sanitize_name(payload.model)
            self._model = model or self._model
            self._settings.service_tier = payload.service_tier or self._settings.service_tier
            if turn:
                turn.has_context, turn.run.model = True, turn.run.model or model
        elif kind in ("token_count", "token_usage_record"):
            call = self._build_call(payload, at)
            if call and call.usage.tokens:
                (turn.calls if turn else self.facts).append((number, call))
        if turn is None:
            return
        turn.root = prefixed_id(payload.root_turn_id) if payload.root_turn_id else turn.root
        if kind in _STARTS and not turn.run.is_final:
            turn.run.started_at = _seconds_to_ms(payload.started_at, "started_at") or at
        elif kind in _ENDS and not turn.run.is_final:
            _finish_run(turn.run, payload, at)
        _record_progress(turn.run, at)

    def _build_call(self, payload: _Payload, at: int | None) -> Call | None:
        """Build a call from a usage record, or from a token count whose total has changed."""
        turn, info = self._turn, payload.info or _Counts()
        thread = prefixed_id(self._thread.parent_thread or self._thread.id)
        if payload.usage:
            tokens, call_id = (
                payload.usage,
                prefixed_id(require_value(payload.response_id, "payload.response_id")),
            )
        elif info.last_token_usage and info.total_token_usage != self._total:
            tokens, self._total = info.last_token_usage, info.total_token_usage
            call_id = f"{turn.run.run_id if turn else thread}:{digest(self._total)}"
        else:
            return None
        provider = self._settings.model_provider_id or self._thread.model_provider
        usage = tokens.to_usage(self._model, is_one_call=True)._replace(
            provider=None if provider == "openai" else provider,
            service_tier=billing_mode(payload.service_tier or self._settings.service_tier),
        )
        call = Call(call_id, usage, called_at=at, is_last_resort=not payload.usage)
        call.conversation = self._thread.id and thread
        call.thread = self._thread.id if self._thread.parent_thread else None
        replayed = None if self._replayed is self._thread else self._replayed.id
        if call.is_last_resort and (parent := self._thread.forked_from_id or replayed):
            call.forked_from = prefixed_id(parent)
            if turn is None:  # The call is the parent's, so keep it out of this thread's turns.
                call.conversation = None
        return call

    def _turn_of(self, number: int, turn_id: str, at: int | None) -> _Turn:
        """Return the turn with this id, creating the turn if it is new."""
        if turn_id not in self._turns:
            meta = self._replayed
            run = Close(
                PRODUCER,
                prefixed_id(turn_id),
                has_optional_outcome=True,
                started_at=at,
                seen_at=at,
                default_agent=PRODUCER,
                repository=repository_from_url(meta.git.repository_url if meta.git else None),
                default_labels=coding_labels(meta.cwd, meta.cli_version),
                branch=branch_name(meta.git.branch if meta.git else None),
                conversation=self._thread.id and prefixed_id(self._thread.id),
            )
            self._turns[turn_id] = _Turn(number, run)
        return self._turns[turn_id]


def _finish_run(run: Close, payload: _Payload, at: int | None) -> None:
    run.seen_at = _seconds_to_ms(payload.completed_at, "completed_at") or at
    run.is_final, run.progress, run.duration_ms = True, 0, payload.duration_ms
    if payload.type == "turn_aborted":
        run.outcome = "cancellation"
    elif payload.error:
        code = payload.error.get("codex_error_info") if isinstance(payload.error, dict) else None
        run.outcome, run.error_type = "error", error_code(code) or "turn_failed"
    else:
        run.outcome = "success"


def _record_progress(run: Close, at: int | None) -> None:
    if not run.is_final:
        run.seen_at, run.progress = at or run.seen_at, run.progress + 1


def _seconds_to_ms(value: float | None, field: str) -> int | None:
    return parse_time_ms(value * 1000, f"payload.{field}") if value else None


ROLLOUT = Adapter("Codex rollout", _recognises, session=_Rollout)
